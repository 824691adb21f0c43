"""Decides whether a shell line runs a command that a memory guards.

The line may have more options and arguments than the guarded command, and its options may come in
any order. A needless stop costs the agent one retry, so a doubtful case counts as a match.
"""

import re
from collections.abc import Iterator
from itertools import filterfalse
from typing import NamedTuple

from onmyradar.core import shell

# After one of these programs or words, any later word may start a command of its own.
_LAUNCHERS = ". bash bun bunx dotenv node npx php pnpm python ruby sh source ssh uvx yarn"
_LAUNCHING_WORDS = {"run", "exec", "-exec", "-execdir"}
_SAME_OPTION = {"--all": "-a", "--force": "-f", "--recursive": "-r", "-R": "-r", "--volumes": "-v"}
# A longer word after one hyphen is a single option, as in `find -delete`.
_JOINED_OPTIONS = re.compile(r"-[A-Za-z]{1,5}")
_MESSAGE_OPTION = re.compile(r"-[a-z]*m|--message")


class _Command(NamedTuple):
    program: str
    options: set[str]
    arguments: list[str]

    def includes(self, other: "_Command") -> bool:
        """Say whether this has the other's program and options, and its arguments in order."""
        if self.program != other.program or not self.options >= other.options:
            return False
        remaining = iter(self.arguments)
        return all(argument in remaining for argument in other.arguments)


class ShellLine:
    """A shell line, read once so that many guarded commands can be tried against it."""

    def __init__(self, line: str) -> None:
        self._commands: list[list[str]] = []
        for words in filterfalse(shell.is_everyday, shell.commands_in(line)):
            self._commands += [words, *filterfalse(shell.is_everyday, shell.handed_on(words))]
        self.is_everyday = not self._commands

    def runs(self, guarded: str) -> bool:
        for guarded_words in shell.commands_in(guarded):
            wanted = _parsed(guarded_words)
            for words in self._commands:
                if any(_parsed(run).includes(wanted) for run in _runs_of(wanted.program, words)):
                    return True
        return False


def _runs_of(program: str, words: list[str]) -> Iterator[list[str]]:
    """Yield the words from where the command runs this program, itself or as `npx` does."""
    if _program(words[0]) == program:
        yield words
    is_launched = _program(words[0]) in _LAUNCHERS.split()
    for position, word in enumerate(words[1:], start=1):
        if is_launched and _program(word) == program:
            yield words[position:]
            return  # The words of a later run are all among these.
        is_launched = is_launched or word in _LAUNCHING_WORDS


def _program(word: str) -> str:
    """Return the program's name, the same for each of its usual spellings."""
    name = shell.program_of([word])
    if name == "docker-compose":
        return "docker"
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", name)


def _parsed(words: list[str]) -> _Command:
    command = _Command(_program(words[0]), set(), [])
    if shell.program_of(words) == "docker-compose":
        command.arguments.append("compose")
    rest = iter(words[1:])
    for word in rest:
        if not word.startswith("-"):
            command.arguments.append(_plain_path(word))
            continue
        option, _, value = word.partition("=")
        command.options.update(_single_options(option))
        if command.program == "git" and _MESSAGE_OPTION.fullmatch(word):
            next(rest, None)  # A commit's message only quotes its words.
        elif value:
            command.arguments.append(_plain_path(value))
    return command


def _single_options(option: str) -> list[str]:
    """Split `-rf` into `-r` and `-f`, and give each option its short spelling."""
    options = [option]
    if _JOINED_OPTIONS.fullmatch(option):
        options = [f"-{letter}" for letter in option[1:]]
    return [_SAME_OPTION.get(each, each) for each in options]


def _plain_path(word: str) -> str:
    """Return `./build/` as `build`."""
    return word.removeprefix("./").rstrip("/") or word[:1]
