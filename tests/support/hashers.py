from functools import cache

from django.contrib.auth.hashers import PBKDF2PasswordHasher


class Quick(PBKDF2PasswordHasher):
    """The real format, which a server that a test starts can check too."""

    iterations = 1
    encode = staticmethod(
        cache(PBKDF2PasswordHasher().encode)
    )  # The people of `build` have hashes at full strength.

    def must_update(self, encoded):
        return False  # A new hash would end the person's other sign-ins.
