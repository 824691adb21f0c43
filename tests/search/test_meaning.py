import os
import shutil
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from onmyradar.memories import writing
from onmyradar.search import embedding_model, index, meaning
from onmyradar.search.embedder import Embedder
from onmyradar.search.models import Embedding
from tests.support import build
from tests.support.mcp import connect
from tests.support.server import Server, environment, migrated, run

PARAPHRASE = "keep answers brief and concise"


def test_a_paraphrase_is_found_once_embedded_and_nonsense_never(model, notes, find, web):
    assert find(PARAPHRASE) == []
    assert meaning.embed_pending() == 9
    assert find(PARAPHRASE)[0] == "terse"
    assert find("deploy")[0] == "deploy"
    assert find("身份") == ["rerun"]
    assert [
        find(query) for query in ("zzqx flurble", "xkcdq vvbnm qqwrt zzplk", "猫犬", "%", "giraffe")
    ] == [[]] * 5
    assert "words only" not in web.get("/search/", {"q": PARAPHRASE}).text


def test_the_end_of_a_long_body_is_embedded(model, owner, agent, notes, find):
    body = (
        "The build has several stages. " * 200
        + "Customers get their money back within five days. " * 6
    )
    build.memory(owner.actor, agent, "long", body=body)
    meaning.embed_pending()
    assert find("how quickly is a refund issued")[0] == "long"


def test_a_write_during_embedding_is_embedded_afresh(model, owner, agent, find, monkeypatch):
    build.memory(owner.actor, agent, body="Invoices are numbered under a lock.")
    packed = Embedder.packed

    def interrupted(self, passages):
        monkeypatch.setattr(Embedder, "packed", packed)
        writing.update(
            owner.actor, agent, name="note", base=1, body="Write short replies, with no summary."
        )
        return packed(self, passages)

    monkeypatch.setattr(Embedder, "packed", interrupted)
    assert meaning.embed_pending() == 1
    assert find(PARAPHRASE) == ["note"]


def test_a_change_embeds_only_the_passages_near_it(model, owner, agent, monkeypatch):
    embedded = []
    monkeypatch.setattr(
        Embedder,
        "packed",
        lambda _, texts: embedded.extend(texts) or texts[0].encode()[:9].ljust(9),
    )

    def embedded_since():
        embedded.clear()
        meaning.embed_pending()
        return len(embedded)

    build.memory(
        owner.actor, agent, body=" ".join(f"Step {number} comes next." for number in range(2_800))
    )
    at_first = embedded_since()
    for addition in ("One more.", "And another."):  # The second finds the first still pending.
        writing.append(owner.actor, agent, name="note", body=addition)
    assert 0 < embedded_since() < at_first / 10
    writing.edit(
        owner.actor, agent, name="note", old="Step 700 comes next.", new="This one is gone."
    )
    assert 0 < embedded_since() < at_first / 10
    reused = bytes(Embedding.objects.get().vectors)
    Embedding.objects.update(model="", digests=None)
    assert embedded_since() >= at_first - 1
    assert bytes(Embedding.objects.get().vectors) == reused


def test_vectors_of_an_earlier_text_go_with_its_terms(model, owner, agent):
    build.memory(owner.actor, agent)
    meaning.embed_pending()
    writing.update(owner.actor, agent, name="note", base=1, body="Something else.")
    index.drop_removed_terms()
    assert [
        (bytes(vectors), digests)
        for vectors, digests in Embedding.objects.values_list("vectors", "digests")
    ] == [(b"", None)]


def test_vectors_of_another_model_are_ignored_then_replaced(model, notes, find):
    Embedding.objects.update(model="another", vectors=b"123")
    assert find(PARAPHRASE) == []
    meaning.discard_other_models()
    meaning.embed_pending()
    assert find(PARAPHRASE)[0] == "terse"


def test_a_missing_or_damaged_model_leaves_words_working(model, notes, web, settings, tmp_path):
    def page():
        text = web.get("/search/", {"q": "maintainer"}).text
        assert "terse" in text
        return text

    settings.MODEL_DIR = tmp_path / "copy"
    assert "does not hold the model" in page()
    shutil.copytree(model, settings.MODEL_DIR)
    (settings.MODEL_DIR / embedding_model.FILES[1]).write_text("cut short")
    assert "could not be loaded" in page()


@pytest.mark.parametrize("file", embedding_model.FILES)
def test_a_truncated_file_is_fetched_again_and_used_without_a_restart(
    model, settings, tmp_path, monkeypatch, file
):
    def download(repository, name, *, local_dir, force_download=False, **options):
        """Like the hub's client, it trusts a file that is there."""
        if force_download or not (local_dir / name).exists():
            shutil.copyfile(model / name, local_dir / name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    settings.MODEL_DIR = None
    settings.DATA_FOLDER = tmp_path
    shutil.copytree(model, tmp_path / "model")
    assert not embedding_model.needs_fetching()
    os.truncate(tmp_path / "model" / file, 1_000)
    assert embedding_model.current() is None
    assert embedding_model.needs_fetching()
    embedding_model.fetch()
    assert embedding_model.current()
    assert embedding_model.why_unavailable() == ""


def installation_with_a_memory(tmp_path, **variables):
    env = migrated(environment(tmp_path, ONMYRADAR_SEMANTIC="on", **variables))
    (tmp_path / "terse.md").write_text(
        "The maintainer wants short replies with no closing summary."
    )
    run(env, "user", "add", "owner", "--password-stdin", stdin=build.PASSWORD)
    assert run(env, "import", tmp_path / "terse.md", "--agent", "backend").returncode == 0
    return env


def test_housekeep_and_the_server_embed_what_is_pending(model, tmp_path):
    env = installation_with_a_memory(tmp_path, ONMYRADAR_MODEL_DIR=str(model))
    assert "Embedded 1 document." in run(env, "housekeep").stdout
    assert "terse" in run(env, "memory", "query", PARAPHRASE).stdout
    token = run(env, "token", "create").stdout.strip()
    with Server(tmp_path, env, workers=2) as server, connect(server, token) as client:
        client.load("backend")
        note = {
            "type": "user",
            "description": "Customers get their money back in five days",
            "body": "",
        }
        client.call("agent_remember", action="create", name="money", **note)
        for _ in range(300):
            if "money" in (
                reply := client.call("agent_recall", query="how quickly is a refund issued")
            ):
                break
            time.sleep(0.1)
        assert "money" in reply


def test_a_hub_that_refuses_costs_two_lines_and_nothing_else(tmp_path):
    class Refuses(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(403)

    with HTTPServer(("127.0.0.1", 0), Refuses) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        result = run(
            installation_with_a_memory(tmp_path, HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}"),
            "housekeep",
        )
        hub.shutdown()
    notice, failure = result.stderr.splitlines()
    assert (result.returncode, embedding_model.NAME in notice, "words only" in failure) == (
        0,
        True,
        True,
    )
