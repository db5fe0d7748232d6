"""How the API reports what it cannot do."""

from typing import Any

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from rest_framework.response import Response

from simulation.errors import InputError


class NotReadyError(InputError):
    """The request is sound, but what it needs is still being prepared."""


def handle_api_error(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # which itself imports these settings

    if isinstance(error, TooManyFilesSent):
        error = InputError(
            f"Send {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files at most. For more, send them as "
            "one .npy stack, or give their folder to the `dataset` command."
        )
    if isinstance(error, InputError):
        return Response(
            {"detail": str(error)}, status=409 if isinstance(error, NotReadyError) else 400
        )
    return exception_handler(error, context)
