"""Turns a client's event into a request, and sends it. With a server, it imports no Django."""

from pathlib import Path
from typing import Any

from onmyradar.cli import workspace
from onmyradar.cli.backends import backend_for
from onmyradar.cli.hook.client_event import ClientEvent
from onmyradar.cli.hook.options import Options
from onmyradar.cli.workspace import Workspace
from onmyradar.core import checkouts, limits


def answer(event: ClientEvent, options: Options, part_count: int) -> list[str]:
    """Return what to tell the model, in at most so many parts.

    Only the start says why it failed.
    """
    try:
        request = _build_request(event, options)
        if request is None:
            return []
        return backend_for(options.username).answer_hook(request | {"part_count": part_count})
    except Exception as error:
        if event.kind != "start":
            return []
        from onmyradar.cli.startup import failure_line

        return [f"On My Radar loaded no memory. {failure_line(error)}"[: limits.HOOK_NOTES_CHARS]]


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
    }
    if kind == "prompt":
        if not event.prompt:
            return None
        request["prompt"] = event.prompt
    if kind == "file":
        root = checkout.root if checkout else found.folder
        request["paths"] = event.files(folder, root)
        if not request["paths"]:
            return None
    return request


def _find_project(event: ClientEvent) -> tuple[Path, Workspace]:
    """Return the first open folder that names an agent, or else the last, and its workspace."""
    for folder in event.folders:
        found = workspace.nearest(folder)
        if found.for_load.get("agent"):
            break
    return folder, found


def _request_kind(event: ClientEvent, found: Workspace) -> str:
    if not found.hooks.get(event.kind, True):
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
    return event.kind == "file"
