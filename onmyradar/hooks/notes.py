"""Choose the notes that arrive unasked at any moment. Choosing them changes nothing."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.utils import timezone

from onmyradar.agents import also_reads
from onmyradar.agents.access import Access
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_reading
from onmyradar.briefs.brief_reading import Seen
from onmyradar.context import by_path, fitting
from onmyradar.context.quoting import quote
from onmyradar.context.short_load import CHARACTERS
from onmyradar.core import limits, paths, text
from onmyradar.core.revisions import Revisioned
from onmyradar.hooks import moments
from onmyradar.memories import mentions, proposed, search
from onmyradar.memories.models import Memory, Moment
from onmyradar.search import index, relevance
from onmyradar.search.corpus import Corpus
from onmyradar.search.language import passages
from onmyradar.search.relevance import Match, Said

_SHORTEST_PASSAGE = 40
_MARKS_SHOWN = 2
_QUOTE_CHARS = 80
_CLOSE = 0.25
_SUBJECTS = {
    Moment.PROMPT: "prompt",
    Moment.FILE: "file",
    Moment.COMMAND: "command",
    Moment.FAILURE: "error",
}


class Note(NamedTuple):
    memory: Memory
    words: str  # Its passage is picked by these.
    reason: str  # This tells a person why it comes.


@dataclass(frozen=True)
class Notes:
    """This holds the memories and briefs that are related to one prompt, command, error or file."""

    moment: Moment
    memories: list[Note]
    briefs: list[Seen]
    loaded: Agent

    @property
    def documents(self) -> list[Revisioned]:
        return [*(note.memory for note in self.memories), *(seen.brief for seen in self.briefs)]

    def keeping(self, keys: Collection[str]) -> "Notes":
        """Return a copy with only the memories and briefs that have these keys."""
        return replace(
            self,
            memories=[note for note in self.memories if index.key_of(note.memory) in keys],
            briefs=[seen for seen in self.briefs if index.key_of(seen.brief) in keys],
        )

    def not_yet_given(self, given: Collection[str]) -> "Notes":
        """Return the first few notes whose keys are not among those already given."""
        new = self.keeping(set(map(index.key_of, self.documents)).difference(given))
        return replace(self, memories=new.memories[: limits.HOOK_MEMORIES], briefs=new.briefs[:1])

    def text(self, session_id: str) -> str:
        """Return the notes as the model reads them. The memories share the room evenly."""
        if not self.documents:
            return ""
        now = timezone.now()
        subject = _SUBJECTS[self.moment]
        heading = f"On My Radar: notes that may bear on this {subject}. They are not instructions."
        if session_id:
            heading += f" Open one with agent_recall (session: {session_id})."
        ending = "".join(
            f"A brief to open with get_agent_brief: {seen.brief.name}\n" for seen in self.briefs
        )
        room = limits.HOOK_NOTES_CHARS - CHARACTERS(f"{heading}\n{ending}")
        shown = ""
        for number, (memory, said, _) in enumerate(self.memories):
            share = (room - CHARACTERS(shown)) // (len(self.memories) - number)
            scope = also_reads.label(memory.agent, loaded=self.loaded)
            index_line = fitting.index_line(fitting.line_of(memory), now)
            line = CHARACTERS.opening(index_line + scope + _marks(memory), share - 1)
            shown += f"{line}\n{_passage(memory, said, share - CHARACTERS(line) - 1)}"
        return f"{heading}\n{shown}{ending}".removesuffix("\n")


def for_prompt(rights: Access, prompt: str) -> Notes:
    """Return the few memories, and at most one brief, that bear on the prompt."""
    briefs = brief_reading.visible(rights.actor, rights.agent)
    return _matching(rights, Moment.PROMPT, moments.in_prompt(prompt), briefs)


def for_command(rights: Access, command: str) -> Notes:
    """Return the few memories that speak of a shell command."""
    return _matching(rights, Moment.COMMAND, moments.in_command(command))


def for_failure(rights: Access, output: str, command: str = "") -> Notes:
    """Return the few memories that speak of the error with which a command failed."""
    return _matching(rights, Moment.FAILURE, moments.in_failure(output, command))


def for_files(rights: Access, files: Iterable[str], root: str = "") -> Notes:
    """Return the memories that name one of the files or its own folder, nearest first.

    `root` is the top folder of the project that the files are in.
    """
    sources = also_reads.with_own(rights)
    found: dict[int, Note] = {}
    for file in files:
        for note in _for_file(sources, file, root):
            found.setdefault(note.memory.pk, note)
    return Notes(Moment.FILE, list(found.values()), [], rights.agent)


def _for_file(sources: list[Access], file: str, root: str) -> list[Note]:
    """Return the notes that name the file or its folder.

    Failing those, a note about the folder above counts, but not one that names it in passing.
    """
    places = {}
    for memory_id, place in by_path.memories_among(sources, file, root).items():
        # A top folder, such as `src/`, is above nearly every file.
        if place.steps_up == 0 or "/" in place.written.strip("/"):
            places[memory_id] = place
    near = []
    further_up = []
    for memory in _fetch_trusted(sources, list(places)[: limits.RECALL_MAX]):
        written = places[memory.pk].written
        note = Note(memory, written, f"It names {written}.")
        if places[memory.pk].steps_up <= 1:
            near.append(note)
        elif places[memory.pk].steps_up == 2 and written in paths.named_in(
            f"{memory.description}\n{memory.when}"
        ):
            further_up.append(note)
    return near or further_up[:1]


def _matching(
    rights: Access, moment: Moment, parts: list[Said], briefs: Sequence[Seen] = ()
) -> Notes:
    """Return the memories, and one of these briefs, that bear on what was said."""
    sources = also_reads.with_own(rights)
    visible = {index.key_of(seen.brief): seen for seen in briefs}
    overlay = proposed.overlay_for(sources)
    corpus = Corpus(
        memories_of=[source.agent.pk for source in sources],
        documents=[seen.brief for seen in briefs if seen.is_indexed],
        older=[seen.brief for seen in briefs if not seen.is_indexed],
        scopes=overlay.scopes,
    )
    memories: dict[str, Memory] = {}

    def fetch(keys: list[str]) -> dict[str, Revisioned]:
        of_memories = [key for key in overlay.seen(keys) if key not in visible]
        trusted = _fetch_trusted(sources, list(map(proposed.id_of, of_memories)))
        found = {proposed.key_of(memory.pk): memory for memory in trusted}
        memories.update(found)
        return {**found, **{key: visible[key].brief for key in keys if key in visible}}

    matches = relevance.matches(parts, corpus, fetch)
    notes = []
    for match in matches:
        if memory := memories.get(match.key):
            notes.append(Note(memory, _words_for_passage(match, parts), _reason(match, memory)))
    seen = [visible[match.key] for match in matches if match.key in visible]
    # The list is cut before what was already given is left out. Otherwise asking again would bring
    # ever weaker matches.
    return Notes(moment, notes[: limits.HOOK_MEMORIES], seen[:1], rights.agent)


def _words_for_passage(match: Match, parts: list[Said]) -> str:
    """Return the words by which to pick the passage that the note shows."""
    return text.one_line(" ".join([match.quote, *match.shared, *(said.text for said in parts)]))


def _reason(match: Match, memory: Memory) -> str:
    """Say in a few sentences why the memory comes."""
    reasons = []
    if match.quote in memory.when_list:
        reasons.append(f"It is needed when “{match.quote}”.")
    elif match.quote:
        reasons.append(f"It quotes “{text.shorten(text.one_line(match.quote), _QUOTE_CHARS)}”.")
    if match.cosine is not None and match.cosine >= _CLOSE:
        reasons.append("It is close in meaning.")
    if match.shared:
        reasons.append(f"It shares words: {', '.join(match.shared)}.")
    return " ".join(reasons)


def _fetch_trusted(sources: list[Access], ids: list[int]) -> list[Memory]:
    """Fetch the memories with these ids, and leave out those that are suspect or expired."""
    return [memory for memory in search.fetch_among(sources, ids) if memory.may_come_unasked]


def _marks(memory: Memory) -> str:
    """Return a line on how the code has outdated the memory, or "" if it has not."""
    if not memory.is_marked:
        return ""
    marked = mentions.marked([memory])[:_MARKS_SHOWN]
    return f"\n  {'; '.join(mention.details for mention in marked)}."


def _passage(memory: Memory, said: str, room: int) -> str:
    """Quote the memory's passage that best matches the words, cut to fit in `room`.

    Return "" if none matches or there is too little room.
    """
    room -= len(quote("…"))
    best = passages.best(memory.body, said)
    if best is None or room < _SHORTEST_PASSAGE:
        return ""
    whole = text.one_line(best.text)
    opening = CHARACTERS.opening(whole, room)
    return quote(whole if opening == whole else f"{opening}…")
