"""Pick out what is worth matching in a prompt, a command or an error."""

import re
from itertools import pairwise, takewhile

from onmyradar.core import limits, long_texts, shell
from onmyradar.search.relevance import COMMAND, ERROR, PROSE, Said

_FEWEST_PASTED_LINES = 4
_PLAIN_WORD = re.compile(r"[(\"'¿¡]?[^\W\d_]+(['’-][^\W\d_]+)*[.,:;?!)\"']*|.*[^\x00-\u2e7f].*")
_SHARE_OF_PLAIN_WORDS = 0.7
# What follows one of these is prose about the work, and not part of what the command does.
_BEFORE_A_MESSAGE = re.compile(r"-[a-z]?m|--(message|title|body|notes|description)")
# A team has rules for these lines of a message, such as Signed-off-by, so they are matched.
_TRAILER = re.compile(r"(?m)^[A-Z][a-z]++(?:-[A-Za-z]++)+: .*")
# Every command in a container starts alike, so only the rest tells them apart.
_IN_A_CONTAINER = re.compile(
    r"^(docker|podman)([ -]compose)? exec( -[euw] \S+| -\S+)* \S+ |^kubectl exec .*? -- "
)
_STACK_FRAME = re.compile(r"\s*(at |File \"|#\d+ |from \S+:\d)")
# A path says where something failed, and the same file fails in many ways.
_PATH = re.compile(r"(?<![\w.:@~/\\-])[\w.:@~-]*+[/\\][\w.:@~/\\-]*\.\w++(?![/\\-])")
_PACKAGE_PATH = re.compile(r"(?<![\w.:@~/\\-])[\w.@~-]++(?:/[\w.@~-]++){2,}")


def in_prompt(prompt: str) -> list[Said]:
    """Return what the person typed, and apart from it what they pasted in between."""
    lines = long_texts.condensed(prompt, limits.HOOK_PROMPT_CHARS).splitlines()
    before = list(takewhile(_is_prose, lines))
    after = list(takewhile(_is_prose, reversed(lines[len(before) :])))[::-1]
    pasted = lines[len(before) : len(lines) - len(after)]
    if len(pasted) < _FEWEST_PASTED_LINES:
        return [Said("\n".join(lines), PROSE)]
    return [Said("\n".join(before + after), PROSE), *in_failure("\n".join(pasted))]


def in_command(command: str) -> list[Said]:
    return [Said(_commands_of(command), COMMAND)]


def _commands_of(command: str) -> str:
    """Return the commands of a shell line that do something, one to a line."""
    lines = []
    for words in shell.commands_in(command[: limits.HOOK_COMMAND_CHARS]):
        if shell.is_everyday(words):
            continue
        kept = words[:1]
        for option, word in pairwise(words):
            if not (_BEFORE_A_MESSAGE.fullmatch(option) and " " in word):
                kept.append(" ".join(word.split()))
            else:
                kept += _TRAILER.findall(word)
        lines.append(_IN_A_CONTAINER.sub("", " ".join(kept)))
    return "\n".join(lines)


def in_failure(output: str, command: str = "") -> list[Said]:
    """Return the lines of a failed command's output that say what went wrong."""
    lines = []
    for line in long_texts.condensed(output, limits.HOOK_OUTPUT_CHARS).splitlines():
        if not _STACK_FRAME.match(line):
            lines.append(_PACKAGE_PATH.sub(" ", _PATH.sub(" ", line)))
    return [Said("\n".join(lines), ERROR, context=_commands_of(command))]


def _is_prose(line: str) -> bool:
    words = line.split()
    plain = sum(bool(_PLAIN_WORD.fullmatch(word)) for word in words)
    return plain >= _SHARE_OF_PLAIN_WORDS * len(words)
