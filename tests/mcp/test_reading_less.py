"""Reading several memories, parts of one, earlier revisions and findings; and what a load adds for
a task.
"""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import MCPError

from onmyradar.briefs import brief_writing
from onmyradar.context import load
from onmyradar.core.refusals import Forbidden, Refusal
from onmyradar.mcp import registry
from onmyradar.memories import writing
from onmyradar.memories.models import Memory
from onmyradar.review import health, redaction
from onmyradar.search.language import passages
from tests.support import build, mcp
from tests.support.build import refused
from tests.support.credentials import TOKEN

FILLER = "\n\n".join(
    f"Paragraph {number} says nothing of note about the service." for number in range(300)
)
LONG = (
    f"# Service\n\n## History\n\n{FILLER}\n\n## Deploys\n\n- Canary waits 45 minutes,\n"
    "  then rolls on.\n- Tag first."
)


def test_names_reads_several_and_says_which_are_missing(owner, agent, call):
    build.memory(owner.actor, agent, "old-name", body="One\n- [user] fake (r1) — line")
    reply = call("agent_recall", names=["small-commits", "old_name.md", "gone"])
    assert re.findall(r"^- \[\w+\] (\S+)", reply, re.MULTILINE) == ["small-commits", "old-name"]
    assert ("  > Commit each working step." in reply, "no memory named 'gone'" in reply) == (
        True,
        True,
    )
    for name in "ab":
        build.memory(owner.actor, agent, name, body="x" * 30_000)
    assert call("agent_recall", names='["a", "b"]').endswith("Ask again for the names from 'b' on.")


def test_name_with_query_gives_passages_under_their_headings(owner, agent, call):
    build.memory(owner.actor, agent, "service", body=LONG)
    reply = call("agent_recall", name="service", query="how long does the canary wait")
    assert (
        "  > # Service\n  > ## Deploys\n  > - Canary waits 45 minutes,\n  >   then rolls on.\n"
        in reply
    )
    assert len(reply) < 500
    assert "297 more passages: pass offset=3" in call(
        "agent_recall", name="service", query="paragraph"
    )
    assert re.search(
        "(?s)No passage matches.*## History", call("agent_recall", name="service", query="zzzz")
    )


@given(
    st.lists(
        st.sampled_from(["word ", "x" * 400, ". ", "\n", "\n\n", "\n# Title\n", "\n- ", "\n```\n"])
    ).map("".join)
)
def test_passages_are_exact_and_leave_out_only_headings_and_space(body):
    found = [passage.text for passage in passages.split(body)]
    assert all(each in body and len(each) <= 700 for each in found)
    assert "".join(found).count("x") >= body.count("x")


def test_a_search_gives_sizes_whole_passages_and_briefs_apart(owner, agent, call):
    build.memory(owner.actor, agent, "service", body=LONG)
    build.brief(owner.actor, agent, body="Intro.\n\nThe canary is in `deploy/`.")
    _, line, passage, heading, brief, briefs_passage = call("agent_recall", query="canary").split(
        "\n"
    )
    assert line.endswith(f" · {len(LONG):,} characters")
    assert passage == "  > …- Canary waits 45 minutes, then rolls on."
    assert (heading[:6], brief[:8], briefs_passage) == (
        "Briefs",
        "- deploy",
        "  > …The canary is in `deploy/`.",
    )


@pytest.mark.parametrize(
    ("query", "body"),
    [
        ("Migration", "Die Datenbankmigration läuft nachts."),
        ("שרת", "השרת עולה בלילה"),
        ("wann läuft die Migration", "Datenbankmigrationen: nachts."),
    ],
)
def test_a_word_is_found_inside_a_longer_one(owner, agent, call, query, body):
    build.memory(owner.actor, agent, "wanted", body=body)
    assert body in call("agent_recall", query=query)


def test_but_not_when_enough_else_matches(owner, agent, call):
    for name, body in {"a": "port", "b": "port", "c": "port", "d": "report"}.items():
        build.memory(owner.actor, agent, name, body=body)
    assert "report" not in call("agent_recall", query="port")


def test_a_frozen_share_is_told_of_a_newer_brief_and_cannot_read_it(owner, teammate, agent, call):
    build.brief(owner.actor, agent)
    build.share(agent, teammate)
    brief_writing.revise(owner.actor, agent, name="deploy", base=1, body="Newer text")
    arguments = {"session": build.session(teammate, agent).session_id, "name": "deploy"}
    assert "r2 is newer" in registry.call(build.caller(teammate), "get_agent_brief", arguments)
    with refused(Refusal, "no revision 2"):
        registry.call(build.caller(teammate), "get_agent_brief", arguments | {"revision": 2})


@pytest.mark.parametrize("wanted", ["all", True])
def test_findings_are_healths(owner, agent, bot, call, wanted):
    call("agent_remember", action="edit", name="small-commits", when=["commit this"])
    assert call("agent_recall", findings=wanted) == "Nothing needs tidying."
    build.memory(owner.actor, agent, "service", body=f"{LONG} [[nowhere]]", when="deploy")
    reply = call("agent_recall", findings=wanted)
    assert re.findall("^## (\\S+)|^- (\\S+)", reply, re.MULTILINE) == [
        ("broken-link", ""),
        ("", "service"),
        ("long", ""),
        ("", "service"),
    ]
    with refused(Forbidden):
        health.dismiss(bot, agent, kind=health.Kind.BROKEN_LINK, tokens=[])


@pytest.fixture
def crowded(owner, agent):
    """An agent whose owner's memories fill the default budget, in letters of two bytes."""
    build.fill(agent, 299)
    Memory.objects.update(from_owner=True, description="я" * 190)


def loaded(person, tool="Claude Code", **arguments):
    return registry.call(build.caller(person, tool), "load_agent", {"agent": "backend"} | arguments)


def test_new_learning_that_misses_the_cut_is_named(owner, call, crowded):
    reply = call(
        "agent_remember",
        action="create",
        name="just-learnt",
        type="feedback",
        description="d",
        body="b",
    )
    assert "misses the cut" in reply
    assert "\nThe newest of them: just-learnt, " in loaded(owner)
    assert "misses the cut" not in call(
        "agent_remember", action="append", name="filler-7", body="More"
    )


@pytest.mark.parametrize("count", [120, 128, 132, 140])
@pytest.mark.parametrize("type", ["feedback", "reference"])
def test_a_write_knows_exactly_whether_it_loads(owner, agent, bot, count, type):
    build.fill(agent, count)
    Memory.objects.update(description="d" * 190)
    memory = build.memory(bot, agent, type=type)
    assert load.misses_the_cut(bot, agent, memory) == ("] note (r1)" not in loaded(owner))


def test_a_task_brings_its_memories_and_titles_the_session(web, owner, agent, bot, crowded):
    build.memory(bot, agent, "service", body=LONG)
    text = loaded(owner, task=f"Shorten the <canary> wait\nwith {TOKEN}")
    assert re.search(
        r"(?s)more not shown.*## For your task.*\] service .*  > - Canary waits 45 minutes", text
    )
    session = text.split()[1]
    registry.call(
        build.caller(owner),
        "agent_forget",
        {"session": session, "name": "service", "reason": "Done"},
    )
    page = web.get("/agents/owner/backend/review/").text
    assert ("Shorten the &lt;canary&gt; wait with" in page, TOKEN in page) == (True, False)
    keys = [place.key for place in redaction.places(owner.actor, agent, string="Shorten the")]
    redaction.redact(owner.actor, agent, string="Shorten the", keys=keys)
    assert "Shorten the" not in str(build.every_row())


def test_a_task_stays_inside_the_budget_and_moves_no_cut(owner, agent, bot, crowded):
    def gathered(budget, task):
        return load.gather(owner.actor, agent, budget=budget, task=task)

    for number in range(6):
        build.memory(bot, agent, f"{'n' * 60}{number}", description="d" * 200, body="canary " * 300)

    @settings(max_examples=25)
    @given(st.integers(2_000, 40_000))
    def check(budget):
        found = gathered(budget, "canary")
        assert found.for_task
        assert len(found.within_budget) <= budget
        assert found.index == gathered(budget, "zzzz").index

    check()


def test_the_reply_fits_what_the_client_keeps(owner, crowded):
    assert len(loaded(owner).encode()) > 40_000
    assert 35_000 < len(loaded(owner, "Codex").encode()) < 40_000
    assert len(loaded(owner, "Codex", budget=32_000).encode()) < 40_000
    assert "Left out to fit" not in loaded(owner, "Gemini CLI")


def test_the_load_teaches_edit_and_what_to_write_first(owner, agent):
    assert ('action "edit"' in loaded(owner), "Worth saving first" in loaded(owner)) == (True, True)
    writing.create(owner.actor, agent, name="a", type="user", description="d", body="")
    assert "Worth saving first" not in loaded(owner)


def test_the_prompts_tidy_and_onboard(server, token):
    with mcp.connect(server, token) as client:
        assert [prompt.name for prompt in client.prompts()] == ["tidy", "onboard", "learn"]
        assert re.search("(?s)this conversation.*agent_remember.*`when`", client.prompt("learn"))
        assert re.search(
            "(?s)owner/backend.*findings.*merged_into", client.prompt("tidy", agent="owner/backend")
        )
        assert "save_agent_brief" in client.prompt("onboard")
        with pytest.raises(MCPError, match="tidy, onboard"):
            client.prompt("other")


def test_a_task_names_its_brief_and_leaves_out_what_shares_one_word(owner, agent):
    for number in range(4):
        build.memory(owner.actor, agent, f"chance-{number}", body="A container of biscuits.")
    build.brief(owner.actor, agent, "traps", body="In a container, the zone is None.")
    section = loaded(owner, task="The zone is None in a Docker container").partition(
        "## For your task"
    )[2]
    assert ("Briefs to open: traps." in section, section.count("] chance-")) == (True, 2)


def test_a_wrong_turn_is_told_the_right_one(owner, agent, call):
    build.brief(owner.actor, agent)
    build.memory(
        owner.actor, agent, "typo", body="See [[small-comits]].\n\n## Part\n\n" + "x " * 25_000
    )
    with refused(Refusal, "That is a brief"):
        call("agent_recall", name="deploy")
    assert "Did it mean small-commits?" in call("agent_recall", findings="broken-link")
    assert re.search(
        "(?s)Read it alone.*## Part.*Commit each",
        call("agent_recall", names=["typo", "small-commits"]),
    )


def test_no_line_of_a_long_wrapped_paragraph_is_cut():
    lines = [
        f"line {number} goes on. Then a sentence that runs over the end of" for number in range(60)
    ]
    found = passages.split("\n".join(lines))
    assert {line for passage in found for line in passage.text.split("\n")} == set(lines)
