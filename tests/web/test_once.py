"""A form that is sent twice acts once."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
from django.conf import settings
from django.test import Client

from onmyradar.accounts import invitations
from onmyradar.accounts.models import Token
from onmyradar.radars.models import Radar
from onmyradar.web.models import Submission
from tests.support import build
from tests.support.forms import form_on

NEW_ACCOUNT = {"username": "newcomer", "password": build.PASSWORD}


def test_every_form_that_posts_can_be_known_again():
    for template in Path(settings.TEMPLATES[0]["DIRS"][0]).rglob("*.html"):
        text = template.read_text()
        assert "csrf_token" not in text, template
        assert "form_token" in text or not re.search(r'method="post"|hx-post', text), template


def test_another_form_other_contents_and_a_refusal_are_each_answered_anew(web):
    assert web.post("/radars/", {"once": "1", "name": ""}).status_code == 422
    assert not Submission.objects.exists()
    for once, name in (("1", "A"), ("2", "A"), ("2", "B")):
        web.post("/radars/", {"once": once, "name": name})
    assert Radar.objects.count() == 3


def test_a_reply_is_sealed_and_goes_to_no_other_browser(web):
    token = re.search(r"omr_[\w-]+", web.post("/connect/", {"once": "1"}).text)[0]
    assert token.encode() not in bytes(Submission.objects.get().sealed_reply)
    assert Client().post("/connect/", {"once": "1"}).status_code == 401


def test_across_workers_at_once_and_the_new_user_is_signed_in(server):
    def send_at_once(address, cookies, fields):
        page = httpx2.get(server.url + address, cookies=cookies)
        form = form_on(page, "" if "join" in address else "?agent=newcomer/your-agent") | fields
        cookies = cookies | dict(page.cookies)
        with ThreadPoolExecutor(8) as pool:
            return list(
                pool.map(
                    lambda _: httpx2.post(server.url + address, data=form, cookies=cookies),
                    range(8),
                )
            )

    replies = send_at_once(f"/join/{invitations.issue_first_run()}/", {}, NEW_ACCOUNT)
    assert {reply.headers.get("Location") for reply in replies} == {"/agents/"}
    for reply in replies:
        assert (
            "Welcome, newcomer."
            in httpx2.get(f"{server.url}/agents/", cookies=dict(reply.cookies)).text
        )
    replies = send_at_once("/connect/", dict(replies[0].cookies), {})
    assert (
        len({re.search(r"omr_[\w-]+", reply.text)[0] for reply in replies})
        == Token.objects.count()
        == 1
    )
