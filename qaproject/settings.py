"""Django settings. docs/running.md lists the environment variables."""

import os
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from qaproject.local import environment

django_stubs_ext.monkeypatch()


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def words(name: str) -> list[str]:
    return [word.strip() for word in text(name).split(",") if word.strip()]


def number(name: str, default: str, least: int = 0) -> Decimal:
    given = text(name, default)
    try:
        if Decimal(given).is_finite() and Decimal(given) >= least:
            return Decimal(given)
    except ArithmeticError:
        pass
    raise ImproperlyConfigured(f"{name} must be a number, {least} or more, not {given!r}.")


def switch(name: str, default: str = "") -> bool:
    return text(name, default).lower() in ("1", "true", "yes", "on")


PACKAGE_DIR = Path(__file__).resolve().parent
CHECKOUT = PACKAGE_DIR.parent if (PACKAGE_DIR.parent / "manage.py").exists() else None
DATA_DIR = environment.data_dir()
CACHE_DIR = environment.cache_dir()

# Judging
OPENAI_API_KEY = text("OPENAI_API_KEY")
OPENAI_BASE_URL = text("OPENAI_BASE_URL", "https://api.openai.com/v1")
JUDGE_MODEL = text("CALLQA_JUDGE_MODEL", "gpt-5.6-terra")
JUDGE_CONCURRENCY = int(number("CALLQA_JUDGE_CONCURRENCY", "32", least=1))
JUDGE_PATIENCE_SECONDS = float(number("CALLQA_JUDGE_PATIENCE_SECONDS", "120"))
JUDGE_TIMEOUT_SECONDS = float(number("CALLQA_JUDGE_TIMEOUT_SECONDS", "120", least=1))
JUDGE_MAX_REPLY_TOKENS = int(number("CALLQA_JUDGE_MAX_REPLY_TOKENS", "64000", least=1))
JUDGE_REASONING_EFFORT = text("CALLQA_JUDGE_REASONING_EFFORT").lower()
JUDGE_FLEX = switch("CALLQA_JUDGE_FLEX", "on")
JUDGE_REQUESTS_PER_MINUTE = int(number("CALLQA_JUDGE_REQUESTS_PER_MINUTE", "0"))
EMBEDDING_MODEL = text("CALLQA_EMBEDDING_MODEL", "Xenova/all-MiniLM-L6-v2")
LEASE_SECONDS = float(number("CALLQA_LEASE_SECONDS", "300", least=1))
SWEEP_SECONDS = int(number("CALLQA_SWEEP_SECONDS", "60", least=1))

# Billing
FREE_MINUTES = number("CALLQA_FREE_MINUTES", "100")
FREE_REQUESTS = int(number("CALLQA_FREE_REQUESTS", "1000"))
PRICE_PER_MINUTE = number("CALLQA_PRICE_PER_MINUTE", "0.15")

# Limits
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
DATA_UPLOAD_MAX_NUMBER_FILES = 100
MAX_UPLOAD_BYTES = int(number("CALLQA_MAX_UPLOAD_MB", "1024", least=1)) * 2**20
FILE_UPLOAD_HANDLERS = ["scoring.intake.uploads.stored_file.NamelessFileHandler"]
API_REQUESTS_PER_MINUTE = int(number("CALLQA_API_REQUESTS_PER_MINUTE", "12000"))
INGEST_CALLS_PER_MINUTE = int(number("CALLQA_INGEST_CALLS_PER_MINUTE", "200000"))

# Addresses and secrets
SECRET_KEY = environment.secret_key()
ENCRYPTION_KEYS = environment.encryption_keys()
METRICS_TOKEN = text("CALLQA_METRICS_TOKEN")
OUTBOUND_ALLOW = words("CALLQA_OUTBOUND_ALLOW")
PUBLIC_URL = text("CALLQA_PUBLIC_URL", "http://127.0.0.1:8000").rstrip("/")
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname or "", "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    ALLAUTH_TRUSTED_PROXY_COUNT = int(number("CALLQA_PROXY_COUNT", "1"))
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        # Recordings stay with the voice platform; the browser plays them from there.
        "media-src": [SELF, "https:", "http:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

INSTALLED_APPS = [
    "scoring",
    "scoring.notifications.alerts",
    "scoring.accuracy.audits",
    "scoring.intake.connections",
    "scoring.notifications.deliveries",
    "scoring.insights",
    "scoring.insights.reports",
    "scoring.intake",
    "scoring.results",
    "scoring.accuracy.replays",
    "scoring.pipeline.taught",
    "scoring.accuracy.teaching",
    "scoring.results.themes",
    "scoring.intake.uploads",
    "cohorts",
    "cohorts.calls",
    "billing",
    "billing.invoices",
    "qaproject.workspaces",
    "qaproject.common",
    "qaproject.local",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "chartkick.django",
    "django_celery_beat",
    "django_cotton",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "pgtrigger",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "qaproject.common.submissions.SubmissionMiddleware",
    "qaproject.common.edit_forms.EditLockMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "qaproject.workspaces.access.WorkspaceMiddleware",
    "qaproject.workspaces.page_middleware.PageMiddleware",
]
ROOT_URLCONF = "qaproject.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [(CHECKOUT or PACKAGE_DIR) / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "qaproject.workspaces.frame.page_context",
            ],
            "libraries": {"review": "scoring.review.formats", "trust": "scoring.accuracy.formats"},
            "builtins": ["qaproject.workspaces.templatetags.components"],
        },
    }
]
FORM_RENDERER = "qaproject.workspaces.frame.FormRenderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE_DIR / "static"]
# Served from the installed packages, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
TIME_ZONE = "UTC"
USE_I18N = False

DATABASES = {"default": environment.database_settings()}
DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {"min_size": 1, "max_size": 9, "max_idle": 60, "timeout": 15}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {"default": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "cache"}}

# Celery finds the tasks of installed apps by itself. These rooms have no models, and are not apps.
CELERY_IMPORTS = ["scoring.accuracy.tasks", "scoring.operations.tasks", "scoring.pipeline.tasks"]
CELERY_BROKER_URL = environment.broker_url()
CELERY_BROKER_USE_SSL = environment.broker_tls(CELERY_BROKER_URL)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 1}
CELERY_BEAT_SCHEDULER = "django_celery_beat.schedulers:DatabaseScheduler"
CELERY_TASK_IGNORE_RESULT = True
CELERY_RESULT_EXPIRES = None
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

AUTH_USER_MODEL = "workspaces.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
OPEN_SIGNUP = switch("CALLQA_OPEN_SIGNUP")
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_ADAPTER = "qaproject.workspaces.sign_in.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "mandatory"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[CallQA] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
MFA_ADAPTER = "qaproject.workspaces.sign_in.TwoFactorAdapter"
MFA_TOTP_ISSUER = "CallQA"
MFA_TOTP_TOLERANCE = 1

# Single sign-on
OIDC_ISSUER = text("CALLQA_OIDC_ISSUER")
OIDC_CLIENT_ID = text("CALLQA_OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = text("CALLQA_OIDC_CLIENT_SECRET")
OIDC_NAME = text("CALLQA_OIDC_NAME", "single sign-on")
if bool(OIDC_ISSUER) != bool(OIDC_CLIENT_ID):
    raise ImproperlyConfigured("Single sign-on needs both CALLQA_OIDC_ISSUER and CALLQA_OIDC_CLIENT_ID.")
# The ID token is trusted because it comes straight from the provider.
if (
    OIDC_ISSUER
    and not OIDC_ISSUER.startswith("https://")
    and urlsplit(OIDC_ISSUER).hostname not in ("localhost", "127.0.0.1")
):
    raise ImproperlyConfigured("CALLQA_OIDC_ISSUER must begin with https://.")
OIDC_APP = "allauth.socialaccount.providers.openid_connect"
if OIDC_ISSUER:  # It has no tables, and its HTTP client would slow every start.
    INSTALLED_APPS.append(OIDC_APP)
SOCIALACCOUNT_ADAPTER = "qaproject.workspaces.single_sign_on.SignOnAdapter"

DEFAULT_FROM_EMAIL = text("CALLQA_MAIL_FROM", "callqa@localhost")
EMAIL_HOST = text("CALLQA_SMTP_HOST")
EMAIL_PORT = int(number("CALLQA_SMTP_PORT", "587"))
EMAIL_HOST_USER = text("CALLQA_SMTP_USER")
EMAIL_HOST_PASSWORD = text("CALLQA_SMTP_PASSWORD")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = not EMAIL_USE_SSL and not switch("CALLQA_SMTP_PLAIN")
EMAIL_TIMEOUT = 15
if not EMAIL_HOST:
    EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    EMAIL_FILE_PATH = DATA_DIR / "mail"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["qaproject.workspaces.api_access.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["qaproject.workspaces.api_access.KeyHasRole"],
    "DEFAULT_THROTTLE_CLASSES": ["qaproject.workspaces.api_access.KeyThrottle"],
    "DEFAULT_PARSER_CLASSES": ["qaproject.common.api.LimitedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "qaproject.common.api.NewestFirst",
    "DEFAULT_SCHEMA_CLASS": "qaproject.workspaces.api_schema.RoleSchema",
    "COERCE_DECIMAL_TO_STRING": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "CallQA API",
    "DESCRIPTION": "Send calls, define cohorts and read QA results. The API key selects the workspace.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/qa/",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "POSTPROCESSING_HOOKS": [],
    # Views' and serializers' docstrings are for maintainers.
    "DISABLE_DOCSTRING_DESCRIPTIONS": True,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"private": {"()": "qaproject.logs.PrivateFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "private"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Refused requests are logged by path, and a webhook's or invitation's path is a secret.
    "loggers": {"django.request": {"level": "ERROR"}},
}
