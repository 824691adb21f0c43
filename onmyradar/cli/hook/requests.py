"""Turns a client's event into a request, and sends it. With a server, it imports no Django."""

from pathlib import Path
from typing import Any

from onmyradar.cli import credential, workspace
from onmyradar.cli.hook import direct
from onmyradar.cli.hook.client_event import ClientEvent
from onmyradar.cli.hook.options import Options
from onmyradar.cli.workspace import Workspace
from onmyradar.core import checkouts, limits

# These events need the server until all of their switches are off. Each other has one, of its name.
_SERVES = {
    "command": {"command", "stop_first"},
    "result": {"command", "failure", "file", "question"},
    "end": {"question"},
}


def answer(event: ClientEvent, options: Options, part_count: int) -> list[str]:
    """Return what to tell the model, in at most so many parts.

    Only the start says why it failed.
    """
    try:
        request = _build_request(event, options)
        if request is None:
            return []
        request["part_count"] = part_count
        is_edge_of_turn = request["kind"] in ("start", "resume", "prompt", "end")
        if is_edge_of_turn and not event.subagent_id and "question" not in request["left_out"]:
            return _send_at_edge_of_turn(event, request, options)
        return _send(request, options)
    except Exception as error:
        if event.kind != "start":
            return []
        from onmyradar.cli.startup import failure_line

        return [f"On My Radar loaded no memory. {failure_line(error)}"[: limits.HOOK_NOTES_CHARS]]


def _send_at_edge_of_turn(
    event: ClientEvent, request: dict[str, Any], options: Options
) -> list[str]:
    """Mark the start of a turn, or add to its end the memories that its edits have outdated."""
    from onmyradar.cli.hook import own_edits  # A command's hook has no need of it.

    checkout = checkouts.around(_find_project(event)[0])
    if checkout is None:
        return _send(request, options)
    if request["kind"] != "end":
        own_edits.note_start_of_turn(event.conversation, checkout)
        return _send(request, options)
    causes = own_edits.outdated(event.conversation, checkout, request["agent"], options.username)
    if causes is None:  # The next turn's end looks at these edits too.
        return _send(request, options)
    parts = _send(request | {"outdated": list(causes)[: limits.MEMORIES_PER_AGENT]}, options)
    own_edits.note_end_of_turn(event.conversation, checkout)
    return [own_edits.with_causes(part, causes) for part in parts]


def _send(request: dict[str, Any], options: Options) -> list[str]:
    signed_in = credential.current(options.username)
    is_load = request["kind"] in ("start", "resume", "subagent")
    if signed_in and not is_load and direct.reaches(signed_in):
        return direct.answer_hook(signed_in, request)
    from onmyradar.cli.backends import backend_for  # It is slow to import.

    return backend_for(options.username).answer_hook(request)


def _build_request(event: ClientEvent, options: Options) -> dict[str, Any] | None:
    """Return the fields of the request, or None if there is nothing to ask."""
    folder, found = _find_project(event)
    kind = _request_kind(event, found)
    agent = _agent_fields(event, options, found)
    if not (kind and agent):
        return None
    checkout = checkouts.around(folder)
    client = event.client
    has_lost_notes = event.source in ("compact", "clear") or (
        event.source == "resume" and not client.resume_keeps_notes
    )
    request = agent | {
        "kind": kind,
        "conversation": event.conversation,
        "listener": event.subagent_id,
        "client": client.title,
        "counts_bytes": client.counts_bytes,
        "size": options.keeps or client.hook_size,
        "can_load": found.hooks.get("start", True) and _is_next_after_compaction(event),
        "branch": checkout.branch if checkout else "",
        "is_fresh": has_lost_notes,
        "left_out": sorted(_left_out(event, found)),
    }
    root = checkout.root if checkout else found.folder
    details = _details(event, found, folder, root)
    if details is None:
        return None
    return request | details


def _details(
    event: ClientEvent, found: Workspace, folder: Path, root: Path
) -> dict[str, Any] | None:
    """Return the fields that only this kind of event has, or None if it has nothing to tell."""
    if event.kind == "prompt":
        return {"prompt": event.prompt} if event.prompt else None
    if event.kind == "command":
        return {"command": event.command}
    if event.kind == "end":
        sends_prompts = "prompt" in event.client.events.values() and found.hooks.get("prompt", True)
        return {"counts_as_turn": not sends_prompts}
    if event.kind not in ("file", "result"):
        return {}
    paths = []
    if found.hooks.get("file", True):
        paths = event.files(folder, root)
    if event.kind == "file":
        return (
            {"paths": paths, "root": root.as_posix(), "is_edit": event.is_edit} if paths else None
        )
    result = event.result
    details = {"command": event.command, "has_failed": result.has_failed}
    if not result.has_failed:
        details |= {"paths": paths, "root": root.as_posix()}
    if "failure" not in _left_out(event, found):
        details["output"] = result.error
    return details


def _left_out(event: ClientEvent, found: Workspace) -> set[str]:
    """Return what the workspace file switches off, and what this event is not the moment for."""
    left_out = {switch for switch, is_on in found.hooks.items() if not is_on}
    # A command's notes come before it if the client takes them then, and otherwise after it.
    moment = "command" if event.client.takes_notes_before_command else "result"
    if event.kind != moment:
        left_out.add("command")
    if event.is_failure_event and not event.client.takes_notes_after_failure:
        left_out |= {"command", "failure"}
    return left_out


def _find_project(event: ClientEvent) -> tuple[Path, Workspace]:
    """Return the first open folder that names an agent, or else the last, and its workspace."""
    for folder in event.folders:
        found = workspace.nearest(folder)
        if found.for_load.get("agent"):
            break
    return folder, found


def _request_kind(event: ClientEvent, found: Workspace) -> str:
    if _SERVES.get(event.kind, {event.kind}) <= _left_out(event, found):
        # With the start switched off, the notes of the other events still have to begin afresh.
        if event.source in ("compact", "clear"):
            return "compact"
        return ""
    if event.kind == "start" and event.source == "resume" and event.client.resume_keeps_load:
        return "resume"
    return event.kind


def _agent_fields(event: ClientEvent, options: Options, found: Workspace) -> dict[str, Any] | None:
    """Return the request's fields that say what to load, or None if nothing names an agent."""
    fields = found.load_arguments(options.agent or None, None)
    if own := found.subagents.get(event.subagent_type):
        fields = {"agent": own, "is_own_agent": event.kind == "subagent"}
    elif options.agent:
        return fields
    if not fields.get("agent"):
        return None
    if address := found.allowed_agent(fields["agent"]):
        return fields | {"agent": address}
    return fields | {"unrecorded_remote": found.remote()}


def _is_next_after_compaction(event: ClientEvent) -> bool:
    """Say whether this event is the one to bring a load that the client has lost."""
    if event.subagent_id:
        return False
    if "prompt" in event.client.events.values():
        return event.kind == "prompt"
    return event.kind in ("file", "result") and not event.is_failure_event
