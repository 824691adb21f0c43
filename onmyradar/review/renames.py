"""Puts the new names of memories that Redact has renamed in place of the old ones."""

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
        """A deleted memory may share its name with a live one, which is then the one that links mean."""
        slug = text.slugify(old)
        if slug and (is_live or slug not in self._new_by_slug):
            self._new_by_slug[slug] = new

    def in_links(self, body: str) -> str:
        return syntax.FILE_LINK.sub(
            self._file_link, re.sub(syntax.WIKI_LINK, self._wiki_link, body)
        )

    def in_note(self, note: str) -> str:
        """Such as "Merged with old-name" and "From old_name.md"."""
        return _NAME_IN_NOTE.sub(lambda word: self._new_name(word[0]) or word[0], note)

    def _wiki_link(self, link: re.Match[str]) -> str:
        target, label = link.groups()
        new = self._new_name(target)
        if not new:
            return link[0]
        return f"[[{new}|{label}]]" if label and not self._new_name(label) else f"[[{new}]]"

    def _file_link(self, link: re.Match[str]) -> str:
        new = self._new_name(syntax.memory_file(link[1] or link[2]))
        if not new:
            return link[0]
        label = link[0][1 : link[0].index("]")]
        return f"[{self._new_name(label) or label}]({new}.md)"

    def _new_name(self, target: str) -> str:
        return self._new_by_slug.get(text.slugify(links.key_of(target)), "")
