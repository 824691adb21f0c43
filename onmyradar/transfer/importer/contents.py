"""Reads what a source's files say: memories, other documents, rules, or a whole tree."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePosixPath

from onmyradar.agents import documents
from onmyradar.core import kinds, limits, text
from onmyradar.core.refusals import Invalid
from onmyradar.squads.layer_table import STATE
from onmyradar.transfer.file_set import AGENT_FOLDER, MANIFEST, File, FileSet, is_graph
from onmyradar.transfer.formats import (
    frontmatter,
    graph_file,
    index_file,
    memory_files,
    rule_files,
    tree_layout,
)
from onmyradar.transfer.formats.frontmatter import Header
from onmyradar.transfer.formats.manifest import Manifest
from onmyradar.transfer.formats.memory_files import MemoryFile
from onmyradar.transfer.layouts import Sort
from onmyradar.transfer.report import RULES_LEFT, Line, Outcome

RULE = "rule"  # It stands for a noun, where the document is one rule's section of the prompt.


@dataclass
class DocumentFile:
    """The text for a document that has a fixed place: a prompt, a brief, a layer or a rule."""

    paths: list[str]  # These are as the report shows them. A layer may be joined from several.
    noun: str
    name: str
    content: dict[str, str]
    adjustments: list[str]
    exported: str = ""  # This is the document's digest when the file was exported, if it was.

    @property
    def key(self) -> tuple[str, str]:
        """Return the noun and the name of the document that it is written to."""
        if self.noun == RULE:
            return ("prompt", "")
        return (self.noun, self.name)

    @property
    def kind(self) -> documents.DocumentKind:
        return documents.kind_of(kinds.named(self.key[0]).model)


@dataclass
class Contents:
    """What some files hold for one agent, squad or company."""

    prefix: str
    manifest: Manifest | None = None
    notes: list[MemoryFile] = field(default_factory=list)
    documents: list[DocumentFile] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)  # These are for the files that give nothing.
    warnings: list[str] = field(default_factory=list)
    # A tree has more for each squad and agent, by their two names. A squad's own has a blank agent.
    members: dict[tuple[str, str], "Contents"] = field(default_factory=dict)
    header: Header = field(default_factory=Header)  # A tree's agent has this above its prompt.

    @property
    def is_empty(self) -> bool:
        return not (self.manifest or self.notes or self.documents or self.members)

    @property
    def all_notes(self) -> list[MemoryFile]:
        """Return its notes and those of a tree's agents."""
        return list(chain(self.notes, *(member.notes for member in self.members.values())))

    def pass_over(self, path: str, reason: object, outcome: Outcome = Outcome.SKIPPED) -> None:
        self.lines.append(Line(self.prefix + path, outcome, [str(reason)]))

    @contextmanager
    def skipping(self, file: File) -> Iterator[None]:
        """Give a file that cannot be read a line with the cause."""
        try:
            yield
        except Invalid as refusal:
            self.pass_over(file.path, refusal)


def read(found: FileSet, *, takes_rules: bool, left_because: str) -> Contents:
    """Read the files of one source.

    Without `takes_rules`, no rule joins the prompt, and rules that the person did not name are
    left.
    """
    contents = Contents(found.prefix)
    for path, reason in found.skipped:
        contents.pass_over(path, reason)
    if found.sort == Sort.RULES and found.is_found and not takes_rules:
        left_because = left_because or RULES_LEFT
    if left_because:
        for path in found.files:
            contents.pass_over(path, left_because, Outcome.LEFT)
    elif tree_layout.is_tree(found):
        _read_tree(contents, list(found.files.values()))
    else:
        _read_folder(contents, found, takes_rules)
    return contents


def _read_folder(contents: Contents, found: FileSet, takes_rules: bool) -> None:
    notes = []
    # The manifest comes first, because it says more about the others.
    for file in sorted(found.files.values(), key=lambda file: (file.path != MANIFEST, file.path)):
        is_dot_file = rule_files.is_dot_file(file.path)
        with contents.skipping(file):
            if file.path == MANIFEST:
                contents.manifest = Manifest.loads(memory_files.read_text(file)[0])
                contents.pass_over(
                    MANIFEST, text.counted(len(contents.manifest.pinned), "pin"), Outcome.INDEX
                )
            elif kind := _kind_at(file.path):
                _add_document(contents, kind, file)
            elif is_graph(file.path):
                entities, warnings = graph_file.as_files(file)
                notes += entities
                contents.warnings += warnings
            elif is_dot_file and found.is_whole and found.sort != Sort.RULES and not takes_rules:
                contents.pass_over(file.path, RULES_LEFT, Outcome.LEFT)
            elif found.sort == Sort.RULES or rule_files.is_rule(file.path) or is_dot_file:
                _add_rule(contents, file, found, takes_rules)
            else:
                notes.append(file)
    _add_notes(contents, notes)


def _add_notes(contents: Contents, files: list[File]) -> None:
    present = {memory_files.folded(file.path) for file in files}
    hints: dict[str, str] = {}
    for file in sorted(files, key=lambda file: (not index_file.is_index(file.path), file.path)):
        with contents.skipping(file):
            if not index_file.is_index(file.path):
                hint = hints.get(memory_files.folded(file.path), "")
                contents.notes.append(
                    memory_files.read_one(file, hint, is_exported=bool(contents.manifest))
                )
                continue
            index = memory_files.read_index(file, present)
            hints = index.hints | hints
            contents.warnings += index.warnings
            if index.notes:
                contents.notes.append(index.notes)
            else:
                contents.pass_over(file.path, "; ".join(index.details), Outcome.INDEX)
    stated_names = contents.manifest.names if contents.manifest else {}
    for note in contents.notes:
        if is_graph(posixpath.dirname(note.path)):  # An entity's description is always made up.
            note.states_description = False
        if note.path in stated_names:
            note.name = memory_files.name_for(f"{stated_names[note.path]}.md") or note.name
    # A file that has a valid name keeps it. One that only maps to that name takes the suffix.
    contents.notes.sort(key=lambda note: (note.stem != note.name, note.path.count("/"), note.path))


def _kind_at(path: str) -> documents.DocumentKind | None:
    for kind in documents.exported_kinds():
        if path.startswith(AGENT_FOLDER + kind.export_path.partition("{")[0]):
            return kind
    return None


def _add_document(contents: Contents, kind: documents.DocumentKind, file: File) -> None:
    body, adjustments = memory_files.read_text(file)
    content = {"body": body}
    if "description" in kind.model.content_fields:
        entry = memory_files.read_one(file, has_type=False, is_exported=True)
        content = {
            "description": text.shorten(entry.description, limits.DESCRIPTION_CHARS),
            "body": entry.body,
        }
        adjustments = entry.adjustments
        if content["description"] != entry.description:
            adjustments.append("description shortened")
    if kind.has_name:
        name = text.slugify(PurePosixPath(file.path).stem)
    else:
        name = ""
    if contents.manifest:
        exported = contents.manifest.digests.get(file.path, "")
    else:
        exported = ""
    path = contents.prefix + file.path
    contents.documents.append(DocumentFile([path], kind.noun, name, content, adjustments, exported))


def _add_rule(contents: Contents, file: File, found: FileSet, takes_rules: bool) -> None:
    # A rule among memories has no package to apply to.
    place = ".rules"
    if found.sort == Sort.RULES and found.is_found:
        place = contents.prefix
    rule = rule_files.read(file, place)
    path = text.one_line(contents.prefix + file.path)
    if not (rule.always_applies and takes_rules):
        contents.notes.append(rule.entry)
    elif rule.only_points:
        raise Invalid("It has no rules of its own.")
    elif same := [each for each in contents.documents if each.content == {"body": rule.text}]:
        raise Invalid(f"It is a copy of {same[0].name}.")
    else:
        contents.documents.append(DocumentFile([path], RULE, path, {"body": rule.text}, rule.notes))


def _read_tree(company: Contents, files: list[File]) -> None:
    tree = tree_layout.read(files)
    for path in tree.strays:
        company.pass_over(path, "It is no layer, and belongs to no agent.")
    for (squad, kind), layer_files in tree.layers.items():
        holder = company
        if squad:
            holder = company.members.setdefault((squad, ""), Contents(company.prefix))
        _add_layer(company, holder, kind, layer_files)
    for names, agent_files in tree.agents.items():
        agent = company.members[names] = Contents(company.prefix + agent_files.folder)
        if agent_files.state:
            _add_layer(company, agent, STATE.name, [agent_files.state])
        if prompt := agent_files.prompt:
            with company.skipping(prompt):
                content, adjustments = memory_files.read_text(prompt)
                agent.header, body = frontmatter.split(content, is_exported=True)
                read = {"body": memory_files.trimmed(body)}
                agent.documents.append(
                    DocumentFile([company.prefix + prompt.path], "prompt", "", read, adjustments)
                )
        _read_folder(agent, FileSet(files=agent_files.others), takes_rules=False)


def _add_layer(company: Contents, holder: Contents, kind: str, files: list[File]) -> None:
    loaded = tree_layout.loaded(kind, files)
    texts = {}
    layer = DocumentFile([], "layer", kind, {}, [])
    for file in files:
        with company.skipping(file):
            if file not in loaded:
                raise Invalid(f"Agents Squads loads {loaded[0].path} instead.")
            body, adjustments = memory_files.read_text(file)
            layer.paths.append(company.prefix + file.path)
            layer.adjustments += adjustments
            if body:
                texts[PurePosixPath(file.path)] = body
    bodies = list(texts.values())
    if len(texts) > 1:
        bodies = [
            f"## {path.stem.replace('-', ' ').capitalize()}\n\n{body}"
            for path, body in texts.items()
        ]
        layer.adjustments.append("joined with another file, under a heading")
    layer.content["body"] = "\n\n".join(bodies)
    if layer.paths:
        holder.documents.append(layer)
