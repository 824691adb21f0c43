"""Replace the old names of memories that Redact has renamed with their new ones."""

import re

from onmyradar.core import text
from onmyradar.core.markdown import syntax
from onmyradar.memories import links

_NAME_IN_NOTE = re.compile(r"[\w-]+")


class Renames:
    def __init__(self) -> None:
        self._new_by_slug: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._new_by_slug)

    def add(self, old: str, new: str, *, is_live: bool) -> None:
        """Record that a memory's name changed from `old` to `new`.

        A deleted memory may share its name with a live one. Links then mean the live one.
        """
        slug = text.slugify(old)
        if slug and (is_live or slug not in self._new_by_slug):
            self._new_by_slug[slug] = new

    def in_links(self, body: str) -> str:
        """Return the body with the new names in its wiki links and its links to files."""
        body = re.sub(syntax.WIKI_LINK, self._wiki_link, body)
        return syntax.FILE_LINK.sub(self._file_link, body)

    def in_note(self, note: str) -> str:
        """Return a note, such as "Merged with old-name", with the new names in it."""
        return _NAME_IN_NOTE.sub(lambda word: self._new_name(word[0]) or word[0], note)

    def _wiki_link(self, link: re.Match[str]) -> str:
        """Return the matched `[[link]]` with its new target. A label that is an old name goes."""
        target, label = link.groups()
        new = self._new_name(target)
        if not new:
            return link[0]
        if label and not self._new_name(label):
            return f"[[{new}|{label}]]"
        return f"[[{new}]]"

    def _file_link(self, link: re.Match[str]) -> str:
        """Return the matched `[label](name.md)` link with the new name in it."""
        new = self._new_name(syntax.memory_file(link[1] or link[2]))
        if not new:
            return link[0]
        label = link[0][1 : link[0].index("]")]
        return f"[{self._new_name(label) or label}]({new}.md)"

    def _new_name(self, target: str) -> str:
        """Return the new name of a link's target, or "" if it was not renamed."""
        return self._new_by_slug.get(text.slugify(links.key_of(target)), "")
