"""Local folders: Claude Code's own files, in place."""

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.core import text
from onmyradar.core.refusals import Invalid, NotFound, Refusal
from onmyradar.transfer.finding import from_disk
from onmyradar.transfer.local import local_folders
from onmyradar.transfer.local.claude_folders import Folder
from onmyradar.transfer.local.local_folders import ChangedOnDisk, File
from onmyradar.web.documents import editing
from onmyradar.web.folders.forms import FileForm
from onmyradar.web.shell.forms import Form
from onmyradar.web.shell.pages import Context, Frame, Request, done, done_in_pane, show
from onmyradar.web.transfer.views import import_at_once, preview_of


def index(request: Request) -> HttpResponse:
    actor = request.user.actor
    context = {
        "folders": local_folders.with_files(actor),
        "left_out": local_folders.left_out(actor),
    }
    return show(request, "folders/index.html", context)


def overview(request: Request, key: str) -> HttpResponse:
    folder = local_folders.get(request.user.actor, key)
    return show(
        request,
        "folders/overview.html",
        {"findings": local_folders.findings(folder)},
        frame=_frame(folder),
    )


def rows(request: Request, key: str) -> HttpResponse:
    return render(
        request, "folders/tab.html#refresh", _listing(local_folders.get(request.user.actor, key))
    )


def edit(request: Request, key: str, name: str) -> HttpResponse:
    folder = local_folders.get(request.user.actor, key)
    form = FileForm.from_request(request)
    try:
        file = local_folders.file_named(folder, name)
    except NotFound:
        if not form.is_bound:
            raise
        return _editor(request, folder, None, editing.to_create_anew(request, FileForm, name))
    if not form.is_bound:
        opened = local_folders.read(file)
        return _editor(
            request, folder, file, form, values={"body": opened.text}, base=opened.version
        )
    body = form.values["body"]
    base = request.POST.get("base", "")
    stale = None
    with form.catching():
        try:
            local_folders.save(file, content=body, version=request.POST.get("overwrite") or base)
            return done_in_pane(request, reverse("folder-file", args=[key, name]), f"Saved {name}.")
        except ChangedOnDisk as changed:
            form.refuse(changed)
            changes = editing.changes({"text": changed.now.text}, {"text": text.unix_lines(body)})
            stale = editing.Conflict(
                "file", "It has no history to go back to.", changed.now.version, changes
            )
    return _editor(request, folder, file, form, base=base, newer_url=request.path, stale=stale)


def new(request: Request, key: str) -> HttpResponse:
    folder = local_folders.get(request.user.actor, key)
    name, body = local_folders.suggestion(folder)
    form = FileForm.from_request(request, name=name, body=body)
    if form.is_bound:
        with form.catching():
            name = local_folders.create(
                folder, name=form.values["name"], content=form.values["body"]
            )
            return done_in_pane(
                request, reverse("folder-file", args=[key, name]), f"Created {name}."
            )
    return _editor(request, folder, None, form)


@require_POST
def delete(request: Request, key: str, name: str) -> HttpResponse:
    folder = local_folders.get(request.user.actor, key)
    file = local_folders.file_named(folder, name)
    try:
        local_folders.delete(folder, file, version=request.POST.get("base"))
    except ChangedOnDisk as changed:
        form = FileForm(initial={"body": changed.now.text})
        form.refuse(
            Refusal(
                f"{name} was not deleted: it changed on disk after you opened it. "
                "This is its text now."
            )
        )
        return _editor(request, folder, file, form, base=changed.now.version, is_reloaded=True)
    return done_in_pane(request, reverse("folder", args=[key]), f"Deleted {name}.")


@require_POST
def reveal(request: Request, key: str) -> HttpResponse:
    local_folders.reveal(local_folders.get(request.user.actor, key))
    return done(request, reverse("folder", args=[key]), "Opened in the file manager.")


@require_POST
def import_folder(request: Request, key: str) -> HttpResponseBase:
    """Import a local folder. `at_once` skips the preview, for a person with no agent yet."""
    folder = local_folders.get(request.user.actor, key)
    found = from_disk.read_folder(folder.path.resolve())
    found.name = folder.name
    if not found.files:
        raise Invalid(f"There is no Markdown file to import in {folder.path}.")
    if "at_once" in request.POST:
        return import_at_once(request, [found])
    return preview_of(request, [found])


def _editor(
    request: Request, folder: Folder, file: File | None, form: Form, **context: object
) -> HttpResponse:
    if file:
        context["file"] = file
        context["findings"] = local_folders.findings(folder) if file.is_index else None
        context["guessed_encoding"] = local_folders.guessed_encoding(file)
    return show(
        request,
        "folders/editor.html",
        context,
        frame=_frame(folder, file.name if file else ""),
        form=form,
    )


def _frame(folder: Folder, selected: str = "") -> Frame:
    context = {"folder": folder, "back": reverse("folder", args=[folder.key])}
    return Frame(
        "folders/tab.html", folder.key, context, lambda: _listing(folder) | {"selected": selected}
    )


def _listing(folder: Folder) -> Context:
    files = local_folders.files(folder)
    return {
        "folder": folder,
        "files": files,
        "unlisted": set(local_folders.findings(folder).unlisted),
        "size": sum(file.size for file in files),
        "first_created": min((file.created for file in files), default=None),
        "last_edited": max((file.modified for file in files), default=None),
    }
