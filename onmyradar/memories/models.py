"""Defines memories, and the tables of their links, aliases, paths and use."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Coalesce

from onmyradar.accounts.models import User
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Writer
from onmyradar.core.queries import compiled
from onmyradar.core.refusals import Invalid, quoted
from onmyradar.core.revisions import Revisioned, Revisions
from onmyradar.memories import expiry
from onmyradar.repositories.models import KnownPath
from onmyradar.repositories.tracks import Track

MEMORY_NAME = re.compile(r"[a-z0-9][a-z0-9-]*")
# Paths and identifiers are looked for in these fields.
TEXT_FIELDS = ("description", "full_description", "body")
# These fields of a memory sum up the marks of its mentions.
MARK_FIELDS = ("missing_file", "code_changed", "from_branch")


class MemoryType(models.TextChoices):
    """The types of memory, in the order in which they load."""

    FEEDBACK = "feedback"
    USER = "user"
    PROJECT = "project"
    REFERENCE = "reference"


TYPE_GUIDES = {
    MemoryType.FEEDBACK: "How to work: the rule, then why, then how to apply it.",
    MemoryType.USER: "Who the person is: role, knowledge and preferences.",
    MemoryType.PROJECT: "Decisions and context that the code does not show.",
    MemoryType.REFERENCE: "Where things are elsewhere: boards, dashboards, documents.",
}


def clean_type(type: str) -> str:
    cleaned = type.strip().lower()
    if cleaned not in MemoryType.values:
        raise Invalid(
            f"{quoted(type)} is not a type. Use one of: {', '.join(MemoryType.values)}.",
            field="type",
        )
    return cleaned


def _clean_full_description(description: str) -> str:
    return text.clean_line(description, "description", limits.FRONTMATTER_CHARS, required=False)


def clean_when(when: str) -> str:
    return text.clean_lines(
        when, "when", noun="`when` phrase", most=limits.WHEN_PHRASES, chars=limits.WHEN_PHRASE_CHARS
    )


class Memory(Revisioned):
    noun = "memory"
    cleaners = {
        "type": clean_type,
        "description": text.clean_description,
        "full_description": _clean_full_description,
        "when": clean_when,
        "until": expiry.clean_until,
        "body": text.clean_body,
    }
    undated_fields = frozenset({"when"})

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="memories")
    name = models.CharField(max_length=limits.NAME_CHARS)
    type = models.CharField(max_length=12, choices=MemoryType)
    description = models.CharField(max_length=limits.DESCRIPTION_CHARS)
    full_description = models.TextField(
        blank=True, help_text="Set where an import had to shorten it."
    )
    when = models.TextField(
        blank=True, default="", help_text="When it will be needed, a phrase to a line."
    )
    until = models.CharField(
        max_length=10, blank=True, default="", help_text="The last day on which it holds."
    )
    pinned = models.BooleanField(default=False)
    guarded_commands = models.TextField(
        blank=True, default="", help_text="What Stop first guards, a command to a line."
    )
    from_owner = models.BooleanField(
        default=False, help_text="The owner wrote or imported this text, or its start."
    )
    suspect = models.CharField(
        max_length=80, blank=True, help_text="Why, until the owner clears it."
    )
    missing_file = models.BooleanField(default=False, help_text="One of its mentions is marked.")
    code_changed = models.BooleanField(default=False)
    from_branch = models.CharField(max_length=limits.BRANCH_CHARS, blank=True, default="")
    created_at = models.DateTimeField()

    deleted_at = models.DateTimeField(null=True)
    deleted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    deleted_as = models.CharField(max_length=12, choices=Writer, blank=True)
    deleted_with = models.CharField(max_length=limits.TOOL_NAME_CHARS, blank=True)
    deleted_in = models.CharField(
        max_length=32, blank=True, help_text="The load session, for an agent."
    )
    deleted_reason = models.TextField(blank=True)

    history = Revisions(
        excluded_fields=[
            *("name", "pinned", "guarded_commands", "suspect", *MARK_FIELDS, "created_at"),
            *(
                "deleted_at",
                "deleted_by",
                "deleted_as",
                "deleted_with",
                "deleted_in",
                "deleted_reason",
            ),
        ]
    )

    class Meta:
        verbose_name_plural = "memories"
        constraints = [
            models.UniqueConstraint(
                fields=["agent", "name"], condition=Q(deleted_at=None), name="live_memory_name"
            )
        ]
        indexes = [
            # This covers all that a load or a list reads. Without it SQLite would have to read past
            # each body, however long, to reach these columns.
            models.Index(
                fields=[
                    *(
                        "agent",
                        "deleted_at",
                        "changed_at",
                        "name",
                        "type",
                        "revision",
                        "description",
                        "writer",
                    ),
                    *("pinned", "from_owner", "suspect", *MARK_FIELDS, "size", "created_at"),
                    "until",
                ],
                name="memory_index_line",
            ),
            # A hook asks for these few memories before a command.
            models.Index(
                fields=["agent", "deleted_at", "suspect"],
                condition=Q(guarded_commands__gt=""),
                name="memory_stops_first",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def when_list(self) -> list[str]:
        return self.when.splitlines()

    @property
    def guarded_list(self) -> list[str]:
        return self.guarded_commands.splitlines()

    @property
    def is_expired(self) -> bool:
        return expiry.has_passed(self.until)

    @property
    def may_come_unasked(self) -> bool:
        """Say whether a hook or a load's task may bring its text."""
        return not (self.suspect or self.is_expired)

    @property
    def is_marked(self) -> bool:
        """Say whether the repository has given one of its mentions a mark."""
        return bool(self.missing_file or self.code_changed or self.from_branch)

    @cached_property
    def about(self) -> str:
        """Return the username that a `user` memory is about, or "" if it is the owner."""
        if not self.may_be_about_another:
            return ""
        return subjects_of([self.pk]).get(self.pk, "")

    @property
    def may_be_about_another(self) -> bool:
        """Say whether this could be a `user` memory about someone other than the owner."""
        if self.type != MemoryType.USER:
            return False
        writer_id = self.words_author_id or self.author_id
        return self.revision > 1 or writer_id != self.agent.owner_id


def subjects_of(memory_ids: Sequence[int]) -> dict[int, str]:
    """Return the username that each of these `user` memories is about, by memory id.

    Memories about the agent's owner are left out. A memory is about its first writer, so that
    someone else's correction does not change who is meant.
    """
    if not memory_ids:
        return {}
    return dict(_subjects(list(memory_ids)))


@compiled
def _subjects(memory_ids: list[int]) -> "models.QuerySet[Any, tuple[int, str]]":
    firsts = Memory.history.filter(id__in=memory_ids, revision=1)
    firsts = firsts.alias(first_writer=Coalesce("words_author", "author"))
    username = Coalesce("words_author__username", "author__username")
    return firsts.exclude(first_writer=F("agent__owner")).values_list("id", username)


class Moment(models.TextChoices):
    PROMPT = "prompt", "Prompt"
    FILE = "file", "File"
    COMMAND = "command", "Command"
    FAILURE = "failure", "Failure"
    STOP = "stop", "Stop first"
    RECALL = "recall", "Recall"


class Delivery(models.Model):
    """One time that a hook or a recall gave a memory to a model."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField()
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    client = models.CharField(max_length=limits.TOOL_NAME_CHARS, blank=True)
    session_id = models.CharField(max_length=32, help_text="This stands for the conversation.")
    moment = models.CharField(max_length=8, choices=Moment)
    at = models.DateTimeField(db_index=True)
    is_from_another = models.BooleanField(help_text="Another person's model wrote the text.")

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["session_id", "at"], name="delivery_of_session")]

    def __str__(self) -> str:
        return f"{self.moment} of {self.memory_id}"


class Use(models.Model):
    """The totals of a memory's deliveries, which outlast them.

    This is a table of its own, so that a read rewrites no body and races no edit.
    """

    memory = models.OneToOneField(Memory, models.CASCADE, primary_key=True, related_name="use")
    recalls = models.PositiveIntegerField(default=0)
    arrivals = models.PositiveIntegerField(default=0, help_text="Hooks gave it unasked.")
    last_at = models.DateTimeField(help_text="In any way, also as a pinned memory.")
    last_recalled_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.recalls + self.arrivals} uses"


class WeeklyUse(models.Model):
    """The totals of a week's deliveries, so that the Usage tab need not read a million rows."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    week = models.DateField(help_text="Its Monday.")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    moment = models.CharField(max_length=8, choices=Moment)
    deliveries = models.PositiveIntegerField()
    from_others = models.PositiveIntegerField()
    conversations = models.PositiveIntegerField(help_text="Those whose first of the week this was.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["agent", "week", "user", "moment"], name="one_weekly_use"
            )
        ]

    def __str__(self) -> str:
        return f"{self.deliveries} in the week of {self.week}"


class Alias(models.Model):
    """Another name by which links reach a memory, such as that of the file it came from."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="aliases")
    merged_from = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="+")
    is_replaced = models.BooleanField(default=False, help_text="It was replaced, and not merged.")
    key = models.TextField()

    def __str__(self) -> str:
        return self.key


class Link(models.Model):
    """A link in a memory's current body. Its target need not exist."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="links")
    key = models.TextField()
    slug = models.CharField(max_length=limits.NAME_CHARS, db_index=True)

    def __str__(self) -> str:
        return self.key


class Mark(models.TextChoices):
    MISSING_FILE = "missing-file", "Missing file"
    CODE_CHANGED = "code-changed", "Code changed"
    FROM_BRANCH = "from-branch", "From a branch"


class Mention(models.Model):
    """A word in a memory's current text that may be a path or an identifier in its repository."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="mentions")
    path = models.TextField(help_text="Or the identifier.")
    name = models.CharField(max_length=255, db_index=True)
    is_identifier = models.BooleanField(default=False)
    stated = models.JSONField(default=list, help_text="What the text may give as its value.")

    # These say how it first came into the text. They are filled once the agent is linked.
    written_at = models.DateTimeField(null=True)
    is_imported = models.BooleanField(default=False)
    branch = models.CharField(
        max_length=limits.BRANCH_CHARS, blank=True, default="", help_text="Until it has arrived."
    )

    mark = models.CharField(max_length=12, choices=Mark, blank=True, default="")
    missing = models.ForeignKey(
        KnownPath, models.SET_NULL, null=True, related_name="+", help_text="Its mark."
    )
    track = models.JSONField(null=True, help_text="An identifier's `Track`, once it is checked.")
    is_deliberate = models.BooleanField(default=False, help_text="A person knows that it is gone.")

    def __str__(self) -> str:
        return self.path

    @property
    def details(self) -> str:
        """Return what became of a marked path or identifier, and in which commit."""
        if self.mark == Mark.FROM_BRANCH:
            return f"`{self.path}` was written on {self.branch}, and has not been merged"
        if self.missing:
            return f"{self.path} {self.missing.fate}"
        if self.track:
            return Track.from_json(self.track).details(self.path, self.stated)
        return self.path
