import pytest

from onmyradar.accounts import tokens, users
from onmyradar.agents import agents
from onmyradar.briefs import bindings
from onmyradar.demo import build as demo
from onmyradar.radars.models import Blip
from onmyradar.repositories import repositories
from onmyradar.sharing import grants
from onmyradar.squads.models import Company
from onmyradar.transfer.file_set import File
from onmyradar.transfer.finding import from_upload
from onmyradar.transfer.importer import uploads
from onmyradar.transfer.local.claude_folders import Folder
from tests.support import build

MEMORY, BRIEF = "memory/webhooks-at-least-once/", "briefs/deploy/"
OWNERS_TABS = [
    "memory/",
    "memory/_new/",
    "memory/_deleted/",
    "memory/scan-lock-order/",
    "briefs/",
    "briefs/_new/",
]
OWNERS_TABS += [MEMORY + rest for rest in ("", "edit/", "history/", "copy/")]
OWNERS_TABS += [
    BRIEF,
    f"{BRIEF}delete/",
    "prompt/",
    "sharing/",
    "sharing/transfer/",
    "settings/",
    "export/",
]
OWNERS_TABS += [
    "review/",
    "review/?all",
    "review/health/",
    "review/redact/",
    "review/merge/retention/role/",
]
TEAMMATES_TABS = ["review/", "memory/", BRIEF, "sharing/", "sharing/updates/"]
PAGES = [
    "agents/",
    "agents/_new/",
    "connect/",
    "people/",
    "account/",
    "search/?q=lock",
    "radars/",
    "inbox/",
]
PAGES += ["repositories/", "destinations/", "folders/", "agents/_import/", "no-such-page/"]
PAGES += [
    "review/",
    "agents/_share/",
    "people/teammate/hand-over/",
    "agents/demo/conventions/sharing/",
]
PAGES += ["agents/demo/personal.memory/memory/"]
# The markup is the same in every scheme and width, so only these can come out differently. CSS may
# hide a label.
RULES_OF_LOOKS = [
    "color-contrast",
    "link-in-text-block",
    "scrollable-region-focusable",
    "button-name",
    "link-name",
]


@pytest.fixture
def screens(server, repo):
    """The demo and a little more, as the addresses that each person visits."""
    demo.create()
    owner, teammate = map(users.get_active, ("demo", "teammate"))
    agent, blip = agents.get(owner.actor, "backend"), Blip.objects.first()
    tokens.create(owner.actor)
    build.memory(owner.actor, agent, "x" * 64, description="d" * 200)
    repository = repositories.register(owner.actor, location=str(repo.path), branch="main")
    bindings.bind(
        owner.actor, repository_id=repository.pk, brief_id=agent.briefs.get(name="testing").pk
    )
    other = agents.create(owner.actor, name="y" * 64)
    offer = grants.invite(
        owner.actor, other, username="teammate", prompt_access="edit", memory_access="view"
    )
    memory_folder = build.claude_project(server.home, "app")
    (memory_folder / "MEMORY.md").write_text("- [Gone](gone.md)")
    folder = f"folders/{Folder(memory_folder, '', '').key}/"
    upload = uploads.keep(
        owner.actor, from_upload.find([File("a.md", b"Text"), File("b.png", b"")])
    )
    radar = f"radars/{blip.radar_id}/"
    more = [
        radar,
        f"{radar}members/",
        f"{radar}blips/{blip.pk}/edit/",
        f"repositories/{repository.pk}/",
    ]
    company = f"squads/{Company.objects.get().pk}/"
    more += [
        "squads/",
        company,
        f"{company}platform/",
        f"{company}_layers/system/",
        f"agents/{agent}/state/edit/",
    ]
    more += [folder, f"{folder}files/MEMORY.md/", f"agents/_import/{upload}/"]
    more += [f"agents/{agent}/review/sessions/{agent.sessions.latest('opened_at').pk}/undo/"]
    return {
        owner: [*PAGES, *more, *(f"agents/{agent}/{tab}" for tab in OWNERS_TABS)],
        teammate: [
            f"inbox/invitations/{offer.pk}/",
            *(f"agents/{agent}/{tab}" for tab in TEAMMATES_TABS),
        ],
    }


@pytest.mark.parametrize(
    ("scheme", "width", "options"),
    [("light", 1280, {}), ("dark", 390, {"runOnly": RULES_OF_LOOKS})],
    ids=["light", "dark"],
)
def test_no_serious_axe_findings_and_no_sideways_scroll(
    screens, visit, serious_faults, scheme, width, options
):
    faults = []
    for person, addresses in screens.items():
        page = visit(
            person, "/agents/", color_scheme=scheme, viewport={"width": width, "height": 800}
        )
        for address in addresses:
            assert page.goto(f"/{address}").ok or address == "no-such-page/"
            faults += serious_faults(page, **options)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, address
    assert faults == []
