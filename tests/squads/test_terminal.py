"""`memory` and `load`, as real commands."""

import pytest

from onmyradar.agents import agents
from onmyradar.agents.models import LoadSession
from tests.support.server import environment, free_port, run


@pytest.mark.parametrize("target", ["research", "backend"])
def test_what_is_written_is_then_read_found_and_listed(server, squad, target):
    assert (
        run(server.env, "memory", "write", target, "- Quarterly \x1b[31mfigures lag").stderr == ""
    )
    assert "Quarterly \ufffd[31mfigures lag" in run(server.env, "memory", "read", target).stdout
    found = run(server.env, "memory", "query", "quarterly").stdout
    assert f"/{target}  [" in found
    assert "figures lag" in found
    assert "acme  [layer] system (r1)" in run(server.env, "memory", "list").stdout


def test_a_load_cannot_drive_the_terminal(server, owner):
    agents.create(owner.actor, name="loud", prompt="A \x1b]0;title")
    assert "A \ufffd]0;title" in run(server.env, "load", "loud").stdout


def test_a_name_that_is_both_an_agent_and_a_squad_must_say_which(server, owner, squad):
    agents.create(owner.actor, name="research")
    assert (
        "squad:acme/research, agent:owner/research"
        in run(server.env, "memory", "read", "research").stderr
    )
    assert "Text of state." in run(server.env, "memory", "read", "squad:research").stdout


def test_load_gives_the_same_in_process_and_from_a_server(server, squad, token, tmp_path):
    remote = environment(tmp_path, ONMYRADAR_URL=server.url, ONMYRADAR_TOKEN=token)
    here, there = (
        run(env, "load", "--budget", 2_000).stdout.split("\n", 1)[1] for env in (server.env, remote)
    )
    assert here == there
    assert "Text of goals." in here
    assert [session.tool for session in LoadSession.objects.all()] == ["command line"] * 2
    for variables, arguments, cause in [
        ({}, ["backnd"], "Did you mean owner/backend"),
        ({"ONMYRADAR_TOKEN": "wrong"}, [], "refused ONMYRADAR_TOKEN"),
        ({"ONMYRADAR_URL": f"http://127.0.0.1:{free_port()}"}, [], "cannot be reached"),
    ]:
        failed = run(remote | variables, "load", *arguments)
        assert (failed.returncode, failed.stderr.count("\n"), cause in failed.stderr) == (
            1,
            1,
            True,
        ), failed.stderr
