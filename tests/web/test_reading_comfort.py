import re
from datetime import UTC, datetime

from onmyradar.accounts import time_zones
from onmyradar.memories import writing
from onmyradar.squads import companies
from tests.support import build

NOTE = "/agents/owner/backend/memory/note/"


def test_times_are_in_the_persons_zone(web, owner, agent):
    build.memory(owner.actor, agent, at=datetime(2026, 3, 1, 23, 30, tzinfo=UTC))
    time_zones.choose(owner.actor, time_zone="Asia/Tokyo")
    page = web.get(NOTE).text
    assert 'title="2026-03-02 08:30 JST"' in page
    assert "first created 2 Mar 2026" in page


def test_history_offers_the_revisions_of_its_page_and_those_that_are_compared(web, owner, agent):
    build.memory(owner.actor, agent)
    for base in range(1, 120):
        writing.update(owner.actor, agent, name="note", base=base, body=f"Revision {base + 1}")
    page = web.get(f"{NOTE}history/", {"page": 2, "from": 7, "to": 110}).text
    choices = re.search(r'id="compare-to".*?</select>', page)[0]
    assert list(map(int, re.findall(r'value="(\d+)"', choices))) == [120, 110, *range(70, 20, -1), 7, 1]


def test_saving_a_role_keeps_the_cascades_budget(web, owner, agent):
    company = companies.create(owner.actor, name="acme")
    companies.seat(owner.actor, agent, companies.create_squad(owner.actor, company.pk, name="core"), role="worker")
    squad = f"/squads/{company.pk}/core/"
    assert 'type="hidden" name="budget" value="9000"' in web.get(squad, {"budget": 9000}).text
    saved = web.post(squad, {"agent": "owner/backend", "role": "lead", "budget": 9000})
    assert saved.url == f"{squad}?agent=owner/backend&budget=9000"
