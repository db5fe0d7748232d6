"""Reading what the API is sent."""

import secrets
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import TemporaryUploadedFile
from django.db.models import Model, QuerySet
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from readers.contents import NamedFile

MAX_ID = 2**63 - 1
MAX_SEED = 2**53


class Pages(LimitOffsetPagination):
    max_limit = 1000


def fresh_seed() -> int:
    return secrets.randbits(31)


def validated(form: type[Serializer[Any]], data: Any) -> Any:
    filled = form(data=data)
    filled.is_valid(raise_exception=True)
    return filled.validated_data


def uploaded_path(file: TemporaryUploadedFile) -> Path:
    return Path(file.temporary_file_path())


def named_file(file: TemporaryUploadedFile) -> NamedFile:
    return NamedFile(uploaded_path(file), file.name or "")


def of_setup[Row: Model](rows: QuerySet[Row], request: Request) -> QuerySet[Row]:
    """Apply a request's `?setup=`, if it has one."""
    query = request.query_params
    return rows.filter(setup__name=query["setup"]) if "setup" in query else rows
