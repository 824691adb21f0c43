"""`onmyradar check`, and the question at the end of a turn, in a real checkout."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from onmyradar.accounts import tokens
from onmyradar.cli import backends, client_commands
from onmyradar.cli.check import working_tree
from onmyradar.cli.hook import own_edits, requests
from onmyradar.cli.hook.client_event import ClientEvent
from onmyradar.cli.hook.options import Options
from onmyradar.cli.local_backend import LocalBackend
from onmyradar.clients import QUESTION_OPENING
from onmyradar.core.refusals import Invalid
from onmyradar.memories import writing
from onmyradar.memories.models import Mention
from tests.repositories.test_changed_code import CODE, LIMIT
from tests.support import build
from tests.support.server import environment, run

RAISED = {"src/uploads.py": CODE.replace("50", "100")}
RENAMED = {"src/uploads.py": CODE.replace("resize_image", "scale")}


@pytest.fixture(autouse=True)
def _project(owner, agent, repo, monkeypatch):
    repo.write("Add uploads", {"src/uploads.py": CODE})
    build.memory(owner.actor, agent, "limit", body=LIMIT)
    build.memory(owner.actor, agent, "resize", body="Call `resize_image()`, not `numpy_thing`.")
    build.memory(owner.actor, agent, "script", body="Start with run.sh.")
    monkeypatch.chdir(repo.path / "src")
    monkeypatch.delenv("GITHUB_BASE_REF", raising=False)
    for module in (backends, client_commands):
        monkeypatch.setattr(module, "backend_for", lambda username: Backend(owner))


class Backend(LocalBackend):
    """The local backend on the test's database."""

    def __init__(self, owner):
        self._person = owner.actor


def check(*arguments):
    return CliRunner().invoke(client_commands.check, arguments, catch_exceptions=False)


def causes(*arguments):
    found = json.loads(check("--json", *arguments).output)
    return {each["name"]: [tuple(cause.values()) for cause in each["causes"]] for each in found}


def test_it_lists_what_the_branch_and_the_working_tree_outdate(owner, agent, repo):
    build.brief(owner.actor, agent, body="It is all in src/uploads.py.")
    assert check("--strict").exit_code == 0
    repo.git("switch", "-qc", "work")
    repo.remove("deploy/run.sh")
    repo.git("switch", "-q", "main")
    repo.write("Not ours", {"src/other.py": "numpy_thing = 1"})
    repo.git("switch", "-q", "work")
    repo.write("", {"src/uploads.py": "\n" + CODE.replace("50", "100").replace("resize_", "fit_")})
    assert (
        causes()
        == causes("main")
        == {
            "limit": [("`MAX_UPLOAD_MB` 50 → 100", "src/uploads.py", 2)],
            "resize": [("`resize_image` was probably renamed to `fit_image`", "src/uploads.py", 4)],
            "script": [("deploy/run.sh was removed", "deploy/run.sh", 0)],
            "deploy": [("it covers src/uploads.py, which has changed", "src/uploads.py", 1)],
        }
    )
    assert "script" not in causes("HEAD")
    assert (check().exit_code, check("--strict").exit_code) == (0, 1)
    assert (
        "::warning file=src/uploads.py,line=2,title=Outdates the memory limit::`MAX_UPLOAD_MB` "
        "50 → 100. See http://127.0.0.1:8000/agents/owner/backend/memory/limit/\n"
    ) in check("--format", "github").output


@pytest.mark.parametrize("has_perl_patterns", [True, False])
def test_what_moved_or_is_held_elsewhere_outdates_nothing(repo, monkeypatch, has_perl_patterns):
    if not has_perl_patterns:
        monkeypatch.setattr(working_tree.WorkingTree, "may_hold", lambda tree, words: tree.paths)
    repo.write("Use it", {"src/api.py": "resize_image()", "README.md": "MAX_UPLOAD_MB"})
    repo.write("", {"src/uploads.py": "", "lib/limits.py": "MAX_UPLOAD_MB = 50"})
    assert causes() == {}
    (repo.path / "lib/limits.py").unlink()
    assert causes() == {"limit": [("`MAX_UPLOAD_MB` was removed", "src/uploads.py", 0)]}


def test_a_new_file_of_the_same_name_is_a_move_only_if_it_is_alike(owner, agent, repo):
    build.memory(owner.actor, agent, "api", body="See src/api.py.")
    (repo.path / "src/api.py").unlink()
    repo.write("", {"other/api.py": "Unrelated"})
    assert causes() == {"api": [("src/api.py was removed", "src/api.py", 0)]}
    repo.write("", {"web/api.py": "First in src/api.py\nAnd more"})
    assert causes() == {"api": [("src/api.py moved to web/api.py", "src/api.py", 0)]}


def test_a_folder_has_moved_if_most_of_its_files_have(owner, agent, repo):
    repo.write("Add jobs", {f"src/jobs/{name}.py": f"def {name}(): ..." for name in "abc"})
    build.memory(owner.actor, agent, "jobs", body="Add a job in `src/jobs/`.")
    repo.git("rm", "-qr", "src/jobs")
    repo.write("", {"lib/tasks/a.py": "def a(): ..."})
    assert causes() == {"jobs": [("src/jobs was removed", "src/jobs", 0)]}
    repo.write("", {"lib/tasks/b.py": "def b(): ...\nmore"})
    assert causes() == {"jobs": [("src/jobs moved to lib/tasks", "src/jobs", 0)]}


def test_a_covered_prose_file_has_its_changed_line(owner, agent, repo):
    build.brief(owner.actor, agent, body="Follow README.md.")
    repo.write("", {"README.md": "First in README.md\nAnd more"})
    assert causes() == {"deploy": [("it covers README.md, which has changed", "README.md", 2)]}


def test_a_correction_or_a_verification_takes_it_off_the_list(owner, agent, repo, linked, call):
    build.brief(owner.actor, agent, body="It is all in src/uploads.py.")
    repo.git("switch", "-qc", "work")
    repo.write("Raise it", RAISED)
    repo.remove("deploy/run.sh")
    assert list(causes()) == ["limit", "script", "deploy"]
    writing.edit(owner.actor, agent, name="limit", old="50", new="100")
    Mention.objects.filter(path="run.sh").update(is_deliberate=True)
    call("save_agent_brief", name="deploy", verified_at=repo.head)
    assert check().output == "The change outdates no memory or brief.\n"


def test_a_shallow_clone_or_an_unknown_base_is_told_what_to_fetch(repo, tmp_path, monkeypatch):
    with pytest.raises(Invalid, match="`git fetch origin next:refs/remotes/origin/next`"):
        check("origin/next")
    repo.git("remote", "add", "upstream", tmp_path / "upstream")
    with pytest.raises(Invalid, match="`git fetch upstream next:refs/remotes/upstream/next`"):
        check("upstream/next")
    with pytest.raises(Invalid, match="knows no commit"):
        check("--", "--output=x")
    repo.git("switch", "-qc", "work")
    repo.write("Raise it", RAISED)
    repo.git("switch", "-q", "main")
    repo.git("clone", "-q", "--depth=1", "-b", "work", repo.path.as_uri(), tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    with pytest.raises(Invalid, match="lacks the default branch") as refusal:
        check()
    repo.git("-C", tmp_path / "clone", "fetch", "-q", "--depth=1", "origin", "main:other")
    with pytest.raises(Invalid, match=r"too shallow.*git fetch --unshallow"):
        check("other")
    repo.git("-C", tmp_path / "clone", *str(refusal.value).split("`")[1].split()[1:])
    assert list(causes()) == ["limit"]


def test_the_real_command_needs_only_a_read_only_token(server, owner, repo, tmp_path):
    token = tokens.create(owner.actor, reach=tokens.Reach(is_read_only=True))
    env = environment(tmp_path, ONMYRADAR_URL=server.url, ONMYRADAR_TOKEN=token)
    repo.write("", RAISED)
    done = run(env, "check", "--strict", cwd=repo.path)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout == (
        f"memory limit  {server.url}/agents/owner/backend/memory/limit/\n"
        "  `MAX_UPLOAD_MB` 50 → 100  (src/uploads.py:1)\n"
    )

    manual = (Path(__file__).parents[2] / "docs/check.md").read_text()
    script = repo.path / ".git/hooks/pre-push"
    script.write_text(manual.partition("```sh\n")[2].partition("```")[0])
    script.chmod(0o755)
    repo.git("init", "-q", "--bare", tmp_path / "remote")
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    push = ["git", "push", "-q", tmp_path / "remote", "main"]
    pushed = subprocess.run(push, cwd=repo.path, env=env, capture_output=True, text=True)
    assert (pushed.returncode, pushed.stdout) == (1, done.stdout)


@pytest.fixture
def hook(repo):
    def hook(name, **given):
        event = {"hook_event_name": name, "session_id": "c", "cwd": str(repo.path)} | given
        time.sleep(0.02)  # The times of files are this coarse.
        said = requests.answer(ClientEvent(event, None), Options("backend", None, None, 1, 1, 0), 1)
        return "".join(said)

    return hook


def test_the_end_of_a_turn_names_each_outdated_memory_once(repo, hook, monkeypatch):
    sent = []
    send = requests._send
    monkeypatch.setattr(requests, "_send", lambda *given: sent.append(given) or send(*given))
    hook("SessionStart")
    repo.write("Raise it", RAISED)
    question = hook("Stop")
    assert "\n- limit: `MAX_UPLOAD_MB` 50 → 100\n" in question
    assert "Did you learn" not in question
    assert "MAX_UPLOAD_MB" not in str(sent)

    hook("SessionStart", source="compact")
    repo.write("", {"src/uploads.py": "MAX_UPLOAD_MB = 50"})
    repo.write("Lower it", {"src/uploads.py": "MAX_UPLOAD_MB = 7"})
    make = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    hook("PostToolUseFailure", **make, error="Exit code 2")
    hook("PostToolUse", **make)
    question = hook("Stop")
    assert question.count(QUESTION_OPENING) == 1
    assert ("- resize: " in question, "Did you learn" in question) == (True, True)
    assert "- limit" not in question
    assert hook("Stop") == ""


def test_what_others_changed_is_not_the_models_edit(repo, hook):
    repo.git("switch", "-qc", "theirs")
    repo.write("Theirs", RENAMED)
    repo.git("switch", "-q", "main")
    hook("SessionStart")
    hook("Stop")
    (repo.path / "deploy/run.sh").unlink()
    hook("UserPromptSubmit", prompt="go on")
    repo.git("merge", "-q", "theirs")
    repo.write("", {"src/api.py": "Edited"})
    assert hook("Stop") == ""


def test_a_late_answer_is_silent_and_comes_with_the_next_turn(repo, hook, monkeypatch):
    hook("SessionStart")
    repo.write("", RAISED)
    with monkeypatch.context() as slow:
        slow.setattr(own_edits, "outdated", lambda *given: None)
        assert hook("Stop") == ""
    hook("UserPromptSubmit", prompt="go on")
    assert "- limit: " in hook("Stop")
