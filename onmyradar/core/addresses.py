"""Normalises the addresses of servers and git remotes.

Hooks import this module, so it must not import Django.
"""

import re
from urllib.parse import urlsplit

from onmyradar.core.refusals import Invalid

THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


def origin(given: str, name: str) -> str:
    """Return an address as its scheme, its host and any unusual port, or refuse it.

    `name` is what the refusal calls the address.
    """
    try:
        url = urlsplit(given)
        port = url.port
    except ValueError as error:
        raise Invalid(f"{name} is not an address: {error}.") from error
    if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/"):
        raise Invalid(
            f"{name} must be a scheme and a host without a path, such as https://radar.example.com."
        )
    start = f"{url.scheme}://{url_host(url.hostname)}"
    if port in (None, {"http": 80, "https": 443}[url.scheme]):
        return start
    return f"{start}:{port}"


def url_host(host: str) -> str:
    """Return the host as a URL spells it, with brackets around an IPv6 address."""
    return f"[{host}]" if ":" in host else host


def remote_name(url: str) -> str:
    """Return a git remote's host and path, which are the same over https and ssh.

    Credentials are dropped.
    """
    _, has_scheme, rest = url.strip().rpartition("://")
    # A password may hold any character, so everything up to the last @ goes.
    rest = re.split("[?#]", rest.rpartition("@")[2])[0]
    if has_scheme:
        rest = re.sub(r"^([^/]*):\d*/", r"\1/", rest)
    else:
        rest = re.sub(r"^([^/]*?):/?", r"\1/", rest)
    return rest.lower().rstrip("/").removesuffix(".git").rstrip("/")
