"""Our entries go into, and out of, files that hold other people's."""

import json
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onmyradar import clients
from onmyradar.cli.setup import jsonc
from onmyradar.cli.setup.entries import Entries
from onmyradar.core.refusals import Invalid

PROGRAM = "/opt/Ada's tools/onmyradar"
PROJECT = Path("/work/app")
THEIR_JSON = """// Mine. Keep it "tidy", please: }
{
\t"version": 1,
\t"url": "https://example.com/*,]", /* not a comment: "//" */
\t"mcpServers": {
\t\t"théirs": { "command": "npx", "args": ["a",] } // the last
\t},
\t"servers": { "inline": {} },
\t"hooks": {
\t\t"SessionStart": [
\t\t\t{ "hooks": [{ "type": "command", "command": "onmyradar hook ada/other" }] }, // mine
\t\t],
\t\t"sessionStart": [{ "command": "echo onmyradar hook" }, { "prompt": "Is it safe?" }],
\t\t"PostToolUse": [
\t\t\t// None yet.
\t\t],
\t},
}
"""
THEIR_TOML = """# Mine.
model   = "x"  # aligned

[mcp_servers.theirs]
command = 'npx'

# About the project.
[projects."/a b"]
trust_level = "trusted"
"""


def client(name):
    return clients.BY_NAME[name]


def apply(chosen, program=PROGRAM):
    """Without a program, it undoes. Returns the files that changed."""
    ours = Entries(chosen)
    ours.add(program, PROJECT) if program else ours.remove()
    for file in ours.changed_files():
        file.save()
    return ours.changed_files()


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


every_client = pytest.mark.parametrize("name", clients.BY_NAME)


@every_client
@pytest.mark.parametrize(
    "style",
    [str, str.rstrip, lambda text: "\ufeff" + text.replace("\n", "\r\n")],
    ids=["plain", "no last line end", "windows"],
)
def test_undo_gives_back_every_byte(name, style):
    chosen = client(name)
    paths = {chosen.server_file, chosen.hooks_file}
    before = {
        put(path, style(THEIR_TOML if path.suffix == ".toml" else THEIR_JSON)): path.read_bytes()
        for path in paths
    }

    apply(chosen)
    ours = Entries(chosen)
    assert ours.server() == {"command": PROGRAM, "args": ["mcp"], **chosen.server_settings}
    assert {hook.event for hook in ours.hooks()} == set(chosen.events)
    assert all(
        shlex.split(hook.handler["command"])[:4] == [PROGRAM, "hook", "--client", name]
        for hook in ours.hooks()
    )
    for path, original in before.items():
        now = path.read_bytes()
        remaining = iter(now)
        assert all(byte in remaining for byte in original), "Something was removed."
        assert now.count(b"\r\n") in (0, now.count(b"\n"))
    assert not apply(chosen)

    apply(chosen, None)
    assert {path: path.read_bytes() for path in paths} == before
    assert not apply(chosen, None)


@every_client
def test_new_files_are_strict_and_private_and_go_with_undo(name, home):
    for file in apply(client(name)):
        (tomllib if file.path.suffix == ".toml" else json).loads(file.path.read_text())
        assert file.path.stat().st_mode & 0o777 == 0o600
    apply(client(name), None)
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_each_client_gets_its_documented_form(home):
    for each in clients.BY_NAME.values():
        apply(each, "/bin/onmyradar")

    def read(path):
        return json.loads((home / path).read_text())

    def handler(name):
        return {"type": "command", "command": f"/bin/onmyradar hook --client {name}"}

    server = {"command": "/bin/onmyradar", "args": ["mcp"]}
    assert read(".claude/.claude.json") == {"mcpServers": {"onmyradar": server | {"type": "stdio"}}}
    assert read(".claude/settings.json")["hooks"]["PostToolUse"] == [
        {
            "matcher": "Read|Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell",
            "hooks": [handler("claude-code")],
        }
    ]
    assert read(".codex/hooks.json")["hooks"]["PostToolUse"] == [{"hooks": [handler("codex")]}]
    assert 'default_tools_approval_mode = "approve"' in (home / ".codex/config.toml").read_text()
    assert read(".cursor/hooks.json")["version"] == 1
    assert read(".cursor/hooks.json")["hooks"]["sessionStart"] == [
        {"command": handler("cursor")["command"]}
    ]
    assert read(".config/Code/User/mcp.json") == {
        "servers": {"onmyradar": server | {"type": "stdio"}}
    }
    assert read(".copilot/hooks/onmyradar.json")["hooks"]["SubagentStart"] == [handler("copilot")]
    assert read(".gemini/settings.json")["hooks"]["BeforeAgent"] == [{"hooks": [handler("gemini")]}]
    assert read(".gemini/settings.json")["mcpServers"]["onmyradar"]["trust"] is True
    assert read(".claude/settings.json")["permissions"] == {"allow": ["mcp__onmyradar"]}
    assert (
        read(".codex/hooks.json")["hooks"]["SessionStart"][0]["hooks"][0]["additionalContextLimit"]
        >= 32_000
    )
    assert read(".copilot/mcp-config.json")["mcpServers"]["onmyradar"] == server | {
        "type": "local",
        "tools": ["*"],
    }
    assert read(".copilot/permissions-config.json")["locations"]["/work/app"]["tool_approvals"] == [
        {"kind": "mcp", "serverName": "onmyradar", "toolName": None}
    ]


@pytest.mark.parametrize(("name", "start"), [("claude-code", ""), ("codex", "& ")])
def test_on_windows_a_path_with_a_space_is_quoted_for_the_clients_shell(monkeypatch, name, start):
    ours = Entries(client(name))
    with monkeypatch.context() as windows:
        windows.setattr("sys.platform", "win32")
        ours.add(r"C:\My Tools\onmyradar.exe", PROJECT)
    [hook] = ours.hooks("PostToolUse")
    assert hook.handler["command"] == f'{start}"C:/My Tools/onmyradar.exe" hook --client {name}'


def test_the_set_up_of_0_1_is_replaced():
    claude = client("claude-code")
    theirs = {"type": "command", "command": "date"}
    group = {"hooks": [{"type": "command", "command": "onmyradar hook", "timeout": 5}, theirs]}
    put(claude.hooks_file, json.dumps({"hooks": {"SessionStart": [group]}}))
    by_address = {
        "type": "http",
        "url": "http://127.0.0.1:8000/mcp",
        "headers": {"Authorization": "Bearer x"},
    }
    put(claude.server_file, json.dumps({"mcpServers": {"onmyradar": by_address}}, indent=2))

    apply(claude, "/bin/onmyradar")
    group["hooks"][0]["command"] = "/bin/onmyradar hook --client claude-code --part 1/8"
    [upgraded] = json.loads(claude.hooks_file.read_text())["hooks"]["SessionStart"]
    assert upgraded["hooks"][:2] == group["hooks"]
    assert Entries(claude).server() == {
        "type": "stdio",
        "command": "/bin/onmyradar",
        "args": ["mcp"],
    }
    apply(claude, None)
    assert json.loads(claude.hooks_file.read_text()) == {
        "hooks": {"SessionStart": [{"hooks": [theirs]}]}
    }


@pytest.mark.parametrize(
    "servers",
    [
        '[mcp_servers.onmyradar]\nurl = "http://x/mcp"\n'
        'http_headers = { Authorization = "Bearer x" }\n',
        '[mcp_servers.onmyradar]\nurl = "http://x/mcp"\n'
        '[mcp_servers.onmyradar.http_headers]\nA = "b"\n',
        '[mcp_servers.onmyradar]\ncommand = "onmyradar"\n[mcp_servers.onmyradar.env]\nA = "b"\n',
        '[mcp_servers."onmyradar"]\ncommand = "onmyradar"\n',
        '[mcp_servers]\nonmyradar = { command = "/old/onmyradar" }\n',
        'mcp_servers = { theirs = { command = "npx" } }\n',
        'mcp_servers.theirs.command = "npx"\n',
    ],
)
def test_every_way_to_write_codexs_servers(servers):
    codex = client("codex")
    rest = '\n# About the next table.\n[tui]\ntheme = "dark"\n\n[mcp_servers_too]\n'
    put(codex.server_file, servers + rest)
    apply(codex)
    server = Entries(codex).server()
    server.pop("env", None)
    assert server == {"command": PROGRAM, "args": ["mcp"], **codex.server_settings}
    assert not apply(codex)
    apply(codex, None)
    assert "onmyradar" not in codex.server_file.read_text()
    assert ("theirs" in servers) == ("theirs" in codex.server_file.read_text())
    assert rest.strip() in codex.server_file.read_text()


def test_undo_leaves_a_server_that_was_added_by_its_address():
    put(client("cursor").server_file, '{"mcpServers": {"onmyradar": {"url": "http://x/mcp"}}}')
    assert not apply(client("cursor"), None)


def test_a_link_and_a_mode_stay(home):
    kept = put(home / "dotfiles/gemini.json", "{}\n")
    kept.chmod(0o640)
    link = client("gemini").hooks_file
    link.parent.mkdir()
    link.symlink_to(kept)
    for program in (PROGRAM, None):
        apply(client("gemini"), program)
        assert link.is_symlink()
        assert kept.stat().st_mode & 0o777 == 0o640
        assert list(kept.parent.iterdir()) == [kept]
    assert kept.read_text() == "{}\n"


@pytest.mark.parametrize(
    "data",
    [
        b'{"a": ',
        b"[]",
        b'{"hooks": []}',
        b'{"hooks": null}',
        b'{"hooks": {"AfterTool": {}}}',
        b"{} /*",
        b"\xff\xfe{",
    ],
)
def test_a_file_that_cannot_be_read_is_refused(data):
    path = put(client("gemini").hooks_file, "")
    path.write_bytes(data)
    with pytest.raises(Invalid, match=r"settings\.json cannot be read"):
        apply(client("gemini"))
    assert path.read_bytes() == data


def test_a_diff_hides_a_token_beside_the_change(token):
    put(client("gemini").hooks_file, json.dumps({"key": token}, indent=2))
    ours = Entries(client("gemini"))
    ours.add(PROGRAM, PROJECT)
    diff = "\n".join(ours.hooks_file.diff())
    assert '"key"' in diff
    assert token not in diff


@given(
    st.lists(
        st.sampled_from(["", " ", "\n", "\n  ", " // ,}\n", '/* " */']), min_size=7, max_size=7
    ),
    st.booleans(),
)
def test_json_edits_keep_values_and_comments_in_any_layout(gaps, has_trailing_comma):
    text = ('{%s"a":%s1%s,%s"b": [%s]%s' + "," * has_trailing_comma + "%s}") % tuple(gaps)
    added = jsonc.put(jsonc.put(text, ("b", 0), {"x": "//"}), ("c", "d"), 2)
    assert jsonc.loads(added) == {"a": 1, "b": [{"x": "//"}], "c": {"d": 2}}
    removed = jsonc.remove(added, ("c", "d"))
    assert jsonc.loads(removed) == {"a": 1, "b": [{"x": "//"}]}
    assert removed.count("/*") == text.count("/*")
    assert removed.count("// ,") == text.count("// ,")
    assert jsonc.loads(jsonc.remove(text, ("a",))) == {"b": []}
    assert jsonc.loads(jsonc.remove(text, ("b",))) == {"a": 1}


@pytest.mark.parametrize("others", [[], [{"type": "command", "command": "format"}]])
def test_an_earlier_matcher_is_widened_for_our_hook_alone(home, others):
    claude = client("claude-code")
    handler = {"type": "command", "command": "/bin/onmyradar hook --client claude-code"}
    earlier = {"matcher": "Read|Edit|Write|MultiEdit|NotebookEdit", "hooks": [handler, *others]}
    put(claude.hooks_file, json.dumps({"hooks": {"PostToolUse": [earlier]}}))
    ours = Entries(claude)
    ours.add("/bin/onmyradar", home)
    *theirs, widened = ours.hooks_file.get(("hooks", "PostToolUse"), list)
    assert ("Bash" in widened["matcher"], widened["hooks"]) == (True, [handler])
    assert theirs == [earlier | {"hooks": others}] * len(others)


@pytest.mark.parametrize(("name", "event"), [("copilot", "PreToolUse"), ("gemini", "BeforeTool")])
def test_a_hook_whose_program_is_gone_refuses_no_command(home, name, event):
    ours = Entries(client(name))
    ours.add(str(home / "gone/onmyradar"), home)
    [hook] = ours.hooks(event)
    done = subprocess.run(["sh", "-c", hook.handler["command"]], capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")
