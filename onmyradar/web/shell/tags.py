import html
import json
import secrets
from collections.abc import Collection
from datetime import datetime
from functools import cache

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from heroicons.templatetags import heroicons

from onmyradar.agents.access import Access
from onmyradar.agents.models import Agent, Grant, TeamShare
from onmyradar.core import clock, kinds, limits, text
from onmyradar.core.actors import Writer
from onmyradar.core.diff import Piece
from onmyradar.core.markdown.plain import plain
from onmyradar.core.revisions import Revisioned
from onmyradar.sharing import levels, teams
from onmyradar.web.shell.agent_pages import agent_url

_PIECE_MARKUP = {
    "same": "{}",
    "added": "<ins>{}</ins>",
    "removed": "<del>{}</del>",
    "folded": "<details><summary>Show unchanged lines</summary>{}</details>",
}

register = template.Library()

for icon in (heroicons.heroicon_micro, heroicons.heroicon_mini, heroicons.heroicon_outline):
    # The library copies an XML tree for each, and a list shows hundreds.
    register.simple_tag(cache(icon))
register.simple_tag(agent_url)
register.filter("tokens", text.estimate_tokens)
register.filter("days_left", clock.days_left)
register.filter("from_json", json.loads)
register.filter("audience", teams.audience_of)
register.filter("plain", plain)
register.filter("address", kinds.address_of)


@register.filter
def with_code(sentence: str) -> str:
    """Render plain text, in which only what stands between backticks is set as code."""
    pieces = [html.escape(piece) for piece in sentence.split("`")]
    pieces[1::2] = [f"<code>{piece}</code>" for piece in pieces[1::2]]
    return mark_safe("".join(pieces))


@register.simple_tag(takes_context=True)
def form_token(context: template.Context) -> str:
    """Render the CSRF token, and the value by which `once.py` knows a repeated form."""
    return format_html(
        '<input type="hidden" name="csrfmiddlewaretoken" value="{}">'
        '<input type="hidden" name="once" value="{}">',
        context.get("csrf_token", ""),
        secrets.token_urlsafe(16),
    )


@register.simple_tag(takes_context=True)
def invalid(context: template.Context, field: str) -> str:
    """Render the attributes that tie a wrong input to its message in parts/refusal.html."""
    form = context.get("form")
    if form and form.refusal and field in form.errors:
        return format_html('aria-invalid="true" aria-describedby="error-{}"', field)
    return ""


@register.filter
def of_agent(counts: dict[int, int], agent: Agent) -> str:
    count = counts.get(agent.pk)
    if count:
        return _counted_up_to_the_limit([count])
    return ""


@register.filter
def in_all(counts: dict[int, int]) -> str:
    if counts:
        return _counted_up_to_the_limit(counts.values())
    return ""


@register.filter
def thousands(number: int) -> str:
    return f"{number:,}"


@register.filter
def counted(number: int, nouns: str) -> str:
    """Put the right noun after a number, as in `3|counted:"memory,memories"`."""
    return text.counted(number, *nouns.split(","))


@register.filter
def age(moment: datetime) -> str:
    return _time(moment, clock.age(moment, timezone.now()))


@register.filter
def ago(moment: datetime) -> str:
    short = clock.age(moment, timezone.now())
    return _time(moment, "just now" if short == "now" else f"{short} ago")


@register.filter
def written_by(revision: Revisioned, owner_id: int | None = None) -> str:
    """Name the writer of a revision's words.

    A writer is stored as seen from the owner of that time, so a former owner is named.
    """
    is_owners = owner_id in (None, revision.words_author_id or revision.author_id)
    if is_owners and revision.writer != Writer.COLLABORATOR:
        return " · ".join(filter(None, [revision.writer, revision.words_tool]))
    if revision.writer == Writer.OWNER:
        writer = "former owner"
    else:
        writer = revision.writer
    return " · ".join(
        filter(None, [writer, str(revision.words_author or revision.author), revision.words_tool])
    )


@register.filter
def made_by(revision: Revisioned, owner_id: int | None = None) -> str:
    """Name who made a revision, who may only have copied or restored someone else's words."""
    if (revision.author_id, revision.author_kind) == (
        revision.words_author_id,
        revision.words_kind,
    ):
        return written_by(revision, owner_id)
    return " · ".join(filter(None, [revision.author.username, revision.tool]))


@register.filter
def share_version(share: Grant | TeamShare | None) -> str:
    return levels.version(share)


@register.filter
def level_name(share: Access | Grant | TeamShare) -> str:
    return levels.name(share.prompt_access, share.memory_access)


@register.filter
def marked_up(pieces: list[Piece]) -> str:
    # A difference can have tens of thousands of pieces, which a template loop takes seconds over.
    return mark_safe(
        "".join(_PIECE_MARKUP[piece.kind].format(html.escape(piece.text)) for piece in pieces)
    )


def _counted_up_to_the_limit(counts: Collection[int]) -> str:
    total = sum(min(count, limits.COUNTED_CHANGES) for count in counts)
    return f"{total:,}{'+' if max(counts) > limits.COUNTED_CHANGES else ''}"


def _time(moment: datetime, shown: str) -> str:
    in_full = f"{timezone.localtime(moment):%Y-%m-%d %H:%M %Z}"
    # None of this is a user's text, and escaping it for each row of a list is slow.
    return mark_safe(f'<time datetime="{moment.isoformat()}" title="{in_full}">{shown}</time>')
