"""Digests go through the real apprise, to receivers on loopback that each test starts."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Barrier, Event, Thread
from zipfile import ZipFile

import pytest
from django.db import connection
from django.utils import timezone

from onmyradar.accounts.models import Notice, User
from onmyradar.agents import agents
from onmyradar.agents.models import Agent
from onmyradar.briefs.models import Binding, State
from onmyradar.core.refusals import Invalid
from onmyradar.digests import destinations, digests, wording
from onmyradar.digests.models import Destination, Digest
from onmyradar.repositories.models import Repository
from onmyradar.sharing import ownership, teams
from onmyradar.transfer.backup import backups
from tests.support import build

SECRET = "xsecretx"


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"json://user:{SECRET}@127.0.0.1:{self.server_port}/{SECRET}?rto=60"
        self.messages, self.status, self.may_answer = [], 200, Event()
        self.may_answer.set()
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.may_answer.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.messages.append(sent)
        self.server.may_answer.wait(60)
        self.send_response(self.server.status, SECRET)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    started = Receiver()
    yield started
    started.stop()


def subscribe(admin, agent, receiver, frequency="daily"):
    name = f"Chat of {agent.name}"
    destination = destinations.add(admin.actor, name=name, address=receiver.address)
    return digests.choose(
        agent.owner.actor, agent, frequency=frequency, destination_id=destination.pk
    )


@pytest.fixture
def digest(admin, agent, receiver):
    return subscribe(admin, agent, receiver)


def fall_due(digest):
    Digest.objects.filter(pk=digest.pk).update(due_at=timezone.now())


def send(digest):
    fall_due(digest)
    digests.send_due(digest.destination_id)


def wait_until(is_so):
    for _ in range(1_200):
        if is_so():
            return
        time.sleep(0.05)
    raise AssertionError("It did not happen within a minute.")


def test_it_has_counts_names_and_links_and_no_text(digest, receiver, owner, teammate, agent, bot):
    texts = {"description": "xtextx", "body": "xtextx"}
    build.memory(bot, agent, "unreviewed", **texts)
    for name in ("moved", "changed", "deleted", "fine"):
        build.memory(owner.actor, agent, name, **texts)
    agent.memories.filter(name__in=["moved", "deleted"]).update(missing_file=True)
    agent.memories.filter(name="changed").update(code_changed=True)
    agent.memories.filter(name="deleted").update(deleted_at=timezone.now())
    repository = Repository.objects.create(location="/srv/app", branch="main")
    for name, state in (("deploy", State.DRIFT), ("testing", State.UP_TO_DATE)):
        brief = build.brief(owner.actor, agent, name, **texts)
        Binding.objects.create(brief=brief, repository=repository, state=state)
    teams.share(owner.actor, agent, audience="everyone", prompt_access="view", memory_access="edit")
    Agent.objects.update(review_first=True)
    proposer = build.session(teammate, Agent.objects.get(pk=agent.pk))
    for letter in "abcdefg":
        build.memory(proposer, agent, letter, **texts)
    digests.send_due(digest.destination_id)
    assert receiver.messages == []

    send(digest)
    [sent] = receiver.messages
    page = "http://127.0.0.1:8000/agents/owner/backend"
    assert sent["title"] == "On My Radar: owner/backend"
    assert sent["message"].splitlines() == [
        "7 proposals to approve: a, b, c, d, e and 2 more",
        "1 change to review",
        f"{page}/review/",
        "",
        "2 memories that the code has outdated: changed, moved",
        f"{page}/review/health/",
        "",
        "1 brief behind the code: deploy",
        f"{page}/briefs/",
    ]


def test_nothing_is_sent_without_news_or_for_whoever_has_left(digest, receiver, agent, bot):
    send(digest)
    assert Digest.objects.get().due_at > timezone.now()
    build.memory(bot, agent)
    User.objects.update(is_active=False)
    send(digest)
    User.objects.update(is_active=True)
    Agent.objects.update(deleted_at=timezone.now())
    send(digest)
    assert receiver.messages == []


@pytest.mark.parametrize("has_left", [False, True])
def test_it_ends_with_a_new_owner_who_is_told(digest, admin, owner, teammate, agent, has_left):
    """The destination may be the former owner's own mailbox."""
    build.share(agent, teammate, "view", "edit")
    if has_left:
        heirs = {f"agent-{agent.pk}": "teammate"}
        ownership.deactivate_and_hand_over(admin.actor, username="owner", heirs=heirs)
    else:
        ownership.transfer_agent(owner.actor, agent, username="teammate")
    assert not Digest.objects.exists()
    assert "Its digest has ended" in Notice.objects.get(user=teammate).text


def test_links_stay_whole_for_a_receiver_of_markdown(admin, agent, bot, receiver):
    receiver.address += "&format=markdown"
    build.memory(bot, agent)
    send(subscribe(admin, agent, receiver))
    assert "http://127.0.0.1:8000/agents/owner/backend/review/" in receiver.messages[0]["message"]


def test_a_name_stays_text():
    assert wording.plain("a_b.c/db-1") == "a_b.c/db-1"
    odd = wording.plain("@channel <!here> *a* _b_ `c` [d](e) :f: #g &h; ~i~\n")
    assert odd == "-channel --here- -a- -b- -c- -d--e- -f- -g -h- -i--"


@pytest.mark.parametrize(
    ("frequency", "now", "due"),
    [
        ("daily", "2026-03-04 13:59", "2026-03-04 14:00"),
        ("daily", "2026-03-07 14:00", "2026-03-08 13:00"),  # Summer time starts.
        ("weekly", "2026-03-02 13:59", "2026-03-02 14:00"),
        ("weekly", "2026-03-02 14:00", "2026-03-09 13:00"),
    ],
)
def test_it_is_due_in_the_owners_morning(admin, agent, receiver, monkeypatch, frequency, now, due):
    User.objects.update(time_zone="America/New_York")
    monkeypatch.setattr(timezone, "now", lambda: datetime.fromisoformat(now).replace(tzinfo=UTC))
    subscribe(admin, Agent.objects.get(pk=agent.pk), receiver, frequency)
    assert f"{Digest.objects.get().due_at:%Y-%m-%d %H:%M}" == due


def test_the_test_buttons_and_their_failures(digest, receiver, web, admin):
    def press(address):
        page = web.post(address, follow=True).text
        assert SECRET not in page
        return page

    assert "The test was sent." in press("/agents/owner/backend/settings/digest/test/")
    assert "Nothing waits" in receiver.messages[0]["message"]
    build.sign_in(web, admin)
    receiver.status = 503
    assert "status 503" in press(f"/destinations/{digest.destination_id}/test/")
    receiver.stop()
    assert "could not be reached" in press(f"/destinations/{digest.destination_id}/test/")
    assert "The last message failed" in web.get("/destinations/").text


@pytest.mark.parametrize(
    ("name", "address", "cause"),
    [
        ("Chat", f"nothing://{SECRET}", "not an address that Apprise"),
        ("Chat", f"json://[{SECRET}", "not an address that Apprise"),
        ("Chat", SECRET * 300, "characters"),
        (f"json://127.0.0.1/{SECRET}", "json://127.0.0.1", "cannot be an address"),
    ],
    ids=["unknown", "malformed", "long", "as the name"],
)
def test_a_wrong_address_is_not_shown_again(client, admin, name, address, cause):
    build.sign_in(client, admin)
    response = client.post("/destinations/", {"name": name, "address": address})
    assert (response.status_code, cause in response.text) == (422, True)
    assert SECRET not in response.text


def test_a_stale_or_wrong_choice_is_refused(digest, owner, agent):
    for frequency, destination_id in (("hourly", digest.destination_id), ("daily", 0)):
        with build.refused(Invalid):
            digests.choose(owner.actor, agent, frequency=frequency, destination_id=destination_id)
    digests.choose(owner.actor, agent, frequency="", destination_id=0)
    assert not Digest.objects.exists()


def test_a_backup_keeps_the_digest_and_no_secret(
    transactional_db, digest, receiver, admin, owner, agent, settings, tmp_path
):
    backups.create(tmp_path / "backup.zip")
    database = ZipFile(tmp_path / "backup.zip").read("database.sqlite3")
    assert Destination.objects.get().sealed_address.encode() in database
    assert SECRET.encode() not in database
    settings.SECRET_KEY = "the key of the server that restores it"
    assert "enter it again" in digests.send_test(owner.actor, agent)
    destinations.replace_address(admin.actor, digest.destination_id, address=receiver.address)
    assert digests.send_test(owner.actor, agent) == ""


def test_of_two_hosts_that_find_it_due_one_sends_it(
    transactional_db, digest, receiver, agent, bot, monkeypatch
):
    build.memory(bot, agent)
    both_have_read, next_time = Barrier(2, timeout=60), digests._next_time

    def meeting(*arguments):
        both_have_read.wait()
        return next_time(*arguments)

    def host(_):
        digests.send_due(digest.destination_id)
        connection.close()

    monkeypatch.setattr(digests, "_next_time", meeting)
    fall_due(digest)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(host, range(2)))
    assert len(receiver.messages) == 1


def test_a_server_sends_it_once_while_another_receiver_hangs(
    server, digest, receiver, admin, owner, agent, bot, web
):
    hanging = Receiver()
    try:
        hanging.may_answer.clear()
        hanging.status = 500
        other = agents.create(owner.actor, name="other")
        build.memory(build.session(owner, other), other)
        build.memory(bot, agent)
        stuck = subscribe(admin, other, hanging)
        fall_due(stuck)
        wait_until(lambda: hanging.messages)
        fall_due(digest)
        wait_until(lambda: Digest.objects.get(pk=digest.pk).tried_at)
        assert Digest.objects.get(pk=stuck.pk).tried_at is None
    finally:
        hanging.stop()
    wait_until(lambda: Digest.objects.get(pk=stuck.pk).failure)
    assert "status 500" in web.get("/agents/owner/other/settings/").text
    assert (server.workers, len(receiver.messages), len(hanging.messages)) == (2, 1, 1)
    assert f"{server.url}/agents/owner/backend/review/" in receiver.messages[0]["message"]
    assert digests.due_destination_ids() == []
    assert "Chat of other failed" in server.output
    assert "apprise" not in server.output
    assert SECRET not in server.output
