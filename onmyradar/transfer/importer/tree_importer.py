"""Imports an `.agents/` tree as a company, with its squads, agents and layers."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import PurePosixPath

from django.db import transaction

from onmyradar.agents import access, agents
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, FormerAddress
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NotFound, Refusal
from onmyradar.squads import companies, layers
from onmyradar.squads.layer_table import STATE
from onmyradar.squads.models import Company, Squad
from onmyradar.transfer.formats import frontmatter, memory_files, tree_layout
from onmyradar.transfer.formats.frontmatter import Header
from onmyradar.transfer.formats.tree_layout import AgentFiles
from onmyradar.transfer.importer import document_importer
from onmyradar.transfer.importer.again import Answer, Choices
from onmyradar.transfer.importer.document_importer import Terms
from onmyradar.transfer.importer.earlier import TREE, Folder, Unsure
from onmyradar.transfer.models import TreeAgent, TreeOrigin
from onmyradar.transfer.report import Namesake, Outcome, Progress, Report, Versions
from onmyradar.transfer.source import Source, SourceFile

# The ordinary import of a folder into an agent, by its address.
IntoAgent = Callable[[Source, str], Report]


class TreeImporter:
    def __init__(
        self,
        actor: Actor,
        source: Source,
        name: str,
        report: Report,
        into_agent: IntoAgent,
        choices: Choices | None = None,
    ) -> None:
        self.actor = actor
        self.report = report
        self.into_agent = into_agent
        choices = choices or Choices()
        self.company = self._company(source, name, choices.answer)
        self.root = f"{TREE}{self.company.pk}"
        self.terms = Terms(choices, Folder(self.root, self.root))
        shared = TreeAgent.objects.filter(squad__company=self.company, folder=tree_layout.SHARED_FOLDER)
        self.tree = tree_layout.read(
            source.files, with_agent_named_shared=set(shared.values_list("squad__name", flat=True))
        )
        self.repeated = {name for name, uses in Counter(name for _, name in self.tree.agents).items() if uses > 1}

    def steps(self) -> Iterator[Progress]:
        # Agents before their company, as their own writes lock them, or the two could deadlock.
        for agent in access.agents_for(self.actor).filter(seat__squad__company=self.company).order_by("pk"):
            access.lock(self.actor, agent, Right.READ_PROMPT)
        for path in self.tree.strays:
            self.report.skip(path, "It is no layer, and belongs to no agent.")
        for (squad, kind), files in self.tree.layers.items():
            self._take_layer(self._squad(squad) if squad else self.company, kind, files)
        for done, ((squad, name), agent_files) in enumerate(self.tree.agents.items()):
            yield Progress(done, len(self.tree.agents))
            self._take_agent(self._squad(squad), name, agent_files)

    def _company(self, source: Source, name: str, answer: str) -> Company:
        folder = source.root or f"upload {memory_files.digest(repr(sorted(file[:2] for file in source.files)))}"
        origins = TreeOrigin.objects.filter(company__members=self.actor.user_id)
        same_place = origins.filter(folder=folder).order_by("pk").first()
        if same_place and not name:
            company = same_place.company
        elif not (name or source.name):
            raise Unsure("This tree does not say which project it belongs to.", needs_name=True)
        else:
            company = self._named(name or source.name)
        if not name and answer != Answer.UPDATE and origins.filter(company=company).exclude(folder=folder).exists():
            namesake = Namesake(company.name, f"another tree into the company {company}")
            raise Unsure(f"The company {company} was imported from another source.", [namesake], needs_name=True)
        TreeOrigin.objects.update_or_create(company=company, defaults={"folder": folder})
        self.report.target = company.name
        self.report.company_id = company.pk
        return company

    def _named(self, name: str) -> Company:
        try:
            return companies.named(self.actor, name)
        except NotFound:
            self.report.is_new_target = True
            return companies.create(self.actor, name=name)

    def _squad(self, name: str) -> Squad:
        squad = self.company.squads.filter(name=name).first()
        return squad or companies.create_squad(self.actor, self.company.pk, name=name)

    def _take_layer(self, holder: layers.Holder, kind: str, files: list[SourceFile]) -> None:
        read: dict[str, tuple[str, list[str]]] = {}
        for file in files:
            try:
                read[file.path] = memory_files.read_text(file)
            except Invalid as refusal:
                self.report.skip(file.path, refusal)
        chosen = {file.path for file in tree_layout.loaded(kind, files)}
        for path in read.keys() - chosen:
            self.report.skip(path, f"Agents Squads loads {min(chosen)} instead.")
        texts = {path: body for path, (body, _) in read.items() if body}
        used = {path: body for path, body in texts.items() if path in chosen}
        versions = Versions(layers.get(self.actor, holder, kind).content, {"body": _joined(used)})
        outcome, why = self._settle_layer(holder, kind, used, texts) if used else (Outcome.UNCHANGED, [])
        joining = ["joined with another file, under a heading"] if len(used) > 1 else []
        for number, path in enumerate(path for path in read if path in chosen):
            names = [f"the layer {kind} of {holder}"]
            details = why or read[path][1] + joining
            self.report.add(path, outcome, names=names, details=details, versions=None if number else versions)

    def _settle_layer(
        self, holder: layers.Holder, kind: str, used: dict[str, str], every: dict[str, str]
    ) -> tuple[Outcome, list[str]]:
        content = {"body": _joined(used)}
        note = memory_files.note_for(", ".join(used))
        try:
            with transaction.atomic():
                current = layers.get(self.actor, holder, kind)
                write = partial(
                    layers.save, self.actor, holder, kind, base=current.revision, note=note, body=content["body"]
                )
                key = f"layer/{kind}/{holder.pk}"
                return document_importer.settle(
                    key, content, current, write, terms=self.terms, content_in_0_1={"body": _joined(every)}
                )
        except Refusal as refusal:
            return Outcome.SKIPPED, [str(refusal)]

    def _take_agent(self, squad: Squad, name: str, files: AgentFiles) -> None:
        header, prompt = self._read_prompt(files)
        agent = self._agent(squad, name, header)
        if agent is None:
            for path in files.paths:
                self.report.skip(path, "Its agent was deleted here, or is not yours.")
            return
        if files.state:
            self._take_layer(agent, STATE.name, [files.state])
        inner = dict(files.others)
        if files.prompt:
            inner[document_importer.PROMPT_FILE] = files.prompt._replace(data=prompt.encode())
        if inner:
            renamed = [file._replace(path=path) for path, file in inner.items()]
            done = self.into_agent(Source(root=self.root, files=renamed), str(agent))
            self.report.warnings += [f"{agent}: {warning}" for warning in done.warnings]
            for line in done.lines:
                path = inner[line.path].path if line.path in inner else line.path
                names = [f"{each} of {agent}" for each in line.names]
                self.report.add(path, line.outcome, names=names, details=line.details, versions=line.versions)

    def _read_prompt(self, files: AgentFiles) -> tuple[Header, str]:
        if files.prompt:
            try:
                return frontmatter.split(memory_files.read_text(files.prompt)[0], is_exported=True)
            except Invalid as refusal:
                self.report.skip(files.prompt.path, refusal)
                files.prompt = None
        return Header(), ""

    def _agent(self, squad: Squad, name: str, header: Header) -> Agent | None:
        """The agent that this folder became before; else its namesake in the squad; else a new one."""
        own = access.agents_for(self.actor).filter(owner=self.actor.user_id)
        if known := TreeAgent.objects.filter(squad=squad, folder=name).first():
            return own.filter(pk=known.agent_id or 0).first()
        agent = own.filter(name=name, seat__squad=squad).first()
        if agent is None:
            description = text.shorten(text.one_line(header.values.get("description", "")), limits.DESCRIPTION_CHARS)
            transferred = FormerAddress.objects.filter(owner=self.actor.user_id)
            taken = {*own.values_list("name", flat=True), *transferred.values_list("name", flat=True)}
            free = self._free_name(squad, name, taken)
            agent = agents.create(self.actor, name=free, description=description)
            companies.seat(self.actor, agent, squad, role=tree_layout.role_of(name, header.extra))
        extra = tree_layout.ROLE_LINE.sub("", header.extra).strip("\n")
        TreeAgent.objects.create(squad=squad, folder=name, agent=agent, extra=extra)
        return agent

    def _free_name(self, squad: Squad, name: str, taken: set[str]) -> str:
        longer = text.slugify(f"{squad.name}-{name}")
        options = chain([] if name in self.repeated else [name], [longer], text.numbered(longer))
        return next(option for option in options if option not in taken)


def _joined(texts: dict[str, str]) -> str:
    return "\n\n".join(_heading(path) + body if len(texts) > 1 else body for path, body in texts.items())


def _heading(path: str) -> str:
    return f"## {PurePosixPath(path).stem.replace('-', ' ').capitalize()}\n\n"
