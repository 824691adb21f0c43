"""`init` and `doctor`, against the real server."""

import json
import re

import click
import pytest
from click.testing import CliRunner

from onmyradar.accounts import tokens
from onmyradar.agents.models import Agent
from onmyradar.cli import allowed_agents, credential
from onmyradar.cli.commands import onmyradar
from onmyradar.cli.setup import entries
from onmyradar.core.refusals import Refusal
from onmyradar.sharing import grants, ownership
from tests.support import build
from tests.support.server import free_port


def run(*arguments, answers=""):
    result = CliRunner().invoke(onmyradar, arguments, input=answers)
    if not isinstance(result.exception, Refusal | SystemExit | None):
        raise result.exception
    return result


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def keep(url, token):
    credential.file().parent.mkdir(parents=True, exist_ok=True)
    credential.file().write_text(json.dumps({"url": url, "token": token}))


@pytest.fixture
def signed_in(server, token, project):
    keep(server.url, token)


def test_from_init_to_doctor_and_back(signed_in, project, home, token, agent):
    settings = home / ".claude/settings.json"
    settings.write_text('{\n  // Mine.\n  "model": "opus"\n}\n')
    (home / ".codex").mkdir()
    before = files_in(home)

    result = run("init", answers="backend\ny\ny\n")
    assert result.exit_code == 0, result.output
    assert '+    "UserPromptSubmit": [' in result.output
    assert '"mcp__onmyradar"' in result.output
    assert "type /hooks" in result.output
    assert (project / ".onmyradar.toml").read_text() == 'agent = "owner/backend"\n'
    assert not (home / ".cursor").exists()
    after = files_in(home)
    assert [path for path, data in after.items() if token.encode() in data] == [credential.file()]

    command = json.loads((home / ".codex/hooks.json").read_text())["hooks"]["SessionStart"][0][
        "hooks"
    ][0]["command"]
    assert command.endswith("/onmyradar hook --client codex --keeps 400000")
    assert run("doctor").exit_code == 0
    assert run("init").output.count("nothing to change") == 2
    assert files_in(home) == after

    assert run("init", "--undo", "--yes").exit_code == 0
    (project / ".onmyradar.toml").unlink()
    allowed_agents.file().unlink()
    assert files_in(home) == before


def test_it_creates_an_agent_named_after_the_repository(signed_in, project, monkeypatch):
    (project / ".onmyradar.toml").write_bytes(b"# Ours.\r\nbudget = 9000\r\n")
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")
    assert "Created the agent owner/my-shop" in run("init", "--yes").output
    assert (
        project / ".onmyradar.toml"
    ).read_bytes() == b'agent = "owner/my-shop"\r\n# Ours.\r\nbudget = 9000\r\n'
    run("init", "--yes", "--agent", "other")
    assert (
        project / ".onmyradar.toml"
    ).read_bytes() == b'agent = "owner/other"\r\n# Ours.\r\nbudget = 9000\r\n'


def test_it_offers_the_memory_that_it_finds_once(signed_in, server, home, web):
    (build.claude_project(home, "My_Shop") / "deploy.md").write_text("We deploy with make ship.")
    output = run("init", "--yes").output
    link = re.search(rf"Confirm the import at {server.url}(\S+)\n$", output)[1]
    preview = web.get(link).getvalue().decode()
    assert "deploy" in preview
    assert "my-shop" in preview
    assert "To import it: onmyradar import . --agent owner/my-shop" in run("init", "--yes").output


def test_an_agent_that_is_not_shared_is_refused(signed_in, project, home):
    (project / ".onmyradar.toml").write_text('agent = "ada/shop"')
    before = files_in(home)
    assert "Ask its owner to share it" in str(run("init", "--yes").exception)
    assert files_in(home) == before
    assert "WRONG  Load" in run("doctor").output


@pytest.mark.parametrize("address", ["owner/backend", "teammate/backend"])
def test_the_former_address_of_an_agent_and_a_hidden_one_are_kept(
    signed_in, project, owner, teammate, agent, address
):
    agent = ownership.transfer_agent(owner.actor, agent, username="teammate")
    grants.set_hidden(owner.actor, agent, hidden=True)
    (project / ".onmyradar.toml").write_text(f'agent = "{address}"')
    assert f"This project uses {address}." in run("init", "--yes").output


def test_a_workspace_link_is_not_followed_out_of_the_project(signed_in, project, home):
    (project / ".onmyradar.toml").symlink_to(home / ".profile")
    assert "leaves the project" in str(run("init", "--yes").exception)
    assert not (home / ".profile").exists()


def test_a_dry_run_and_a_no_change_nothing(signed_in, project, home):
    before = files_in(home)
    output = run("init", "--dry-run").output
    assert '+agent = "owner/my-shop"' in output
    assert "hook --client claude-code" in output
    assert files_in(home) == before
    assert not Agent.objects.exists()
    run("init", answers="\nn\n")
    assert set(files_in(home)) - set(before) == {project / ".onmyradar.toml", allowed_agents.file()}


def test_a_dry_run_does_not_sign_in(project, home):
    assert "Would sign in" in run("init", "--dry-run").output
    assert not files_in(home)


def test_a_broken_file_stops_only_its_client(signed_in, home):
    (home / ".claude/settings.json").write_text("{ oops")
    (home / ".cursor").mkdir()
    result = run("init", "--yes")
    assert result.exit_code == 1
    assert "settings.json cannot be read" in result.output
    assert files_in(home / ".claude") == {home / ".claude/settings.json": b"{ oops"}
    assert (home / ".cursor/hooks.json").exists()


def test_what_a_client_saves_during_the_question_stays(signed_in, home, monkeypatch):
    state = home / ".claude/.claude.json"
    monkeypatch.setattr(click, "confirm", lambda *_, **__: state.write_text('{"numStartups": 2}'))
    run("init", "--agent", "shop")
    assert list(json.loads(state.read_text())) == ["numStartups", "mcpServers"]


def test_doctor_says_what_is_wrong(signed_in, server, project, home, token):
    def fault():
        result = run("doctor")
        assert result.exit_code == 1
        return "\n".join(re.findall("WRONG.*", result.output))

    assert re.search(
        r"No \.onmyradar\.toml.*\n.*lacks the MCP server.*lacks the hook for SessionStart", fault()
    )
    run("init", "--yes")
    settings = home / ".claude/settings.json"
    good = settings.read_text()
    settings.write_text(good.replace("/onmyradar hook", "/gone/onmyradar hook"))
    assert "/gone/onmyradar, which is not there. Run: onmyradar init" in fault()
    run("init", "--yes")
    assert settings.read_text() == good
    settings.write_text(good.replace("{", '{"disableAllHooks": true,', 1))
    assert "switched off" in fault()
    settings.write_text(good)

    keep(server.url, "omr_revoked")
    assert "onmyradar login" in fault()
    keep(f"http://127.0.0.1:{free_port()}", token)
    assert "cannot be reached" in fault()
    credential.file().unlink()
    assert fault() == "WRONG  Sign-in: You are not signed in. Run: onmyradar login"


def test_a_teammate_who_clones_gets_the_shared_agent(server, project, agent, teammate):
    build.share(agent, teammate, memory="edit")
    keep(server.url, tokens.create(teammate.actor))
    (project / ".onmyradar.toml").write_text("agent = 'owner/backend'")
    assert "This project uses owner/backend" in run("init", answers="y\n").output
    assert (project / ".onmyradar.toml").read_text() == "agent = 'owner/backend'"
    assert Agent.objects.count() == 1
    assert run("doctor").exit_code == 0


def test_a_bare_name_finds_a_shared_agent_and_hides_it_behind_no_new_one(
    server, project, agent, teammate
):
    build.share(agent, teammate)
    keep(server.url, tokens.create(teammate.actor))
    assert "This project uses owner/backend" in run("init", "--yes", "--agent", "backend").output
    assert (
        "Created the agent teammate/backend"
        in run("init", "--yes", "--agent", "teammate/backend").output
    )


def test_another_agent_gets_none_of_the_briefs_that_the_file_named(
    signed_in, project, owner, agent
):
    build.brief(owner.actor, agent)
    file = project / ".onmyradar.toml"
    file.write_text('agent = "backend"\nbriefs = ["deploy"]\n[hooks]\nfile = false\n')
    run("init", "--yes", "--agent", "owner/backend")
    assert "deploy" in file.read_text()
    run("init", "--yes", "--agent", "other")
    assert file.read_text() == 'agent = "owner/other"\n[hooks]\nfile = false\n'
    assert "It switches off the hook for: file." in run("doctor").output


def test_doctor_reads_the_variables_as_the_hook_does(signed_in, server, monkeypatch):
    run("init", "--yes")
    monkeypatch.setenv("ONMYRADAR_URL", server.url.upper())
    assert run("doctor").exit_code == 0
    monkeypatch.setenv("ONMYRADAR_HOOK_SECONDS", "1,5")
    assert "ONMYRADAR_HOOK_SECONDS must be a number" in run("doctor").output


def test_doctor_finds_a_share_without_memory(server, project, agent, teammate):
    build.share(agent, teammate, memory="none")
    keep(server.url, tokens.create(teammate.actor))
    (project / ".onmyradar.toml").write_text('agent = "owner/backend"\nfoo = 1')
    run("init", "--yes")
    output = run("doctor").output
    assert "WRONG  Load: It loads without its memory." in output
    assert output.count("Ignored in") == 1


def test_doctor_says_that_a_read_only_token_cannot_save(server, project, owner, agent, token):
    keep(server.url, token)
    run("init", "--yes", "--agent", "backend")
    assert re.findall(r"ok +(Load|Save|Hook)", run("doctor").output) == ["Load", "Save", "Hook"]
    keep(server.url, tokens.create(owner.actor, reach=tokens.Reach(None, is_read_only=True)))
    result = run("doctor")
    assert re.findall(r"ok +(Load|Save|Hook)", result.output) == ["Load", "Hook"]
    assert "WRONG  Save: Nothing can be saved" in result.output
    assert (result.exit_code, agent.memories.count()) == (1, 0)


def test_the_set_up_of_0_2_is_named_by_doctor_and_upgraded_by_init(signed_in, project, home, agent):
    program = entries.running_program()

    def hooks(client, *events):
        handler = {"type": "command", "command": f"{program} hook --client {client}"}
        return json.dumps({"hooks": {event: [{"hooks": [handler]}] for event in events}})

    events = ("SessionStart", "UserPromptSubmit", "SubagentStart", "PostToolUse")
    server = {"command": program, "args": ["mcp"], "type": "stdio"}
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(
        f'[mcp_servers.onmyradar]\ncommand = "{program}"\nargs = ["mcp"]\n'
    )
    (home / ".codex/hooks.json").write_text(hooks("codex", *events))
    (home / ".claude/.claude.json").write_text(json.dumps({"mcpServers": {"onmyradar": server}}))
    (home / ".claude/settings.json").write_text(hooks("claude-code", *events))
    (project / ".onmyradar.toml").write_text('agent = "owner/backend"')

    assert run("doctor").output.count("lacks the hook for PreToolUse, Stop") == 2
    run("init", "--yes")
    assert run("doctor").exit_code == 0
    claude = json.loads((home / ".claude/settings.json").read_text())
    [group] = claude["hooks"]["SessionStart"]
    assert [handler["command"].split()[-1] for handler in group["hooks"]] == [
        f"{n}/8" for n in range(1, 9)
    ]
    assert claude["permissions"] == {"allow": ["mcp__onmyradar"]}
    assert "ONMYRADAR_TOKEN" in (home / ".codex/config.toml").read_text()
