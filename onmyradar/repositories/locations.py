"""Check the location of a repository, and keep any credentials in it out of sight."""

import re
from pathlib import Path
from urllib.parse import unquote

from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid

_URL = re.compile(r"(https|ssh)://[^\s?#-][^\s?#]*|file:///.+")
_SCP_LIKE = re.compile(r"(\w[\w.-]*@)?\w[\w.-]*:(?!//|:)[^\s@]+")
# Credentials run up to the last @, since a password may hold one. An ssh user such as git@ is no
# secret.
_CREDENTIALS = re.compile(r"(?:https://|ssh://(?=[^@]*:.*@))(.*)@")
_BAD_BRANCH = re.compile(r"[\s~^:?*\[\\]|\.\.|@\{|//|^[/.]|[/.]$|/\.|\.lock$")


def clean_location(location: str) -> str:
    location = text.clean_line(location, "location", limits.PATH_CHARS)
    if not (
        Path(location).is_absolute() or _URL.fullmatch(location) or _SCP_LIKE.fullmatch(location)
    ):
        # The value is not repeated: it may hold a password.
        forms = "an https://, ssh:// or file:// URL, user@host:path, or an absolute path"
        raise Invalid(f"The location must be {forms}.", field="location")
    return location


def clean_branch(branch: str) -> str:
    branch = text.clean_line(branch, "branch", limits.BRANCH_CHARS).removeprefix("refs/heads/")
    if not branch or _BAD_BRANCH.search(branch):
        raise Invalid("That is not a name that git allows for a branch.", field="branch")
    return branch


def clean_branch_or_default(branch: str) -> str:
    """Return the checked branch name, or "", which stands for the repository's default branch."""
    if branch.strip():
        return clean_branch(branch)
    return ""


def identity(location: str) -> str:
    """Return a form of the location that is equal for different spellings of it.

    It has no credentials and no trailing slash. A URL also loses its `.git` ending.
    """
    address = without_credentials(location).removeprefix("file://")
    address = address.rstrip("/").removesuffix("/.git").rstrip("/")
    if Path(address).is_absolute():
        return str(Path(address))
    return address.removesuffix(".git")


def without_credentials(location: str) -> str:
    found = _CREDENTIALS.match(location)
    if found is None:
        return location
    return location[: found.start(1)] + location[found.end() :]


def scrub(message: str, location: str) -> str:
    """Take the location's credentials, whole or in pieces, out of a message from git."""
    found = _CREDENTIALS.match(location)
    if found is None:
        return message
    message = message.replace(f"{found[1]}@", "")
    pieces = set()
    for piece in re.split(r"[:@/]", found[1]):
        pieces |= {form for form in (piece, unquote(piece)) if len(form) > 2}
    for piece in sorted(pieces, key=len, reverse=True):
        message = message.replace(piece, "***")
    return message
