"""Prompt the model to save: a reminder with some prompts, and a question at the end of some turns.

Nothing here judges what is worth keeping. The model does, because it has the conversation.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils import timezone

from onmyradar import clients
from onmyradar.agents import sessions
from onmyradar.agents.access import Access
from onmyradar.agents.models import LoadSession, Tally
from onmyradar.core import limits, shell
from onmyradar.hooks import conversations
from onmyradar.hooks.events import Event
from onmyradar.memories import expiry, reading

_REMINDER = (
    "On My Radar: has the person given a lasting rule or correction, or have you hit a trap, that "
    "a later conversation will need? If so, save it with agent_remember (session: {session}), "
    "with `when`: the tasks, commands or errors that call for it. If not, just go on."
)
_QUESTION = (
    "{evidence} Did you learn something that a later conversation will need, and that "
    "the repository does not show: a trap and its way round, a rule, a decision? If so, save it "
    "with agent_remember (session: {session}), or correct the memory that has it wrong. Quote the "
    "command and the error in backticks, and give `when`: the tasks, commands or errors that call "
    "for it. A bug that you have fixed and a log of your work are not worth keeping. "
    '"Nothing to save" is a good answer.'
)
_CORRECT = (
    "Open each with agent_recall, and edit it with agent_remember (session: {session}) to say what "
    "is true now. Leave one that is still right."
)

_GIVES_A_RULE = re.compile(
    r"""(^|[.!?:;,]\s|\b(please|and|also|but|to|so)\s)[ \t]*
        (remember\b|always\b|never\b(?!\s?mind)|(don['’]?t|do\ not)\ (ever|forget)\b)
    | \b(from\ now\ on|from\ here\ on|going\ forward|in\ (the\ )?future|for\ future|next\ time)\b
    | \b((keep|bear)\ in\ mind|remember\ (this|that)|(we|you\ must|you\ should)\ (always|never))\b
    | \b(merk\ dir|ab\ jetzt|recuerda|a\ partir\ de\ ahora|désormais|запомни|отныне)
    | 覚えておいて | 今後は | 记住 | 从现在开始""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# These options bring the name of what is run, as in `python -m pytest`.
_NAMING_OPTIONS = ("-m", "-c", "-e")
_NAMING_WORDS = 3


def note_prompt(rights: Access, event: Event) -> str:
    """Count a prompt, and return the reminder if one is due."""
    if event.listener or {"reminder", "question"} <= event.left_out:
        return ""
    session = _session_to_save_in(rights, event)
    if session is None:
        return ""
    with _tally_of(session) as tally:
        tally.turns += 1
    is_due = tally.turns % limits.PROMPTS_PER_REMINDER == 0 or _GIVES_A_RULE.search(event.prompt)
    if is_due and "reminder" not in event.left_out:
        return _REMINDER.format(session=session.pk)
    return ""


def note_work(rights: Access, event: Event) -> None:
    """Count a command or an edit, and notice a command that works after it has failed."""
    if "question" in event.left_out or not (event.command or event.is_edit):
        return
    session = _session_to_save_in(rights, event)
    if session is None:
        return
    digest = _digest_of_command(session, event.command)
    with _tally_of(session) as tally:
        tally.steps += 1
        if event.has_failed and digest not in tally.failing:
            tally.failing = [*tally.failing, digest][-limits.FAILING_COMMANDS :]
        elif event.command and not event.has_failed and digest in tally.failing:
            tally.failing.remove(digest)
            tally.recovered_at = timezone.now()


def question(rights: Access, event: Event, is_late: Callable[[], bool]) -> str:
    """Return the question for the end of a turn, or "". It costs the person a call of the model."""
    if event.listener:
        return ""
    session = _session_to_save_in(rights, event)
    if session is None:
        return ""
    with _tally_of(session) as tally:
        if event.counts_as_turn:
            tally.turns += 1
        _drop_what_was_saved(tally)
        evidence = _evidence_in(tally)
        if is_late():
            return ""
        asks = _about_outdated(rights, session, event)
        if evidence and tally.turns >= tally.quiet_until_turn:
            tally.quiet_until_turn = tally.turns + limits.TURNS_PER_QUESTION
            tally.recovered_at = None
            _count_steps_afresh(tally)
            asks.append(_QUESTION.format(evidence=" ".join(evidence), session=session.pk))
    if not asks:
        return ""
    return f"{clients.QUESTION_OPENING} " + "\n".join(asks) + " Do no other work."


def _about_outdated(rights: Access, session: LoadSession, event: Event) -> list[str]:
    """Return lines that ask to correct the outdated memories, once for each in a conversation.

    The hook adds each memory's causes to its line.
    """
    if not event.outdated:
        return []
    wanted = set(event.outdated)
    known = reading.memories_in(rights.agent).values_list("pk", "name", "until")
    holding = [(pk, name) for pk, name, until in known if not expiry.has_passed(until)]
    names = conversations.claim_outdated(
        session, event, {pk: name for pk, name in holding if name in wanted}
    )
    if not names:
        return []
    lines = [f"- {name}" for name in names[: limits.CAUSES_LISTED]]
    if len(names) > len(lines):
        lines.append(f"And {len(names) - len(lines):,} more, which `onmyradar check` lists.")
    return ["Your edits have outdated these memories:", *lines, _CORRECT.format(session=session.pk)]


def _session_to_save_in(rights: Access, event: Event) -> LoadSession | None:
    """Return the conversation's session, or None if a save in it would be refused."""
    if not (event.conversation and rights.edits_memory):
        return None
    session = conversations.session_of(rights.actor, rights.agent, event)
    if session.ended_at:
        return None
    return session


@contextmanager
def _tally_of(session: LoadSession) -> Iterator[Tally]:
    """Lock the session's tally, since hooks run in parallel, and save it afterwards."""
    with transaction.atomic():
        tally, _ = Tally.objects.select_for_update().get_or_create(session=session)
        yield tally
        tally.save()


def _drop_what_was_saved(tally: Tally) -> None:
    """Forget the evidence that came before the session's last save."""
    saved_at = sessions.last_change_at(tally.session_id)
    if saved_at is None:
        return
    if tally.recovered_at and tally.recovered_at < saved_at:
        tally.recovered_at = None
    if tally.steps_since < saved_at:
        _count_steps_afresh(tally)


def _count_steps_afresh(tally: Tally) -> None:
    tally.steps = 0
    tally.steps_since = timezone.now()


def _evidence_in(tally: Tally) -> list[str]:
    """Return a sentence for each sign that there may be something to save."""
    evidence = []
    if tally.recovered_at:
        evidence.append("A command failed and later worked.")
    if tally.steps >= limits.STEPS_WITHOUT_A_SAVE:
        evidence.append("Much work has passed with nothing saved.")
    return evidence


def _digest_of_command(session: LoadSession, line: str) -> str:
    """Return a digest of the first words of the line's last real command.

    Options and variables are left out, because adding one is often what makes a command work.
    """
    naming: list[str] = []
    for words in shell.commands_in(line):
        if not shell.is_everyday(words):
            naming = []
            for word in words[:_NAMING_WORDS]:
                if (word.startswith("-") and word not in _NAMING_OPTIONS) or "=" in word:
                    break
                naming.append(word)
    return hashlib.sha256(repr([session.pk, naming]).encode()).hexdigest()[:16]
