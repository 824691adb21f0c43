"""Try a prompt: show what a hook would bring for a prompt, a command, an error or a path."""

from onmyradar.agents import also_reads
from onmyradar.agents.access import Access
from onmyradar.core import limits, shell
from onmyradar.hooks import notes
from onmyradar.memories import stop_first
from onmyradar.web.shell.forms import Form
from onmyradar.web.shell.pages import Context, Request

_MOMENTS = {"prompt": "A prompt", "command": "A command", "error": "An error", "path": "A path"}


def tried(request: Request, rights: Access, form: Form) -> Context:
    """Return the box's context. Its text is posted, so that it is in no address and no log."""
    moment = request.POST.get("moment", "")
    if moment not in _MOMENTS:
        moment = "prompt"
    text = request.POST.get("prompt", "").strip()
    context: Context = {"moments": _MOMENTS.items(), "moment": moment, "prompt": text}
    if text:
        with form.catching():
            context |= _what_arrives(rights, moment, text)
            context["arriving_text"] = context["arriving"].text("<id>")
    return context


def _what_arrives(rights: Access, moment: str, text: str) -> Context:
    """Return the notes and their reasons. Nothing is recorded as given."""
    if moment == "command":
        text = text[: limits.HOOK_COMMAND_CHARS]
        return {
            "arriving": notes.for_command(rights, text),
            "guards": stop_first.guarding(also_reads.with_own(rights), text),
            "is_everyday": all(map(shell.is_everyday, shell.commands_in(text))),
        }
    if moment == "error":
        return {"arriving": notes.for_failure(rights, text)}
    if moment == "path":
        from_the_top = text if text.startswith(("/", "./")) or ":" in text else f"./{text}"
        return {"arriving": notes.for_files(rights, [from_the_top]).not_yet_given([])}
    return {"arriving": notes.for_prompt(rights, text)}
