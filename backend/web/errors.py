"""How the API reports what it cannot do."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.defaults import page_not_found
from rest_framework.response import Response

from backend.errors import ConflictError
from readers.choices import QuestionError
from simulation.errors import DamagedError, InputError, UnavailableError


def handle_api_error(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # which itself imports these settings

    if isinstance(error, TooManyFilesSent):
        error = InputError(
            f"Send {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files at most. For more, send them as "
            "one .npy stack, or give their folder to the `dataset` command."
        )
    if isinstance(error, TooManyFieldsSent):
        error = InputError("The form has too many fields.")
    if isinstance(error, RequestDataTooBig):
        error = InputError("Apart from its files, this request may hold 2.5 MB at most.")
    if isinstance(error, InputError):
        asks = isinstance(error, QuestionError) or getattr(error, "options", None)
        options = {"options": vars(error)["options"]} if asks else {}
        status = 409 if isinstance(error, ConflictError | UnavailableError | DamagedError) else 400
        return Response({"detail": str(error), **options}, status=status)
    return exception_handler(error, context)


def refusal(request: HttpRequest, reason: str, status: int) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": reason}, status=status)
    return render(request, "refusal.html", {"reason": reason}, status=status)


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    minutes = settings.AXES_COOLOFF_TIME.seconds // 60
    advice = f"Try again in {minutes} minutes, or ask an administrator for a reset link."
    return refusal(request, f"Too many wrong passwords. {advice}", 429)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "There is nothing at this address."}, status=404)
    return page_not_found(request, exception)
