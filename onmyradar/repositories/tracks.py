"""Holds what is known of a cited identifier from one check to the next."""

from collections.abc import Collection
from typing import Any, NamedTuple

from onmyradar.core import code_words
from onmyradar.core.code_words import Change, State

_ABSENT = State(False, {})


class Track(NamedTuple):
    """A track follows one text's identifier through the branch's commits."""

    agreed: State = _ABSENT  # This is the last state that the text was not at odds with.
    now: State = _ABSENT
    was_ever_held: bool = False
    commit: str = ""  # This is the short id and subject of the commit that made the change.
    new_name: str = ""

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Track":
        agreed, now, *others = stored
        return cls(State(*agreed), State(*now), *others)

    def change(self, stated: Collection[str]) -> Change | None:
        """Return how the code has outdated a text that states these values, or None."""
        return code_words.compare(self.agreed, self.now, stated)

    def after(self, state: State, stated: Collection[str]) -> "Track":
        """Return the track once the code has come to this state."""
        if not stated:
            state = State(state.is_held, {})  # No value can matter, so none is kept.
        # One commit may take out the line that assigns a value, and a later one add another.
        awaits_value = not state.values and any(value in self.agreed.values for value in stated)
        if awaits_value or code_words.compare(self.agreed, state, stated):
            return self._replace(now=state)
        return Track(state, state, self.was_ever_held or state.is_held)

    def details(self, name: str, stated: Collection[str]) -> str:
        """Return what changed and in which commit, or "" if nothing did."""
        change = self.change(stated)
        if change is None:
            return ""
        return f"{code_words.described(name, change, self.new_name)} in {self.commit}"
