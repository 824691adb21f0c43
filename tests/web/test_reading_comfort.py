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
    assert list(map(int, re.findall(r'value="(\d+)"', choices))) == [
        120,
        110,
        *range(70, 20, -1),
        7,
        1,
    ]


def test_saving_a_role_keeps_the_cascades_budget(web, owner, agent):
    company = companies.create(owner.actor, name="acme")
    companies.seat(
        owner.actor,
        agent,
        companies.create_squad(owner.actor, company.pk, name="core"),
        role="worker",
    )
    squad = f"/squads/{company.pk}/core/"
    assert 'type="hidden" name="budget" value="9000"' in web.get(squad, {"budget": 9000}).text
    saved = web.post(squad, {"agent": "owner/backend", "role": "lead", "budget": 9000})
    assert saved.url == f"{squad}?agent=owner/backend&budget=9000"


def test_an_edit_and_an_agents_append_can_both_be_kept(web, owner, agent, bot):
    memory = build.memory(owner.actor, agent, body="First\nSecond")
    form = {
        "base": 1,
        "identity": memory.identity,
        "type": "user",
        "description": "About note",
        "body": "1st\r\nSecond",
    }
    writing.append(bot, agent, name="note", body="Third")
    assert 'name="both" value="2"' in web.post(f"{NOTE}edit/", form).text
    writing.append(bot, agent, name="note", body="Fourth")
    form |= {"overwritten": memory.identity}
    assert 'name="both" value="3"' in web.post(f"{NOTE}edit/", form | {"both": 2}).text
    assert web.post(f"{NOTE}edit/", form | {"both": 3}).status_code == 302
    memory.refresh_from_db()
    assert re.fullmatch(r"1st\nSecond\n\n.*Third\n\n.*Fourth\n?", memory.body)
    assert memory.type == "user"
