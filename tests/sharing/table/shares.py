"""The pages, forms and commands that share something or change its owner."""

from functools import partial

from onmyradar.accounts.models import User
from onmyradar.agents.models import Agent, Grant, TeamShare
from onmyradar.radars.models import Radar
from onmyradar.squads.models import Company
from tests.sharing.scene import ADMIN, FROZEN, INVITED, OWNER, SHARED, SIGNED_IN
from tests.sharing.table.effects import exists, gone, share, share_gone
from tests.sharing.table.row import Row

page, form, command = (partial(Row, how) for how in ("GET", "POST", "COMMAND"))

FOLLOWING = SHARED - FROZEN
LEVELS = {"prompt_access": "view", "memory_access": "view"}
WITH_EVERYONE = LEVELS | {"audience": "everyone"}
TO_A_MEMBER = {"username": "view-view"}

own_share_is_over = gone(
    Grant, agent__name="backend", user__username="{who}", accepted_at__isnull=False
)
shared_with_everyone = exists(TeamShare, agent__name="backend", company=None)
unshared_with_crew = gone(TeamShare, agent__name="backend", company__name="crew")
transferred = exists(Agent, name="backend", owner__username="heir")

SHARING = [
    form(
        "share-invite",
        OWNER,
        LEVELS | {"username": "stranger"},
        effect=share("stranger", accepted_at=None, **LEVELS),
    ),
    form("share-change", OWNER, LEVELS, effect=share("view-none", **LEVELS)),
    form("share-revoke", OWNER, effect=share_gone("view-none")),
    form("share-leave", INVITED, effect=own_share_is_over),
    form(
        "share-follow",
        SHARED,
        effect=share("{who}", frozen_prompt_revision=2),
        no_effect_for=FROZEN,
    ),
    form(
        "share-follow",
        SHARED,
        {"follow": 1},
        effect=share("{who}", frozen_prompt_revision=None),
        no_effect_for=FOLLOWING,
    ),
    form(
        "share-updates",
        SHARED,
        {"shown-prompt": 2},
        effect=share("{who}", frozen_prompt_revision=2),
        no_effect_for=FOLLOWING,
    ),
    form("invitation", {"pending"}, effect=share("pending", accepted_at__isnull=False)),
    form("invitation", {"pending"}, {"decline": 1}, effect=share_gone("pending")),
    form("share-hide", SHARED, {"hidden": 1}, effect=share("{who}", is_hidden=True)),
    page(
        "sharing",
        SHARED | OWNER,
        shows={"overlap in person, through crew": OWNER, "shares this agent": SHARED},
    ),
    form("share-team", OWNER, WITH_EVERYONE, effect=shared_with_everyone),
    form("share-team-revoke", OWNER, {"audience": "company:crew"}, effect=unshared_with_crew),
    page(
        "share-several",
        SIGNED_IN,
        shows={"Share with a team": SIGNED_IN, "backend crew · Reader": OWNER},
    ),
    form(
        "share-several",
        OWNER,
        WITH_EVERYONE | {"agents": "owner/backend"},
        effect=shared_with_everyone,
    ),
    command(
        "agent share", OWNER, ["owner/backend", "--with", "everyone"], effect=shared_with_everyone
    ),
    command(
        "agent unshare",
        OWNER,
        ["owner/backend", "--with", "company:crew"],
        effect=unshared_with_crew,
    ),
    # A new owner
    page("agent-transfer", OWNER, shows="Transfer this agent"),
    form("agent-transfer", OWNER, {"username": "heir"}, effect=transferred),
    command("agent transfer", OWNER, ["owner/backend", "--to", "heir"], effect=transferred),
    form(
        "company-transfer",
        OWNER,
        TO_A_MEMBER,
        effect=exists(Company, name="acme", owner__username="view-view"),
    ),
    form(
        "radar-transfer",
        OWNER,
        TO_A_MEMBER,
        effect=exists(Radar, name="Team", owner__username="view-view"),
    ),
    page("person-hand-over", ADMIN, shows="view-none owns nothing that others use"),
    form("person-hand-over", ADMIN, effect=exists(User, username="view-none", is_active=False)),
]
