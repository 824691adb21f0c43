"""One agent with everything in it, and one person in each possible relation to it."""

from dataclasses import dataclass
from datetime import timedelta

from django.test import Client
from django.utils import timezone
from oauth2_provider.models import Application

from onmyradar.accounts import connections, invitations, sign_in_links, tokens
from onmyradar.accounts.models import Invitation, Token
from onmyradar.agents import agents, also_reads, personal, prompts, proposals
from onmyradar.agents.models import Agent, SessionChange
from onmyradar.agents.sessions import resume
from onmyradar.briefs import bindings, brief_writing
from onmyradar.briefs.models import Binding, State
from onmyradar.digests.models import Destination, Digest
from onmyradar.memories import pinning, trash, writing
from onmyradar.memories.models import Memory, Mention
from onmyradar.radars import blips, radars
from onmyradar.repositories import repositories
from onmyradar.repositories.models import AgentLink, KnownPath, Repository
from onmyradar.review import health
from onmyradar.sharing import grants, teams, updates
from onmyradar.squads import companies, layers
from onmyradar.transfer.file_set import File
from onmyradar.transfer.finding import from_upload
from onmyradar.transfer.importer import planning, uploads
from onmyradar.transfer.importer.choices import Choices
from tests.support import build

# A share is named prompt-memory. "frozen" is view-none without Follow updates.
SHARES = {
    f"{prompt}-{memory}" for prompt in ("view", "edit") for memory in ("none", "view", "edit")
}
FROZEN = {"frozen"}
# The company "crew" has view-view. "overlap" is in it, and has edit-none too. "ex-member" has left
# it.
CREW = {"member", "overlap"}
INVITED = SHARES | FROZEN | {"overlap"}
SHARED = INVITED | CREW
SIGNED_IN = SHARED | {"owner", "pending", "revoked", "ex-member", "admin", "stranger"}
EVERYONE = SIGNED_IN | {"anonymous"}

OWNER, ADMIN = {"owner"}, {"admin"}
READS_PROMPT = OWNER | SHARED
RUNS_LATEST = READS_PROMPT - FROZEN
EDITS_PROMPT = OWNER | {"overlap"} | {share for share in SHARES if share.startswith("edit")}
READS_MEMORY = OWNER | CREW | {share for share in SHARES if not share.endswith("none")}
EDITS_MEMORY = OWNER | {share for share in SHARES if share.endswith("edit")}
MEMBERS = {"owner", "view-none"}  # Of the radar.
COMPANY = {"owner", "view-none", "view-view", "stranger"}
PERSON = {"view-edit"}  # Has personal memory, written in a session of the owner's agent.
PROPOSER = {"edit-edit"}  # Has a proposal waiting.
ALSO_READS = {"owner", "edit-view"}  # May read the agent that the owner's also reads.

# Text planted in the scene, and the only people to whom anything may ever show it.
SECRETS = {
    "xmemoryx": READS_MEMORY,
    "xtwinx": READS_MEMORY,
    "4 memories": READS_MEMORY,
    'class="chip" href="/agents/': READS_MEMORY,
    "xpromptx": READS_PROMPT | {"pending"},
    "xlaterx": RUNS_LATEST | {"pending"},
    "xlayerx": COMPANY,
    "xsquadx": COMPANY,
    "xstatex": READS_MEMORY,
    "xsiblingx": OWNER,
    "xfilex": ADMIN,
    "xblipx": MEMBERS,
    "xtokenx": OWNER,
    "xsealedx": set(),
    "xpersonalx": PERSON,
    "xproposedx": OWNER | PROPOSER,
    "xownersx": OWNER,
    "xalsox": ALSO_READS,
    "xconventionsx": ALSO_READS | ADMIN,  # Who links agents to repositories by their names.
}


@dataclass
class Scene:
    people: dict
    sign_ins: dict  # The key of each person's browser session.
    tokens: dict
    sessions: dict  # The id of each person's load session.
    arguments: dict  # For addresses and forms.

    def facts_for(self, who):
        """What a row's data, subject and effect can refer to."""
        return self.arguments | {
            "who": who,
            "person": self.people.get(who),
            "sign_in": self.sign_ins.get(who),
            "token": self.tokens.get(who),
            # Those who never had access try the owner's session.
            "own_session": self.sessions.get(who, self.sessions["owner"]),
        }


def build_scene():
    people = {name: build.user(name, is_admin=name == "admin") for name in sorted(SIGNED_IN)}
    owner, admin = people["owner"].actor, people["admin"].actor
    agent = agents.create(owner, name="backend", prompt="xpromptx links [[note]]")
    brief = build.brief(owner, agent, description="xpromptx", body="xpromptx links [[note]]")
    for name in ("xtwinx-one", "xtwinx-two"):
        build.memory(
            owner,
            agent,
            name,
            description="Release day",
            body="Releases go out on Tuesday. [[missing]]",
        )
    for name in ("note", "xmemoryx", "gone"):
        build.memory(owner, agent, name, description="findable xmemoryx", body="xmemoryx [[note]]")
    writing.append(owner, agent, name="note", body="Added to the note")
    [gone] = trash.delete(owner, agent, names=["gone"])

    for name in SHARES:
        build.share(agent, people[name], *name.split("-"), follow=True)
    build.share(agent, people["frozen"])
    for name in ("revoked", "pending"):
        build.share(agent, people[name], "edit", "edit")
    crew = _form_crew(agent, people)
    once_loaded = READS_PROMPT | {"revoked", "pending", "ex-member"}
    sessions = {name: build.session(people[name], agent).session_id for name in once_loaded}
    updates.set_following(people["ex-member"].actor, agent, follow=False)
    companies.remove_member(owner, crew.pk, username="ex-member")
    grants.revoke(owner, agent, username="revoked")
    grants.leave(people["pending"].actor, agent)
    offer = grants.invite(
        owner, agent, username="pending", prompt_access="edit", memory_access="edit"
    )
    prompts.save(owner, agent, body="xpromptx xlaterx [[note]]", base=1, note="xlaterx")
    bot = build.session(people["owner"], agent)
    brief_writing.revise(
        bot, agent, name="deploy", base=1, description="xlaterx", body="xlaterx", note="xlaterx"
    )
    assert updates.available(people["frozen"].actor, agent)

    company = companies.create(owner, name="acme")
    squad = companies.create_squad(owner, company.pk, name="xsquadx")
    for name in COMPANY - OWNER:
        companies.add_member(owner, company.pk, username=name)
    # Only a member of both may get the agent.
    build.user("heir").companies.set(people["owner"].companies.all())
    sibling = agents.create(owner, name="sibling")
    # Each layer has a draft before it, so that restoring the first revision changes something.
    for seated, role, state in ((agent, "lead", "xstatex"), (sibling, "scanner", "xsiblingx")):
        companies.seat(owner, seated, squad, role=role)
        layers.save(owner, seated, "state", body=f"Draft {state}", base=0)
        layers.save(owner, seated, "state", body=f"findable {state}", base=1)
    for holder, kind in ((company, "system"), (company, "strategy"), (squad, "learnings")):
        layers.save(owner, holder, kind, body="Draft xlayerx", base=0)
        layers.save(owner, holder, kind, body="findable xlayerx", base=1)
    layers.save(owner, squad, "goals", body="Draft xlayerx", base=0)
    goals = layers.save(bot, squad, "goals", body="findable xlayerx", base=1)
    writing.append(bot, agent, name="xmemoryx", body="[[nowhere]] in `pay/invoice.py`")
    pinning.set_pinned(owner, agent, names=["xmemoryx"], pinned=True)
    agent.memories.filter(name="xmemoryx").update(from_owner=False)  # So that it can be adopted.

    radar = radars.create(owner, name="Team")
    radars.add_member(owner, radar.pk, username="view-none")
    repository = repositories.register(admin, location="/srv/app", branch="main")
    bindings.bind(admin, repository_id=repository.pk, brief_id=brief.pk)
    deleted = agents.create(owner, name="deleted")
    agents.delete(owner, deleted)
    _give_everyone_something(people)
    own_tokens = {
        name: tokens.create(person.actor, label=f"Token of {name}")
        for name, person in people.items()
    }
    # Just used, so that noting a use changes no row.
    Token.objects.update(last_used_at=timezone.now() + timedelta(days=1))
    tokens.create(owner, label="xtokenx")
    connections.approve(owner, client_id=Application.objects.create(name="App").client_id)
    uploaded = from_upload.find([File("uploaded.md", b"Text")])
    arguments = {
        "connection_id": connections.owned_by(owner).get().pk,
        "owner": "owner",
        "other": "xmemoryx",
        "session_id": bot.session_id,
        **{f"{change.subject}_change": change.pk for change in SessionChange.objects.all()},
        "agent": "backend",
        "username": "view-none",
        "secret": invitations.issue(admin),
        "destination_id": _plant_digest(agent),
        "sign_in_link": sign_in_links.issue(people["stranger"]),
        "invitation_id": Invitation.objects.get().pk,
        "token_id": Token.objects.get(label="xtokenx").pk,
        "agent_id": deleted.pk,
        "memory_id": gone.pk,
        "note_id": agent.memories.get(name="note").pk,
        "noun": "memory",
        "document_id": agent.memories.get(name="note").pk,
        "goals_id": goals.pk,
        **_plant_findings(owner, agent),
        "personal_session": _plant_other_memory(people, agent, bot, sessions),
        "proposal_id": _propose(people["edit-edit"], agent, sessions["edit-edit"]),
        "brief_id": brief.pk,
        "repository_id": repository.pk,
        "upload_id": uploads.keep(owner, uploaded),
        "plan_key": planning.make(owner, uploaded, Choices(addresses={0: "own"})).key,
        "company_id": company.pk,
        "squad": squad.name,
        "grant_id": offer.pk,
        "radar_id": radar.pk,
        "blip_id": blips.post(owner, radar.pk, body="xblipx @view-none").pk,
    }
    sign_ins = {name: _sign_in(person) for name, person in people.items()}
    return Scene(people, sign_ins, own_tokens, sessions, arguments)


def _propose(person, agent, session_id):
    """Leaves a proposal waiting, with Review first off again so that other rows write at once."""
    proposals.set_review_first(agent.owner.actor, agent, is_on=True)
    body = "xproposedx is findable, in `pay/invoice.py`."
    session, _ = resume(build.caller(person), session_id)
    made = build.memory(session, agent, "xproposedx", body=body)
    proposals.set_review_first(agent.owner.actor, agent, is_on=False)
    return made.proposal.pk


def _form_crew(agent, people):
    owner = people["owner"].actor
    crew = companies.create(owner, name="crew")
    for name in (*CREW, "ex-member"):
        companies.add_member(owner, crew.pk, username=name)
    levels = {"prompt_access": "view", "memory_access": "view"}
    teams.share(owner, agent, audience="company:crew", review_first=False, **levels)
    build.share(agent, people["overlap"], "edit", "none", follow=True)
    return crew


def _give_everyone_something(people):
    """So that a page which is open to all has a subject for each, and the inbox has something to
    mark as read.
    """
    admin = people["admin"].actor
    commons = agents.create(admin, name="commons")
    build.memory(admin, commons, "common-note", description="findable by all")
    lobby = radars.create(admin, name="Lobby")
    levels = {"prompt_access": "view", "memory_access": "edit"}
    teams.share(admin, commons, audience="everyone", review_first=False, **levels)
    for name in SIGNED_IN - ADMIN:
        radars.add_member(admin, lobby.pk, username=name)
    mentions = " ".join(f"@{name}" for name in sorted(people))
    for author in (admin, people["owner"].actor):  # Two, as nobody is notified of their own blip.
        blips.post(author, lobby.pk, body=f"Hello all {mentions}")


def _plant_other_memory(people, agent, bot, sessions):
    """Returns the session that wrote the person's memory."""
    owner = people["owner"].actor
    conventions = agents.create(owner, name="xconventionsx")
    build.grant(conventions, people["edit-view"], memory="view")
    also_reads.choose(owner, agent, source_ids=[conventions.pk])
    session, theirs = personal.for_writing(
        resume(build.caller(people["view-edit"]), sessions["view-edit"])[0]
    )
    body = "Quince, walnut, saffron, fennel, juniper and sorrel are kept aside, in `src/aside.py`."
    build.memory(session, theirs, description="xpersonalx", body=f"xpersonalx {body}")
    build.memory(*personal.for_writing(bot), description="xownersx", body=body)
    build.memory(owner, conventions, "convention", description="xalsox", body=body)
    return session.session_id


def _plant_findings(owner, agent):
    """One finding to dismiss for each right that dismissing takes, and one that is dismissed
    already.
    """
    Memory.objects.filter(agent=agent, name="note").update(suspect="It gives orders")
    Memory.objects.filter(agent=agent, name="xtwinx-two").update(until="2020-01-01")
    Binding.objects.update(state=State.BEHIND, behind=2, baseline="a" * 40, head="b" * 40)
    Repository.objects.update(checked_at=timezone.now())
    mention = _mark_a_missing_file(agent)
    found = health.findings(owner, agent)
    broken_link = found[health.Kind.BROKEN_LINK][0]
    health.dismiss(owner, agent, kind=health.Kind.BROKEN_LINK, tokens=[broken_link.token])
    tokens_by_kind = {
        f"{kind}_finding": findings[0].token for kind, findings in found.items() if findings
    }
    [nowhere] = [
        finding for finding in found[health.Kind.BROKEN_LINK] if finding.names == ("xmemoryx",)
    ]
    return tokens_by_kind | {"mention_id": mention.pk, "nowhere_finding": nowhere.token}


def _mark_a_missing_file(agent):
    repository = Repository.objects.get()
    AgentLink.objects.create(agent=agent, repository=repository)
    Agent.objects.filter(pk=agent.pk).update(is_linked=True)
    removed = KnownPath.objects.create(
        repository=repository, path="a.py", name="a.py", removed_at=timezone.now()
    )
    return Mention.objects.create(
        memory=agent.memories.get(name="note"),
        path="a.py",
        name="a.py",
        missing=removed,
        mark="missing-file",
    )


def _sign_in(person):
    client = Client()
    build.sign_in(client, person)
    return client.session.session_key


def _plant_digest(agent):
    """Its address cannot be read, so a test fails without calling out."""
    destination = Destination.objects.create(name="Chat", service="JSON", sealed_address="xsealedx")
    due_at = timezone.now() + timedelta(days=1)
    Digest.objects.create(agent=agent, destination=destination, frequency="daily", due_at=due_at)
    return destination.pk
