from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from onmyradar.core import limits
from onmyradar.core.actors import Actor


class User(AbstractBaseUser):
    username = models.CharField(max_length=limits.USERNAME_CHARS, unique=True)
    is_admin = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    time_zone = models.CharField(
        max_length=64, blank=True, default="", help_text="Blank for the server's."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"

    @property
    def actor(self) -> Actor:
        """Return the `Actor` for this user acting in person, rather than through an agent."""
        return Actor(self.pk)


class Identity(models.Model):
    """An identity says who a user is at the single sign-on provider."""

    user = models.OneToOneField(User, models.CASCADE, related_name="identity")
    issuer = models.TextField()
    subject = models.CharField(max_length=limits.SSO_CLAIM_CHARS)
    address = models.CharField(
        max_length=limits.SSO_CLAIM_CHARS,
        blank=True,
        help_text="The verified address at the time of linking. It never finds an account.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="linked_once")]

    def __str__(self) -> str:
        return self.address or self.subject


class Invitation(models.Model):
    """An invitation is a link that creates accounts. The first-run link has no issuer."""

    digest = models.CharField(max_length=64, unique=True)
    label = models.CharField(max_length=limits.TOKEN_LABEL_CHARS, blank=True)
    makes_admin = models.BooleanField(default=False)
    issued_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()
    uses_left = models.PositiveSmallIntegerField(default=1)
    # The model is named by a string, because `squads` imports this package.
    company = models.ForeignKey("squads.Company", models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return self.label or "Invitation"


class Credential(models.Model):
    """A client acts with a credential. It can do all that its user can, unless limited here."""

    # This is separate from `agents`, so that a credential whose agents are all erased reaches none.
    is_for_some_agents = models.BooleanField(default=False)
    agents = models.ManyToManyField("agents.Agent", related_name="+")
    is_read_only = models.BooleanField(default=False)

    class Meta:
        abstract = True


class Connection(Credential):
    """A connection is a person's approval of an OAuth client, whose tokens need it to work."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    application = models.ForeignKey(
        settings.OAUTH2_PROVIDER_APPLICATION_MODEL, models.CASCADE, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "application"], name="approved_once")
        ]

    def __str__(self) -> str:
        return self.application.name


class Token(Credential):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    label = models.CharField(max_length=limits.TOKEN_LABEL_CHARS, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.label or "Unlabelled token"

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Notice(models.Model):
    """A notice tells someone what another person did, such as making them an owner."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    text = models.TextField()
    address = models.TextField(help_text="The path of the page that it is about.")
    sent_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.text
