"""Django's settings. What a lab may change comes from the environment; see docs/running.md."""

import os
from asyncio import CancelledError
from datetime import timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP

from backend import RELEASE
from backend.storage import home

django_stubs_ext.monkeypatch()

HOME = home.open_home()
INCOMING = HOME / "incoming"
INCOMING.mkdir(mode=0o700, exist_ok=True)
FRONTEND = Path(str(files("frontend")))
MAX_UPLOAD_BYTES = 64 * 2**20
MAX_TARGET_UPLOAD_BYTES = 2**30
#: For datasets, decoders and bundles. The thesis's two arrays take 10 GB as float64.
MAX_LARGE_UPLOAD_BYTES = 16 * 2**30
#: Each holds a file open, and a process may commonly hold 1,024.
DATA_UPLOAD_MAX_NUMBER_FILES = 800
REQUESTS_PER_MINUTE = int(os.environ.get("OPTOSCRIBE_REQUESTS_PER_MINUTE") or 6000)

SECRET_KEY = home.secret_key(HOME)
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += os.environ.get("OPTOSCRIBE_ALLOWED_HOSTS", "").replace(",", " ").split()

#: The address of a TLS proxy in front of the site.
PUBLIC_URL = os.environ.get("OPTOSCRIBE_PUBLIC_URL", "").rstrip("/").lower()
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme != "https" or _public.path or not _public.hostname:
        raise ImproperlyConfigured("OPTOSCRIBE_PUBLIC_URL is like https://lab.example.org.")
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST, SECURE_REDIRECT_EXEMPT = _public.netloc, ["^healthz$"]
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "backend",  # for its commands; first, so that its `changepassword` is the one
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "axes",
    "backend.accounts",
    "backend.jobs",
    "backend.setups",
    "backend.targets",
    "backend.datasets",
    "backend.decoders",
    "backend.experiments",
    "backend.vision",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "backend.web.middleware.Refusals",
    "backend.web.places.middleware",
    "axes.middleware.AxesMiddleware",
]
# Plotly writes inline styles, and draws heat maps as data: images.
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "style-src": [CSP.SELF, CSP.UNSAFE_INLINE],
    "img-src": [CSP.SELF, "data:", "blob:"],
    "frame-ancestors": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
}
ROOT_URLCONF = "backend.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [FRONTEND / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
            ],
            "builtins": ["backend.pages.filters"],
        },
    }
]
STATIC_URL = "/static/"
# Uploads always go to a temporary file, so the form and the commands read paths alike.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]

if url := os.environ.get("DATABASE_URL"):
    _database: Any = dj_database_url.parse(url, conn_health_checks=True)
    if "postgresql" not in _database["ENGINE"]:
        raise ImproperlyConfigured("DATABASE_URL must be a postgresql:// address, or unset.")
    _database["ENGINE"] = "backend.storage.postgresql"
    _database.setdefault("OPTIONS", {})["pool"] = {"min_size": 1, "max_size": 16}
    # By this, an upgrade tells the connections of older releases from its own.
    _database["OPTIONS"]["application_name"] = f"optoscribe {RELEASE}"
else:
    _database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home.private_file(HOME / "optoscribe.sqlite3"),
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL",
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }
DATABASES = {"default": _database}

#: Each has its own workers, so that a verification never waits behind training or a slow engine.
LANES = ["verification", "training", "slow-engines"]
#: By kind of job. Each takes a `Lease`, and picks up from whatever an earlier attempt stored.
JOB_HANDLERS = {
    "prepare": "backend.upkeep.mending.prepare_job",
    "prepare-full": "backend.upkeep.mending.prepare_job",
    "dataset": "backend.datasets.making.generate_job",
    "train": "backend.fitting.training.train_job",
    "record": "backend.vision.recordings.record_job",
    "encoder": "backend.vision.encoders.train_job",
    "pathway": "backend.vision.pathways.fit_job",
    "see": "backend.vision.percepts.see_job",
    "doctor": "backend.mozaik.checkup.checkup_job",
    "verify": "backend.experiments.verification.verify_job",
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "backend.accounts.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["backend.web.throttles.Requests"],
    "NUM_PROXIES": 0,  # uvicorn has put the client's address in the proxy's place
    "DEFAULT_PARSER_CLASSES": [
        "rest_framework.parsers.JSONParser",
        "rest_framework.parsers.FormParser",
        "backend.web.parsers.Uploads",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "backend.web.negotiation.AnyAccept",
    "DEFAULT_PAGINATION_CLASS": "backend.web.requests.Pages",
    "DEFAULT_SCHEMA_CLASS": "backend.web.schema.Schema",
    "URL_FORMAT_OVERRIDE": None,
    "PAGE_SIZE": 100,
    "EXCEPTION_HANDLER": "backend.web.errors.handle_api_error",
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
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 10, timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_CALLABLE = "backend.web.errors.locked_out"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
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
    # Django cancels a request whose sender has gone, and asyncio would report that as an error.
    "filters": {
        "faults": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: CancelledError not in (record.exc_info or ()),
        }
    },
    "loggers": {"django.request": {"level": "ERROR"}, "asyncio": {"filters": ["faults"]}},
}
