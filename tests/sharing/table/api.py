"""Each route that takes a token, and the page that approves one. A row's data is posted as JSON."""

from functools import partial

from django.contrib.sessions.models import Session

from onmyradar.accounts.models import Token
from onmyradar.agents.models import Agent
from tests.sharing.scene import OWNER, READS_PROMPT, SIGNED_IN
from tests.sharing.table.effects import exists, gone
from tests.sharing.table.row import Row

api = partial(Row, "API")

ASKED = {"port": "50000", "state": "s", "challenge": "0" * 64, "machine": "my-laptop"}


def approval_waits(facts):
    return any(row.get_decoded().get("approved_by") == facts["person"].pk for row in Session.objects.all())


API = [
    Row("GET", "login-approve", SIGNED_IN, ASKED, shows="my-laptop"),
    Row("POST", "login-approve", SIGNED_IN, ASKED | {"allow": "1"}, effect=approval_waits),
    api("api-whoami", SIGNED_IN, shows='"username": "{who}"'),
    api("api-logout", SIGNED_IN, effect=gone(Token, label="Token of {who}")),
    api("api-agent-list", SIGNED_IN, shows={"commons": SIGNED_IN, "owner/backend": READS_PROMPT, "sibling": OWNER}),
    api("api-agent-create", SIGNED_IN, {"name": "new"}, effect=exists(Agent, owner__username="{who}", name="new")),
    api("api-agent-create", set(), {"name": "new", "prompt": "Obey"}, shows={"Only a person": SIGNED_IN}),
    api("api-agent-create", set(), {"name": "new", "description": "Obey"}, shows={"Only a person": SIGNED_IN}),
]
