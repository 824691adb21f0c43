"""Turns what a hook heard into a question for the server. Where one answers, this imports no Django."""

from pathlib import Path
from typing import Any

from onmyradar.cli import credential, server, workspace
from onmyradar.cli.hook.deadline import within
from onmyradar.cli.hook.heard import Heard
from onmyradar.cli.hook.options import Options, seconds_for_a_load, seconds_to_wait
from onmyradar.cli.workspace import Workspace
from onmyradar.core import checkouts, limits
from onmyradar.core.refusals import Refusal


def answer(heard: Heard, options: Options, part_count: int) -> list[str]:
    """Return what to tell the model, in at most so many parts. Only the start says why it failed."""
    try:
        event = _event(heard, options)
        return _send(event | {"part_count": part_count}, options.username) if event else []
    except Exception as error:
        if heard.kind != "start":
            return []
        from onmyradar.cli.start import failure_line

        return [f"On My Radar loaded no memory. {failure_line(error)}"[: limits.HOOK_NOTES_CHARS]]


def _event(heard: Heard, options: Options) -> dict[str, Any] | None:
    """Return None if there is nothing to ask."""
    folder, found = _project(heard)
    kind = _kind(heard, found)
    agent = _agent(heard, options, found)
    if not (kind and agent):
        return None
    checkout = checkouts.around(folder)
    client = heard.client
    has_lost_notes = heard.source in ("compact", "clear") or (
        heard.source == "resume" and not client.resume_keeps_notes
    )
    event = agent | {
        "kind": kind,
        "conversation": heard.conversation,
        "listener": heard.subagent_id,
        "client": client.title,
        "counts_bytes": client.counts_bytes,
        "size": options.keeps or client.hook_size,
        "can_load": found.hooks.get("start", True) and _is_next_after_compaction(heard),
        "branch": checkout.branch if checkout else "",
        "is_fresh": has_lost_notes,
    }
    if kind == "prompt":
        return event | {"prompt": heard.prompt} if heard.prompt else None
    if kind == "file":
        paths = heard.files(folder, checkout.root if checkout else found.folder)
        return event | {"paths": paths} if paths else None
    return event


def _project(heard: Heard) -> tuple[Path, Workspace]:
    """Of several folders that are open, the first that names an agent is the project."""
    for folder in heard.folders:
        found = workspace.nearest(folder)
        if found.for_load.get("agent"):
            break
    return folder, found


def _kind(heard: Heard, found: Workspace) -> str:
    if not found.hooks.get(heard.kind, True):
        # With the start switched off, the notes of the other events still have to begin afresh.
        return "compact" if heard.source in ("compact", "clear") else ""
    if heard.kind == "start" and heard.source == "resume" and heard.client.resume_keeps_load:
        return "resume"
    return heard.kind


def _agent(heard: Heard, options: Options, found: Workspace) -> dict[str, Any] | None:
    """Return the event's fields that say what to load, or None if nothing names an agent."""
    fields = found.load_arguments(options.agent or None, None)
    if own := found.subagents.get(heard.subagent_type):
        fields = {"agent": own, "is_own_agent": heard.kind == "subagent"}
    elif options.agent:
        return fields
    if not fields.get("agent"):
        return None
    if address := found.allowed_agent(fields["agent"]):
        return fields | {"agent": address}
    return fields | {"unrecorded_remote": found.remote()}


def _is_next_after_compaction(heard: Heard) -> bool:
    """Say whether this event is the one to bring a load that the client has lost."""
    if heard.subagent_id:
        return False
    takes_prompts = "prompt" in heard.client.events.values()
    return heard.kind == ("prompt" if takes_prompts else "file")


def _send(event: dict[str, Any], username: str | None) -> list[str]:
    signed_in = credential.current(username)
    if signed_in is None:
        from onmyradar.cli.start import set_up_django

        set_up_django()
        from onmyradar.cli import in_process

        return in_process.answer(username, event)
    seconds = (
        seconds_for_a_load()
        if event["kind"] in ("start", "resume", "subagent")
        else seconds_to_wait()
    )
    try:
        reply = within(
            seconds, lambda: server.call(signed_in, "hook", event | {"seconds": seconds})
        )
    except TimeoutError:
        raise Refusal(
            f"The server at {signed_in.url} cannot be reached (no answer in {seconds} seconds)."
        ) from None
    return [reply["text"], *reply.get("further_parts", [])]
