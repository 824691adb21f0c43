"""What a row is. One that says only who is allowed cannot be made."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field


@dataclass
class Row:
    how: str  # GET, POST, API (with a token), TOOL or COMMAND.
    name: str
    allowed: set[str]
    data: dict | list = field(default_factory=dict)
    _: KW_ONLY
    # The subject: texts that everyone allowed must see, or each text with the people who must see
    # it.
    shows: str | list | dict = field(default_factory=dict)
    # Must be false before the attempt and true after it. A row without one must change nothing.
    effect: Callable | None = None
    # Allowed, but there is nothing for them to change.
    no_effect_for: set[str] = field(default_factory=set)
    also_to: dict = field(default_factory=dict)  # Secrets that this row may show to more people.
    # Parts of the address that differ from the scene's usual ones.
    at: dict = field(default_factory=dict)

    def __post_init__(self):
        if isinstance(self.shows, str):
            self.shows = [self.shows]
        if isinstance(self.shows, list):
            self.shows = dict.fromkeys(self.shows, self.allowed)
        self._require_proof()

    def __str__(self):
        return f"{self.how} {self.name} {self.at.get('agent', '')}{self.data or ''}".strip()

    def subjects_for(self, who):
        return [text for text, audience in self.shows.items() if who in audience]

    def has_effect_for(self, who):
        return self.effect is not None and who in self.allowed - self.no_effect_for

    def _require_proof(self):
        if not all(text.strip() and audience for text, audience in self.shows.items()):
            raise ValueError(f"{self} has a subject that is blank, or for nobody.")
        if self.effect and not self.allowed - self.no_effect_for:
            raise ValueError(f"{self} has an effect for nobody.")
        if self.effect and self.how != "GET":
            return
        if not self.shows or not all(self.subjects_for(who) for who in self.allowed):
            raise ValueError(f"{self} needs an effect, or a subject for everyone who is allowed.")
