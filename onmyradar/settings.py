from datetime import timedelta
from pathlib import Path

from csp.constants import NONE, SELF
from django.utils.functional import SimpleLazyObject

from onmyradar import installation
from onmyradar.core import limits

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the templates and static files inside the package; a checkout has them beside it.
_ASSETS = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

DATA_FOLDER = installation.data_folder()
PUBLIC_URL = installation.public_url()
SEMANTIC = installation.wants_semantic()
MODEL_DIR = installation.model_folder()
SSO = installation.single_sign_on()
PASSWORDS = installation.allows_passwords()
AUDIT_LOG = installation.audit_log()

DEBUG = False
# Reading the key creates the data folder.
SECRET_KEY = SimpleLazyObject(lambda: installation.create_data(DATA_FOLDER))
if not installation.creates_data_later:
    SECRET_KEY = installation.create_data(DATA_FOLDER)  # type: ignore[assignment]
DATABASES = {"default": installation.database(DATA_FOLDER)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
ROOT_URLCONF = "onmyradar.web.urls"
TIME_ZONE = "UTC"
MACHINE_TIME_ZONE = installation.machine_time_zone()
USE_I18N = False

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "heroicons",
    "oauth2_provider",
    "template_partials",
    "onmyradar.accounts",
    "onmyradar.agents",
    "onmyradar.repositories",
    "onmyradar.memories",
    "onmyradar.briefs",
    "onmyradar.radars",
    "onmyradar.squads",
    "onmyradar.search",
    "onmyradar.transfer",
    "onmyradar.review",
    "onmyradar.digests",
    "onmyradar.web",
]

MIDDLEWARE = [
    # This comes first, so that an unknown host is refused and not redirected.
    "django.middleware.common.CommonMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "onmyradar.web.shell.once.OnceMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "onmyradar.web.shell.middleware.RequestSizeMiddleware",
    "onmyradar.web.shell.middleware.SignInRequiredMiddleware",
    "onmyradar.web.shell.middleware.TimeZoneMiddleware",
    "onmyradar.web.shell.middleware.RefusalMiddleware",
    "onmyradar.web.shell.middleware.markdown_deadline",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "onmyradar.web.shell.pages.sidebar",
            ],
            "builtins": [
                "template_partials.templatetags.partials",
                "onmyradar.web.shell.tags",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # This saves a collectstatic step.

CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
MESSAGE_STORAGE = "onmyradar.web.shell.toasts.Storage"
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES
# On disk, each of 5,000 files would hold a descriptor.
FILE_UPLOAD_MAX_MEMORY_SIZE = limits.UPLOAD_BYTES
# The importer's own count leaves out clutter.
DATA_UPLOAD_MAX_NUMBER_FILES = 2 * limits.IMPORT_FILES
# A bulk action may select every row.
DATA_UPLOAD_MAX_NUMBER_FIELDS = limits.MEMORIES_PER_AGENT + 100

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "agents"
LOGOUT_REDIRECT_URL = "login"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": limits.PASSWORD_MIN_CHARS},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

AXES_FAILURE_LIMIT = limits.SIGN_IN_ATTEMPTS
AXES_COOLOFF_TIME = timedelta(minutes=limits.SIGN_IN_PAUSE_MINUTES)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_CALLABLE = "onmyradar.web.accounts.views.locked_out"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True

OAUTH2_PROVIDER = {
    "SCOPES": {"mcp": "Use your agents", "offline_access": "Stay connected"},
    "DEFAULT_SCOPES": ["mcp"],
    "OAUTH2_VALIDATOR_CLASS": "onmyradar.web.accounts.oauth.Validator",
    "OIDC_ISS_ENDPOINT": PUBLIC_URL,
    "OAUTH2_GRANT_TYPES_SUPPORTED": ["authorization_code", "refresh_token"],
    "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": [
        "none",
        "client_secret_post",
        "client_secret_basic",
    ],
    "OAUTH2_PROTECTED_RESOURCE_NAME": "On My Radar",
    "DCR_ENABLED": True,
    "DCR_REGISTRATION_PERMISSION_CLASSES": ["oauth2_provider.dcr.AllowAllDCRPermission"],
    "ALLOWED_REDIRECT_URI_SCHEMES": [
        "https",
        "http",
        "cursor",
        "vscode",
        "vscode-insiders",
        "windsurf",
    ],
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "ACCESS_TOKEN_EXPIRE_SECONDS": limits.APP_TOKEN_HOURS * 3_600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": limits.APP_IDLE_DAYS * 86_400,
    # This keeps used tokens from the purge. Our validator judges a reuse.
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PASSWORD_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PKCE_METHOD": True,
    "COMPLIANT_BCP_RFC9700_ACCESS_TOKEN_TRANSPORT": True,
    "COMPLIANT_BCP_RFC9700_AUTHZ_RESPONSE_ISS": True,
    "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,
}
OAUTH2_PROVIDER_APPLICATION_MODEL = "oauth2_provider.Application"

ALLOWED_HOSTS = installation.allowed_hosts(PUBLIC_URL)
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
CSRF_FAILURE_VIEW = "onmyradar.web.shell.errors.csrf_failure"
# Cookies ignore ports, so Django's default names would clash with other apps on localhost.
CSRF_COOKIE_NAME = "onmyradar_csrf"
SESSION_COOKIE_NAME = "onmyradar_session"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https://")
SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
SECURE_HSTS_SECONDS = 365 * 86_400 if SECURE_SSL_REDIRECT else 0
SILENCED_SYSTEM_CHECKS = [
    # HSTS for subdomains, and preloading, are for the domain's owner to choose.
    "security.W005",
    "security.W021",
    # Registration allows an http redirect only to the client's own machine.
    "oauth2_provider.W008",
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

# Without a file, only a server writes the audit log: see worker.py.
_AUDIT_HANDLER = {"class": "logging.StreamHandler"}
_AUDIT_LEVEL = "WARNING"
if AUDIT_LOG not in ("", "off"):
    _AUDIT_HANDLER = {"class": "logging.handlers.WatchedFileHandler", "filename": AUDIT_LOG}
    _AUDIT_LEVEL = "INFO"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "plain"},
        "audit": _AUDIT_HANDLER,
        "nowhere": {"class": "logging.NullHandler"},
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "onmyradar.audit": {"handlers": ["audit"], "level": _AUDIT_LEVEL, "propagate": False},
        # The warnings of these two may quote a destination's address, which is a secret.
        "apprise": {"handlers": ["nowhere"], "propagate": False},
        "urllib3": {"level": "CRITICAL"},
        "django": {"level": "ERROR"},
        "axes": {"level": "ERROR"},
        "oauth2_provider": {"level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
    },
}
