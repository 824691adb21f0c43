from dataclasses import replace

import pytest

from onmyradar.agents import sessions
from onmyradar.agents.models import LoadSession
from onmyradar.hooks import answers
from onmyradar.hooks.events import Event
from tests.support import build


class Conversation:
    def __init__(self, caller):
        self.caller = caller

    def send(self, kind, **given):
        event = Event(kind=kind, **{"agent": "backend", "conversation": "one"} | given)
        return "".join(answers.text_for(self.caller, event))

    def prompt(self, prompt="go on", **given):
        return self.send("prompt", prompt=prompt, **given)

    def recover(self):
        self.send("result", command="npm install", has_failed=True, output="npm ERR! ERESOLVE")
        self.send("result", command="cd web && CI=1 npm install --legacy-peer-deps | tail")

    def edit(self, times):
        for _ in range(times):
            self.send("file", paths=["/work/a.py"], is_edit=True)

    def save(self, name):
        actor, agent = sessions.resume(self.caller, LoadSession.objects.get().pk)
        build.memory(actor, agent, name)


@pytest.fixture
def talk(owner, agent):
    return Conversation(build.caller(owner))


def test_every_fourth_prompt_of_a_conversation_has_a_short_reminder(talk):
    replies = []
    for _ in range(8):
        assert talk.prompt("remember this", listener="a subagent") == ""
        replies.append(talk.prompt())
    assert [bool(reply) for reply in replies] == [False, False, False, True] * 2
    assert len(replies[3]) <= 300
    assert f"agent_remember (session: {LoadSession.objects.get().pk}), with `when`" in replies[3]
    assert talk.prompt(conversation="two") == ""


def test_a_prompt_that_gives_a_rule_has_the_reminder_at_once(talk):
    rules = ["Remember: tabs", "ok, from now on use uv", "No. Never push to main", "запомни это"]
    others = ["do you remember the bug?", "never mind", "it always fails", "fix remember_me"]
    prompts = rules + others
    assert [prompt for prompt in prompts if talk.prompt(prompt, conversation=prompt)] == rules


def test_a_command_that_failed_and_later_worked_brings_the_question(talk):
    talk.send("result", command="npm install", has_failed=True)
    talk.send("result", command="npm run lint")
    assert talk.send("end") == ""
    talk.recover()
    assert talk.send("end", listener="a subagent") == talk.send("end", seconds=0) == ""
    question = talk.send("end")
    assert "A command failed and later worked." in question
    assert f"agent_remember (session: {LoadSession.objects.get().pk})" in question
    assert "npm" not in str(build.every_row())


@pytest.mark.parametrize("has_prompts", [True, False])
def test_the_question_comes_at_most_once_in_ten_turns(talk, has_prompts):
    asked = []
    for turn in range(1, 13):
        if has_prompts:
            talk.prompt()
        talk.recover()
        if talk.send("end", counts_as_turn=not has_prompts):
            asked.append(turn)
    assert asked == [1, 11]


def test_evidence_is_used_once(talk):
    talk.recover()
    replies = [talk.send("end", counts_as_turn=True) for _ in range(12)]
    assert [bool(reply) for reply in replies] == [True] + [False] * 11


def test_much_work_brings_the_question_and_reading_is_no_work(talk):
    talk.edit(29)
    talk.send("file", paths=["/work/a.py"])
    assert talk.send("end") == ""
    talk.edit(1)
    assert "Much work has passed with nothing saved." in talk.send("end")


def test_a_save_answers_the_evidence_before_it_and_not_that_after_it(talk):
    talk.edit(30)
    talk.recover()
    talk.save("first")
    assert talk.send("end") == ""
    talk.save("second")
    talk.recover()
    assert "later worked" in talk.send("end")


@pytest.mark.parametrize("why", ["read-only", "undone"])
def test_who_cannot_save_is_neither_reminded_nor_asked(talk, why):
    talk.send("start")
    if why == "undone":
        sessions.end(LoadSession.objects.get())
    else:
        talk.caller = replace(talk.caller, is_read_only=True)
    talk.recover()
    assert {talk.prompt("remember this") for _ in range(4)} == {talk.send("end")} == {""}
