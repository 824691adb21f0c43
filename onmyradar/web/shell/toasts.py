"""Confirmations travel in a cookie, so the copy of a reply to a form that was sent twice carries them too."""

from django.contrib.messages.storage.cookie import CookieStorage
from django.contrib.messages.storage.fallback import FallbackStorage
from django.contrib.messages.storage.session import SessionStorage


class _OwnCookie(CookieStorage):
    cookie_name = "onmyradar_toasts"


class Storage(FallbackStorage):
    storage_classes = (_OwnCookie, SessionStorage)
