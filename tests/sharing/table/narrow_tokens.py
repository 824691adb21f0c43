"""Each kind of narrow token, for every row that a token can try.

What is not listed here, it must be refused.
"""

from dataclasses import dataclass, field
from datetime import timedelta

from django.utils import timezone

from onmyradar.accounts.models import Token
from onmyradar.accounts.tokens import Reach
from onmyradar.agents.models import Agent
from tests.sharing.scene import SECRETS

NEEDS_NO_AGENT = {
    "api-whoami",
    "api-logout",
    "api-agent-list",
    "api-memory-list",
    "api-memory-query",
    "list_agents",
}
READING = {
    "api-hook",
    "api-memory-read",
    "api-export",
    "load_agent",
    "agent_recall",
    "get_agent_brief",
    "squad_read",
}
READING |= {"api-agent-citations", "api-agent-find"}
WRITING = {
    "api-agent-add-remote",
    "api-memory-write",
    "agent_remember",
    "agent_forget",
    "save_agent_brief",
    "squad_write",
}

OF_BACKEND = {
    "xmemoryx",
    "xtwinx",
    "4 memories",
    "xpromptx",
    "xlaterx",
    "xstatex",
    "xlayerx",
    "xsquadx",
}
OF_BACKEND |= {"owner/backend"}
OF_COMMONS = {"commons", "common-note"}
OF_SOME_AGENT = {*SECRETS, *OF_BACKEND, *OF_COMMONS, "sibling"}
BEYOND_ANY_AGENT = {"company", "personal", "owner/xconventionsx"}  # In a row's data.


@dataclass
class Narrow:
    may_call: set[str]
    agent: str = ""  # The one that it is limited to.
    sees: set[str] = field(default_factory=OF_SOME_AGENT.copy)
    is_read_only: bool = False
    is_erased: bool = False
    has_expired: bool = False

    def allows(self, row):
        is_beyond = self.agent and any(
            word in BEYOND_ANY_AGENT for pair in row.data.items() for word in map(str, pair)
        )
        return row.name in self.may_call and not is_beyond

    def hides(self, row):
        """Apart from what the row itself says, which a refusal may repeat."""
        return [text for text in OF_SOME_AGENT - self.sees if text not in str(row.data)]

    def finds_nothing(self, row, who):
        if self.is_read_only and row.data.get("kind") == "end":
            return True  # Who cannot save is never asked to.
        subjects = row.subjects_for(who)
        return bool(subjects) and set(subjects) <= set(self.hides(row))

    def put_on(self, username):
        token = Token.objects.get(label=f"Token of {username}")
        token.expires_at = timezone.now() + timedelta(minutes=-1 if self.has_expired else 60)
        agent = Agent.objects.filter(name=self.agent)
        Reach(frozenset({agent.get().pk}) if self.agent else None, self.is_read_only).give_to(token)
        if self.is_erased:
            agent.delete()


NARROW_TOKENS = {
    "read-only": Narrow(NEEDS_NO_AGENT | READING | {"api-repository-list"}, is_read_only=True),
    "for this agent": Narrow(NEEDS_NO_AGENT | READING | WRITING, "backend", OF_BACKEND),
    "read-only, for this agent": Narrow(
        NEEDS_NO_AGENT | READING, "backend", OF_BACKEND, is_read_only=True
    ),
    "for another agent": Narrow(NEEDS_NO_AGENT, "commons", OF_COMMONS),
    "for an erased agent": Narrow(NEEDS_NO_AGENT, "deleted", set(), is_erased=True),
    "expired": Narrow(set(), sees=set(), has_expired=True),
}
