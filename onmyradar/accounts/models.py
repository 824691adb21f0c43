from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models

from onmyradar.core import limits
from onmyradar.core.actors import Actor


class User(AbstractBaseUser):
    username = models.CharField(max_length=limits.USERNAME_CHARS, unique=True)
    is_admin = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    time_zone = models.CharField(max_length=64, blank=True, default="", help_text="Blank for the server's.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"

    @property
    def actor(self) -> Actor:
        """This user, acting in person."""
        return Actor(self.pk)


class Invitation(models.Model):
    """A link that creates accounts. The first-run link is one that nobody issued."""

    digest = models.CharField(max_length=64, unique=True)
    label = models.CharField(max_length=limits.TOKEN_LABEL_CHARS, blank=True)
    makes_admin = models.BooleanField(default=False)
    issued_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()
    uses_left = models.PositiveSmallIntegerField(default=1)
    # By name, because `squads` imports this package.
    company = models.ForeignKey("squads.Company", models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return self.label or "Invitation"


class Connection(models.Model):
    """A person's approval of an OAuth client. Its tokens work only while this stands."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    application = models.ForeignKey(settings.OAUTH2_PROVIDER_APPLICATION_MODEL, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "application"], name="approved_once")]

    def __str__(self) -> str:
        return self.application.name


class TokenManager(models.Manager["Token"]):
    def live(self, digest: str) -> "Token | None":
        """The token, if its user is active. In SQL, because every call asks and the ORM costs more than the query."""
        sql = """
            SELECT t.id, t.user_id, t.last_used_at FROM accounts_token t JOIN accounts_user u ON u.id = t.user_id
            WHERE t.digest = %s AND u.is_active
        """
        return next(iter(self.raw(sql, [digest])), None)


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    label = models.CharField(max_length=limits.TOKEN_LABEL_CHARS, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)

    objects = TokenManager()

    def __str__(self) -> str:
        return self.label or "Unlabelled token"
