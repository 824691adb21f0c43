"""Defines agents, their prompts, their shares and their load sessions."""

import secrets

from django.db import models
from django.db.models import Q
from django.db.models.expressions import RawSQL
from django.utils import timezone

from onmyradar.accounts.models import User
from onmyradar.core import clock, limits
from onmyradar.core.redacted import Digest
from onmyradar.core.revisions import Revisioned, Revisions

# This names the `Agent` row that holds a person's own memory. No real agent's name has a dot.
PERSONAL_NAME = "personal.memory"
# With these actions a session vouches for a brief, and writes no revision.
VOUCHING = ("verify", "choose_paths")


class AgentManager(models.Manager["Agent"]):
    def live(self) -> "models.QuerySet[Agent]":
        """Return the agents that are not deleted, without anyone's personal memory."""
        return self.filter(deleted_at=None).exclude(name=PERSONAL_NAME)

    def shared_with(self, user_id: int, field: str, levels: tuple[str, ...]) -> Q:
        """Return a filter for the agents that are shared with the user at one of the levels.

        `field` is the column of a grant or team share that holds the level. This is plain SQL,
        since a page asks many times.
        """
        wide_enough = f"{field} IN ({', '.join(['%s'] * len(levels))})"
        select = f"""
            SELECT agent_id FROM agents_grant
            WHERE {wide_enough} AND user_id = %s AND accepted_at IS NOT NULL
            UNION ALL
            SELECT agent_id FROM agents_teamshare WHERE {wide_enough}
            AND (company_id IS NULL
                OR company_id IN (SELECT company_id FROM squads_company_members WHERE user_id = %s))
        """
        return Q(pk__in=RawSQL(select, [*map(str, levels), user_id] * 2))


class Agent(models.Model):
    owner = models.ForeignKey(User, models.PROTECT, related_name="agents")
    name = models.CharField(max_length=limits.NAME_CHARS)
    description = models.CharField(max_length=limits.DESCRIPTION_CHARS, blank=True)
    prompt_locked = models.BooleanField(default=False)
    editors_settle = models.BooleanField(
        default=False, help_text="An editor's Keep counts as the owner's does."
    )
    review_first = models.BooleanField(
        default=False, help_text="What a model changes waits for a person's approval."
    )
    has_had_proposals = models.BooleanField(
        default=False, help_text="This spares the calls to other agents a query."
    )
    is_linked = models.BooleanField(
        default=False, help_text="It has a repository. This spares each write a query."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    deleted_at = models.DateTimeField(null=True)

    objects = AgentManager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "name"], condition=Q(deleted_at=None), name="live_agent_name"
            )
        ]

    def __str__(self) -> str:
        return f"{self.owner.username}/{self.name}"

    @property
    def is_personal(self) -> bool:
        return self.name == PERSONAL_NAME


class AlsoRead(models.Model):
    """The sessions of `agent` also read the memory of `source`, if the person who runs them may."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="also_reads")
    source = models.ForeignKey(Agent, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "source"], name="also_read_once")]

    def __str__(self) -> str:
        return f"{self.agent} reads {self.source}"


class FormerName(models.Model):
    """Lets a caller who asks for a renamed agent be told its new name."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="former_names")
    name = models.CharField(max_length=limits.NAME_CHARS, db_index=True)

    def __str__(self) -> str:
        return self.name


class FormerAddress(models.Model):
    """Where an agent was before a transfer. That address still leads to it."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="former_addresses")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=limits.NAME_CHARS, db_index=True)

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}"


class Remote(models.Model):
    """A repository that `onmyradar init` gave this agent to."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="remotes")
    name = models.CharField(
        max_length=limits.PATH_CHARS, help_text="Its host and path, without credentials."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "name"], name="remote_once")]

    def __str__(self) -> str:
        return self.name


class Prompt(Revisioned):
    noun = "prompt"
    refuses_credentials = False  # No agent writes it.

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="prompt")

    history = Revisions(excluded_fields=[])

    def __str__(self) -> str:
        return f"Prompt r{self.revision}"


class Level(models.TextChoices):
    NONE = "none"
    VIEW = "view"
    EDIT = "edit"


class Grant(models.Model):
    """Another person's access to an agent, and their choices about it.

    It gives nothing until they accept it. Someone who has access only through a team share keeps
    their choices in a grant whose prompt access is `none`.
    """

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="grants")
    user = models.ForeignKey(User, models.CASCADE, related_name="grants")
    prompt_access = models.CharField(max_length=4, choices=Level, default=Level.VIEW)
    memory_access = models.CharField(max_length=4, choices=Level, default=Level.NONE)
    invited_at = models.DateTimeField(auto_now_add=True)
    accepted_at = models.DateTimeField(null=True)
    frozen_prompt_revision = models.PositiveIntegerField(
        null=True, help_text="Null while following updates."
    )
    is_hidden = models.BooleanField(
        default=False, help_text="The person has taken the agent off their lists."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "user"], name="one_grant_per_person")
        ]

    def __str__(self) -> str:
        return f"{self.agent} for {self.user}"

    @property
    def follows_updates(self) -> bool:
        return self.frozen_prompt_revision is None


class TeamShare(models.Model):
    """Access to an agent for every member of a company, or for everyone if `company` is null."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="team_shares")
    # The model is given by name, because `squads` imports this package.
    company = models.ForeignKey("squads.Company", models.CASCADE, null=True, related_name="+")
    prompt_access = models.CharField(max_length=4, choices=Level, default=Level.VIEW)
    memory_access = models.CharField(max_length=4, choices=Level, default=Level.NONE)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "company"], name="one_share_per_company"),
            models.UniqueConstraint(
                fields=["agent"], condition=Q(company=None), name="one_share_with_everyone"
            ),
        ]

    def __str__(self) -> str:
        if self.company:
            return self.company.name
        return "everyone"


def new_session_id() -> str:
    return f"s-{secrets.token_hex(8)}"


class LoadSession(models.Model):
    """One load of an agent by a client. The writes that follow belong to it."""

    id = models.CharField(max_length=32, primary_key=True, default=new_session_id)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="sessions")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    tool = models.CharField(max_length=limits.TOOL_NAME_CHARS, blank=True)
    task = models.CharField(max_length=limits.DESCRIPTION_CHARS, blank=True, default="")
    branch = models.CharField(max_length=limits.DESCRIPTION_CHARS, blank=True, default="")
    conversation = models.CharField(
        max_length=32, blank=True, default="", help_text="A digest of the client's id."
    )
    opened_at = models.DateTimeField(auto_now_add=True)
    used_on = models.DateField(
        default=clock.today, help_text="A day, so that few reads have to write it."
    )
    ended_at = models.DateTimeField(null=True, help_text="When a person undid it.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["conversation", "agent", "user"],
                condition=~models.Q(conversation=""),
                name="one_session_per_conversation",
            )
        ]

    def __str__(self) -> str:
        return self.id


class Given(models.Model):
    """A memory or brief that hooks have given a conversation since it was last compacted."""

    session = models.ForeignKey(LoadSession, models.CASCADE, related_name="+")
    listener = models.CharField(max_length=32, help_text="A digest of the subagent's id, if any.")
    key = models.CharField(max_length=40, help_text="The noun and id of a memory or brief.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["session", "listener", "key"], name="given_once")
        ]

    def __str__(self) -> str:
        return self.key


class GivenLoad(models.Model):
    """The digests of the load that a hook gave a conversation.

    With them, a resumed conversation gets only what has changed.
    """

    session = models.OneToOneField(LoadSession, models.CASCADE, related_name="+")
    digests = models.JSONField(
        default=dict, help_text="Of each entry. Empty once the conversation has lost the load."
    )

    def __str__(self) -> str:
        return f"Load of {self.session_id}"


class Tally(models.Model):
    """What hooks have counted in a conversation, to know when to ask its model to save."""

    session = models.OneToOneField(LoadSession, models.CASCADE, related_name="+")
    turns = models.PositiveIntegerField(default=0)
    quiet_until_turn = models.PositiveIntegerField(
        default=0, help_text="The end of an earlier turn gets no question."
    )
    steps = models.PositiveIntegerField(default=0, help_text="Commands and edits.")
    steps_since = models.DateTimeField(default=timezone.now)
    failing = models.JSONField(default=list, help_text="Digests of commands that last failed.")
    recovered_at = models.DateTimeField(null=True, help_text="When one of them worked.")

    def __str__(self) -> str:
        return f"Tally of {self.session_id}"


class SessionChange(models.Model):
    """One write by an agent.

    It holds no text and outlives its document, so deleting the document does not reset the
    session's allowance of changes.
    """

    session = models.ForeignKey(LoadSession, models.CASCADE, related_name="changes")
    subject = models.CharField(max_length=12, help_text="The noun of what was written.")
    subject_id = models.BigIntegerField()
    action = models.CharField(max_length=12)
    revision = models.PositiveIntegerField()
    at = models.DateTimeField(auto_now_add=True, db_index=True)
    is_taken_back = models.BooleanField(default=False)
    is_settled = models.BooleanField(default=False, help_text="Reviewed for everyone.")
    request = models.CharField(
        max_length=48, blank=True, default="", help_text="Digests, by which a retry is known."
    )

    class Meta:
        indexes = [
            models.Index(
                fields=["session", "id"], condition=Q(is_settled=False), name="unsettled_changes"
            )
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"

    @property
    def revision_before(self) -> int:
        """Return the number of the document's revision before this change."""
        if self.action in ("forget", *VOUCHING):  # These write no revision.
            return self.revision
        return self.revision - 1


class RedactedString(models.Model):
    """A string that may not be written to an agent, or to a company's layers, again.

    Only digests of it are kept.
    """

    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    company = models.ForeignKey("squads.Company", models.CASCADE, null=True, related_name="+")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    digest = models.JSONField(help_text="A `core.redacted.Digest` of the string.")
    slug_digest = models.JSONField(
        help_text="One of the string as a name would spell it, or an empty list."
    )

    def __str__(self) -> str:
        return f"Redacted string {self.pk}"

    @property
    def length(self) -> int:
        return Digest(*self.digest).length


class Proposal(Revisioned):
    """What one person's models want a memory, brief or layer to say, until it is decided.

    It holds the whole text, apart from the live document. Further changes are its revisions.
    """

    class State(models.TextChoices):
        WAITING = "waiting"
        APPROVED = "approved"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"

    noun = "proposal"
    # The text has passed the cleaners of the document's own kind.
    cleaners = dict.fromkeys(("description", "full_description", "when", "until", "body"), str)

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="proposals")
    proposer = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    subject = models.CharField(max_length=12, help_text="The noun of the document.")
    name = models.CharField(max_length=limits.NAME_CHARS)
    subject_id = models.BigIntegerField(null=True, help_text="Null if the document is new.")
    base_revision = models.PositiveIntegerField(help_text="The document's, when this began.")
    # These are set for a layer that is not the agent's own.
    company = models.ForeignKey("squads.Company", models.CASCADE, null=True, related_name="+")
    squad = models.ForeignKey("squads.Squad", models.CASCADE, null=True, related_name="+")

    type = models.CharField(max_length=12, blank=True)
    description = models.TextField(blank=True)
    full_description = models.TextField(blank=True)
    when = models.TextField(blank=True)
    until = models.CharField(max_length=10, blank=True, default="")
    suspect = models.CharField(max_length=80, blank=True)

    # These are the changes that are not text.
    forgets = models.BooleanField(default=False)
    reason = models.TextField(blank=True, help_text="Why the memory is to be forgotten.")
    merged_into = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    replaces = models.CharField(max_length=limits.NAME_CHARS, blank=True, default="")
    paths = models.TextField(blank=True, help_text="What the brief is to cover, one to a line.")
    verified_at = models.TextField(blank=True)

    state = models.CharField(max_length=12, choices=State, default=State.WAITING)
    decided_at = models.DateTimeField(null=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    rejection = models.TextField(blank=True, help_text="Why it was rejected.")
    is_untold = models.BooleanField(default=False, help_text="No load has told of its rejection.")

    history = Revisions(
        excluded_fields=[
            *("proposer", "created_at", "subject", "name", "subject_id", "base_revision"),
            *("company", "squad", "suspect", "forgets", "reason", "merged_into", "paths"),
            "replaces",
            *("verified_at", "state", "decided_at", "decided_by", "rejection", "is_untold"),
        ]
    )

    class Meta:
        indexes = [
            models.Index(
                fields=["agent", "state", "proposer", "subject", "name"], name="proposal_by_name"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_waiting(self) -> bool:
        return self.state == Proposal.State.WAITING
