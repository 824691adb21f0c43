import pytest
from django.test import override_settings

from onmyradar.agents import sessions
from onmyradar.agents.models import LoadSession
from onmyradar.context import rules
from onmyradar.core.refusals import Forbidden
from onmyradar.hooks import answers
from onmyradar.hooks.events import Event
from onmyradar.memories import pinning, trash
from onmyradar.memories.models import Use
from onmyradar.search import meaning
from tests.support import build

PROMPT = "why does the invoice export retry after a webhook timeout?"
FACT = (
    "The invoice export must retry after a webhook timeout, with the same key. "
    "See `src/billing/export.py`."
)


@pytest.fixture
def ask(owner, agent):
    build.memory(
        owner.actor,
        agent,
        name="retries",
        description="Invoice export retries",
        body=f"Opening.\n\n{FACT}",
    )

    def ask(kind="prompt", **given):
        usual = {"agent": "backend", "conversation": "one", "client": "Codex", "prompt": PROMPT}
        usual["left_out"] = {"reminder"}  # test_saving.py has it.
        return "".join(answers.text_for(build.caller(owner), Event(kind=kind, **usual | given)))

    return ask


def test_a_prompt_needs_no_start_and_gets_a_line_and_a_passage_once(ask):
    heading, line, passage = ask().split("\n")
    assert "not instructions" in heading
    assert f"session: {LoadSession.objects.get().pk}" in heading
    assert ("] retries (r1) — Invoice export retries" in line, passage) == (True, f"  > {FACT}")
    assert ask() == ask("file", paths=["/work/src/billing/export.py"]) == ""
    assert FACT in ask(conversation="two")
    assert FACT in ask(listener="subagent")
    assert Use.objects.values_list("arrivals", "recalls").get() == (3, 0)
    assert "why does" not in str(build.every_row())


@pytest.mark.parametrize(
    "prompt", ["thanks, go on", "export", "?", "add a dark mode to the invoice page", "\0"]
)
def test_without_the_model_a_word_or_two_bring_nothing(ask, prompt):
    assert ask(prompt=prompt) == ""


def test_with_the_model_other_words_will_do(model, ask):
    meaning.embed_pending()
    assert ask(prompt="ok, carry on") == ask(prompt="how do I center a div") == ""
    paraphrase = "exporting the bills failed when the callback timed out, should we try again?"
    with override_settings(SEMANTIC=False):
        assert ask(prompt=paraphrase) == ""
    assert FACT in ask(prompt=paraphrase)


def test_an_event_that_names_no_agent_gets_nothing_though_the_person_has_only_one(ask):
    assert ask("start", agent="") == ask(agent="") == ""
    assert not LoadSession.objects.exists()


def test_one_session_spans_resume_and_compaction_and_only_compaction_gives_again(ask):
    first = ask("start", branch="topic").split()[1]
    assert FACT in ask()
    assert (ask("start").split()[1], ask()) == (first, "")
    assert ask("start", is_fresh=True).split()[1] == first
    assert FACT in ask()
    assert ask("compact") == ""
    assert FACT in ask()
    assert list(LoadSession.objects.values_list("tool", "branch")) == [("Codex", "topic")]


def test_compaction_is_no_way_round_undo(ask, owner):
    ask("start")
    sessions.end(LoadSession.objects.get())
    with pytest.raises(Forbidden, match="undid"):
        sessions.resume(build.caller(owner), ask("start", is_fresh=True).split()[1])


def test_what_the_start_gave_in_full_is_not_given_again(ask, owner, agent):
    pinning.set_pinned(owner.actor, agent, names=["retries"], pinned=True)
    assert FACT in ask("start")
    assert ask() == ""


def test_a_suspect_memory_is_never_given(ask, agent):
    agent.memories.filter(name="retries").update(suspect="It gives orders")
    assert ask() == ask("file", paths=["/work/src/billing/export.py"]) == ""


def test_an_answer_that_comes_too_late_does_not_count_as_given(ask):
    assert ask(seconds=0) == ""
    assert FACT in ask()


def test_a_file_brings_what_speaks_of_it_but_not_of_its_top_folder(ask, owner, agent):
    build.memory(owner.actor, agent, name="layout", body="Code is in `src/`.")
    notes = ask("file", paths=["/work/src/billing/export.py"])
    assert (FACT in notes, "layout" in notes) == (True, False)


def test_three_memories_and_a_brief_fit_in_2000_characters(ask, owner, agent):
    topic = "kafka consumer rebalance partition offset broker heartbeat leader replica quorum"
    for number in range(4):
        build.memory(
            owner.actor, agent, name=f"k{number}", description=topic, body=f"{topic} 🙂🙂🙂 " * 12
        )
    build.brief(owner.actor, agent, body=f"{topic} " * 12)
    notes = ask(prompt=topic)
    assert (notes.count("] k"), notes.count("\n  > kafka")) == (3, 3)
    assert notes.endswith("get_agent_brief: deploy")
    assert 1_500 < len(notes.encode("utf-16-le")) // 2 <= 2_000
    assert ask(prompt=topic) == ""


def test_a_subagent_gets_the_rules_the_pins_and_its_parents_session(ask, owner, agent):
    build.memory(owner.actor, agent, name="unpinned")
    pinning.set_pinned(owner.actor, agent, names=["retries"], pinned=True)
    session = ask("start").split()[1]
    given = ask("subagent", listener="a")
    assert given.startswith(f"session: {session}\n")
    assert rules.MEMORY_RULES in given
    assert FACT in given
    assert "unpinned" not in given
    assert "You work on the API." not in given


def test_resuming_adds_only_what_has_changed(ask, owner, agent):
    build.memory(owner.actor, agent, name="doomed")
    assert "You work on the API." in ask("resume"), "A conversation without a load gets the whole."
    assert ask("resume") == ""
    build.memory(owner.actor, agent, name="newer")
    trash.delete(owner.actor, agent, names=["doomed"])
    changed = ask("resume")
    assert "] newer (r1)" in changed
    assert changed.endswith("\n- doomed")
    assert "retries" not in changed
    assert "You work on the API." not in changed
    assert ask("resume") == ""


def test_a_load_that_compaction_took_comes_with_the_next_prompt_once(ask):
    ask("start")
    assert "You work on the API." not in ask(prompt="thanks", can_load=True)
    ask("compact", listener="a subagent")
    assert ask(prompt="thanks", can_load=True) == ""
    ask("compact")
    assert "You work on the API." in ask(prompt="thanks", can_load=True)
    assert ask(prompt="thanks", can_load=True) == ""


def test_a_start_that_is_answered_too_late_comes_with_the_next_prompt_in_the_same_session(ask):
    assert ask("start", seconds=0) == ""
    assert "You work on the API." in ask(can_load=True)
    assert LoadSession.objects.count() == 1


def test_trying_a_prompt_shows_what_would_arrive_and_changes_nothing(ask, web):
    before = build.every_row()
    assert (
        "must retry after a webhook"
        in web.post("/agents/owner/backend/memory/", {"prompt": PROMPT}).text
    )
    assert build.every_row() == before
    ask()
    assert "given by hooks 1 time" in web.get("/agents/owner/backend/memory/retries/").text


def test_the_readmes_example(model, ask, owner, agent):
    build.memory(
        owner.actor,
        agent,
        name="deploy",
        description="Deploy with make ship",
        body="Run `make ship`.",
    )
    meaning.embed_pending()
    assert "Run `make ship`." in ask(prompt="how do we deploy?")
