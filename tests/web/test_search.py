import re

import pytest

from onmyradar.agents import agents
from onmyradar.core.markdown.plain import plain
from onmyradar.memories import trash
from onmyradar.radars import blips, radars
from tests.support import build


def hits(web, **query):
    page = web.get("/search/", query).text
    return sorted(
        re.sub("<.*?>", "", name) for name in re.findall(r'class="name cover".*?>(.*?)</a>', page)
    )


def places(web, query, **more):
    return re.findall(r'href="(.*?)"', web.get("/search/places/", {"q": query, **more}).text)


@pytest.mark.parametrize(
    ("markdown", "words"),
    [
        ("## Why\n- [x] **Bold** and *slanted* and ~~gone~~", "Why Bold and slanted and gone"),
        ("> See [the `docs`](https://example.com) and [[other|that]]", "See the docs and that"),
        ("```py\ncall()\n```\n| a | b |\n|---|---|\n| 1 | 2 |", "call() a b 1 2"),
        (
            "`**kwargs` keeps snake_case_name, 2 * 3 and src/*.py",
            "**kwargs keeps snake_case_name, 2 * 3 and src/*.py",
        ),
    ],
)
def test_plain_text_drops_the_marks_and_keeps_the_words(markdown, words):
    assert " ".join(plain(markdown).split()) == words


def test_a_hit_highlights_the_match_and_stays_text(web, owner, agent):
    build.memory(owner.actor, agent, body="## Rule\n**Retries** <script> use `backoff`")
    page = web.get("/search/", {"q": "retry"}).text
    assert "Rule <mark>Retries</mark> &lt;script&gt; use backoff" in page


def test_hits_are_filtered_by_agent_and_type(web, owner, agent):
    other = agents.create(owner.actor, name="other")
    build.memory(owner.actor, agent, "one", body="findable", type="user")
    build.memory(owner.actor, other, "two", body="findable")
    build.brief(owner.actor, other, "three", body="findable")
    assert hits(web, q="findable") == ["one", "three", "two"]
    assert hits(web, q="findable", agent="owner/other") == ["three", "two"]
    assert hits(web, q="findable", type="user") == ["one"]
    assert hits(web, q="findable", type="brief") == ["three"]
    assert hits(web, q="findable", type="user", agent="owner/other") == []


def test_the_inbox_shows_no_markdown(web, owner, teammate):
    radar = radars.create(teammate.actor, name="Team")
    radars.add_member(teammate.actor, radar.pk, username="owner")
    blips.post(teammate.actor, radar.pk, body="**Staging** is `down`, @owner")
    assert "Staging is down, @owner" in web.get("/inbox/").text


def test_jump_finds_agents_documents_and_actions(web, owner, agent):
    agents.create(owner.actor, name="other")
    build.brief(owner.actor, agent, "deploy")
    for name in ("deploy-on-friday", "deploy-deleted"):
        build.memory(owner.actor, agent, name)
    trash.delete(owner.actor, agent, names=["deploy-deleted"])
    here = "/agents/owner/backend/"
    assert places(web, "deploy") == [
        f"{here}briefs/deploy/",
        f"{here}memory/deploy-on-friday/",
        "/search/?q=deploy",
    ]
    assert places(web, "backend") == [here, "/search/?q=backend"]
    assert places(web, "health other")[0] == "/agents/owner/other/review/health/"
    assert (
        places(web, "new mem", **{"from": "/agents/owner/other/prompt/"})[0]
        == "/agents/owner/other/memory/_new/"
    )
