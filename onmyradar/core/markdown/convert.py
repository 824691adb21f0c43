"""Converts Markdown to safe HTML.

Run as a module, it is the helper process that `render` talks to.
"""

import faulthandler
import json
import os
import re
import signal
import sys
from xml.etree.ElementTree import Element

import bleach
from markdown import Markdown
from markdown.inlinepatterns import InlineProcessor
from markdown.treeprocessors import Treeprocessor
from markdown.util import AtomicString

from onmyradar.core import limits
from onmyradar.core.markdown import blocks, syntax

_EXTENSIONS = [
    "tables",
    "sane_lists",
    "pymdownx.highlight",
    "pymdownx.superfences",
    "pymdownx.saneheaders",
]
_EXTENSIONS += ["pymdownx.tilde", "pymdownx.magiclink", "pymdownx.tasklist"]
_OPTIONS = {"tables": {"use_align_attribute": True}, "pymdownx.tilde": {"subscript": False}}
_TAGS = {
    "a",
    "blockquote",
    "br",
    "code",
    "del",
    "div",
    "em",
    "hr",
    "li",
    "ol",
    "p",
    "pre",
    "span",
    "strong",
}
_TAGS |= {"h1", "h2", "h3", "h4", "h5", "h6", "table", "tbody", "td", "th", "thead", "tr", "ul"}
_ATTRIBUTES = {
    "a": ["href", "title", "rel", "target", "data-memory"],
    "span": ["class", "title", "role", "aria-label"],
    "li": ["class"],
    "ol": ["start"],
    "td": ["align"],
    "th": ["align"],
}
_TASK_BOX = re.compile(r'<input type="checkbox" disabled( checked)?/?>')
# Task boxes are spans rather than inputs, so that no text can put a control on the page.
_BOXES = {
    False: '<span class="task" role="img" aria-label="To do">☐</span>',
    True: '<span class="task" role="img" aria-label="Done">☑</span>',
}
# Python-Markdown starts an obfuscated mail address with \x02.
_EXTERNAL = re.compile(r"https?://|mailto:|\x02", re.IGNORECASE)


class _WikiLinks(InlineProcessor):
    def handleMatch(self, m: re.Match[str], data: str) -> tuple[Element, int, int]:  # type: ignore[override]
        link = Element("a", {"data-memory": self.unescape(m[1])})
        link.text = AtomicString(self.unescape(m[2] or m[1]))
        return link, m.start(), m.end()


class _Links(Treeprocessor):
    """Marks each link as external, to a memory, or a mere path.

    Images become links, so that showing a memory contacts nobody.
    """

    def run(self, root: Element) -> None:
        for image in list(root.iter("img")):
            image.tag = "a"
            image.text = image.get("alt") or image.get("src")
            image.attrib = {"href": image.get("src", "")}
        for link in root.iter("a"):
            href = link.get("href")
            if href is None:
                continue
            if _EXTERNAL.match(href):
                link.attrib |= {"rel": "noopener noreferrer nofollow", "target": "_blank"}
            elif file := syntax.memory_file(href):
                link.attrib = {"data-memory": file}
            else:  # A path in someone's repository leads nowhere here.
                link.tag = "span"
                link.attrib = {"class": "path", "title": href}


def to_html(text: str) -> str:
    parser = Markdown(extensions=_EXTENSIONS, extension_configs=_OPTIONS)
    parser.preprocessors.deregister("html_block")
    parser.inlinePatterns.deregister("html")
    parser.inlinePatterns.register(_WikiLinks(syntax.WIKI_LINK, parser), "wiki_link", 175)
    parser.treeprocessors.register(_Links(parser), "links", 15)
    html = parser.convert(blocks.normalise(text))
    html = _TASK_BOX.sub(lambda box: _BOXES[bool(box[1])], html)
    html = bleach.clean(
        html, tags=_TAGS, attributes=_ATTRIBUTES, protocols={"http", "https", "mailto"}
    )
    # These scroll sideways, so the keyboard must be able to reach them.
    return html.replace("<pre>", '<pre tabindex="0">').replace("<table>", '<table tabindex="0">')


def _serve() -> None:
    """Read one JSON string of Markdown from each line of input, and print its HTML as JSON."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # It ends when the server closes the pipe.
    to_html("```python\nwarm = 'up'\n```")
    print(flush=True)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for line in sys.stdin:
        # A server that was killed enforces no deadline, so this process sets its own. This timer
        # fires even inside a regular expression.
        faulthandler.dump_traceback_later(2 * limits.RENDER_SECONDS, exit=True, file=nowhere)
        try:
            html = to_html(json.loads(line))
        except Exception:
            # Nesting can pass the recursion limit, for example. The text is then shown as typed.
            html = None
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(html), flush=True)


if __name__ == "__main__":
    _serve()
