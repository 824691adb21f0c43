"""Destinations are the administrators', and an agent's digest is its owner's."""

from functools import partial

from onmyradar.digests.models import Destination, Digest
from tests.sharing.scene import ADMIN, OWNER
from tests.sharing.table.effects import exists, gone
from tests.sharing.table.row import Row

form = partial(Row, "POST")

ADDRESS = {"address": "form://127.0.0.1/xsealedx"}  # It is only stored.
WEEKLY = {"frequency": "weekly", "destination": "{destination_id}"}

DIGESTS = [
    Row("GET", "destinations", ADMIN, shows=["Chat", "1 digest"]),
    form("destinations", ADMIN, ADDRESS | {"name": "new"}, effect=exists(Destination, name="new")),
    form("destination-address", ADMIN, ADDRESS, effect=gone(Destination, service="JSON")),
    form("destination-test", ADMIN, effect=exists(Destination, tried_at__isnull=False)),
    form("destination-remove", ADMIN, effect=gone(Destination)),
    form("agent-digest", OWNER, WEEKLY, effect=exists(Digest, frequency="weekly")),
    form("agent-digest-test", OWNER, effect=exists(Digest, tried_at__isnull=False)),
]
