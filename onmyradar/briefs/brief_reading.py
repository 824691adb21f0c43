"""Which revision of each brief an actor sees. The tab, the load, the tools and history all ask here."""

from dataclasses import dataclass

from onmyradar.agents import access
from onmyradar.agents.models import Agent, Grant
from onmyradar.briefs import freshness
from onmyradar.briefs.freshness import Freshness
from onmyradar.briefs.models import Brief, FormerBriefName, FrozenBrief
from onmyradar.core import text
from onmyradar.core.actors import Actor, writer_group
from onmyradar.core.refusals import NotFound, near_names, quoted
from onmyradar.search import ranking


@dataclass(frozen=True)
class Seen:
    brief: Brief  # At the revision that the actor runs, under today's name.
    latest: int
    freshness: Freshness

    @property
    def is_behind(self) -> bool:
        return self.brief.revision < self.latest


class NoSuchBrief(NotFound):
    pass


class RenamedBrief(NoSuchBrief):
    def __init__(self, old: str, new: str) -> None:
        super().__init__(f"The brief {old} is now named {new}. Use the new name, and update files that name it.")
        self.name = new


def visible(actor: Actor, agent: Agent) -> list[Seen]:
    """By name."""
    grant = access.require(actor, agent).grant
    briefs = Brief.objects.filter(agent=agent).select_related("words_author", "binding__repository").order_by("name")
    if grant is None or grant.follows_updates:
        return [_seen(brief, brief.revision) for brief in briefs]
    frozen = dict(FrozenBrief.objects.filter(grant=grant).values_list("brief_id", "revision"))
    return [_seen(brief, frozen[brief.pk]) for brief in briefs if brief.pk in frozen]


def everywhere(actor: Actor) -> tuple[list[Brief], list[Brief]]:
    """Across agents: the briefs that the actor sees as they are now, and those seen at an older revision."""
    briefs = Brief.objects.filter(agent__in=access.agents_for(actor)).select_related("agent__owner")
    grants = Grant.objects.filter(user_id=actor.user_id, frozen_prompt_revision__isnull=False)
    frozen_agents = set(grants.values_list("agent_id", flat=True))
    frozen = dict(FrozenBrief.objects.filter(grant__in=grants).values_list("brief_id", "revision"))
    current, older = [], []
    for brief in briefs:
        revision = frozen.get(brief.pk) if brief.agent_id in frozen_agents else brief.revision
        if revision == brief.revision:
            current.append(brief)
        elif revision:
            older.append(brief.at(revision))
    return current, older


def get(actor: Actor, agent: Agent, name: str) -> Seen:
    return pick(visible(actor, agent), name)


def pick(briefs: list[Seen], name: str) -> Seen:
    name, by_name = text.one_line(name), {seen.brief.name: seen for seen in briefs}
    if name in by_name:
        return by_name[name]
    renames = FormerBriefName.objects.filter(brief__in=[seen.brief.pk for seen in briefs], name=name)
    if former := renames.order_by("pk").last():
        raise RenamedBrief(name, former.brief.name)
    known = near_names(name, by_name) or (f" There are: {', '.join(by_name)}." if by_name else "")
    raise NoSuchBrief(f"There is no brief named {quoted(name)}.{known}")


def find(briefs: list[Seen], *, query: str = "", writer: str = "", state: str = "", sort: str = "") -> list[Seen]:
    """An agent has few briefs, and a share may see old revisions, so they are filtered in memory."""
    if query.strip():
        by_id = {seen.brief.pk: seen for seen in briefs}
        current, older = ([seen.brief for seen in briefs if seen.is_behind == behind] for behind in (False, True))
        briefs = [by_id[brief.pk] for brief in ranking.among(query, current, older)]
    written = writer_group(writer).items()
    found = [
        seen
        for seen in briefs
        if state in ("", seen.freshness.state) and all(getattr(seen.brief, field) == value for field, value in written)
    ]
    if sort == "recent":
        found.sort(key=lambda seen: seen.brief.changed_at, reverse=True)
    elif sort == "size":
        found.sort(key=lambda seen: seen.brief.size, reverse=True)
    return found


def _seen(brief: Brief, revision: int) -> Seen:
    fresh = freshness.of(getattr(brief, "binding", None), is_latest=revision == brief.revision)
    return Seen(brief.at(revision), brief.revision, fresh)
