"""People and sessions do things in a seeded random order, and a plain model says what must hold
after each step.

An acknowledged write is stored, a redacted string is nowhere, and nobody reads what they may not.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from random import Random

import pytest

from onmyradar.agents import personal
from onmyradar.core import kinds
from onmyradar.core.refusals import Refusal
from onmyradar.mcp import registry
from onmyradar.memories import moving, reading
from onmyradar.review import changes, redaction, undo
from onmyradar.sharing import grants
from tests.support import build
from tests.support.importing import import_files

STEPS = 150
WEIGHTS = {
    "create": 4,
    "edit": 8,
    "append": 8,
    "retry": 8,
    "forget": 1,
    "import_folder": 1,
    "undo": 2,
    "move": 1,
    "redact": 2,
    "share_or_revoke": 3,
}
DATE = re.compile(r"\*\*[\d-]+:\*\* ")


@dataclass(eq=False)
class Note:
    """A memory as the model knows it. Its first paragraph is a door, which edits open and shut."""

    pk: int
    paragraphs: list[str]
    # Who did what, with which text.
    log: list[tuple["Session | None", str, str]] = field(default_factory=list)


@dataclass(eq=False)
class Session:
    person: object
    id: str
    last_call: dict | None = None
    # By name: the call, the note, and its paragraphs afterwards.
    last_writes: dict = field(default_factory=dict)


class World:
    def __init__(self, seed, owner, teammate, agent, folder):
        self.random = Random(seed)
        self.owner, self.teammate, self.agent, self.folder = owner, teammate, agent, folder
        self.notes = {}
        self.personal = {}  # The owner's.
        self.redacted = set()
        self.files = {}
        self.count = 0
        self.seen = Counter()
        self.level = "edit"
        build.share(agent, teammate, memory="edit")
        self.sessions = [self.new_session(person) for person in (owner, owner, teammate)]

    def new_session(self, person):
        return Session(person, build.session(person, self.agent).session_id)

    def new_text(self):
        """A word that is used once, now and then with a secret beside it."""
        self.count += 1
        secret = f" xsecret{self.random.randrange(6)}x" if self.random.random() < 0.4 else ""
        return f"w{self.count}.{secret}"

    def some_name(self):
        return self.random.choice(sorted(self.notes)[:2] or ["a"])

    def masked(self, text):
        for secret in self.redacted:
            text = text.replace(secret, "REDACTED")
        return text

    # What sessions do

    def create(self):
        body = f"door open\n\n{self.new_text()}"
        self.call(
            action="create",
            name=self.random.choice("abc"),
            type="project",
            description="A note",
            body=body,
        )

    def edit(self):
        name = self.some_name()
        is_shut = name in self.notes and self.notes[name].paragraphs[0] == "door shut"
        old, new = ("door shut", "door open") if is_shut else ("door open", "door shut")
        self.call(action="edit", name=name, old=old, new=new)

    def append(self):
        self.call(action="append", name=self.some_name(), body=self.new_text())

    def forget(self):
        self.call(action="forget", name=self.some_name())

    def retry(self):
        session = self.random.choice(self.sessions)
        if session.last_call:
            self.call(session, **session.last_call)

    def call(self, session=None, **call):
        session = session or self.random.choice(self.sessions)
        session.last_call = call
        expected = self.expected(session, call)
        tool, arguments = "agent_remember", call
        if call["action"] == "forget":
            tool, arguments = "agent_forget", {"name": call["name"], "reason": "Old"}
        try:
            reply = registry.call(
                build.caller(session.person), tool, {"session": session.id, **arguments}
            )
            result = "retry" if reply.startswith("Done already") else "stored"
        except Refusal:
            result = "refused"
        assert result == expected, call
        self.seen[result] += 1
        if result == "stored":
            self.apply(session, call)

    def expected(self, session, call):
        note = self.notes.get(call["name"])
        if session.person == self.teammate and self.level == "revoked":
            return "refused"
        if self.is_retry(session, call, note):
            return "retry"
        if session.person == self.teammate and self.level != "edit":
            return "refused"
        if self.masked(call.get("body", "")) != call.get("body", ""):
            return "refused"
        if call["action"] == "create":
            return "refused" if note else "stored"
        if note is None or (call["action"] == "edit" and note.paragraphs[0] != call["old"]):
            return "refused"
        return "stored"

    def is_retry(self, session, call, note):
        earlier_call, written, left_as = session.last_writes.get(call["name"], (None, None, None))
        if earlier_call != call:
            return False
        if call["action"] == "forget":
            return note is None
        if note is not written:
            return False
        if call["action"] == "append":
            return self.masked(call["body"]) in note.paragraphs
        return note.paragraphs == [self.masked(paragraph) for paragraph in left_as]

    def apply(self, session, call):
        name, action = call["name"], call["action"]
        if action == "create":
            self.notes[name] = Note(
                reading.memories_in(self.agent).get(name=name).pk, call["body"].split("\n\n")
            )
        note = self.notes.pop(name) if action == "forget" else self.notes[name]
        if action == "edit":
            note.paragraphs[0] = call["new"]
        elif action == "append":
            note.paragraphs.append(call["body"])
        note.log.append((session, action, call.get("old") or call.get("body", "")))
        session.last_writes[name] = (call, note, list(note.paragraphs))

    # What people do

    def import_folder(self):
        """The folder keeps its earlier files, so each import is also a second import of those."""
        body = f"door open\n\n{self.new_text()}"
        name = f"file-{self.count}"
        self.files[f"{name}.md"] = body
        import_files(self.owner, self.agent, self.folder, self.files)
        self.notes[name] = Note(
            reading.memories_in(self.agent).get(name=name).pk, self.masked(body).split("\n\n")
        )

    def undo(self):
        session = self.random.choice(self.sessions[:2])
        if not changes.visible(self.owner.actor, self.agent).filter(session=session.id).exists():
            return
        undo.undo_session(self.owner.actor, self.agent, session_id=session.id)
        queue = changes.unreviewed(self.owner.actor, self.agent).filter(session=session.id)
        waiting = set(queue.values_list("subject_id", flat=True))
        stored = {
            memory.pk: (memory.name, paragraphs_of(memory))
            for memory in reading.memories_in(self.agent)
        }
        for note in self.notes.values():
            self.check_undone(
                session, note, stored.get(note.pk, ("", []))[1], is_waiting=note.pk in waiting
            )
        # Where edits are tangled, the model allows more than one result. It goes on from the one
        # that is stored.
        known = {
            note.pk: note for other in self.sessions for _, note, _ in other.last_writes.values()
        }
        known |= {note.pk: note for note in self.notes.values()}
        self.notes = {}
        for pk, (name, paragraphs) in stored.items():
            note = self.notes[name] = known.get(pk) or Note(pk, paragraphs, [(None, "undo", "")])
            if paragraphs != note.paragraphs:
                note.log.append((None, "undo", ""))
            note.paragraphs = paragraphs
        self.sessions[self.sessions.index(session)] = self.new_session(session.person)

    def check_undone(self, session, note, now, *, is_waiting):
        own = [(action, self.masked(text)) for who, action, text in note.log if who is session]
        if not own:
            assert now == note.paragraphs
            return
        appended = [text for action, text in own if action == "append"]
        created = own[0][0] == "create"
        if now or not created:
            assert set(note.paragraphs[1:]) - set(appended) <= set(now), (
                "What others wrote is lost."
            )
        assert is_waiting or not set(appended) & set(now), "An edit stays, and has left the queue."
        since = note.log[[who for who, _, _ in note.log].index(session) :]
        others = {action for who, action, _ in since if who is not session}
        if others <= {"append"} and {action for action, _ in own} <= {"append", "edit"}:
            door = next((text for action, text in own if action == "edit"), note.paragraphs[0])
            assert now == [door, *(text for text in note.paragraphs[1:] if text not in appended)]
            self.seen["merged"] += bool(others)

    def move(self):
        name = self.some_name()
        if name in self.notes and name not in self.personal:
            moving.to_personal(self.owner.actor, self.agent, names=[name])
            self.personal[name] = self.notes.pop(name)
            self.seen["moved"] += 1

    def redact(self):
        secret = f"xsecret{self.random.randrange(6)}x"
        if not redaction.places(self.owner.actor, self.agent, string=secret):
            return
        for holder in (self.agent, personal.holder(self.owner.actor)):
            if keys := [
                place.key for place in redaction.places(self.owner.actor, holder, string=secret)
            ]:
                redaction.redact(self.owner.actor, holder, string=secret, keys=keys)
        self.redacted.add(secret)
        forgotten = [
            note for session in self.sessions for _, note, _ in session.last_writes.values()
        ]
        for note in [*self.notes.values(), *self.personal.values(), *forgotten]:
            note.paragraphs = [self.masked(paragraph) for paragraph in note.paragraphs]
        self.seen["redacted"] += 1

    def share_or_revoke(self):
        if self.level == "revoked":
            self.level = self.random.choice(["none", "view", "edit", "edit", "edit"])
            build.share(self.agent, self.teammate, memory=self.level)
        elif self.level != "edit" or self.random.random() < 0.4:
            grants.revoke(self.owner.actor, self.agent, username="teammate")
            self.level = "revoked"

    # What must hold

    def check_reading(self):
        for person in (self.owner, self.teammate):
            reads_agent = person == self.owner or self.level in ("view", "edit")
            notes = list(self.notes.values()) if reads_agent else []
            if person == self.owner:
                notes += self.personal.values()
            readable = list(kinds.named("memory").readable(person.actor))  # Recently deleted too.
            live = [paragraphs_of(memory) for memory in readable if not memory.deleted_at]
            assert sorted(live) == sorted(note.paragraphs for note in notes)
            if person == self.teammate:
                assert reads_agent or not readable
                assert not {note.pk for note in self.personal.values()} & {
                    each.pk for each in readable
                }

    def check_redacted(self):
        everything = str(build.every_row())
        assert [secret for secret in self.redacted if secret in everything] == []


def paragraphs_of(memory):
    return re.split(r"\n\n+", DATE.sub("", memory.body))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_whatever_the_order(owner, teammate, agent, tmp_path, seed):
    world = World(seed, owner, teammate, agent, tmp_path)
    for number, step in enumerate(
        world.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS), 1
    ):
        getattr(world, step)()
        world.check_reading()
        if number % 25 == 0:
            world.check_redacted()
    assert all(
        world.seen[result] for result in ("stored", "retry", "refused", "moved", "redacted")
    ), world.seen
