import json
import socket
import subprocess

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import MCPError

from onmyradar.agents import agents, prompts
from onmyradar.cli import workspace
from onmyradar.context import rules
from onmyradar.core.refusals import Invalid
from onmyradar.mcp import registry
from onmyradar.memories import pinning, reading
from onmyradar.squads import companies, layers
from tests.support import build
from tests.support.mcp import over_stdio
from tests.support.server import COMMAND, environment, free_port, run


@pytest.fixture
def remote(server, token, tmp_path):
    return environment(tmp_path, ONMYRADAR_URL=server.url, ONMYRADAR_TOKEN=token)


@pytest.mark.parametrize(("is_remote", "mode"), [(False, "auto"), (True, "auto"), (True, "legacy")])
def test_stdio_does_the_main_job_under_the_clients_name(
    server, remote, owner, agent, tmp_path, is_remote, mode
):
    with over_stdio(remote if is_remote else server.env, mode=mode) as client:
        assert {tool.name: tool.meta for tool in client.tools()} == {
            t.name: t.meta or None for t in registry.offered_to(build.caller(owner))
        }
        client.load(agent)
        client.call(
            "agent_remember",
            action="create",
            name="café"[:3],
            type="user",
            description="Café ☕",
            body="b",
        )
        assert "Café ☕" in client.call("agent_recall", query="cafe")
        assert client.attempt("agent_recall", name="nothing").is_error
        with pytest.raises(MCPError, match="Did you mean agent_recall") as raised:
            client.attempt("agent_recal")
        assert raised.value.code == -32602
    assert reading.get(owner.actor, agent, "caf").tool == "Cursor"
    assert not (tmp_path / "data").exists()


def test_signed_in_the_bridge_imports_neither_django_nor_the_sdk(remote, agent):
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "c", "version": "1"},
    }
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        "not JSON",
        json.dumps({"jsonrpc": "2.0", "id": "two", "method": "tools/list"}),
    ]
    result = run(remote | {"PYTHONPROFILEIMPORTTIME": "1"}, "mcp", stdin="\n".join(lines))
    greeting, refusal, listed = map(json.loads, result.stdout.splitlines())
    assert (greeting["id"], refusal["error"]["code"], listed["id"]) == (1, -32700, "two")
    assert "agent_remember" in [tool["name"] for tool in listed["result"]["tools"]]
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert imported & {"django", "mcp", "pydantic", "json"} == {"json"}


def test_stdio_prints_nothing_but_protocol(server, agent):
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "c", "version": "1"},
    }
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "mcp"], env=server.env, text=True, **pipes) as process:
        print(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            file=process.stdin,
            flush=True,
        )
        assert json.loads(process.stdout.readline())["result"]["serverInfo"]["name"] == "onmyradar"
        assert (process.communicate(timeout=60)[0], process.returncode) == ("", 0)


def test_the_workspace_file_chooses_the_agent_and_never_the_server(remote, owner, agent, tmp_path):
    agents.create(owner.actor, name="other")
    build.brief(owner.actor, agent)
    (tmp_path / "src/deep").mkdir(parents=True)
    assert "Say which agent" in run(remote, "load", cwd=tmp_path).stderr
    (tmp_path / ".onmyradar.toml").write_text(
        'agent = "backend"\nbriefs = ["deploy"]\n'
        f'url = "http://127.0.0.1:{free_port()}"\ntoken = "x"'
    )
    for command in ("load", "hook"):
        result = run(remote, command, cwd=tmp_path / "src/deep")
        assert ("> Body of deploy." in result.stdout, "'url, token'" in result.stderr) == (
            True,
            True,
        )
    (tmp_path / "src/.onmyradar.toml").write_text('agent = "backend"\nbriefs = ["gone"]')
    assert "no brief has the name: 'gone'" in run(remote, "hook", cwd=tmp_path / "src").stdout
    assert "# owner/other" in run(remote, "load", "other", cwd=tmp_path).stdout
    assert agent.sessions.latest("opened_at").tool == "Claude Code"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_workspace_file_however_it_was_saved(tmp_path, encoding):
    (tmp_path / ".onmyradar.toml").write_bytes(
        '# Café\r\nagent = "a"\r\nbudget = 9000\r\n'.encode(encoding)
    )
    assert workspace.nearest(tmp_path).load_arguments(None, None) == {"agent": "a", "budget": 9_000}
    assert workspace.nearest(tmp_path).load_arguments("b", 2_000) == {"agent": "b", "budget": 2_000}


@pytest.mark.parametrize(
    "content",
    ["agent = backend", "agent = 1", "budget = true", 'briefs = "deploy"', "#" * 70_000],
    ids=range(5),
)
def test_a_wrong_workspace_file_is_named(tmp_path, content):
    (tmp_path / ".onmyradar.toml").write_text(content)
    with pytest.raises(Invalid, match=r"\.onmyradar\.toml"):
        workspace.nearest(tmp_path).load_arguments(None, None)


def test_the_hook_says_in_one_line_that_the_server_is_down_or_silent(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port in (free_port(), silent.getsockname()[1]):
            result = run(
                environment(
                    tmp_path, ONMYRADAR_URL=f"http://127.0.0.1:{port}", ONMYRADAR_TOKEN="t"
                ),
                "hook",
                "a",
            )
            [line] = result.stdout.splitlines()
            assert (result.returncode, result.stderr, "cannot be reached" in line) == (0, "", True)


def test_the_hook_fits_a_full_agent_in_what_claude_code_keeps(remote, agent):
    build.fill(agent, 2_000)
    output = run(remote | {"PYTHONIOENCODING": "ascii"}, "hook", "backend").stdout
    assert 9_000 < len(output) <= 10_000
    assert "— Filler" in output
    assert output.endswith(
        "index lines. Call load_agent with agent owner/backend for the whole load.\n"
    )


@pytest.mark.slow
def test_a_short_load_always_fits_and_keeps_the_rules_then_the_prompt(owner, agent):
    company = companies.create(owner.actor, name="c" * 64)
    squad = companies.create_squad(owner.actor, company.pk, name="s" * 64)
    companies.seat(owner.actor, agent, squad, role="lead")
    build.fill(agent, 60)
    texts = st.builds(
        lambda unit, size: (unit * size)[:size],
        st.sampled_from(["Line.\n", "x", "🙂"]),
        st.sampled_from([0, 900, 4_000, 16_000]),
    )

    @settings(max_examples=40)
    @given(st.integers(3_000, 20_000), texts, texts, texts, texts)
    def check(max_chars, prompt, system, goals, note):
        with transaction.atomic():
            prompts.save(owner.actor, agent, body=prompt, base=None)
            layers.save(owner.actor, company, "system", body=system, base=None)
            layers.save(owner.actor, squad, "goals", body=goals, base=None)
            build.memory(owner.actor, agent, body=note)
            pinning.set_pinned(owner.actor, agent, names=["note"], pinned=True)
            build.brief(owner.actor, agent, body=note[:4_000])
            whole, short = (
                registry.call(
                    build.caller(owner),
                    "load_agent",
                    {"agent": "backend", "briefs": ["deploy"], "max_chars": size},
                )
                for size in (None, max_chars)
            )
            assert len(short.encode("utf-16-le")) // 2 <= max_chars
            assert short.startswith("session: s-")
            assert rules.MEMORY_RULES in short
            assert prompt.strip() in short or (
                "the prompt" in short.splitlines()[-1] and "## Memory index" not in short
            )
            assert (
                short.split("\n", 1)[1] == whole.split("\n", 1)[1]
                or "Left out to fit" in short.splitlines()[-1]
            )
            transaction.set_rollback(True)

    check()


@pytest.mark.parametrize(
    "command", ["agent list", "memory list", "load backend", "export out --agent backend"]
)
def test_signed_out_a_command_that_only_reads_creates_nothing(tmp_path, command):
    result = run(environment(tmp_path), *command.split(), cwd=tmp_path)
    assert (result.returncode, "onmyradar login" in result.stderr) == (1, True), result.stderr
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
