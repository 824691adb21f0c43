import pytest

from onmyradar.squads import companies, layers


@pytest.fixture
def squad(owner, agent):
    """`acme/research`, with the agent as a worker, and a line in every layer."""
    company = companies.create(owner.actor, name="acme")
    squad = companies.create_squad(owner.actor, company.pk, name="research")
    companies.seat(owner.actor, agent, squad, role="worker")
    for holder in (company, squad, agent):
        for layer in layers.held_by(owner.actor, holder):
            layers.save(owner.actor, holder, layer.kind, body=f"Text of {layer.kind}.", base=0)
    return squad
