"""The failures that a command reports in one line."""

from django.core.exceptions import ImproperlyConfigured
from django.db import Error as DatabaseError

from onmyradar.core import disk
from onmyradar.core.refusals import Refusal

EXPECTED = (Refusal, ImproperlyConfigured, OSError, DatabaseError)


def line_for(error: Exception) -> str:
    if disk.is_full(error):
        return "The disk is full. Free some space, then try again."
    message = f"The database cannot be used: {error}" if isinstance(error, DatabaseError) else str(error)
    return " ".join(message.split())
