"""Carry confirmations in a cookie, so that the copied reply to a repeated form has them too."""

from django.contrib.messages.storage.cookie import CookieStorage
from django.contrib.messages.storage.fallback import FallbackStorage
from django.contrib.messages.storage.session import SessionStorage


class _OwnCookie(CookieStorage):
    cookie_name = "onmyradar_toasts"


class Storage(FallbackStorage):
    storage_classes = (_OwnCookie, SessionStorage)
