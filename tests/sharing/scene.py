"""One agent with everything in it, and one person in each possible relation to it."""

from types import SimpleNamespace

from oauth2_provider.models import Application

from onmyradar.accounts import connections, invitations, tokens
from onmyradar.accounts.models import Invitation, Token
from onmyradar.agents import agents, prompts
from onmyradar.agents.models import SessionChange
from onmyradar.briefs import bindings, brief_writing
from onmyradar.memories import trash, writing
from onmyradar.radars import blips, radars
from onmyradar.repositories import repositories
from onmyradar.sharing import grants, updates
from onmyradar.squads import companies, layers
from onmyradar.transfer.importer import uploads
from onmyradar.transfer.source import SourceFile
from tests.support import build

# A share is named prompt-memory. "frozen" is view-none without Follow updates.
SHARES = {f"{prompt}-{memory}" for prompt in ("view", "edit") for memory in ("none", "view", "edit")}
SHARED = SHARES | {"frozen"}
SIGNED_IN = SHARED | {"owner", "pending", "revoked", "admin", "stranger"}
EVERYONE = SIGNED_IN | {"anonymous"}

OWNER, ADMIN = {"owner"}, {"admin"}
READS_PROMPT = OWNER | SHARED
RUNS_LATEST = READS_PROMPT - {"frozen"}
EDITS_PROMPT = OWNER | {share for share in SHARES if share.startswith("edit")}
READS_MEMORY = OWNER | {share for share in SHARES if not share.endswith("none")}
EDITS_MEMORY = OWNER | {share for share in SHARES if share.endswith("edit")}
MEMBERS = {"owner", "view-none"}  # Of the radar.
COMPANY = {"owner", "view-none", "view-view", "stranger"}

# Text planted in the scene, and the only people to whom anything may ever show it.
SECRETS = {
    "xmemoryx": READS_MEMORY,
    "2 memories": READS_MEMORY,
    "xpromptx": READS_PROMPT | {"pending"},
    "xlaterx": RUNS_LATEST | {"pending"},
    "xlayerx": COMPANY,
    "xsquadx": COMPANY,
    "xstatex": READS_MEMORY,
    "xsiblingx": OWNER,
    "xfilex": ADMIN,
    "xblipx": MEMBERS,
}


def build_scene():
    people = {name: build.user(name, is_admin=name == "admin") for name in sorted(SIGNED_IN)}
    owner, admin = people["owner"].actor, people["admin"].actor
    agent = agents.create(owner, name="backend", prompt="xpromptx links [[note]]")
    brief = build.brief(owner, agent, description="xpromptx", body="xpromptx links [[note]]")
    for name in ("note", "xmemoryx", "gone"):
        build.memory(owner, agent, name, description="findable xmemoryx", body="xmemoryx [[note]]")
    writing.append(owner, agent, name="note", body="More")
    writing.set_pinned(owner, agent, names=["xmemoryx"], pinned=True)
    [gone] = trash.delete(owner, agent, names=["gone"])

    for name in SHARES:
        build.share(agent, people[name], *name.split("-"), follow=True)
    build.share(agent, people["frozen"])
    for name in ("revoked", "pending"):
        build.share(agent, people[name], "edit", "edit")
    # Those who never had access try the owner's session.
    sessions = {name: build.session(people[name], agent).session_id for name in READS_PROMPT | {"revoked", "pending"}}
    grants.revoke(owner, agent, username="revoked")
    grants.leave(people["pending"].actor, agent)
    offer = grants.invite(owner, agent, username="pending", prompt_access="edit", memory_access="edit")
    prompts.save(owner, agent, body="xpromptx xlaterx [[note]]", base=1, note="xlaterx")
    bot = build.session(people["owner"], agent)
    brief_writing.revise(bot, agent, name="deploy", base=1, description="xlaterx", body="xlaterx", note="xlaterx")
    assert updates.available(people["frozen"].actor, agent)

    company = companies.create(owner, name="acme")
    squad = companies.create_squad(owner, company.pk, name="xsquadx")
    for name in COMPANY:
        companies.add_member(owner, company.pk, username=name)
    sibling = agents.create(owner, name="sibling")
    for seated, state in ((agent, "xstatex"), (sibling, "xsiblingx")):
        companies.seat(owner, seated, squad, role="lead")
        layers.save(owner, seated, "state", body=f"findable {state}", base=0)
    for holder, kind in ((company, "system"), (company, "strategy"), (squad, "learnings")):
        layers.save(owner, holder, kind, body="findable xlayerx", base=0)
    layers.save(bot, squad, "goals", body="findable xlayerx", base=0)
    writing.append(bot, agent, name="xmemoryx", body="[[nowhere]]")

    radar = radars.create(owner, name="Team")
    radars.add_member(owner, radar.pk, username="view-none")
    repository = repositories.register(admin, location="/srv/app", branch="main")
    bindings.bind(admin, repository_id=repository.pk, brief_id=brief.pk)
    deleted = agents.create(owner, name="deleted")
    agents.delete(owner, deleted)
    tokens.create(owner)
    connections.approve(owner, client_id=Application.objects.create(name="App").client_id)
    arguments = {
        "connection_id": connections.owned_by(owner).get().pk,
        "owner": "owner",
        "other": "xmemoryx",
        "session_id": bot.session_id,
        **{f"{change.subject}_change": change.pk for change in SessionChange.objects.all()},
        "agent": "backend",
        "username": "view-none",
        "secret": invitations.issue(admin),
        "invitation_id": Invitation.objects.get().pk,
        "token_id": Token.objects.get().pk,
        "agent_id": deleted.pk,
        "memory_id": gone.pk,
        "brief_id": brief.pk,
        "repository_id": repository.pk,
        "upload_id": uploads.keep(owner, uploads.read([SourceFile("uploaded.md", b"Text")])),
        "company_id": company.pk,
        "squad": squad.name,
        "grant_id": offer.pk,
        "radar_id": radar.pk,
        "blip_id": blips.post(owner, radar.pk, body="xblipx @view-none").pk,
    }
    return SimpleNamespace(people=people, agent=agent, sessions=sessions, arguments=arguments)
