"""Keeps credentials out of what is stored."""

from onmyradar.core import credentials
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.refusals import HoldsCredential
from onmyradar.core.text import clean_body


def without_credentials(actor: Actor, field: str, text: str, before: str = "") -> str:
    """Return the text to store, or refuse it for holding a new credential.

    An import masks the credential instead, and a person may insist on keeping it. A credential that
    was there `before` passes, or else a memory that a person has insisted on could never be changed
    again.
    """
    if text == before or (actor.keeps_credentials and actor.kind == ActorKind.PERSON):
        return text
    held = credentials.find(text)
    if not held:
        return text
    known = {before[found.start : found.end] for found in credentials.find(before)}
    new = [found for found in held if text[found.start : found.end] not in known]
    if not new:
        return text
    if actor.kind == ActorKind.IMPORT:
        return credentials.masked(text)
    [first] = credentials.described(text, new[:1])
    raise HoldsCredential(
        f"The {field.replace('_', ' ')} holds {first}, so nothing was saved. "
        "Take it out, and say where it is kept.",
        field=field,
    )


def checked_addition(actor: Actor, addition: str, *, to: str) -> str:
    """Clean and check text that is about to be appended to the body `to`.

    It is checked on its own, so that a refusal counts lines as the writer does.
    """
    return without_credentials(actor, "body", clean_body(addition), to)
