"""Where a memory, brief or layer is read."""

from django.urls import reverse

from onmyradar.briefs.models import Brief
from onmyradar.memories.models import Memory
from onmyradar.squads.models import Layer


def of(document: Memory | Brief | Layer) -> str:
    if not isinstance(document, Layer):
        return reverse(document.noun, args=[document.agent.owner.username, document.agent.name, document.name])
    if document.agent:
        return reverse("state", args=[document.agent.owner.username, document.agent.name])
    if document.squad:
        return reverse("squad-layer", args=[document.squad.company_id, document.squad.name, document.kind])
    return reverse("company-layer", args=[document.company_id, document.kind])
