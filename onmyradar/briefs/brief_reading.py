"""Read an agent's briefs, each at the revision that the actor sees and with its freshness."""

from dataclasses import dataclass

from django.db.models import QuerySet

from onmyradar.agents import access, documents, freezing, proposals
from onmyradar.agents.access import Access
from onmyradar.agents.models import Agent
from onmyradar.briefs import freshness
from onmyradar.briefs.freshness import Freshness
from onmyradar.briefs.models import Brief, FormerBriefName
from onmyradar.core import text
from onmyradar.core.actors import Actor, writer_group
from onmyradar.core.queries import compiled
from onmyradar.core.refusals import NotFound, near_names, quoted
from onmyradar.search import ranking


@dataclass(frozen=True)
class Seen:
    """This is a brief as one actor sees it. A frozen share may see an older revision."""

    brief: Brief  # It has the text of the revision that the actor sees, and today's name.
    latest: int  # This is the number of the newest revision.
    freshness: Freshness

    @property
    def is_behind(self) -> bool:
        """Say whether the brief has a newer revision than the one that the actor sees."""
        return self.brief.revision < self.latest

    @property
    def is_indexed(self) -> bool:
        """Say whether the brief's search entry has the text that the actor sees."""
        return not (self.is_behind or self.brief.is_proposed)


class NoSuchBrief(NotFound):
    pass


class RenamedBrief(NoSuchBrief):
    def __init__(self, old: str, new: str) -> None:
        super().__init__(
            f"The brief {old} is now named {new}. Use the new name, and update files that name it."
        )
        self.name = new


def visible(actor: Actor, agent: Agent) -> list[Seen]:
    """Return the agent's briefs that the actor sees, ordered by name."""
    approved = _approved(access.require(actor, agent))
    own = proposals.own(actor, agent, Brief.noun)
    if not own:
        return approved
    live = {seen.brief.name: seen for seen in approved}
    briefs = [seen.brief for seen in approved]
    for brief in proposals.laid_over(briefs, own, lambda new: Brief(agent=agent, name=new.name)):
        if brief.is_proposed:
            live[brief.name] = Seen(brief, brief.revision, freshness.OF_A_PROPOSAL)
    return [live[name] for name in sorted(live)]


def _approved(rights: Access) -> list[Seen]:
    actor, agent = rights.actor, rights.agent
    if not freezing.may_be_frozen(rights):
        return [_seen(brief, brief.revision) for brief in _latest(agent.pk)]
    annotated = freezing.with_seen_revision(actor, _of_agent(agent.pk))
    return [_seen(brief, brief.seen_revision) for brief in annotated if brief.seen_revision]


def _of_agent(agent_id: int) -> QuerySet[Brief]:
    related = ("words_author", "binding__repository", "binding__verified_by")
    return Brief.objects.filter(agent=agent_id).select_related(*related).order_by("name")


_latest = compiled(_of_agent)


def everywhere(actor: Actor) -> tuple[list[Brief], list[Brief]]:
    """Return the briefs of all the actor's agents, in two lists.

    The first has those seen at their newest revision, and the second those seen at an older one.
    """
    return freezing.current_and_older(documents.kind_of(Brief).searchable(actor))


def get(actor: Actor, agent: Agent, name: str) -> Seen:
    return pick(visible(actor, agent), name)


def pick(briefs: list[Seen], name: str) -> Seen:
    """Return the brief with this name from the list.

    A refusal gives its new name or suggestions.
    """
    name = text.one_line(name)
    by_name = {seen.brief.name: seen for seen in briefs}
    if name in by_name:
        return by_name[name]
    renames = FormerBriefName.objects.filter(
        brief__in=[seen.brief.pk for seen in briefs], name=name
    )
    if former := renames.order_by("pk").last():
        raise RenamedBrief(name, former.brief.name)
    known = near_names(name, by_name)
    if by_name and not known:
        known = f" There are: {', '.join(by_name)}."
    raise NoSuchBrief(f"There is no brief named {quoted(name)}.{known}")


def find(
    briefs: list[Seen], *, query: str = "", writer: str = "", state: str = "", sort: str = ""
) -> list[Seen]:
    """Search, filter and sort a list of briefs.

    This is done in memory, because an agent has few briefs and a share may see old revisions.
    """
    if query.strip():
        by_id = {seen.brief.pk: seen for seen in briefs}
        current = [seen.brief for seen in briefs if seen.is_indexed]
        older = [seen.brief for seen in briefs if not seen.is_indexed]
        briefs = [by_id[brief.pk] for brief in ranking.among(query, current, older)]
    written = writer_group(writer).items()
    found = []
    for seen in briefs:
        is_by_writer = all(getattr(seen.brief, field) == value for field, value in written)
        if is_by_writer and state in ("", seen.freshness.state):
            found.append(seen)
    if sort == "recent":
        found.sort(key=lambda seen: seen.brief.changed_at, reverse=True)
    elif sort == "size":
        found.sort(key=lambda seen: seen.brief.size, reverse=True)
    return found


def _seen(brief: Brief, revision: int) -> Seen:
    fresh = freshness.judge(getattr(brief, "binding", None), is_latest=revision == brief.revision)
    return Seen(brief.at(revision), brief.revision, fresh)
