"""Linking an agent, and a badge that only a check of the code can clear."""

import re

import pytest

from onmyradar.agents import agents
from onmyradar.briefs import bindings, brief_reading, brief_writing, linking
from onmyradar.briefs.models import Binding
from onmyradar.core.refusals import Invalid, Refusal
from onmyradar.repositories import repositories
from onmyradar.repositories.models import AgentLink
from onmyradar.review import changes, undo
from onmyradar.sharing import ownership
from tests.support import build
from tests.support.build import refused
from tests.support.git import Repo
from tests.support.server import environment, migrated, run

PAGE = "/agents/owner/backend/briefs/deploy/"


@pytest.fixture
def label(owner, agent, run_checks):
    def label():
        run_checks()
        return brief_reading.get(owner.actor, agent, "deploy").freshness.label

    return label


@pytest.fixture
def brief(owner, agent, linked, label):
    brief = build.brief(
        owner.actor,
        agent,
        body="The limit in api.py is 10. Run `deploy/run.sh`, not `nowhere/x.py`.",
    )
    assert label() == "up to date"
    return brief


@pytest.fixture
def behind(repo, brief, label):
    repo.commit("Raise the limit", "src/api.py")
    assert label() == "1 commit behind"


def test_a_linked_agents_briefs_cover_what_they_name_on_the_default_branch(
    admin, owner, agent, repo, label
):
    repo.git("branch", "-m", "trunk")
    by_hand, _ = (
        build.brief(owner.actor, agent, name, body="See api.py") for name in ("by-hand", "deploy")
    )
    repository = repositories.register(admin.actor, location=str(repo.path))
    bindings.bind(admin.actor, repository_id=repository.pk, brief_id=by_hand.pk, paths="deploy")
    linking.add(admin.actor, location=f"{repo.path}/", agent="owner/backend")
    build.brief(owner.actor, agent, "later")
    label()
    covered = dict(
        Binding.objects.filter(repository__branch="trunk").values_list("brief__name", "paths")
    )
    assert covered == {"by-hand": ["deploy"], "deploy": ["src/api.py"], "later": []}
    linking.unlink(admin.actor, repository.pk, agent="backend")
    assert Binding.objects.get().brief == by_hand


def test_no_save_restore_or_change_of_paths_lifts_a_warning(web, owner, agent, call, behind, label):
    assert "still marked 1 commit behind" in call(
        "save_agent_brief", name="deploy", old="in api.py is", new="is"
    )
    assert label() == "1 commit behind"
    brief_writing.restore_revision(owner.actor, agent, name="deploy", number=1, base=2)
    call("save_agent_brief", name="deploy", paths=["README.md"])
    assert label() == "1 commit behind"
    assert "Raise the limit" in web.get(PAGE).text


def test_taking_a_missing_path_out_of_the_text_keeps_the_drift(repo, call, brief, label):
    call("save_agent_brief", name="deploy", paths=["src"])
    repo.remove("deploy/run.sh")
    assert label() == "drift"
    call("save_agent_brief", name="deploy", old="`deploy/run.sh`", new="it")
    assert label() == "drift"


def test_mark_as_current_means_the_commit_that_the_page_showed(web, repo, behind, label):
    shown = re.search(r'name="commit" value="(\w+)"', web.get(PAGE).text)[1]
    repo.commit("Unseen", "src/api.py")
    assert label() == "2 commits behind"
    web.post(f"{PAGE}freshness/", {"commit": shown})
    assert label() == "1 commit behind"
    assert re.search(f"Verified by owner .*{shown[:7]}", web.get(PAGE).text)


def test_the_editors_box_verifies_with_or_without_a_change(web, brief, behind, label):
    commit = re.search(r'name="verified" value="(\w+)"', web.get(f"{PAGE}edit/").text)[1]
    web.post(f"{PAGE}edit/", brief.content | {"base": 1, "verified": commit})
    assert label() == "up to date"


def test_an_agent_learns_what_changed_and_verifies_at_a_commit_that_is_pushed_later(
    web, repo, call, behind, label
):
    assert re.search(
        r"(?s)Raise the limit \(src/api.py\).*verified_at", call("get_agent_brief", name="deploy")
    )
    repo.git("switch", "-qc", "work")
    repo.commit("Not pushed yet", "src/api.py")
    call("save_agent_brief", name="deploy", verified_at=repo.head[:9].upper())
    assert label() == "1 commit behind"
    assert "Verified by Claude Code for owner" in web.get(PAGE).text
    repo.git("branch", "-f", "main")
    assert label() == "up to date"
    with refused(Refusal, "not a commit id"):
        call("save_agent_brief", name="deploy", old="10", new="20", verified_at="HEAD")


def test_undoing_a_session_takes_back_its_verification(
    owner, agent, bot, repo, call, behind, label
):
    call("save_agent_brief", name="deploy", old="10", new="20", verified_at=repo.head)
    assert label() == "up to date"
    undo.undo_session(owner.actor, agent, session_id=bot.session_id)
    assert label() == "1 commit behind"


def test_undoing_a_session_takes_back_the_paths_that_it_chose(owner, agent, bot, call, brief):
    before = Binding.objects.values("paths", "takes_named_paths").get()
    call("save_agent_brief", name="deploy", old="10", new="20", paths=["deploy"])
    call("save_agent_brief", name="deploy", paths=["."])
    undo.undo_session(owner.actor, agent, session_id=bot.session_id)
    assert Binding.objects.values("paths", "takes_named_paths").get() == before


def test_undo_leaves_the_paths_that_a_person_has_chosen_since(owner, agent, bot, call, brief):
    call("save_agent_brief", name="deploy", old="10", new="20", paths=["."])
    brief_writing.choose_paths(owner.actor, agent, name="deploy", paths=["deploy"])
    undo.undo_session(owner.actor, agent, session_id=bot.session_id)
    assert Binding.objects.get().paths == ["deploy"]


def test_undo_shows_and_takes_back_a_verification_without_a_change_of_text(
    web, teammate, agent, bot, repo, call, behind, label
):
    build.memory(bot, agent)
    call("save_agent_brief", name="deploy", paths=["deploy"], verified_at=repo.head)
    address = f"/agents/owner/backend/review/sessions/{bot.session_id}/undo/"
    assert "chose the paths of, verified this brief" in web.get(address).text
    build.share(agent, teammate, "view", "edit")
    undo.undo_session(teammate.actor, agent, session_id=bot.session_id)
    assert label() == "up to date"  # The teammate may not change briefs.
    assert "Take back the rest" in web.get(address).text
    web.post(address)
    assert label() == "1 commit behind"
    assert "Take back the rest" not in web.get(address).text


def test_a_session_that_only_verified_is_listed_and_can_be_undone(
    web, owner, agent, bot, repo, call, behind, label
):
    for _ in range(2):
        call("save_agent_brief", name="deploy", verified_at=repo.head)
    assert label() == "up to date"
    assert "Verified" in web.get("/review/").text
    assert f"{bot.session_id}/undo/" in web.get("/agents/owner/backend/review/").text
    assert changes.counts(owner.actor) == {agent.pk: 1}
    undo.undo_session(owner.actor, agent, session_id=bot.session_id)
    assert (label(), changes.counts(owner.actor), agent.briefs.get().revision) == (
        "1 commit behind",
        {},
        1,
    )


def test_a_verified_brief_follows_a_covered_path_that_moved(repo, call, brief, label):
    call("save_agent_brief", name="deploy", paths=["src/api.py"])
    repo.move("src/api.py", "src/server.py")
    assert label() == "drift"
    call("save_agent_brief", name="deploy", verified_at=repo.head)
    assert (label(), Binding.objects.get().paths) == ("up to date", ["src/server.py"])


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("*.py", "deep/er/x.py", "src/x.txt"),
        ("src/*", "src/sub/x", "README.md"),
        ("**/[id]/*.js", "a/[id]/b.js", "a/i/b.js"),
    ],
)
def test_globs(repo, call, brief, label, pattern, inside, outside):
    repo.commit("Start", inside)
    label()
    call("save_agent_brief", name="deploy", paths=[pattern], verified_at=repo.head)
    repo.commit("Outside", outside)
    assert label() == "up to date"
    repo.commit("Inside", inside)
    assert label() == "1 commit behind"


def test_the_form_has_the_paths_and_refuses_a_mistyped_one(web, call, brief):
    assert ">deploy/run.sh\nsrc/api.py</textarea>" in web.get(f"{PAGE}paths/").text
    page = web.post(f"{PAGE}paths/", {"paths": "src/apy.py"})
    assert (
        page.status_code,
        "Did you mean src/api.py" in page.text,
        "src/apy.py</textarea>" in page.text,
    ) == (
        422,
        True,
        True,
    )
    with refused(Refusal, "nothing at '\\*.rs'"):
        call("save_agent_brief", name="deploy", paths=["*.rs"])


def test_a_brief_without_a_repository_is_not_doubted(call):
    assert "do not apply" in call(
        "save_agent_brief", name="a", description="d", body="b", verified_at="a" * 40
    )
    assert "· not checked\n" in call("get_agent_brief", name="a")


@pytest.mark.parametrize("covered", ["links/api.py", "links", "current/api.py"])
def test_a_symlink_is_followed(repo, call, brief, label, covered):
    (repo.path / "links").mkdir()
    (repo.path / "links/api.py").symlink_to("../src/api.py")
    (repo.path / "current").symlink_to("src")
    repo.commit("Link")
    label()
    call("save_agent_brief", name="deploy", paths=[covered], verified_at=repo.head)
    assert label() == "up to date"
    repo.commit("Change the target", "src/api.py")
    assert label() == "1 commit behind"


def test_a_path_in_a_submodule_follows_the_submodule(repo, call, brief, label):
    def point_at(digit):
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},vendor/lib")
        repo.git("commit", "-qm", "Move the submodule")

    point_at("1")
    label()
    call("save_agent_brief", name="deploy", paths=["vendor/lib/src/x.c"], verified_at=repo.head)
    assert label() == "up to date"
    point_at("2")
    assert label() == "1 commit behind"


def test_a_sha_256_repository(admin, owner, agent, label, tmp_path):
    repo = Repo(tmp_path / "modern", "--object-format=sha256")
    linking.add(admin.actor, location=str(repo.path), agent="backend")
    build.brief(owner.actor, agent)
    assert label() == "up to date"
    repo.commit("Later", "README.md")
    assert label() == "1 commit behind"


def test_another_branch_is_compared_and_not_called_rewritten(
    admin, repo, linked, call, behind, label
):
    call("save_agent_brief", name="deploy", verified_at=repo.head)
    assert label() == "up to date"
    repo.git("branch", "release", "HEAD~")
    repositories.change(admin.actor, linked.pk, location="", branch="release")
    assert label() == "1 commit behind"


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("/srv/app", "/srv/app/"),
        ("/srv/app", "file:///srv/app/.git"),
        ("https://x.example/a.git", "https://u:p@x.example/a/"),
    ],
)
def test_one_location_written_two_ways_is_a_duplicate(admin, first, again):
    repositories.register(admin.actor, location=first, branch="main")
    with refused(Invalid, "registered already"):
        repositories.register(admin.actor, location=again, branch="main")


def test_the_list_counts_no_deleted_agents_briefs(client, admin, owner, agent, brief):
    build.sign_in(client, admin)
    assert "<span>1 agent</span><span>1 brief</span>" in client.get("/repositories/").text
    agents.delete(owner.actor, agent)
    assert "<span>0 agents</span><span>0 briefs</span>" in client.get("/repositories/").text


def test_the_commands(repo, tmp_path):
    env = migrated(environment(tmp_path))
    run(env, "user", "add", "ada", "--admin", "--password-stdin", stdin=build.PASSWORD)
    run(env, "agent", "create", "backend")
    assert (
        "Linked backend to app"
        in run(env, "repository", "add", ".", "--agent", "backend", cwd=repo.path).stdout
    )
    run(env, "housekeep")
    repo.commit("Later", "README.md")
    run(env, "housekeep")
    assert (
        run(env, "repository", "list").stdout
        == f"{repo.path} (main) — ada/backend — at {repo.head[:7]}\n"
    )
    assert run(env, "repository", "remove", repo.path).stdout == "Removed app.\n"


def test_an_agent_is_linked_by_its_address_from_before_a_transfer(
    admin, owner, teammate, agent, repo
):
    ownership.transfer_agent(owner.actor, agent, username="teammate")
    linking.add(admin.actor, location=str(repo.path), agent="owner/backend")
    assert AgentLink.objects.get().agent == agent


def test_a_path_that_a_revision_adds_is_covered(repo, call, brief, label):
    call("save_agent_brief", name="deploy", old="is 10.", new="is 10, as README.md says.")
    for number in range(3):
        repo.commit(f"Change {number}", "README.md")
    assert label() == "3 commits behind"


def test_a_named_file_that_is_committed_later_is_covered(repo, brief, label):
    repo.commit("Add it", "nowhere/x.py")
    assert label() == "1 commit behind"
    repo.commit("Change it", "nowhere/x.py")
    assert label() == "2 commits behind"


def test_a_path_that_a_revision_drops_keeps_its_warning_and_adds_no_more(repo, call, behind, label):
    repo.commit("Not checked yet", "src/api.py")
    call("save_agent_brief", name="deploy", body="Run `deploy/run.sh`.", revision=1)
    assert label() == "2 commits behind"
    repo.commit("No longer named", "src/api.py")
    repo.commit("Still named", "deploy/run.sh")
    assert label() == "3 commits behind"
    subjects = [commit["subject"] for commit in Binding.objects.get().commits]
    assert subjects == ["Still named", "Not checked yet", "Raise the limit"]


def test_a_named_tail_stays_covered_when_another_file_gets_the_same_name(repo, brief, label):
    repo.commit("A namesake", "lib/api.py")
    assert label() == "up to date"
    repo.commit("The one that was meant", "src/api.py")
    assert label() == "1 commit behind"


@pytest.mark.parametrize("way", ["unbind", "unlink", "remove", "elsewhere"])
def test_binding_again_vouches_for_nothing(
    client, admin, repo, linked, brief, behind, label, way, tmp_path
):
    build.sign_in(client, admin)
    page = f"/repositories/{linked.pk}/"
    if way == "unbind":
        client.post(f"{page}unbind/{brief.pk}/")
    elif way == "unlink":
        client.post(f"{page}link/", {"agent": "backend", "unlink": 1})
    elif way == "remove":
        client.post(f"{page}remove/")
        linked = repositories.register(admin.actor, location=str(repo.path))
    else:
        other = repositories.register(admin.actor, location=str(Repo(tmp_path / "other").path))
        bindings.bind(admin.actor, repository_id=other.pk, brief_id=brief.pk)
    assert not linked.bindings.exists()
    repo.commit("While it was not bound", "src/api.py")
    repo.commit("Not covered", "README.md")
    if way == "unlink":
        linking.link(admin.actor, linked.pk, agent="backend")
    else:
        client.post(f"/repositories/{linked.pk}/bind/", {"brief": brief.pk, "paths": ""})
    assert label() == "2 commits behind"


def test_binding_a_bound_brief_keeps_its_paths_unless_others_are_given(
    admin, owner, agent, linked, brief, tmp_path
):
    def bind(repository, paths):
        bindings.bind(admin.actor, repository_id=repository.pk, brief_id=brief.pk, paths=paths)
        return Binding.objects.get().paths

    brief_writing.choose_paths(owner.actor, agent, name="deploy", paths=["deploy"])
    other = repositories.register(admin.actor, location=str(Repo(tmp_path / "other").path))
    assert bind(linked, "") == bind(other, "") == ["deploy"]
    assert bind(other, ".") == []


def test_a_page_from_before_a_rename_still_marks_the_brief_as_current(
    web, owner, agent, repo, brief, behind
):
    brief_writing.rename(owner.actor, agent, name="deploy", new_name="release")
    web.post(f"{PAGE}freshness/", {"commit": repo.head, "base": 1, "identity": brief.identity})
    assert Binding.objects.get().awaited == repo.head
