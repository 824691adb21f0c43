"""Joins rules that always apply to an agent's prompt. Each has a section there, which a later import finds again."""

import re
from typing import NamedTuple

from django.db import transaction

from onmyradar.agents import prompts
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import LimitReached, Refusal
from onmyradar.transfer.formats import memory_files
from onmyradar.transfer.formats.rule_files import Rule
from onmyradar.transfer.importer import document_importer
from onmyradar.transfer.importer.document_importer import Terms
from onmyradar.transfer.report import Report, Versions

_ONLY_POINTS = re.compile(r"(@?[\w./-]+\.md\s*)+")  # An include, or a link that was checked out as text.
_NO_ROOM = (
    f"With it, the prompt would be over {limits.BODY_CHARS:,} characters. "
    "Import this file by itself to make it a memory."
)


class _Section(NamedTuple):
    content: dict[str, str]
    revision: int


def take_all(actor: Actor, agent: Agent, rules: list[Rule], report: Report, *, place: str, terms: Terms) -> None:
    paths_by_text: dict[str, str] = {}
    for rule in rules:
        path = rule.entry.path
        label = text.one_line(f"{place}/{path}".removeprefix("./").lstrip("/"))
        first_path = paths_by_text.setdefault(rule.text, path)
        if first_path != path:
            report.skip(path, f"It is a copy of {first_path}.")
        elif not rule.text or _ONLY_POINTS.fullmatch(rule.text):
            report.skip(path, "It has no rules of its own.")
        else:
            try:
                with transaction.atomic():
                    _take(actor, agent, rule, report, label, terms)
            except Refusal as refusal:
                report.skip(path, refusal)


def _take(actor: Actor, agent: Agent, rule: Rule, report: Report, label: str, terms: Terms) -> None:
    prompt = prompts.get(actor, agent)
    opening = f"**Rules from `{label}`**\n\n"
    closing = f"\n\n**End of `{label}`**"
    before, _, rest = prompt.body.partition(opening)
    body, is_there, after = rest.partition(closing)
    if not is_there:
        before = f"{prompt.body.rstrip()}\n\n".lstrip("\n")
    current = _Section({"body": body}, prompt.revision) if is_there else None
    content = {"body": rule.text}

    def write() -> _Section:
        joined = before + opening + rule.text + closing + after
        if len(joined) > limits.BODY_CHARS:
            raise LimitReached(_NO_ROOM)
        saved = prompts.save(actor, agent, body=joined, base=prompt.revision, note=memory_files.note_for(label))
        return _Section(content, saved.revision)

    outcome, why = document_importer.settle(f"rule/{agent.pk}/{label}", content, current, write, terms=terms)
    versions = Versions(current.content, content) if current else None
    report.add(rule.entry.path, outcome, names=["the prompt"], details=why or rule.notes, versions=versions)
