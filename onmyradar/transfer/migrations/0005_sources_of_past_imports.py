"""Turns what releases 0.1 and 0.2 recorded about imports into sources, in the form that the importer now reads."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.db import migrations
from django.utils import timezone

_TREE = "tree/"
_SECOND_HEADER = re.compile(r"\A-{3,}\s*\n[\w$@\"'][^\n]*:.*?\n-{3,}[ \t]*(\n|\Z)", re.DOTALL)
_PART_LINKS = re.compile(r"\AContinued from \[\[[\w-]+\]\]\.\n\n|\n\nContinued in \[\[[\w-]+\]\]\.\Z")
_JOINED_LAYER = re.compile(r"(?:\A|\n\n)## (System|Strategy|Company|Directives)\n\n")
_LOADED_FIRST = ["System", "Strategy", "Company", "Directives"]


def digest(value: str) -> str:
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()


def trimmed(body: str) -> str:
    body = body.rstrip()
    return body[body.rfind("\n", 0, len(body) - len(body.lstrip())) + 1 :]


def layer_digest(body: str) -> str:
    return digest(json.dumps({"body": trimmed(body)}))


class Upgrade:
    def __init__(self, apps: Any, alias: str) -> None:
        self.apps = apps
        self.alias = alias
        self.sources: dict[object, Any] = {}

    def rows(self, label: str) -> Any:
        return self.apps.get_model(label)._base_manager.using(self.alias)

    def source_for(self, agent_id: int | None, folder: str) -> Any:
        """An agent's source is known by its folder. A tree's is known by its company."""
        company_id = int(folder.removeprefix(_TREE)) if re.fullmatch(rf"{_TREE}\d+", folder) else None
        key = folder if company_id else (agent_id, folder)
        if key not in self.sources:
            company = self.rows("squads.Company").filter(pk=company_id).first()
            if company_id and company is None:  # It has been deleted, and its agents have stayed.
                return self.source_for(agent_id, "upload of a tree")
            if company:
                origin = self.rows("transfer.TreeOrigin").filter(company=company).first()
                folder = origin.folder if origin else "upload"
            is_upload = folder.startswith(("upload", "export")) or not folder
            name = "/".join(PurePosixPath(folder.replace("\\", "/")).parts[-2:]).lstrip("/")
            self.sources[key] = self.rows("transfer.Source").create(
                agent_id=None if company else agent_id,
                company=company,
                name=f"an earlier {folder.partition(' ')[0] or 'import'}" if is_upload else name,
                place="" if is_upload else folder,
                imported_at=timezone.now(),
            )
        return self.sources[key]

    def move_fingerprints(self) -> None:
        written_by: dict[int, int] = {}
        dates: dict[int, list[Any]] = {}
        places = self.rows("transfer.Fingerprint").order_by("pk").values_list("agent_id", "folder", "path_digest")
        for agent_id, folder, path_digest in dict.fromkeys(places):
            source = self.source_for(agent_id, folder)
            parts = self.rows("transfer.Fingerprint").filter(agent=agent_id, folder=folder, path_digest=path_digest)
            parts = list(parts.order_by("part"))
            history = self.rows("memories.HistoricalMemory")
            revisions = [history.filter(id=part.memory_id, revision=part.revision).first() for part in parts]
            origin = self.rows("transfer.Origin").filter(memory=parts[0].memory_id).first()
            body_digest = ""
            is_redacted = bool(origin and origin.is_redacted)
            if all(revisions):
                body = "\n\n".join(_PART_LINKS.sub("", revision.body) for revision in revisions)
                # Release 0.1 left a note's own header in the body, below the one that a sync tool had added.
                if origin and origin.extra:
                    body = _SECOND_HEADER.sub("", body)
                body_digest = digest(json.dumps([revisions[0].type, trimmed(body)]))
                is_redacted |= "REDACTED" in body or "XXXX" in body
                dates.setdefault(source.pk, []).append(revisions[0].history_date)
            for part in parts:
                part.source = source
                part.name_digest = digest(PurePosixPath(origin.path).name) if origin else path_digest
                part.body_digest = body_digest
                # A changed file must neither undo a redaction nor replace what another source wrote, unasked.
                if is_redacted or (part.memory_id and written_by.setdefault(part.memory_id, source.pk) != source.pk):
                    part.revision = 0
                part.save()
        for source_id, written_at in dates.items():
            self.rows("transfer.Source").filter(pk=source_id).update(imported_at=max(written_at))

    def move_document_prints(self) -> None:
        """A print names its document only by a digest, so every document that exists is tried."""
        marks = {mark.key_digest: mark for mark in self.rows("transfer.DocumentPrint")}
        trees = dict(self.rows("transfer.TreeAgent").values_list("agent_id", "squad__company_id"))
        for key, agent_id, company_id, layer in self.documents() if marks else ():
            mark = marks.get(digest(key))
            if mark is None:
                continue
            company_id = company_id or trees.get(agent_id)
            if layer and not mark.folder:
                self.keep_only_the_loaded_file(mark, layer)
            if not mark.folder and not company_id:  # Release 0.1 did not say where a document came from.
                mark.source = self.rows("transfer.Source").filter(agent=agent_id).order_by("pk").last()
            if mark.source is None:
                mark.source = self.source_for(agent_id, mark.folder or (f"{_TREE}{company_id}" if company_id else ""))
            mark.save()

    def documents(self) -> Iterator[tuple[str, Any, Any, Any]]:
        """Yield each document's key, its agent's and its company's id, and the document if it is a layer."""
        for agent_id, body in self.rows("agents.Prompt").values_list("agent_id", "body"):
            yield f"prompt/{agent_id}", agent_id, None, None
            for label in re.findall(r"\*\*Rules from `(.*)`\*\*", body):
                yield f"rule/{agent_id}/{label}", agent_id, None, None
        names = list(self.rows("briefs.Brief").values_list("agent_id", "name"))
        names += self.rows("briefs.FormerBriefName").values_list("brief__agent_id", "name")
        for agent_id, name in names:
            yield f"brief/{agent_id}/{name}", agent_id, None, None
        for layer in self.rows("squads.Layer").select_related("squad"):
            company_id = layer.squad.company_id if layer.squad else layer.company_id
            holder_id = layer.agent_id or layer.squad_id or layer.company_id
            yield f"layer/{layer.kind}/{holder_id}", layer.agent_id, company_id, layer

    def keep_only_the_loaded_file(self, mark: Any, layer: Any) -> None:
        """Release 0.1 joined all of a layer's files under headings, where now only the first counts."""
        revision = self.rows("squads.HistoricalLayer").filter(id=layer.pk, revision=mark.revision).first()
        before, *pieces = _JOINED_LAYER.split(revision.body if revision else "")
        if not before and len(pieces) > 2:
            files = list(zip(pieces[::2], pieces[1::2], strict=True))
            mark.content_digest = layer_digest(min(files, key=lambda file: _LOADED_FIRST.index(file[0]))[1])

    def record_shared_learnings(self) -> None:
        """Release 0.1 took a squad's `shared` folder for an agent's, so its learnings are here as a memory."""
        for shared in self.rows("transfer.TreeAgent").filter(folder="shared").select_related("squad"):
            learnings = self.rows("transfer.Fingerprint").filter(agent=shared.agent_id, part=0)
            for mark in learnings.filter(path_digest=digest("learnings.md")):
                history = self.rows("memories.HistoricalMemory").filter(id=mark.memory_id)
                for revision in history.filter(revision=mark.revision):
                    self.rows("transfer.DocumentPrint").get_or_create(
                        key_digest=digest(f"layer/learnings/{shared.squad_id}"),
                        defaults={"source": mark.source, "content_digest": layer_digest(revision.body), "revision": 0},
                    )


def upgrade(apps: Any, schema_editor: Any) -> None:
    past = Upgrade(apps, schema_editor.connection.alias)
    for company_id in past.rows("transfer.TreeOrigin").values_list("company_id", flat=True):
        past.source_for(None, f"{_TREE}{company_id}")
    past.move_fingerprints()
    past.move_document_prints()
    past.record_shared_learnings()
    # These wait for an hour at most, in a form that has changed.
    past.rows("transfer.Upload").delete()
    past.rows("transfer.UploadResult").delete()


def remove_scratch_folders(apps: Any, schema_editor: Any) -> None:
    """A backup that was killed under release 0.1 left a plain copy of the database, which Redact cannot reach."""
    for folder in settings.DATA_FOLDER.glob("backup-*"):
        is_ours = re.fullmatch(r"backup-[a-z0-9_]{8}", folder.name) and folder.is_dir() and not folder.is_symlink()
        if is_ours and {file.name for file in folder.iterdir()} <= {"database.sqlite3", "database.sqlite3-journal"}:
            shutil.rmtree(folder)


class Migration(migrations.Migration):
    dependencies = [
        ("transfer", "0004_sources"),
        ("briefs", "0002_release_0_2"),
        ("memories", "0004_fill_mentions"),
    ]

    operations = [
        migrations.RunPython(upgrade, migrations.RunPython.noop),
        migrations.RunPython(remove_scratch_folders, migrations.RunPython.noop),
    ]
