"""A load that is too long for one of Claude Code's hooks is shared between several."""

import json
from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from onmyradar.agents.models import LoadSession
from onmyradar.cli.hook import relay
from onmyradar.context import sections
from onmyradar.context.quoting import quote
from onmyradar.context.short_load import CHARACTERS
from onmyradar.memories import pinning
from tests.support import build
from tests.support.server import environment, run


def test_eight_hooks_at_once_bring_the_whole_load_in_one_session(
    server, token, owner, agent, tmp_path
):
    build.fill(agent, 100)
    agent.memories.update(description="A description that takes up room. " * 4)
    rules = [f"Rule {number} of the house holds." for number in range(400)]
    build.memory(owner.actor, agent, name="rules", body="\n".join(rules))
    pinning.set_pinned(owner.actor, agent, names=["rules"], pinned=True)
    env = environment(tmp_path, ONMYRADAR_URL=server.url, ONMYRADAR_TOKEN=token)
    event = json.dumps({"session_id": "c", "cwd": str(tmp_path), "hook_event_name": "SessionStart"})

    def part(number):
        return run(
            env, "hook", "backend", "--client", "claude-code", "--part", f"{number}/8", stdin=event
        ).stdout

    with ThreadPoolExecutor(8) as pool:
        parts = list(filter(None, pool.map(part, range(1, 9))))
    whole = "".join(parts)
    assert max(map(len, parts)) <= 10_000 < 25_000 < len(whole)
    assert {each.split()[1] for each in parts} == {LoadSession.objects.get().pk}
    assert [rule for rule in rules if f"> {rule}\n" not in whole] == []
    assert whole.count("] filler-") == 100
    assert not list((tmp_path / ".cache/onmyradar/hooks").iterdir())


def test_only_the_first_hook_asks_the_server():
    asked = []

    def ask(count):
        asked.append(count)
        return ["one", "two"]

    assert [relay.part_of("event", number, 3, ask) for number in (2, 3, 1)] == ["two", "", "one"]
    assert asked == [3]


def test_without_a_cache_folder_the_first_part_says_what_it_can(home):
    (home / ".cache").touch()
    parts = [relay.part_of("event", number, 2, lambda count: [f"in {count}"]) for number in (1, 2)]
    assert parts == ["in 1", ""]


@given(
    st.lists(
        st.tuples(st.sampled_from(["ж", "🙂", "ж\n", "ж\n\n"]), st.integers(1, 1_500)),
        min_size=1,
        max_size=6,
    )
)
def test_parts_fit_lose_nothing_and_keep_quoted_text_quoted(bodies):
    entries = [f"- note (r1)\n{quote(unit * count)}".rstrip("\n") for unit, count in bodies]
    held = [sections.Section("## Pinned", entries)]
    parts = sections.in_parts(
        held, session_id="s-1", subject="the load", size=1_000, width=CHARACTERS
    )
    for mark in "ж🙂":
        assert "".join(parts).count(mark) == "".join(entries).count(mark)
    for part in parts:
        assert CHARACTERS(part) <= 1_000
        assert part.startswith("session: s-1\n")
        assert "\n## Pinned\n- note (r1)" in part
        assert all(
            line.startswith("  > ") for line in part.splitlines() if "ж" in line or "🙂" in line
        )
