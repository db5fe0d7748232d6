"""What uvicorn serves: static files, sockets, and Django for the rest."""

import multiprocessing.util
import tempfile
import threading
from importlib.resources import files
from typing import Any

from channels.db import database_sync_to_async
from channels.routing import URLRouter
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.urls import path
from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Router
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from backend.accounts.authentication import user_of
from backend.experiments.stream import ExperimentConsumer
from backend.storage import disk
from backend.web import places


class _FreshFiles(StaticFiles):
    """Browsers keep these files, but check them, so an upgrade never runs an old script."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


# Uploads wait on the home's disk, since the usual folder may be small, or held in memory. The
# readers' socket stays in the usual one, where its path is short enough.
multiprocessing.util.get_temp_dir()
tempfile.tempdir = str(settings.INCOMING)
#: On the disk at once: the request, its files, and what is stored of them.
_COPIES = 3

# Django and Starlette describe the same ASGI interface with different types.
_django: Any = get_asgi_application()
_refuse: Any = WebSocketClose()
_site = RequestBodyLimitMiddleware(_django, settings.MAX_UPLOAD_BYTES)
#: The routes that take more from a member.
_LARGE_UPLOADS = {
    f"/api/v1/{route}/": RequestBodyLimitMiddleware(_django, most)
    for most, routes in (
        (
            settings.MAX_TARGET_UPLOAD_BYTES,
            ("targets", "targets/preview", "uploads", "experiments/play"),
        ),
        (settings.MAX_LARGE_UPLOAD_BYTES, ("datasets", "datasets/import", "decoders")),
        (settings.MAX_LARGE_UPLOAD_BYTES, ("experiments/import", "recordings/import")),
    )
    for route in routes
}


async def _limited_site(scope: Scope, receive: Receive, send: Send) -> None:
    """Django stores a whole body before it asks who sent it, so large ones are vetted here."""
    chosen: ASGIApp = _site
    is_large = scope.get("method") == "POST" and scope["path"] in _LARGE_UPLOADS
    if is_large and await database_sync_to_async(user_of)(scope):
        chosen = limited = _LARGE_UPLOADS[scope["path"]]
        size = int(Headers(scope=scope).get("content-length", 0))
        if size <= limited.max_body_size and not disk.has_room(_COPIES * size):
            chosen = JSONResponse({"detail": disk.FULL}, 507)
    gone = threading.Event()

    async def listen() -> Message:
        if (message := await receive())["type"] == "http.disconnect":
            gone.set()
        return message

    await chosen({**scope, places.GONE: gone}, listen, send)


_swagger = files("drf_spectacular_sidecar") / "static/drf_spectacular_sidecar/swagger-ui-dist"
_plotly = _FreshFiles(directory=str(files("plotly") / "package_data"))
_routes = Router(
    [
        Mount("/static/plotly", _plotly),
        Mount("/static/swagger", _FreshFiles(directory=str(_swagger))),
        Mount("/static", _FreshFiles(directory=settings.FRONTEND / "static")),
    ],
    redirect_slashes=False,
    default=_limited_site,
)
_http = ExceptionMiddleware(_routes)  # for a static file that is not there
_sockets = URLRouter(
    [path("ws/experiments/<int:pk>/", ExperimentConsumer.as_asgi()), path("<path:_>", _refuse)]
)


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    await (_sockets if scope["type"] == "websocket" else _http)(scope, receive, send)
