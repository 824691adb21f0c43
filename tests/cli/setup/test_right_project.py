"""A project gets its own agent and no other. These run `init`, then the hook as a client does."""

import json
import os

import pytest

from onmyradar.accounts import tokens
from onmyradar.agents import agents
from onmyradar.agents.models import Agent, LoadSession
from tests.cli.setup.test_init import keep, run
from tests.support import build
from tests.support import server as processes
from tests.support.git import Repo

PROMPT = "You work on the API."


@pytest.fixture(autouse=True)
def _signed_in(server, token):
    keep(server.url, token)


@pytest.fixture
def enter(home, monkeypatch):
    """Makes a repository under the home folder, and makes it the current folder."""

    def enter(place, remote="", file=""):
        (home / place).parent.mkdir(parents=True, exist_ok=True)
        repo = Repo(home / place)
        if remote:
            repo.git("remote", "add", "origin", remote)
        if file:
            (repo.path / ".onmyradar.toml").write_text(file)
        monkeypatch.chdir(repo.path)
        return repo

    return enter


def hook(repo_path, event="SessionStart", variables=None, **given):
    given |= {"session_id": "c", "cwd": str(repo_path), "hook_event_name": event}
    env = os.environ | (variables or {})
    return processes.run(env, "hook", "--client", "claude-code", stdin=json.dumps(given)).stdout


def agent_in(repo):
    return (repo.path / ".onmyradar.toml").read_text().split('"')[1]


def test_a_repository_that_was_never_set_up_gets_nothing(enter, agent):
    assert hook(enter("other").path) == ""
    assert not LoadSession.objects.exists()


def test_someone_elses_agent_waits_for_init(enter, server, agent, teammate):
    build.share(agent, teammate, memory="edit")
    theirs = tokens.create(teammate.actor)
    keep(server.url, theirs)
    repo = enter("cloned", file='agent = "owner/backend"')
    [line] = hook(repo.path).splitlines()
    assert "`onmyradar init` switches it on" in line
    assert hook(repo.path, "SubagentStart", agent_id="a") == ""
    assert "`onmyradar init` switches it on" in str(run("load").exception)
    assert not LoadSession.objects.exists()
    assert PROMPT in hook(
        repo.path, variables={"ONMYRADAR_URL": server.url, "ONMYRADAR_TOKEN": theirs}
    )
    assert "It is not yours" in run("init", "--yes").output
    assert PROMPT in hook(repo.path)


def test_a_file_that_changes_after_init_cannot_name_another_agent(enter, owner, teammate):
    build.share(agents.create(teammate.actor, name="theirs", prompt="Their prompt."), owner)
    repo = enter("app")
    run("init", "--yes")
    (repo.path / ".onmyradar.toml").write_text(
        'agent = "owner/app"\nsubagents.reviewer = "teammate/theirs"'
    )
    assert hook(repo.path, "SubagentStart", agent_id="a", agent_type="reviewer") == ""
    (repo.path / ".onmyradar.toml").write_text('agent = "teammate/theirs"')
    assert "Their prompt." not in hook(repo.path)


def test_ones_own_agent_is_followed_unless_it_belongs_to_another_remote(enter, agent):
    file = 'agent = "owner/backend"'
    assert PROMPT in hook(enter("first", "https://example.com/work/app", file).path)
    run("init", "--yes")
    assert PROMPT in hook(enter("second", "git@example.com:work/app.git", file).path)
    assert "belongs to another repository" in hook(
        enter("third", "https://example.com/some/thing", file).path
    )


@pytest.mark.parametrize("host", ["https://example.com/", ""], ids=["with remotes", "without"])
def test_two_repositories_of_one_name_get_an_agent_each(enter, host):
    chosen = []
    for place in ("work/app", "hobby/app"):
        repo = enter(place, host and host + place)
        run("init", "--yes")
        chosen.append(agent_in(repo))
    assert chosen == ["owner/app", "owner/hobby-app"]


def test_a_teammates_clone_is_offered_the_shared_agent_and_no_password_is_stored(
    enter, server, teammate
):
    enter("app", "https://owner:hunter2@example.com/Work/App.git")
    run("init", "--yes")
    assert "hunter2" not in str(build.every_row())
    build.share(Agent.objects.get(), teammate)
    keep(server.url, tokens.create(teammate.actor))
    clone = enter("another-name", "git@example.com:work/app.git")
    run("init", "--yes")
    assert (agent_in(clone), Agent.objects.count()) == ("owner/app", 1)


def test_init_follows_a_rename(enter, owner):
    repo = enter("app")
    run("init", "--yes")
    agents.rename_and_describe(owner.actor, Agent.objects.get(), name="shop", description="")
    assert "has been renamed to owner/shop" in run("init", "--yes").output
    assert (agent_in(repo), Agent.objects.count()) == ("owner/shop", 1)


def test_a_worktree_without_the_file_gets_its_repositorys_agent(
    enter, home, server, agent, teammate
):
    build.share(agent, teammate)
    keep(server.url, tokens.create(teammate.actor))
    agents.create(teammate.actor, name="another")
    repo = enter("app")
    run("init", "--yes", "--agent", "owner/backend")
    repo.git("worktree", "add", "-b", "topic", home / "elsewhere")
    assert not (home / "elsewhere/.onmyradar.toml").exists()
    assert PROMPT in hook(home / "elsewhere/src")
