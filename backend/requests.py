"""Reading what the API is sent."""

from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import TemporaryUploadedFile
from rest_framework.serializers import Serializer


def validated(form: type[Serializer[Any]], data: Any) -> Any:
    filled = form(data=data)
    filled.is_valid(raise_exception=True)
    return filled.validated_data


def uploaded_path(file: TemporaryUploadedFile) -> Path:
    return Path(file.temporary_file_path())
