"""What stands before and after every view."""

import math
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import DataError
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from backend.storage import disk
from backend.web.errors import refusal
from backend.web.throttles import Passwords, Requests


class Refusals(MiddlewareMixin):
    def process_view(self, request: Any, view: Any, *_: object) -> HttpResponse | None:
        """The API counts its own requests, once it knows whose token they carry."""
        if request.path.startswith("/api/v1/"):
            return None
        is_anonymous = request.method == "POST" and not request.user.is_authenticated
        if (throttle := Passwords() if is_anonymous else Requests()).allow_request(request, view):
            return None
        seconds = math.ceil(throttle.wait() or 1)
        response = refusal(request, f"Too many requests. Try again in {seconds} s.", 429)
        response.headers["Retry-After"] = seconds
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, DataError):
            return refusal(request, "It holds a value that the database cannot take.", 400)
        if disk.is_to_blame(error) and not isinstance(error, Http404 | PermissionDenied):
            return refusal(request, disk.FULL, 507)
        return None
