"""Reads the data folder, the key, the database and the address, for the settings."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import environ
import platformdirs
import tzlocal
from django.core.exceptions import ImproperlyConfigured

from onmyradar.core.addresses import THIS_MACHINE, origin, url_host

LOOPBACK_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
_BOUND_TO = "_ONMYRADAR_BOUND_TO"
_ADDRESS = "_ONMYRADAR_ADDRESS"
DEFAULT_URL = "http://127.0.0.1:8000"
_TIME_ZONE = "_ONMYRADAR_TIME_ZONE"
SQLITE_FILE = "onmyradar.sqlite3"

# The command sets this before the settings are read, since it may only talk to a server. See
# `prepare_database`.
creates_data_later = False


def data_folder() -> Path:
    folder = os.environ.get("ONMYRADAR_HOME") or platformdirs.user_data_dir("onmyradar")
    return Path(folder).expanduser().resolve()


def create_data(folder: Path) -> str:
    """Create the folder, its key and SQLite's file, each private. Return the key."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {folder} cannot be created ({error.strerror}). "
            "Set ONMYRADAR_HOME to another."
        ) from error
    key = secret_key(folder)
    if not (os.environ.get("DATABASE_URL") or (folder / SQLITE_FILE).exists()):
        (folder / SQLITE_FILE).touch(mode=0o600)
    return key


def secret_key(folder: Path) -> str:
    if key := os.environ.get("ONMYRADAR_SECRET_KEY"):
        return key
    path = folder / "secret-key"
    if not path.exists():
        # Linking a finished file into place lets processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()


def database(folder: Path) -> dict[str, Any]:
    persistent = {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
    if url := os.environ.get("DATABASE_URL"):
        if not url.startswith(("postgres://", "postgresql://")):
            raise ImproperlyConfigured(
                "DATABASE_URL must start with postgresql://. Unset it to use SQLite."
            )
        try:
            config = environ.Env.db_url_config(url)
        except ValueError:  # Its message may quote the password.
            raise ImproperlyConfigured(
                "DATABASE_URL cannot be read. Check its port, and percent-encode any / @ : "
                "or # in the password."
            ) from None
        config.setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
        return config | persistent | {"ENGINE": "onmyradar.core.postgresql"}
    options = {
        # A deferred transaction fails at once when it meets another writer; an immediate one
        # queues.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
    return {
        "ENGINE": "onmyradar.core.sqlite",
        "NAME": folder / SQLITE_FILE,
        "OPTIONS": options,
    } | persistent


def public_url() -> str:
    """Return the origin in ONMYRADAR_URL, or "" if only this machine reaches the installation."""
    given = os.environ.get("ONMYRADAR_URL", "").strip()
    if not given:
        return ""
    return origin(given, "ONMYRADAR_URL")


def wants_semantic() -> bool:
    return _is_on("ONMYRADAR_SEMANTIC")


def _is_on(variable: str) -> bool:
    given = os.environ.get(variable, "").strip().lower()
    if given not in ("", "on", "off"):
        raise ImproperlyConfigured(f"{variable} must be on or off.")
    return given != "off"


class SingleSignOn(NamedTuple):
    """These settings name the OpenID Connect provider. Without one, the issuer is blank."""

    issuer: str = ""
    client_id: str = ""
    client_secret: str = ""
    # People of these domains or groups need no invitation.
    domains: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()


def single_sign_on() -> SingleSignOn:
    needed = ("ONMYRADAR_OIDC_ISSUER", "ONMYRADAR_OIDC_CLIENT_ID", "ONMYRADAR_OIDC_CLIENT_SECRET")
    given = {name: os.environ.get(name, "").strip() for name in needed}
    if not any(given.values()):
        return SingleSignOn()
    if missing := [name for name in needed if not given[name]]:
        raise ImproperlyConfigured(f"Single sign-on also needs {' and '.join(missing)}.")
    issuer, client_id, client_secret = given.values()
    if not _is_safe_issuer(issuer):
        raise ImproperlyConfigured(
            "ONMYRADAR_OIDC_ISSUER must be an https address, such as https://id.example.com."
        )
    domains = _listed("ONMYRADAR_OIDC_ALLOWED_DOMAINS")
    return SingleSignOn(
        issuer.rstrip("/"),
        client_id,
        client_secret,
        domains=tuple(domain.lower().removeprefix("@") for domain in domains),
        groups=_listed("ONMYRADAR_OIDC_ALLOWED_GROUPS"),
    )


def _is_safe_issuer(issuer: str) -> bool:
    """Say whether the client secret would travel over TLS, or stay on this machine."""
    try:
        url = urlsplit(issuer)
    except ValueError:
        return False
    if url.scheme == "http":
        return url.hostname in THIS_MACHINE
    return url.scheme == "https" and bool(url.hostname)


def _listed(variable: str) -> tuple[str, ...]:
    items = os.environ.get(variable, "").split(",")
    return tuple(item.strip() for item in items if item.strip())


def allows_passwords() -> bool:
    return _is_on("ONMYRADAR_PASSWORDS")


def audit_log() -> str:
    """Return the audit log's file, "off", or "" for a server's standard error."""
    given = os.environ.get("ONMYRADAR_AUDIT_LOG", "").strip()
    if given.lower() in ("", "on"):
        return ""
    if given.lower() == "off":
        return "off"
    file = Path(given).expanduser().resolve()
    try:
        os.close(os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600))
    except OSError as error:
        raise ImproperlyConfigured(
            f"ONMYRADAR_AUDIT_LOG names {file}, which cannot be written ({error.strerror})."
        ) from None
    return str(file)


def model_folder() -> Path | None:
    given = os.environ.get("ONMYRADAR_MODEL_DIR")
    if not given:
        return None
    return Path(given).expanduser().resolve()


def machine_time_zone() -> str:
    """Return the name of this machine's time zone.

    Django sets TZ to UTC and a worker inherits that, so the first process passes on what it found.
    """
    if os.environ.get("TZ") != "UTC" or _TIME_ZONE not in os.environ:
        os.environ[_TIME_ZONE] = "UTC"
        with suppress(LookupError, ValueError):
            os.environ[_TIME_ZONE] = tzlocal.get_localzone_name() or "UTC"
    return os.environ[_TIME_ZONE]


def allowed_hosts(url: str) -> list[str]:
    host = urlsplit(url).hostname
    if not host:
        return LOOPBACK_HOSTS
    return [*LOOPBACK_HOSTS, url_host(host)]


def note_binding(host: str) -> None:
    """Record the host that `serve` listens on, in the environment so that its workers know it."""
    os.environ[_BOUND_TO] = url_host(host)


def note_address(address: str) -> None:
    """Record where `serve` answers, in the environment so that its workers know it."""
    os.environ[_ADDRESS] = address


def own_address() -> str:
    """Return the start of a link to this installation, for when no request gives it."""
    return public_url() or os.environ.get(_ADDRESS, DEFAULT_URL)


def is_loopback_only() -> bool:
    return os.environ.get(_BOUND_TO) in LOOPBACK_HOSTS
