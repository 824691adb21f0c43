"""Freshness against real git repositories."""

import re
import socket

import pytest

from onmyradar.briefs import bindings, brief_reading, brief_writing, checks, linking
from onmyradar.context import load
from onmyradar.core import limits
from onmyradar.core.refusals import Invalid
from onmyradar.mcp import registry
from onmyradar.repositories import git, repositories
from onmyradar.repositories.models import Repository
from tests.support import build
from tests.support.build import refused
from tests.support.server import free_port

PAGE = "/agents/owner/backend/briefs/deploy/"


@pytest.fixture
def bind(admin, owner, agent, repo):
    brief = build.brief(
        owner.actor, agent, body="Run `./deploy/run.sh:3`, see `never/there.py`, `../x` and `make`."
    )

    def bind(paths="src", location=str(repo.path), branch="main"):
        repository = repositories.register(admin.actor, location=location, branch=branch)
        bindings.bind(admin.actor, repository_id=repository.pk, brief_id=brief.pk, paths=paths)
        return repository

    return bind


@pytest.fixture
def shown(web, owner, agent, bot):
    """The state on the person's page, once the load and the tool are seen to give the same."""

    def shown():
        label = re.search(r'(?s)id="freshness".*?class="badge[^>]*>(.*?)<', web.get(PAGE).text)[1]
        read = registry.call(
            build.caller(owner), "get_agent_brief", {"session": bot.session_id, "name": "deploy"}
        )
        ending = (
            f"· {label}\n"
            if label == "up to date"
            else f"· {label}: read the code before trusting it\n"
        )
        assert ending in read
        assert ending in load.gather(owner.actor, agent).text("")
        return label

    return shown


@pytest.fixture
def check(admin, shown):
    def check():
        repositories.check_now(admin.actor, Repository.objects.get().pk)
        assert checks.run_due() == 1
        return shown()

    return check


def test_a_brief_goes_through_every_state(web, owner, agent, bot, repo, bind, shown, check):
    bind()
    assert shown() == "not checked"
    assert check() == "up to date"
    repo.commit("Outside", "README.md", "src-other/x")
    assert check() == "up to date"
    for number in range(3):
        repo.commit(f"Change <{number}>", "src/api.py", "README.md")
    assert check() == "3 commits behind"
    assert re.search(r"Change &lt;2&gt;<p[^>]*>src/api.py</p>", web.get(PAGE).text)

    brief_writing.revise(bot, agent, name="deploy", base=1, body="Run `deploy/run.sh`.")
    assert (shown(), check()) == ("3 commits behind", "3 commits behind")
    web.post(f"{PAGE}freshness/")
    assert check() == "up to date"
    repo.git("commit", "--amend", "-m", "Rewritten")
    assert check() == "drift"
    assert "The branch was rewritten" in web.get(PAGE).text

    web.post(f"{PAGE}freshness/")
    assert (shown(), check()) == ("not checked", "up to date")
    assert brief_reading.get(owner.actor, agent, "deploy").brief.revision == 2


@pytest.mark.parametrize("removed", ["deploy/run.sh", "src"])
def test_a_named_or_covered_path_that_is_gone_is_drift(web, repo, bind, check, removed):
    bind()
    check()
    repo.git("rm", "-rq", removed)
    repo.commit("Remove")
    assert check() == "drift"
    assert f"Missing from the branch: {removed}." in web.get(PAGE).text


def test_without_paths_every_commit_counts_and_the_repository_is_untouched(repo, bind, check):
    bind(paths="")
    check()
    repo.commit("Anywhere", "README.md")
    before = {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")}
    assert check() == "1 commit behind"
    assert {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")} == before


def test_a_verification_during_a_check_gets_a_check_of_its_own(
    owner, agent, repo, bind, shown, monkeypatch
):
    def fetch_then_save(mirror):
        head = fetch(mirror)
        monkeypatch.setattr(git.Mirror, "fetch", fetch)
        repo.commit("Meanwhile", "src/api.py")
        brief_writing.mark_current(owner.actor, agent, name="deploy")
        return head

    bind()
    fetch = git.Mirror.fetch
    monkeypatch.setattr(git.Mirror, "fetch", fetch_then_save)
    checks.run_due()
    assert shown() == "not checked"
    checks.run_due()
    assert shown() == "up to date"


def test_a_leading_hyphen_stays_a_value(admin, repo, bind, check):
    repo.commit("Odd", "--all/x")
    repo.git("update-ref", "refs/heads/--all", "HEAD")
    bind(paths="--all", branch="--all")
    assert check() == "up to date"


@pytest.mark.parametrize(
    "location", ["--upload-pack=x", "ext::sh -c x", "http://x/y", "git://x/y", "ssh://-oX/y", "app"]
)
def test_other_transports_are_refused(admin, location):
    with refused(Invalid, "must be an https"):
        repositories.register(admin.actor, location=location, branch="main")


@pytest.mark.parametrize("paths", ["../x", "\n".join(map(str, range(51)))])
def test_bad_paths_are_refused(admin, bind, paths):
    binding = bind(paths="\n".join(map(str, range(50)))).bindings.get()
    with refused(Invalid):
        bindings.bind(
            admin.actor, repository_id=binding.repository_id, brief_id=binding.brief_id, paths=paths
        )


def test_a_failed_check_keeps_the_baseline_and_tells_only_administrators_why(
    web, admin, repo, bind, check
):
    repository = bind()
    check()
    repo.commit("Later", "src/api.py")
    repo.git("branch", "-m", "trunk")
    assert check() == "not checked"
    assert "no branch named main" not in web.get(PAGE).text
    repositories.change(admin.actor, repository.pk, location="", branch="main")
    assert "no branch named main" in repositories.get(admin.actor, repository.pk).error
    repositories.change(admin.actor, repository.pk, location="", branch="trunk")
    assert check() == "1 commit behind"


@pytest.mark.parametrize("credentials", ["hunter2", "user:hunter2", "user:hunter2%40x"])
def test_an_unreachable_repository_is_explained_without_its_credentials(
    client, admin, bind, caplog, credentials
):
    repository = bind(location=f"https://{credentials}@127.0.0.1:{free_port()}/app.git")
    checks.run_due()
    build.sign_in(client, admin)
    pages = client.get("/repositories/").text + client.get(f"/repositories/{repository.pk}/").text
    assert "unable to access" in pages
    assert "hunter2" not in pages + caplog.text
    assert "deploy/run.sh" not in pages


def test_a_hanging_repository_times_out(bind, check, monkeypatch):
    monkeypatch.setattr(limits, "GIT_SECONDS", 2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        bind(location=f"https://127.0.0.1:{silent.getsockname()[1]}/app.git")
        assert check() == "not checked"
    assert Repository.objects.get().error == "git ls-remote got no answer within 2 seconds."


def test_a_removed_repositorys_mirror_is_purged(admin, bind, check, settings):
    repository = bind()
    check()
    repositories.purge()
    assert list(settings.DATA_FOLDER.glob("repositories/*.git"))
    linking.remove(admin.actor, repository.pk)
    repositories.purge()
    assert not list(settings.DATA_FOLDER.glob("repositories/*.git"))


def test_a_shallow_clone_with_a_submodule(repo, bind, check, tmp_path):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/lib")
    repo.git("commit", "-qm", "Add a submodule")
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), tmp_path / "shallow")
    bind(paths="vendor\nvendor/lib", location=str(tmp_path / "shallow"))
    assert check() == "up to date"
