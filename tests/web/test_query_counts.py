"""How many queries each main page takes: no more than its ceiling, and no more for many rows than
for few.

Two things do add queries, and have their own tests: what Review lists, and briefs that a frozen
share is behind on.
"""

from typing import NamedTuple

import pytest
from django.db import connection, transaction
from django.test import Client

from onmyradar.agents import agents, prompts
from onmyradar.briefs import bindings, brief_writing
from onmyradar.briefs.models import Binding, State
from onmyradar.core import limits
from onmyradar.memories import trash, writing
from onmyradar.radars import blips, radars
from onmyradar.repositories import repositories
from onmyradar.search import cache
from onmyradar.squads import companies, layers
from tests.support import build

FEW = 2
MANY = 12
AGENT = "/agents/owner/backend"
SESSIONS_ON_A_REVIEW_PAGE = 8
CARDS_OF_A_SESSION = 10


class Page(NamedTuple):
    address: str
    ceilings: dict[str, int]
    last_row: str  # Only the many rows bring this text, which proves that they reach the page.


def ceilings(owner, teammate):
    """A teammate's pages take more, as the share is looked up again for each check of access."""
    return {"owner": owner, "teammate": teammate}


PAGES = {
    "agents list": Page("/agents/", ceilings(14, 14), "Agent number 11"),
    "Memory tab": Page(f"{AGENT}/memory/", ceilings(28, 38), "findable 11"),
    "Memory tab, searched": Page(f"{AGENT}/memory/?q=findable", ceilings(30, 39), "12 matches"),
    "What loads": Page(f"{AGENT}/memory/?budget=2000&all=1", ceilings(28, 38), "brief-11"),
    "one memory": Page(f"{AGENT}/memory/hub/", ceilings(36, 47), ">memory-11</a>"),
    "history of a memory": Page(f"{AGENT}/memory/hub/history/", ceilings(25, 32), "r13"),
    "Briefs tab": Page(f"{AGENT}/briefs/", ceilings(16, 21), "brief-11"),
    "one brief": Page(f"{AGENT}/briefs/brief-0/", ceilings(20, 26), "brief-11"),
    "prompt": Page(f"{AGENT}/prompt/", ceilings(18, 25), "memory-11"),
    "history of the prompt": Page(f"{AGENT}/prompt/history/", ceilings(19, 24), "Edit 11"),
    "Health": Page(f"{AGENT}/review/health/?all=broken-link", ceilings(37, 48), "nowhere-11"),
    "Sharing": Page(f"{AGENT}/sharing/", ceilings(16, 17), "person-11"),
    "search": Page("/search/?q=findable", ceilings(17, 17), "brief-11"),
    "radar feed": Page("/radars/{radar}/", ceilings(17, 17), "Blip 11"),
    "squad page": Page("/squads/{company}/core/", ceilings(37, 42), "agent-11 (worker)"),
}


class Visit(NamedTuple):
    queries: int
    text: str


def visit(client, address):
    queries = []

    def note(execute, sql, *rest):
        queries.append(sql)
        return execute(sql, *rest)

    # Not Django's log of queries, which stops counting when it is full.
    with connection.execute_wrapper(note):
        response = client.get(address)
    assert response.status_code == 200, address
    return Visit(len(queries), response.text)


def browser_of(person):
    client = Client()
    build.sign_in(client, person)
    return client


class Installation:
    """One agent, to which `grow_to` adds rows of every kind."""

    def __init__(self):
        self.size = 0
        self.owner = build.user("owner", is_admin=True)
        self.teammate = build.user("teammate")
        actor = self.owner.actor
        self.agent = agents.create(actor, name="backend", prompt="Start at [[hub]].")
        build.memory(actor, self.agent, "hub")
        build.share(self.agent, self.teammate, "edit", "edit", follow=True)
        self.repository = repositories.register(actor, location="/srv/app", branch="main")
        self.radar = radars.create(actor, name="Team")
        radars.add_member(actor, self.radar.pk, username="teammate")
        self.company = companies.create(actor, name="acme")
        companies.add_member(actor, self.company.pk, username="teammate")
        self.squad = companies.create_squad(actor, self.company.pk, name="core")
        companies.seat(actor, self.agent, self.squad, role="lead")

    def grow_to(self, size):
        for number in range(self.size, size):
            person = build.user(f"person-{number}")
            build.share(self.agent, person, "edit", "edit", follow=True)
            self._add_agent(number)
            self._add_session(number, person)
            self._add_blip(number, person)
        self.size = size

    def _add_agent(self, number):
        actor = self.owner.actor
        agent = agents.create(actor, name=f"agent-{number}", description=f"Agent number {number}")
        build.memory(build.session(self.owner, agent), agent, description="findable")
        build.share(agent, self.teammate, "view", "view", follow=True)
        companies.seat(actor, agent, self.squad, role="worker")
        layers.save(actor, agent, "state", body="findable", base=0)
        agents.delete(actor, agents.create(actor, name=f"deleted-{number}"))

    def _add_session(self, number, person):
        actor = self.owner.actor
        bot = build.session(person, self.agent, tool=f"Tool {number}")
        name = f"memory-{number}"
        build.memory(
            bot,
            self.agent,
            name,
            description=f"findable {number}",
            body=f"[[hub]] [[nowhere-{number}]]",
        )
        writing.append(bot, self.agent, name="hub", body=f"[[{name}]]")
        build.memory(actor, self.agent, f"deleted-{number}")
        trash.delete(actor, self.agent, names=[f"deleted-{number}"])
        brief = build.brief(bot, self.agent, f"brief-{number}", body=f"findable [[{name}]]")
        bindings.bind(actor, repository_id=self.repository.pk, brief_id=brief.pk)
        Binding.objects.update(state=State.BEHIND, behind=1, baseline="a" * 40)
        links = " ".join(f"[[memory-{each}]]" for each in range(number + 1))
        prompts.save(person.actor, self.agent, body=links, base=number + 1, note=f"Edit {number}")

    def _add_blip(self, number, person):
        radars.add_member(self.owner.actor, self.radar.pk, username=person.username)
        body = f"Blip {number} #tag-{number} @owner"
        blips.copy_memory(
            person.actor, self.agent, name="hub", body=body, radar_id=self.radar.pk, new_radar=""
        )

    def visit_every_page(self):
        cache.clear()  # Both rounds start alike: updating cached lines takes one query more.
        visits = {}
        for person in (self.owner, self.teammate):
            client = browser_of(person)
            for name, page in PAGES.items():
                address = page.address.format(radar=self.radar.pk, company=self.company.pk)
                visits[name, person.username] = visit(client, address)
        return visits


@pytest.fixture(scope="module")
def visits(django_db_setup, django_db_blocker):
    """Each page with few rows and with many.

    The rows are built once, and rolled back before any test runs.
    """
    with django_db_blocker.unblock(), transaction.atomic():
        installation = Installation()
        installation.grow_to(FEW)
        with_few = installation.visit_every_page()
        installation.grow_to(MANY)
        with_many = installation.visit_every_page()
        transaction.set_rollback(True)
    return {key: (with_few[key], with_many[key]) for key in with_few}


@pytest.mark.parametrize("who", ["owner", "teammate"])
@pytest.mark.parametrize("name", PAGES)
def test_a_page_takes_as_many_queries_for_many_rows_as_for_few(db, visits, name, who):
    with_few, with_many = visits[name, who]
    # A search with few matches also looks inside words.
    assert with_many.queries <= with_few.queries
    assert with_many.queries <= PAGES[name].ceilings[who]


@pytest.mark.parametrize("name", PAGES)
def test_the_many_rows_reach_the_page(db, visits, name):
    with_few, with_many = visits[name, "owner"]
    assert PAGES[name].last_row not in with_few.text
    assert PAGES[name].last_row in with_many.text


def rewrite_in_sessions(owner, agent, sessions, memories):
    """Each session rewrites the same memories.

    Such a card takes the most: its old and its new text are in history.
    """
    for _ in range(sessions):
        bot = build.session(owner, agent)
        for number in range(memories):
            writing.update(
                bot, agent, name=f"memory-{number}", base=None, body=f"Written in {bot.session_id}."
            )


def test_review_takes_no_query_for_a_card(web, owner, agent):
    for number in range(CARDS_OF_A_SESSION + 2):
        build.memory(owner.actor, agent, f"memory-{number}")
    rewrite_in_sessions(
        owner, agent, sessions=SESSIONS_ON_A_REVIEW_PAGE, memories=CARDS_OF_A_SESSION
    )
    one_full_page = visit(web, f"{AGENT}/review/")
    rewrite_in_sessions(
        owner, agent, sessions=SESSIONS_ON_A_REVIEW_PAGE + 1, memories=CARDS_OF_A_SESSION + 2
    )
    several_pages = visit(web, f"{AGENT}/review/")
    assert several_pages.text.count("Written in") >= SESSIONS_ON_A_REVIEW_PAGE * CARDS_OF_A_SESSION
    assert several_pages.queries == one_full_page.queries
    assert several_pages.queries <= 26
    assert visit(web, "/review/").queries <= 24


def test_all_sessions_takes_no_query_for_a_session(web, owner, agent):
    build.memory(owner.actor, agent, "memory-0")
    rewrite_in_sessions(owner, agent, sessions=SESSIONS_ON_A_REVIEW_PAGE, memories=1)
    one_full_page = visit(web, f"{AGENT}/review/?all=1")
    rewrite_in_sessions(owner, agent, sessions=2 * SESSIONS_ON_A_REVIEW_PAGE, memories=1)
    several_pages = visit(web, f"{AGENT}/review/?all=1")
    assert several_pages.text.count("Show changes") == SESSIONS_ON_A_REVIEW_PAGE
    assert several_pages.queries == one_full_page.queries
    assert several_pages.queries <= 24


# Each old revision is fetched by itself: two queries a brief on the Memory tab, and four on the
# other pages.
CEILINGS_WHEN_BEHIND_ON_EVERY_BRIEF = {
    "Memory tab": 74,
    "Briefs tab": 101,
    "one brief": 104,
    "Health": 120,
    "search": 98,
}


def test_a_frozen_share_takes_queries_for_each_brief_that_it_is_behind_on(owner, teammate, agent):
    """The limit on briefs bounds an agent's pages.

    For search it is a bound for each agent that is shared.
    """
    names = [f"brief-{number}" for number in range(limits.BRIEFS_PER_AGENT)]
    for name in names:
        build.brief(owner.actor, agent, name, body="findable as it was shared")
    build.share(agent, teammate, "view", "view", follow=False)
    for name in names:
        brief_writing.revise(owner.actor, agent, name=name, base=1, body="Newer")
    client = browser_of(teammate)
    assert "as it was shared" in visit(client, PAGES["one brief"].address).text
    for name, ceiling in CEILINGS_WHEN_BEHIND_ON_EVERY_BRIEF.items():
        assert visit(client, PAGES[name].address).queries <= ceiling, name
