"""Time a memory's page beside the same page of another release.

Usage: python -m benchmarks.page_speed OTHER

OTHER is that release's `onmyradar` command. Each release imports the same 2,000 notes and serves
them. An agent then changes one, so that Review has something to count.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
import yaml

from benchmarks import notes, plain_client, serving

NOTES = 2_000
PASSWORD = "benchmark-password"


def write_notes(folder: Path) -> None:
    for number in range(NOTES):
        note = notes.note(number)
        body = note.pop("body")
        (folder / f"{note['name']}.md").write_text(f"---\n{yaml.safe_dump(note)}---\n{body}\n")


@contextmanager
def browser_of(command: str, notes_folder: str, port: int) -> Iterator[httpx2.Client]:
    """Set up and serve a release through its commands alone, and sign in to it."""
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"HOME": home, "ONMYRADAR_HOME": home, "ONMYRADAR_SEMANTIC": "off"}
        env["XDG_CONFIG_HOME"] = env["CLAUDE_CONFIG_DIR"] = home

        def run(*arguments: str, typed: str = "") -> str:
            return subprocess.check_output([command, *arguments], env=env, input=typed, text=True)

        run("user", "add", "owner", "--password-stdin", typed=PASSWORD)
        run("import", notes_folder, "--agent", "benchmark")
        token = run("token", "create").strip()
        with (
            serving.running([command, "serve", "--port", str(port)], env, port),
            httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as browser,
        ):
            change_a_note(plain_client.over_http(port, token))
            sign_in(browser)
            yield browser


def change_a_note(agent: plain_client.Client) -> None:
    session = agent.call("load_agent", agent="benchmark").split()[1]
    agent.call("agent_remember", session=session, action="append", name="note-7", body="More.")


def sign_in(browser: httpx2.Client) -> None:
    page = browser.get("/", follow_redirects=True)
    [form_token] = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)
    fields = {"csrfmiddlewaretoken": form_token, "username": "owner", "password": PASSWORD}
    browser.post(page.url, data=fields)


def page_ms(browser: httpx2.Client, number: int) -> float:
    started = time.perf_counter()
    browser.get(f"/agents/owner/benchmark/memory/note-{number}/").raise_for_status()
    return 1_000 * (time.perf_counter() - started)


def main(other: str) -> None:
    this = str(Path(sys.executable).with_name("onmyradar"))
    with tempfile.TemporaryDirectory() as folder:
        write_notes(Path(folder))
        with (
            browser_of(this, folder, serving.PORT) as ours,
            browser_of(other, folder, serving.PORT + 1) as theirs,
        ):
            numbers = range(0, NOTES, 20)
            for label in ("First visit", "Second visit"):
                pairs = [(page_ms(ours, number), page_ms(theirs, number)) for number in numbers]
                our_ms, their_ms = map(statistics.median, zip(*pairs, strict=True))
                print(f"{label}: {our_ms:.1f} ms, against {their_ms:.1f} ({our_ms / their_ms:.2f})")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
