"""Clears people's choices about a shared agent (frozen revisions, hiding) when a share ends."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q

from onmyradar.agents import documents
from onmyradar.agents.models import Grant, Level, TeamShare


def forget_lapsed(agent_ids: Collection[int]) -> None:
    """Drop the choices of everyone who no longer has these agents. Call it whenever a share ends.

    A later share then starts as any new one does: listed, and following updates.
    """
    covers_person = Q(company=None) | Q(company__members=OuterRef("user"))
    team_shares = TeamShare.objects.filter(covers_person, agent=OuterRef("agent"))
    lapsed = Grant.objects.filter(~Exists(team_shares), agent__in=agent_ids, accepted_at=None)
    lapsed.filter(prompt_access=Level.NONE).delete()
    for invitation in lapsed.exclude(frozen_prompt_revision=None):
        for kind in documents.kinds():
            kind.thaw(invitation)
    lapsed.update(is_hidden=False)
