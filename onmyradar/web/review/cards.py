"""Build the card that shows one edit, and what this person may do about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from django.db.models import prefetch_related_objects
from django.utils.safestring import SafeString

from onmyradar.agents import access
from onmyradar.agents.access import Access
from onmyradar.agents.models import LoadSession
from onmyradar.core.actors import Actor
from onmyradar.core.diff import Piece
from onmyradar.core.markdown.render import render
from onmyradar.memories import suspicion
from onmyradar.review import changes, edits, queue, undo
from onmyradar.review.edits import Edit
from onmyradar.web.documents import editing
from onmyradar.web.shell.pages import Request

EDITED_FIELDS = ("description", "when", "until", "body")
_SHOWN_CHARS = 900
_CONTEXT_CHARS = 120


@dataclass
class Card:
    edit: Edit
    rights: Access
    session: LoadSession
    is_new: bool
    kept_by: list[str]
    is_whole: bool = False

    @property
    def key(self) -> str:
        return " ".join(map(str, self.edit.ids))

    @property
    def may_revert(self) -> bool:
        return self.edit.is_editable(self.rights) and not self.obstacle

    @property
    def may_edit(self) -> bool:
        return self.edit.is_editable(self.rights) and not self.edit.kind.is_deleted(
            self.edit.subject
        )

    @property
    def may_adopt(self) -> bool:
        return self.rights.is_owner and queue.may_adopt(self.edit)

    @cached_property
    def obstacle(self) -> str:
        return undo.obstacle(self.rights.actor, self.edit)

    @property
    def reads_as_text(self) -> bool:
        """Say whether to render a new or forgotten document, in place of a difference.

        Rendering can hide words, so a suspect one is shown as it was typed.
        """
        return (self.edit.created or self._only_forgot) and not (self.is_whole or self.edit.suspect)

    @property
    def html(self) -> SafeString:
        return render(suspicion.revealed(_start(self.edit.after["body"], _SHOWN_CHARS)))

    @cached_property
    def changes(self) -> list[editing.Change]:
        if self.is_whole:
            return self._difference
        return [_shortened(change) for change in self._difference]

    @property
    def is_shortened(self) -> bool:
        if self.reads_as_text:
            return len(self.edit.after["body"]) > _SHOWN_CHARS
        return self.changes != self._difference

    @property
    def words_added(self) -> int:
        return self._words("added")

    @property
    def words_removed(self) -> int:
        return self._words("removed")

    @property
    def _only_forgot(self) -> bool:
        return self.edit.forgot and self.edit.before == self.edit.after

    @cached_property
    def _difference(self) -> list[editing.Change]:
        edit = self.edit
        if self._only_forgot:
            after = dict.fromkeys(edit.after, "")
        else:
            after = edit.after
        return editing.changes(revealed(edit.before), revealed(after))

    def _words(self, kind: str) -> int:
        pieces = (piece for change in self._difference for piece in change.pieces)
        return sum(len(piece.text.split()) for piece in pieces if piece.kind == kind)


def build_cards(actor: Actor, shown: list[Edit], *, is_whole: bool = False) -> list[Card]:
    edits.read_histories(shown)
    for kind in {edit.kind for edit in shown}:
        subjects = [edit.subject for edit in shown if edit.kind is kind]
        prefetch_related_objects(subjects, *kind.related, *kind.read_by_obstacle)
    last_ids = [edit.ids[-1] for edit in shown]
    new = changes.waiting_among(actor, last_ids)
    keepers = changes.keepers(last_ids)
    sessions = LoadSession.objects.select_related("user", "agent__owner")
    by_id = sessions.in_bulk({edit.change.session_id for edit in shown})
    rights = {
        agent.pk: access.require(actor, agent)
        for agent in {session.agent for session in by_id.values()}
    }
    cards = []
    for edit, last_id in zip(shown, last_ids, strict=True):
        session = by_id[edit.change.session_id]
        cards.append(
            Card(
                edit, rights[session.agent_id], session, last_id in new, keepers[last_id], is_whole
            )
        )
    return cards


def is_swapped(request: Request) -> bool:
    """Say whether the answer takes the place of one card, and not of the page."""
    return (request.htmx.target or "").startswith("card-")


def revealed(content: dict[str, str]) -> dict[str, str]:
    return {field: suspicion.revealed(value) for field, value in content.items()}


def _start(text: str, length: int) -> str:
    """Cut a text to about this length, at the end of a line if one is near."""
    if len(text) <= length:
        return text
    whole_lines = text[:length].rpartition("\n")[0]
    return f"{whole_lines if len(whole_lines) > length // 2 else text[:length]} …"


def _shortened(change: editing.Change) -> editing.Change:
    """Unchanged text is one piece between two changes, whether or not it was folded."""
    unfolded = (
        Piece("same", piece.text) if piece.kind == "folded" else piece for piece in change.pieces
    )
    joined = groupby(unfolded, key=lambda piece: piece.kind)
    pieces = [Piece(kind, "".join(piece.text for piece in run)) for kind, run in joined]
    return change._replace(pieces=list(_first_pieces(pieces)))


def _first_pieces(pieces: list[Piece]) -> Iterator[Piece]:
    """Unchanged text gives way first, so that the room goes to what changed."""
    room = 2 * _SHOWN_CHARS
    for at, (kind, text) in enumerate(pieces):
        if room <= 0:
            return
        if kind == "same" and len(text) > 2 * _CONTEXT_CHARS:
            after_a_change = text[:_CONTEXT_CHARS].rpartition(" ")[0] if at else ""
            if at < len(pieces) - 1:
                before_a_change = text[-_CONTEXT_CHARS:].split(" ", 1)[-1]
            else:
                before_a_change = ""
            piece = Piece(kind, f"{after_a_change} ⋯ {before_a_change}")
        else:
            piece = Piece(kind, _start(text, _SHOWN_CHARS // 2))
        room -= len(piece.text)
        yield piece
