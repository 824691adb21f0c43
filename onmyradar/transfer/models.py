from django.db import models

from onmyradar.accounts.models import User
from onmyradar.agents.models import Agent
from onmyradar.core import limits
from onmyradar.memories.models import Memory
from onmyradar.squads.models import Company, Squad


class Origin(models.Model):
    """What a memory's file said beyond the memory's own fields. Erased with the memory."""

    memory = models.OneToOneField(Memory, models.CASCADE, related_name="origin")
    path = models.TextField()
    title = models.TextField(blank=True, help_text="The `name` in the frontmatter.")
    extra = models.TextField(blank=True, help_text="The other frontmatter, as valid YAML.")
    is_redacted = models.BooleanField(
        default=False, help_text="So the unchanged file must not be copied here again."
    )

    def __str__(self) -> str:
        return self.path


class Source(models.Model):
    """A folder, a zip or an upload that has been imported into an agent, or into a company."""

    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="import_sources")
    company = models.ForeignKey(Company, models.CASCADE, null=True, related_name="+")
    name = models.TextField()
    place = models.TextField(blank=True, help_text="Its path. An upload has none.")
    imported_at = models.DateTimeField(help_text="When an import of it last changed anything.")

    def __str__(self) -> str:
        return self.name

    @property
    def holder(self) -> Agent | Company | None:
        return self.agent or self.company


class Fingerprint(models.Model):
    """Hashes that record an imported file. They outlive its memory, so that it stays deleted."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="fingerprints")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    path_digest = models.CharField(max_length=64)
    name_digest = models.CharField(
        max_length=64, default="", help_text="Of the path without its folders."
    )
    part = models.PositiveIntegerField()
    content_digest = models.CharField(max_length=64)
    body_digest = models.CharField(max_length=64, default="", help_text="Of the type and the body.")
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="+")
    revision = models.PositiveIntegerField(
        help_text="The memory's, as the file wrote it. 0 if the file did not."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["source", "agent", "path_digest", "part"], name="one_print_of_a_part"
            )
        ]

    def __str__(self) -> str:
        return self.path_digest


class DocumentPrint(models.Model):
    """The fingerprint of a document that has one fixed place, such as a prompt or a brief."""

    key_digest = models.CharField(max_length=64, unique=True)
    source = models.ForeignKey(Source, models.SET_NULL, null=True, related_name="+")
    content_digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.key_digest


class TreeAgent(models.Model):
    """Which agent a tree's folder became. It outlives the agent, which therefore stays deleted."""

    squad = models.ForeignKey(Squad, models.CASCADE, related_name="+")
    folder = models.CharField(max_length=limits.NAME_CHARS)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    extra = models.TextField(
        blank=True, help_text="The prompt file's other frontmatter, as valid YAML."
    )

    def __str__(self) -> str:
        return self.folder


class Upload(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    packed = models.BinaryField()

    def __str__(self) -> str:
        return f"Upload {self.pk}"


class UploadResult(models.Model):
    """The report of an imported upload. It is kept for as long as the upload would have been."""

    upload_id = models.BigIntegerField(primary_key=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    report = models.JSONField()

    def __str__(self) -> str:
        return f"Result of upload {self.upload_id}"
