from collections.abc import Mapping
from typing import Any

from django.db.models import Model, Q, QuerySet
from django.urls import reverse

from onmyradar.agents.access import Access
from onmyradar.agents.documents import DocumentKind
from onmyradar.agents.models import Proposal
from onmyradar.core import kinds
from onmyradar.core.actors import Actor
from onmyradar.core.revisions import Base
from onmyradar.squads import layers
from onmyradar.squads.models import Company, Layer, Squad


@kinds.register
class LayerKind(DocumentKind):
    """This tells search, review, undo and redact how to handle layers."""

    model = Layer
    has_name = False
    related = ("agent__owner", "author", "company", "squad__company")

    def address(self, document: Layer) -> str:
        if document.agent:
            return reverse("state", args=[document.agent.owner.username, document.agent.name])
        if document.squad:
            return reverse(
                "squad-layer", args=[document.squad.company_id, document.squad.name, document.kind]
            )
        return reverse("company-layer", args=[document.company_id, document.kind])

    def holder_of(self, document: Layer) -> Model:
        """Return the layer's agent or company. A squad's layer counts as its company's."""
        holder = document.holder
        if isinstance(holder, Squad):
            return holder.company
        return holder

    def held_by(self, holder: Model) -> QuerySet[Layer]:
        if isinstance(holder, Company):
            return Layer.objects.filter(Q(company=holder) | Q(squad__company=holder))
        return super().held_by(holder)

    def within_reach(self, actor: Actor) -> QuerySet[Layer]:
        return layers.readable(actor)

    def may_edit(self, rights: Access, document: Layer) -> bool:
        return not document.agent_id or rights.edits_memory

    def save(
        self,
        actor: Actor,
        document: Layer,
        changes: Mapping[str, str],
        *,
        base: Base,
        note: str = "",
    ) -> Layer:
        return layers.save(actor, document.holder, document.kind, base=base, note=note, **changes)

    def place_of(self, document: Layer) -> dict[str, Any]:
        return layers.place_of(document)

    def current_for(self, actor: Actor, proposal: Proposal) -> Layer:
        holder = proposal.squad or proposal.company or proposal.agent
        return layers.get(actor, holder, proposal.name)

    def search_scope(self, document: Layer) -> str:
        if document.squad_id:
            return f"squad{document.squad_id}"
        if document.company_id:
            return f"company{document.company_id}"
        return super().search_scope(document)

    def searchable(self, actor: Actor) -> QuerySet[Layer]:
        return super().searchable(actor).exclude(body="")
