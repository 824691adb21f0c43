"""A page has one deadline, and a busy helper holds up no other page."""

from types import SimpleNamespace

import pytest
from django.core.cache import cache
from django.urls import reverse

from onmyradar.core import limits
from onmyradar.core.markdown import render
from onmyradar.radars import blips, radars
from tests.support import build


@pytest.fixture
def allowed(monkeypatch):
    """The seconds given to each text that stalls.

    Each uses them all up, on a clock of the test's own.
    """
    given = []

    def convert(helper, text, seconds):
        if "stalls" not in text:
            return f"<p>Formatted {text}</p>"
        given.append(seconds)
        return None

    cache.clear()
    monkeypatch.setattr(render._Helper, "convert", convert)
    monkeypatch.setattr(render, "time", SimpleNamespace(monotonic=lambda: sum(given)))
    yield given
    cache.clear()


def test_twenty_slow_blips_share_one_deadline(client, owner, allowed):
    radar = radars.create(owner.actor, name="Team")
    for body in ["hello", *(f"This one stalls: {number}" for number in range(20))]:
        blips.post(owner.actor, radar.pk, body=body)
    blips.post(owner.actor, radar.pk, body="short")
    build.sign_in(client, owner)
    page = client.get(reverse("radar", args=[radar.pk])).text
    assert sum(allowed) == pytest.approx(limits.PAGE_RENDER_SECONDS)
    assert "Formatted short" in page
    assert page.count("too intricate") == 1
    assert page.count("too much Markdown") == page.count("This one stalls") - 1
    again = client.get(reverse("radar", args=[radar.pk])).text
    assert again.count("too intricate") == 2  # A text that had no time is not taken for a slow one.


def test_a_page_that_finds_the_helpers_busy_gets_its_own():
    with (
        render._free_helper() as first,
        render._free_helper() as second,
        render._free_helper() as third,
    ):
        assert len({first, second, third}) == 3
        assert "<em>Meanwhile</em>" in render.render("*Meanwhile*")
    assert [helper.is_alive for helper in (first, second, third)] == [False, False, True]
