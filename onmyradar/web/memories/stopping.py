"""The page on which a person ticks Stop first, gives its commands and tries one."""

from django.http import HttpResponse

from onmyradar.agents.access import Access, Right
from onmyradar.core import kinds, text
from onmyradar.core.refusals import Invalid, Refusal
from onmyradar.memories import reading, stop_first
from onmyradar.memories.models import Memory
from onmyradar.web.documents import editing
from onmyradar.web.memories.forms import StopFirstForm
from onmyradar.web.memories.listing import memory_frame
from onmyradar.web.shell.agent_pages import agent_view
from onmyradar.web.shell.forms import posted
from onmyradar.web.shell.pages import Context, Request, acting, done_in_pane, show


@agent_view(Right.EDIT_MEMORY)
def edit(request: Request, rights: Access, name: str) -> HttpResponse:
    memory = reading.get(rights.actor, rights.agent, name)
    commands = memory.guarded_commands or stop_first.suggested(memory)
    form = StopFirstForm.from_request(request, stops="on", commands=commands)
    context: Context = {
        "memory": memory,
        "back": kinds.address_of(memory),
        "base": memory.revision,
        "identity": memory.identity,
        "seen": memory.guarded_commands,
    }
    if "try" in request.POST:
        # Trying saves nothing, so the page still stands for what it was opened on.
        context |= posted(request, "base", "identity", "seen")
        with form.catching():
            context["verdict"] = stop_first.tried(form.values["commands"], form.values["trial"])
    elif form.is_bound:
        with form.catching(Refusal), editing.unless_changed(form, "save"):
            return _save(request, memory, form)
        if isinstance(form.refusal, Invalid):
            context |= posted(request, "base", "identity", "seen")
    frame = memory_frame(request, rights, memory.name)
    return show(request, "memories/stop_first.html", context, frame=frame, form=form)


def _save(request: Request, memory: Memory, form: StopFirstForm) -> HttpResponse:
    commands = ""
    if form.values["stops"]:
        commands = form.values["commands"]
        if not commands.strip():
            raise Invalid("Give a command to guard, or untick Stop first.", field="commands")
    saved = stop_first.set_commands(
        acting(request),
        memory.agent,
        name=memory.name,
        commands=commands,
        base=editing.shown_version(request.POST),
        seen=request.POST.get("seen", ""),
    )
    message = "Stop first is off."
    if saved.guarded_commands:
        message = f"Stop first guards {text.counted(len(saved.guarded_list), 'command')}."
    return done_in_pane(request, kinds.address_of(saved), message)
