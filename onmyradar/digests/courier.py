"""Hand a message to apprise, and keep the address that it goes to secret.

An address holds a password or a token. It is stored encrypted with the server's key, which no
backup has. What apprise says of a failure may quote it, so none of those words are passed on, and
the settings keep them out of the log.
"""

import base64
import re
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from onmyradar.core import limits
from onmyradar.core.refusals import Invalid

_STATUS = re.compile(r"error=([1-5]\d\d)\b")


def service_of(address: str) -> str:
    """Return the name of the service that the address is for, or refuse the address."""
    service = _service(address)
    if service is None:
        raise Invalid(
            "That is not an address that Apprise can send to. It looks like "
            "slack://TOKEN_A/TOKEN_B/TOKEN_C or mailtos://USER:PASSWORD@HOST.",
            field="address",
        )
    return str(service.service_name)


def seal(address: str) -> str:
    return _cipher().encrypt(address.encode()).decode()


def unseal(sealed: str) -> str:
    """Return the address, or "" if it was sealed with another key, as after a restore."""
    try:
        return _cipher().decrypt(sealed).decode()
    except InvalidToken:
        return ""


def send(sealed_address: str, *, title: str, body: str) -> str:
    """Send plain text. Return why that failed, or "" if it did not."""
    import apprise  # It is slow to import, and most servers never need it.

    service = _service(unseal(sealed_address))
    if service is None:
        return "Its address cannot be read on this server. An administrator must enter it again."
    body_format = apprise.NotifyFormat.TEXT
    # The text has no markup, and escaping it for Markdown would break its links.
    if service.resolve_format(body_format) == apprise.NotifyFormat.MARKDOWN:
        body_format = apprise.NotifyFormat.MARKDOWN
    with apprise.Apprise(service).notify(
        title=title,
        body=body,
        body_format=body_format,
        timeout=limits.DIGEST_SEND_SECONDS,
    ) as result:
        if result:
            return ""
        complaints = " ".join(entry.message for entry in result.logs())
        if status := _STATUS.search(complaints):
            return f"The receiver answered with status {status[1]}."
        if result.timeout_count or "connection" in complaints.lower():
            return "The receiver could not be reached, or did not answer in time."
        return "The receiver did not take the message. An administrator can check its address."


def _service(address: str) -> Any:
    """Return apprise's sender for the address, or None if it has none."""
    import apprise

    try:
        return apprise.Apprise.instantiate(address)
    except Exception:  # Each service has its own parser, whose error may quote the address.
        return None


def _cipher() -> Fernet:
    key = salted_hmac("digest destination", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
