"""Give the areas' routes their shared parts.

A page beside a name starts with `_`, so that a memory may be called `new`.
"""

from django.urls.converters import IntConverter, StringConverter

AGENT = "agents/<name:owner>/<name:agent>"


class NameConverter(StringConverter):
    regex = "[a-z0-9][a-z0-9._-]*"


class IdConverter(IntConverter):
    regex = "[0-9]{1,15}"
