"""Django's settings. What a lab may change comes from the environment; see docs/running.md."""

import os
from importlib.resources import files
from pathlib import Path

import django_stubs_ext

from backend import RELEASE, home

django_stubs_ext.monkeypatch()

HOME = home.open_home()
FRONTEND = Path(str(files("frontend")))
MAX_UPLOAD_BYTES = 64 * 2**20
MAX_TARGET_UPLOAD_BYTES = 2**30
#: For datasets, decoders and bundles. The thesis's two arrays take 10 GB as float64.
MAX_LARGE_UPLOAD_BYTES = 16 * 2**30
#: Each holds a file open, and a process may commonly hold 1,024.
DATA_UPLOAD_MAX_NUMBER_FILES = 800

SECRET_KEY = home.secret_key(HOME)
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += os.environ.get("OPTOSCRIBE_ALLOWED_HOSTS", "").replace(",", " ").split()

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django_tasks",
    "django_tasks_db",
    "backend.accounts",
    "backend.jobs",
    "backend.setups",
    "backend.targets",
    "backend.datasets",
    "backend.decoders",
    "backend.experiments",
    "backend.vision",
    "backend.mozaik",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "backend.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
]
ROOT_URLCONF = "backend.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [FRONTEND / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
            ]
        },
    }
]
STATIC_URL = "/static/"
# Uploads always go to a temporary file, so the form and the commands read paths alike.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home.private_file(HOME / "optoscribe.sqlite3"),
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL",
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

#: One worker each, so that a quick verification never waits behind training or a slow engine.
LANES = ["verification", "training", "slow-engines"]
TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend", "QUEUES": ["default", *LANES]}}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "backend.accounts.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "backend.negotiation.AnyAccept",
    "DEFAULT_PAGINATION_CLASS": "backend.requests.Pages",
    "DEFAULT_SCHEMA_CLASS": "backend.schema.Schema",
    "URL_FORMAT_OVERRIDE": None,
    "PAGE_SIZE": 100,
    "EXCEPTION_HANDLER": "backend.errors.handle_api_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Optoscribe",
    "DESCRIPTION": "Every array has row 0 on top (+y) and column 0 on the left (-x).",
    "VERSION": RELEASE,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
}

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "workbench"
LOGOUT_REDIRECT_URL = "login"
# Cookies ignore ports, and other Django sites may share localhost.
SESSION_COOKIE_NAME = "optoscribe_session"
CSRF_COOKIE_NAME = "optoscribe_csrf"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword")
]

TIME_ZONE = "UTC"
USE_I18N = False
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": "plain", "level": "WARNING"}
    },
    "root": {"handlers": ["console"]},
    "loggers": {"django.request": {"level": "ERROR"}},
}
