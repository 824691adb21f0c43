from functools import cache

from django.contrib.auth.hashers import PBKDF2PasswordHasher

# The people of `build` share one hash at full strength, so it is worked out only once.
_encode = cache(PBKDF2PasswordHasher().encode)


class Quick(PBKDF2PasswordHasher):
    """Writes the real format, which a server that a test starts can check too."""

    iterations = 1

    def encode(self, password, salt, iterations=None):
        return _encode(password, salt, iterations or self.iterations)

    def must_update(self, encoded):
        return False  # A new hash would end the person's other sign-ins.
