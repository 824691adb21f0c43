"""What a source's files are: an export's manifest and documents, rules, and memories. No database."""

from dataclasses import dataclass, field

from onmyradar.core import text
from onmyradar.core.refusals import Invalid
from onmyradar.transfer.formats import graph_file, memory_files, rule_files
from onmyradar.transfer.formats.manifest import Manifest
from onmyradar.transfer.formats.memory_files import MemoryFile
from onmyradar.transfer.formats.rule_files import Rule
from onmyradar.transfer.importer import document_importer
from onmyradar.transfer.report import RULES_LEFT, Outcome, Report
from onmyradar.transfer.source import MANIFEST, Source, SourceFile, is_graph


@dataclass
class Contents:
    manifest: Manifest | None = None
    documents: list[SourceFile] = field(default_factory=list)
    prompt_rules: list[Rule] = field(default_factory=list)
    entries: list[MemoryFile] = field(default_factory=list)


def read(source: Source, report: Report, *, takes_rules: bool) -> Contents:
    """Files that give nothing get their line in the report. Without `takes_rules`, no rule joins the prompt."""
    contents = Contents()
    notes = []
    for file in source.files:
        try:
            if file.path == MANIFEST:
                contents.manifest = Manifest.loads(memory_files.read_text(file)[0])
                report.add(MANIFEST, Outcome.INDEX, details=[text.counted(len(contents.manifest.pinned), "pin")])
            elif document_importer.is_document(file.path):
                contents.documents.append(file)
            elif is_graph(file.path):
                entities, warnings = graph_file.as_files(file)
                notes += [entity._replace(path=f"{file.path}/{entity.path}") for entity in entities]
                report.warnings += warnings
            elif rule_files.is_dot_file(file.path) and source.is_whole and not (source.holds_rules or takes_rules):
                report.add(file.path, Outcome.LEFT, details=[RULES_LEFT])
            elif source.holds_rules or rule_files.is_rule(file.path) or rule_files.is_dot_file(file.path):
                place = source.place if source.holds_rules else ""  # A memory folder is no package to apply to.
                _add_rule(contents, rule_files.read(file, place or ".rules"), takes_rules)
            else:
                notes.append(file)
        except Invalid as refusal:
            report.skip(file.path, refusal)
    contents.entries += memory_files.read_all(notes, report, is_export=bool(contents.manifest))
    if contents.manifest:
        _name_as_exported(contents.entries, contents.manifest)
    # A file that already has a valid name keeps it; one that only maps to that name takes the suffix.
    contents.entries.sort(key=lambda entry: (entry.stem != entry.name, entry.path.count("/"), entry.path))
    return contents


def _add_rule(contents: Contents, rule: Rule, takes_rules: bool) -> None:
    if rule.always_applies and takes_rules:
        contents.prompt_rules.append(rule)
    else:
        contents.entries.append(rule.entry)


def _name_as_exported(entries: list[MemoryFile], manifest: Manifest) -> None:
    for entry in entries:
        entry.is_exported = True
        if name := manifest.names.get(entry.path):
            entry.name = memory_files.name_for(f"{name}.md") or entry.name
