"""Finds which server the commands talk to, and with which token.

A hook imports this module, so it must stay quick to import.
"""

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
    """Return the credential that `login` saved, or None."""
    try:
        stored = json.loads(file().read_bytes())
        return Credential(str(stored["url"]), str(stored["token"]))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def token_variable() -> str:
    return os.environ.get("ONMYRADAR_TOKEN", "").strip()


def current(username: str | None = None) -> Credential | None:
    """Return the credential to use, or None if commands should use this machine's data folder.

    The environment variables come first, then `--user`, then the saved sign-in.
    """
    url = os.environ.get("ONMYRADAR_URL", "").strip()
    if url:
        url = origin(url, "ONMYRADAR_URL")
    if token := token_variable():
        return Credential(url, token)
    if username:
        return None
    signed_in = saved()
    # A token is never sent to another server than its own.
    if signed_in and url in ("", signed_in.url):
        return signed_in
    return None
