"""Words the findings of `onmyradar check`, for a terminal and for GitHub Actions."""

from typing import Any

from onmyradar.core import limits

Finding = dict[str, Any]


def as_text(finding: Finding) -> str:
    causes = finding["causes"]
    lines = [f"{finding['kind']} {finding['name']}  {finding['url']}"]
    for cause in causes[: limits.CAUSES_LISTED]:
        place = ""
        if cause["file"] not in cause["text"]:
            place = f"  ({cause['file']}:{cause['line'] or 1})"
        lines.append(f"  {cause['text']}{place}")
    if len(causes) > limits.CAUSES_LISTED:
        lines.append(f"  and {len(causes) - limits.CAUSES_LISTED:,} more")
    return "\n".join(lines)


def as_annotations(finding: Finding) -> str:
    """Return a workflow command for each cause, which GitHub shows at the changed line."""
    title = _property(f"Outdates the {finding['kind']} {finding['name']}")
    lines = []
    for cause in finding["causes"][: limits.CAUSES_LISTED]:
        place = f"file={_property(cause['file'])},line={cause['line'] or 1}"
        message = _message(f"{cause['text']}. See {finding['url']}")
        lines.append(f"::warning {place},title={title}::{message}")
    return "\n".join(lines)


def _message(words: str) -> str:
    return words.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(words: str) -> str:
    return _message(words).replace(":", "%3A").replace(",", "%2C")
