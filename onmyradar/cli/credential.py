"""Which server the commands talk to, and with which token. A hook imports this, so it must stay quick to import."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import platformdirs

from onmyradar.core.addresses import origin


class Credential(NamedTuple):
    url: str
    token: str


def file() -> Path:
    return Path(platformdirs.user_config_dir("onmyradar"), "credential.json")


def saved() -> Credential | None:
    """What `login` kept."""
    try:
        stored = json.loads(file().read_bytes())
        return Credential(str(stored["url"]), str(stored["token"]))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def token_variable() -> str:
    return os.environ.get("ONMYRADAR_TOKEN", "").strip()


def current(username: str | None = None) -> Credential | None:
    """None means this machine's data folder. The variables come first, then `--user`, then the saved sign-in."""
    url = os.environ.get("ONMYRADAR_URL", "").strip()
    if url:
        url = origin(url, "ONMYRADAR_URL")
    if token := token_variable():
        return Credential(url, token)
    kept = None if username else saved()
    # A token is never sent to another server than its own.
    return kept if kept and url in ("", kept.url) else None
