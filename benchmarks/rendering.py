"""How long the worst 64,000-character bodies take to show, beside Python-Markdown used directly.

uv run python -m benchmarks.rendering
"""

import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.urls import reverse

from benchmarks.installation import signed_in_client, temporary_installation

SIZE = 64_000
PEER_SECONDS = 10
PEER = (
    "import markdown, sys; markdown.markdown(sys.stdin.read(), extensions=['tables', "
    "'fenced_code', 'codehilite'])"
)
NOISE = "".join(random.Random(1).choices("[]()*_`~<>|!#-\\ \na1", k=SIZE))
BODIES = {
    "ordinary prose": (
        "A **rule** with `code` and a [[link]], as models write it.\n\n- one\n  - two\n\n"
    )
    * SIZE,
    "unclosed links": "[a](" * SIZE,
    "open brackets": "[" * SIZE,
    "backticks": "`" * SIZE,
    "growing code spans": "".join("`" * n + "a" for n in range(1, 400)),
    "emphasis": "*a **b _c " * SIZE,
    "nested quotes": "> " * SIZE,
    "sparse table": "|a" * 200 + "\n" + "|-" * 200 + "\n" + "|\n" * SIZE,
    "distinct links": "".join(f"[[{n}]]" for n in range(SIZE)),
    "highlighted code": "```c\n" + "a(b " * SIZE,
    "random punctuation": NOISE,
}


def peer(body: str) -> str:
    started = time.perf_counter()
    try:
        done = subprocess.run(
            [sys.executable, "-c", PEER],
            input=body.encode(),
            capture_output=True,
            timeout=PEER_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"over {PEER_SECONDS}"
    return "fails" if done.returncode else f"{time.perf_counter() - started:.2f}"


def main() -> None:
    with temporary_installation() as (owner, agent):
        from onmyradar.memories import writing

        client = signed_in_client(owner)
        print(
            "| Body | Page, s | Shown as | Compare page, s | Python-Markdown, s |\n"
            "|---|---|---|---|---|"
        )
        for number, (label, body) in enumerate(BODIES.items()):
            body, name = body[:SIZE], f"body-{number}"
            writing.create(
                owner.actor, agent, name=name, type="project", description=label, body=body[::-1]
            )
            writing.update(owner.actor, agent, name=name, base=1, body=body)
            started = time.perf_counter()
            page = client.get(f"/agents/{agent}/memory/{name}/")
            shown = time.perf_counter()
            history = client.get(f"/agents/{agent}/memory/{name}/history/")
            compared = time.perf_counter()
            assert page.status_code == history.status_code == 200
            form = "plain text" if '<pre class="plain">' in page.text else "Markdown"
            print(
                f"| {label} | {shown - started:.2f} | {form} | {compared - shown:.2f} | "
                f"{peer(body)} |"
            )
        slow_feed(owner)


def slow_feed(owner: Any) -> None:
    """A page of twenty blips that stall the parser, and meanwhile someone else's previews."""
    from onmyradar.radars import blips, radars

    radar = radars.create(owner.actor, name="Slow")
    for number in range(20):
        blips.post(owner.actor, radar.pk, body=f"{number} {BODIES['unclosed links']}"[:SIZE])
    reader = signed_in_client(owner)
    other = signed_in_client(owner)
    waits = []
    with ThreadPoolExecutor() as threads:
        started = time.perf_counter()
        feed = threads.submit(
            lambda: (reader.get(reverse("radar", args=[radar.pk])), time.perf_counter())
        )
        while not feed.done():
            asked = time.perf_counter()
            assert other.post(reverse("plain-preview"), {"body": f"*{asked}*"}).status_code == 200
            waits.append(time.perf_counter() - asked)
            time.sleep(0.1)
    page, ended = feed.result()
    assert page.status_code == 200
    print(
        f"\nTwenty slow blips: {ended - started:.2f} s. Another page's longest wait: "
        f"{max(waits):.2f} s."
    )


if __name__ == "__main__":
    main()
