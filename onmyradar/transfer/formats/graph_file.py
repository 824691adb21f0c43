"""Reads server-memory's JSON lines. Each entity becomes a file of its own."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import yaml
from pydantic import AliasChoices, BaseModel, Field, TypeAdapter, ValidationError, model_validator

from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid
from onmyradar.memories.models import MemoryType
from onmyradar.transfer.file_set import File, require_within_limits
from onmyradar.transfer.formats import decoding, descriptions, index_file

_LINES_NAMED = 10
_FILE_MARKER = re.compile(r'\{"type": ?"_aim"')  # mcp-knowledge-graph starts its files with this.
_NOT_IN_A_LINK = re.compile(r"[\[\]|#/\\]")


class _Dated(BaseModel):
    """An observation as the server's forks write it."""

    text: str = Field(validation_alias=AliasChoices("text", "content"))


class _Entity(BaseModel):
    type: str = ""
    name: str
    sort: str = Field("", alias="entityType")
    observations: list[str | _Dated] = []

    @model_validator(mode="after")
    def _says_so(self) -> "_Entity":
        if self.type != "entity" and not self.sort:
            raise ValueError("Other programs' lines have a name too.")
        return self


class _Relation(BaseModel):
    source: str = Field(alias="from")
    to: str
    verb: str = Field(validation_alias=AliasChoices("relationType", "relation"))


class _Graph(BaseModel):
    """A whole graph in one object, as the tool `read_graph` gives it."""

    entities: list[_Entity]
    relations: list[_Relation] = []


_LINE: TypeAdapter[_Entity | _Relation] = TypeAdapter(_Entity | _Relation)


def as_files(file: File) -> tuple[list[File], list[str]]:
    """Return a Markdown file for each entity, and warnings of what was left out."""
    entities: dict[str, _Entity] = {}
    links = defaultdict(list)
    unread = []
    decoded = decoding.decode(file.data)
    for item in _items(decoded.text):
        if isinstance(item, int):
            unread.append(f"{item:,}")
        elif isinstance(item, _Relation):
            links[_title(item.source)].append(f"{text.one_line(item.verb)} [[{_title(item.to)}]]")
        elif (known := entities.setdefault(_title(item.name), item)) is not item:
            known.observations += item.observations
    if not entities:
        raise Invalid("It holds no entity, so it is not a file of server-memory.")
    require_within_limits(files=len(entities))
    files = [
        _as_file(file, title, entity, links.pop(title, [])) for title, entity in entities.items()
    ]
    warnings = [
        f"{file.path} has relations from {title}, which is not an entity there." for title in links
    ]
    if decoded.guessed:
        warnings.append(f"The encoding of {file.path} was guessed: {decoded.encoding}.")
    if unread:
        listed = ", ".join(unread[:_LINES_NAMED]) + (", …" if len(unread) > _LINES_NAMED else "")
        warnings.append(
            f"{file.path} has lines that are neither an entity nor a relation: {listed}."
        )
    return files, warnings


def _items(content: str) -> Iterator[_Entity | _Relation | int]:
    """Yield each entity and relation, and the number of each line that is neither."""
    with suppress(ValidationError):
        graph = _Graph.model_validate_json(content)
        yield from graph.entities
        yield from graph.relations
        return
    for number, line in enumerate(content.split("\n"), start=1):
        try:
            yield _LINE.validate_json(line)
        except ValidationError:
            if line.strip() and not _FILE_MARKER.match(line):
                yield number


def _title(name: str) -> str:
    title = (
        text.one_line(_NOT_IN_A_LINK.sub(" ", name))[: limits.DESCRIPTION_CHARS].strip(" .")
        or "untitled"
    )
    if index_file.is_index(f"{title}.md"):
        return f"{title} entity"
    return title


def _as_file(graph: File, title: str, entity: _Entity, links: list[str]) -> File:
    sort = text.one_line(entity.sort)[: limits.NAME_CHARS]
    texts = (each if isinstance(each, str) else each.text for each in entity.observations)
    observations = [each.strip() for each in texts if each.strip()]
    sentence = descriptions.first_sentence("\n\n".join(observations), known=[title])
    header = {
        "name": title,
        "description": text.shorten(sentence or sort, limits.DESCRIPTION_CHARS),
        "type": sort.lower() if sort.lower() in MemoryType.values else MemoryType.PROJECT.value,
        "entityType": sort,
    }
    body = _bullets(observations)
    if links:
        body += f"\nRelations:\n\n{_bullets(links)}"
    content = f"---\n{yaml.safe_dump(header, allow_unicode=True, width=10**9)}---\n{body}"
    return graph._replace(path=f"{graph.path}/{title}.md", data=content.encode())


def _bullets(items: list[str]) -> str:
    return "".join("- {}\n".format(item.replace("\n", "\n  ")) for item in items)
