"""The person's choices in the preview and the terminal, and what a plan has to foresee."""

import re
import sys
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile

from onmyradar.agents import agents
from onmyradar.agents.models import FormerAddress
from onmyradar.cli.commands import onmyradar
from onmyradar.cli.data import import_report
from onmyradar.review import redaction
from onmyradar.squads import companies
from onmyradar.transfer.finding import archives
from onmyradar.transfer.models import Source, TreeAgent
from tests.support.importing import planned, uploaded

SHOP = {".serena/memories/tea.md": "Steep it briefly.", "memory-bank/pot.md": "Warm it first."}


@pytest.fixture
def typing(owner, monkeypatch):
    """Import at a terminal, where the person types these lines."""
    terminal = SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True), stderr=sys.stderr)
    monkeypatch.setattr(import_report, "sys", terminal)

    def run(path, typed):
        arguments = ["import", str(path), "--user", "owner"]
        return CliRunner().invoke(onmyradar, arguments, typed, catch_exceptions=False).output

    return run


def redact(person, agent, string):
    keys = [place.key for place in redaction.places(person.actor, agent, string=string)]
    redaction.redact(person.actor, agent, string=string, keys=keys)


def test_enter_takes_the_likely_answer(typing, write, stored):
    notes = {"a.md": "One", "b.md": "Two", "c.md": "Three"}
    typing(write("old/shop", notes), "")
    output = typing(write("new/shop", notes | {"c.md": "Changed"}), "7\n\n")
    assert "1. An update of shop in owner/shop (3 files of the same name, 2 with" in output
    assert "7 is not in the range" in output
    assert stored() == {"shop": {"a": "One", "b": "Two", "c": "Changed"}}


def test_a_new_source_is_asked_for_a_name_that_all_of_its_project_gets(typing, write, stored):
    typing(write("old/shop", {".serena/memories/tea.md": "Other tea."}), "")
    output = typing(write("new/shop", SHOP), "0\n0\ncafe\n")
    assert "owner/shop already holds what came from another source" in output
    assert stored() == {
        "shop": {"tea": "Other tea."},
        "cafe": {"tea": "Steep it briefly.", "pot": "Warm it first."},
    }


def test_leave_out_reaches_every_source_of_a_project(web, stored):
    zips = {"shop.zip": SHOP, "blog.zip": {"memory/post.md": "Write daily."}}
    files = [SimpleUploadedFile(name, archives.pack(held)) for name, held in zips.items()]
    address = web.post("/agents/_import/", {"files": files}).url
    page = web.get(address).getvalue().decode()
    for _ in ("the changed plan is shown", "it is applied"):
        hidden = dict(re.findall(r'type="hidden" name="(plan|part-\d+)" value="(\w+)"', page))
        page = web.post(address, hidden | {"leave": "on"}).getvalue().decode()
    assert stored() == {"blog": {"post": "Write daily."}}


def test_two_zips_of_one_name_are_two_projects(web):
    packed = [archives.pack({"a.md": body}) for body in ("One", "Two")]
    files = [SimpleUploadedFile("memory.zip", data) for data in packed]
    page = web.get(web.post("/agents/_import/", {"files": files}).url).getvalue().decode()
    assert page.count("Where do these files go?") == 2


def test_settings_list_the_sources(web, command, write):
    command("import", write("shop", SHOP))
    page = web.get("/agents/owner/shop/settings/").text
    listed = re.findall(r'grow">([^<]+)</span><span[^>]+>(\d+ notes?)', page)
    assert sorted(listed) == [("shop/.serena/memories", "1 note"), ("shop/memory-bank", "1 note")]


def test_a_dry_run_refuses_a_name_that_no_agent_can_have(command, write):
    result = command("import", write("shop", SHOP), "--agent", "My Shop", "--dry-run")
    assert "is not a valid name" in result.text


def test_the_name_of_a_transferred_agent_is_not_planned(owner, teammate):
    theirs = agents.create(teammate.actor, name="shop")
    FormerAddress.objects.create(owner=owner, name="shop", agent=theirs)
    [report] = planned(owner.actor, uploaded({"shop/a.md": "One"})).reports
    assert report.why_no_target == "owner/shop still leads to an agent that you transferred."


def test_a_file_that_a_write_refuses_does_not_stop_the_rest(command, write, stored):
    token = "sk-" + "a1b2c3d4" * 4
    result = command("import", write("shop", {f"{token}.md": "Oops.", "a.md": "One"}))
    assert "1 created, 1 skipped" in result.text
    assert stored() == {"shop": {"a": "One"}}


def test_redacted_text_stays_out_of_sources_and_reports(owner, agent, command, write):
    command("import", write("first", {"a.md": "Ask falcon-nine."}), "--agent", agent.name)
    redact(owner, agent, "falcon-nine")
    files = {"b.md": "Two", "MEMORY.md": "- [Gone](gone.md) - falcon-nine", "falcon-nine.png": ""}
    result = command("import", write("falcon-nine", files), "--agent", agent.name)
    assert "1 created" in result.text
    assert "falcon-nine" not in result.text + repr(list(Source.objects.values()))


def test_redacted_text_stays_out_of_a_trees_agent(owner, command, write):
    agent = agents.create(owner.actor, name="scout", prompt="Ask falcon-nine.")
    company = companies.create(owner.actor, name="shop")
    squad = companies.create_squad(owner.actor, company.pk, name="sales")
    companies.seat(owner.actor, agent, squad, role="worker")
    redact(owner, agent, "falcon-nine")
    prompt = "---\nclient: falcon-nine\n---\nScout."
    command("import", write("shop", {".agents/squads/sales/scout.md": prompt}))
    assert TreeAgent.objects.get().extra == "client: REDACTED"
