import json
import re
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from onmyradar.core.markdown.convert import to_html
from onmyradar.core.markdown.render import render
from onmyradar.core.markdown.syntax import link_targets


def outline(html):
    return re.findall(r"</?(?:ul|ol|li|pre|table|tr|h\d|blockquote)\b", html)


@pytest.mark.parametrize(
    "text",
    [
        "Steps:\n- one\n- two",
        "- one\n  - nested\n    - deeper\n- two",
        "1. one\n   - nested\n2. two",
        "1. Run:\n   ```sh\n   make\n\n   make test\n   ```\n2. Check",
        "Ports:\n| a | b |\n|---|---|\n| 1 | 2 |",
        "#42 is not a heading\n\n# This is",
        "It shipped in\n2024. Nothing since.",
        "1) one\n2) two",
        "- one\n\n  more of one\n- two\n\nAfter",
        "```\nnever closed\n- not a list",
        "Text\n\n    indented code\n    - not a list",
        "- one\n## Heading\n- two",
    ],
)
def test_blocks_come_out_as_commonmark_has_them(text):
    assert outline(to_html(text)) == outline(MarkdownIt().enable("table").render(text))


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[x](javascript:alert(1))",
        "![x](https://example.com/track.png)",
        '[[a" onmouseover="alert(1)]]',
        "[[x|<script>alert(1)</script>]]",
        '``` {.x onclick="alert(1)"}\ncode\n```',
    ],
)
def test_nothing_active_gets_through(text):
    tags = "".join(re.findall(r"<[^>]*>", render(text)))
    assert not re.search(r'<script|<img|\son\w+=|href="javascript', tags)


def test_angle_brackets_show_as_typed():
    assert "List&lt;T&gt; and &lt;div&gt;" in render("List<T> and <div>")


def test_links_to_memories_become_chips_except_in_code():
    text = (
        "[[a_b_c]], [[d|label]], [e](e_file.md), [web](https://example.com/x.md), `[[f]]`\n\n"
        "```\n[[g]]\n```"
    )
    html = render(text, lambda target, label: f"({target}:{label})")
    assert "(a_b_c:a_b_c), (d:label), (e_file.md:e)" in html
    assert "[[f]]" in html
    assert "[[g]]" in html
    assert link_targets(text) == {"a_b_c", "d", "e_file.md"}


def test_text_that_would_stall_the_parser_is_shown_as_typed():
    html = render("<b>" + "[a](" * 15_000)
    assert '<pre class="plain">' in html
    assert "<b>" not in html
    assert "<em>next</em>" in render("*next* text is formatted again")


def test_a_stalled_helper_ends_with_no_server_to_kill_it():
    command = [sys.executable, "-m", "onmyradar.core.markdown.convert"]
    stalling = json.dumps("[a](" * 15_000)
    result = subprocess.run(
        command, input=f"{stalling}\n", capture_output=True, text=True, timeout=60
    )
    assert (result.returncode, result.stdout.strip(), result.stderr) == (1, "", "")
