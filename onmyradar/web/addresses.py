"""Where a document is read."""

from django.urls import reverse

from onmyradar.agents.models import Prompt
from onmyradar.briefs.models import Brief
from onmyradar.memories.models import Memory
from onmyradar.squads.models import Layer


def of(document: Memory | Brief | Layer | Prompt) -> str:
    if isinstance(document, Prompt):
        return reverse("prompt", args=[document.agent.owner.username, document.agent.name])
    if isinstance(document, Memory) and document.deleted_at:
        return reverse("memory-restore", args=[document.agent.owner.username, document.agent.name, document.pk])
    if not isinstance(document, Layer):
        return reverse(document.noun, args=[document.agent.owner.username, document.agent.name, document.name])
    if document.agent:
        return reverse("state", args=[document.agent.owner.username, document.agent.name])
    if document.squad:
        return reverse("squad-layer", args=[document.squad.company_id, document.squad.name, document.kind])
    return reverse("company-layer", args=[document.company_id, document.kind])
