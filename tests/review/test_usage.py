from datetime import timedelta

import pytest
from django.utils import timezone

from onmyradar.accounts import tokens
from onmyradar.agents import proposals
from onmyradar.agents.models import Proposal
from onmyradar.memories import deliveries, stop_first
from onmyradar.memories.models import Delivery, Moment, Use, WeeklyUse
from onmyradar.review import approval, usage
from onmyradar.sharing import teams
from tests.review.test_proposals import LESSON, Model, approve, shown
from tests.support import build

PAGE = "/agents/owner/backend/memory/quokka/"


@pytest.fixture
def lesson(owner, teammate, agent):
    """The teammate's model has saved it, and the owner has approved it."""
    teams.share(owner.actor, agent, audience="everyone", prompt_access="view", memory_access="view")
    build.share(agent, teammate, "view", "edit")
    Model(teammate).create("quokka", LESSON)
    return approve(owner, agent, "quokka")


def test_each_moment_is_recorded_without_what_led_to_it(owner, stranger, agent, lesson):
    model = Model(stranger)
    model.caller = build.caller(stranger, tool="")  # A hook names its client in the event.
    events = [
        {"kind": "prompt", "prompt": "xsecretx: when does the quokka ledger reconcile?"},
        {"kind": "file", "paths": ["/xsecretx/src/ledger/quokka.py"]},
        {"kind": "command", "command": "make reconcile-quokka KEY=xsecretx"},
        {
            "kind": "result",
            "command": "./go",
            "output": "xsecretx\nduplicate quokka batch detected",
        },
    ]
    for number, event in enumerate(events):
        assert "quokka" in model.hook(conversation=str(number), client="Codex", **event)
    stop_first.set_commands(owner.actor, agent, name="quokka", commands="dropdb")
    model.hook("command", command="dropdb xsecretx", conversation="0", client="Codex")
    model.read("quokka")

    rows = Delivery.objects.order_by("pk")
    assert [row.moment for row in rows] == Moment.values
    assert {(row.memory_id, row.revision, row.user) for row in rows} == {(lesson.pk, 1, stranger)}
    assert [row.client for row in rows] == ["Codex"] * 5 + ["Claude Code"]
    assert "xsecretx" not in str(build.every_row())
    found = usage.of_agent(owner.actor, agent)
    assert (found.from_others, found.weeks[-1][1:], found.most_given) == (
        6,
        (1, 5),
        [("quokka", 6)],
    )
    assert set(found.by_moment.values()) == {1}


def test_the_headline_counts_only_what_another_persons_model_wrote(owner, teammate, agent, lesson):
    build.memory(owner.actor, agent, "typed")
    build.memory(owner.actor, agent, "unread")
    Model(teammate)("agent_recall", names=["quokka", "typed"])
    Model(owner).read("quokka")
    found = usage.of_agent(teammate.actor, agent)
    assert (found.from_others, found.by_moment["Recall"], found.weeks[-1].people) == (1, 3, 2)
    assert (found.never_given, found.weeks[0].people) == (["unread"], 0)


def test_lessons_are_counted_once_with_their_waits(owner, teammate, agent, lesson):
    model = Model(teammate)
    model.create("rejected")
    approval.reject(owner.actor, agent, shown(owner, "rejected"))
    model.create("waiting")
    model.append("waiting", "More.")
    proposals.set_review_first(owner.actor, agent, is_on=False)
    model.create("live")
    Proposal.objects.update(created_at=timezone.now() - timedelta(hours=3))
    lessons = usage.of_agent(owner.actor, agent).lessons
    assert lessons[:4] == (4, 1, 1, 1)
    assert round(lessons.usual_wait / timedelta(hours=1)) == 3


def test_a_wait_of_under_a_minute_shows_as_a_duration(web, teammate, lesson):
    Model(teammate).create("waiting")
    page = web.get("/agents/owner/backend/usage/").text
    assert "within</dt><dd>1m<" in page
    assert "the oldest for 1m<" in page


def test_editors_see_who_was_given_a_memory_and_others_only_themselves(
    client, owner, teammate, stranger, lesson
):
    reader = build.user("reader")
    for person in (stranger, reader):
        Model(person).read("quokka")
    seen = {}
    for person in (owner, teammate, stranger):
        build.sign_in(client, person)
        page = client.get(PAGE)
        assert "recalled 2 times" in page.text
        seen[person] = {each.last.user for each in page.context["receivers"]}
    assert seen == {owner: {stranger, reader}, teammate: {stranger, reader}, stranger: {stranger}}
    assert ">reader<" not in page.text


def test_personal_memory_is_in_no_agents_usage(owner, teammate, agent, lesson):
    model = Model(teammate)
    model.create("mine", scope="personal")
    model.read("mine")
    assert Delivery.objects.count() == 1
    found = usage.of_agent(owner.actor, agent)
    assert (sum(found.by_moment.values()), found.weeks[-1].people, found.lessons.saved) == (0, 0, 1)


def test_old_deliveries_go_and_their_totals_stay(owner, lesson):
    given = []
    for days in (100, 80):
        at = timezone.now() - timedelta(days=days)
        facts = {"revision": 1, "moment": Moment.FILE, "is_from_another": False}
        given.append(Delivery(memory=lesson, user=owner, at=at, **facts))
    deliveries.store(given)
    deliveries.purge()
    assert (Delivery.objects.count(), WeeklyUse.objects.count()) == (1, 1)
    assert Use.objects.get().arrivals == 2


def test_a_hook_that_reaches_a_server_is_recorded_under_its_client(client, stranger, lesson):
    event = {"kind": "command", "command": "make reconcile-quokka", "client": "Codex"}
    event |= {"agent": "owner/backend", "conversation": "one"}
    headers = {"Authorization": f"Bearer {tokens.create(stranger.actor)}"}
    client.post("/api/hook/", event, content_type="application/json", headers=headers)
    assert Delivery.objects.get().client == "Codex"
