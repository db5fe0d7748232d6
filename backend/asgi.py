"""What uvicorn serves: static files, sockets, and Django for the rest."""

from importlib.resources import files
from typing import Any

from channels.auth import AuthMiddlewareStack
from channels.db import database_sync_to_async
from channels.routing import URLRouter
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.urls import path
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import Response
from starlette.routing import Mount, Router
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocketClose

from backend.accounts.authentication import user_of
from backend.experiments.stream import ExperimentConsumer


class _FreshFiles(StaticFiles):
    """Browsers keep these files, but check them, so an upgrade never runs an old script."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


# Django and Starlette describe the same ASGI interface with different types.
_django: Any = get_asgi_application()
_refuse: Any = WebSocketClose()
_site = RequestBodyLimitMiddleware(_django, settings.MAX_UPLOAD_BYTES)
#: The routes that take more from a member.
_LARGE_UPLOADS = {
    f"/api/v1/{route}/": RequestBodyLimitMiddleware(_django, most)
    for most, routes in (
        (settings.MAX_TARGET_UPLOAD_BYTES, ("targets", "targets/preview")),
        (settings.MAX_LARGE_UPLOAD_BYTES, ("datasets", "datasets/import", "decoders")),
        (settings.MAX_LARGE_UPLOAD_BYTES, ("experiments/import", "recordings/import")),
    )
    for route in routes
}


async def _limited_site(scope: Scope, receive: Receive, send: Send) -> None:
    """Django stores a whole body before it asks who sent it, so large ones are vetted here."""
    chosen = _site

    async def vet(with_user: dict[str, Any], *_: Any) -> None:
        nonlocal chosen
        if await database_sync_to_async(user_of)(with_user):
            chosen = _LARGE_UPLOADS[scope["path"]]

    if scope.get("method") == "POST" and scope["path"] in _LARGE_UPLOADS:
        await AuthMiddlewareStack(vet)(scope, receive, send)
    await chosen(scope, receive, send)


_swagger = files("drf_spectacular_sidecar") / "static/drf_spectacular_sidecar/swagger-ui-dist"
_plotly = _FreshFiles(directory=str(files("plotly") / "package_data"))
_http = Router(
    [
        Mount("/static/plotly", _plotly),
        Mount("/static/swagger", _FreshFiles(directory=str(_swagger))),
        Mount("/static", _FreshFiles(directory=settings.FRONTEND / "static")),
    ],
    redirect_slashes=False,
    default=_limited_site,
)
_sockets = AuthMiddlewareStack(
    URLRouter(
        [
            path("ws/experiments/<int:pk>/", ExperimentConsumer.as_asgi()),
            path("<path:_>", _refuse),
        ]
    )
)


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    await (_sockets if scope["type"] == "websocket" else _http)(scope, receive, send)
