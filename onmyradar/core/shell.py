"""Reads a shell line well enough to say which commands it runs. Nothing is run or expanded.

A hook imports this module, so it must stay quick to import.
"""

import re
from itertools import pairwise

_DEEPEST = 20  # Commands that are nested deeper are read as plain words.
_TOKEN = re.compile(
    r"""(?P<space>[ \t\r]+|\\\r?\n)
    |(?P<redirection>(?:\d{1,3}|&)?(?:<<<|<<-?|>>|[<>]&|>\||[<>](?!\()))
    |(?P<nested>[$<>]\(|`)
    |(?P<separator>[\n;&|()])
    |\$?'(?P<single>[^']*)'?
    |(?P<quote>")
    |(?P<escaped>\\.?)
    |(?P<plain>[^ \t\r\n;&|()<>'"`\\$]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(r'(?s)(?P<nested>\$\(|`)|(?P<quote>")|\\(?P<escaped>["\\$`])|[^"\\$`]+|.')
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")

_KEYWORDS = {"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "!"}
_KEYWORDS |= {"{", "}"}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "su"}
# Each of these runs the command that follows. The options listed take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -Eu -Hu -iu --user --group",
    "doas": "-u",
    "env": "-u -C --unset --chdir",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "nice": "-n",
    "watch": "-n --interval",
    "stdbuf": "-i -o -e",
    "xargs": "-a -d -E -I -L -n -P -s",
    "nohup": "",
    "setsid": "",
    "exec": "-a",
    "command": "",
}

_READERS = """
    [ [[ : basename cat cd cmp column comm command cut df diff dir dirname du echo egrep exit false
    fgrep file grep head id jq less ls more nl popd printenv printf ps pushd pwd read readlink
    realpath rg set sleep stat tac tail test tr tree true type uname uniq wc whereis which whoami
    get-childitem get-content get-location select-object select-string set-location write-output
"""
# These only read, unless an argument matches the pattern.
_WRITES_WITH = {
    "find": r"-(delete|exec|ok|fprint|fls)",
    "fd": r"-[a-zA-Z]*[xX]|--exec",
    "sed": r"-[a-zA-Z]*i|--in-place",
    "sort": r"-[a-zA-Z]*o|--output",
    "date": r"-s|--set",
    "awk": r"(?s)-i|.*\bsystem\b",
}
_GIT_READERS = "blame describe diff grep log ls-files ls-tree rev-parse shortlog show status"
# These commands of git only read when they have no arguments but these.
_GIT_LISTERS = {"branch", "remote", "tag"}
_GIT_LISTING = {"-a", "-r", "-v", "-vv", "-l", "--all", "--list", "--show-current"}


def commands_in(text: str) -> list[list[str]]:
    """Return the simple commands of a shell line, each as its words.

    Redirections, leading variables and wrappers such as `sudo` are left out, and so is a
    here-document, unless a shell runs it. A quote that is never closed runs to the end.
    """
    return _Reader(text).read(depth=0)


def handed_on(words: list[str]) -> list[list[str]]:
    """Return the commands of a quoted line that this hands to `ssh`, or to a shell."""
    lines = []
    if program_of(words) == "ssh":
        lines = [word for word in words[1:] if " " in word]
    for position, word in enumerate(words[1:], start=1):
        if program_of([word]) in _SHELLS:
            lines.append(_script_of(words[position:]) or "")
            break
    return [command for line in lines for command in commands_in(line)]


def is_everyday(words: list[str]) -> bool:
    """Say whether a simple command only looks around, as `ls` and `git status` do."""
    if not words:
        return True
    program, arguments = program_of(words), words[1:]
    if program == "git":
        return _git_only_reads(arguments)
    if program in _WRITES_WITH:
        return not any(re.match(_WRITES_WITH[program], argument) for argument in arguments)
    # A script of the project may share a name with one of these, as `./test` does.
    is_on_the_system = re.fullmatch(r"((/usr)?/bin/)?[^/\\]+", words[0]) is not None
    return is_on_the_system and program in _READERS.split()


def program_of(words: list[str]) -> str:
    """Return the name of a command's program, without its folder."""
    return words[0].replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


class _Reader:
    """Walks through a line once. A nested command is read where it stands."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._commands: list[list[str]] = []
        self._here_documents: list[str] = []  # Each is the word that will end one.

    def read(self, depth: int, closer: str = "") -> list[list[str]]:
        """Read up to the closer, or to the end. Return all the commands that are read so far."""
        open_subshells = 0
        while True:
            words, separator = self._take_command(depth, closer)
            commands = _unwrapped(words, depth)
            self._commands += commands
            if not separator or (separator == closer and not open_subshells):
                return self._commands
            if separator == "\n":
                given = self._take_here_documents()
                if given and depth < _DEEPEST and any(map(_runs_its_input, commands)):
                    self._commands += _Reader(given).read(depth + 1)
            elif separator == "(":
                open_subshells += 1
            elif separator == ")" and open_subshells:
                open_subshells -= 1

    def _take_command(self, depth: int, closer: str) -> tuple[list[str], str]:
        """Return the next command's words and the separator after it, which is "" at the end."""
        words: list[str] = []
        redirection = ""
        while token := _TOKEN.match(self._text, self._position):
            if token.lastgroup == "separator" or token[0] == closer:
                self._position = token.end()
                return words, token[0]
            if token.lastgroup == "space":
                self._position = token.end()
            elif token.lastgroup == "redirection":
                self._position = token.end()
                redirection = token[0].lstrip("0123456789")
            elif token[0].startswith("#"):
                self._take_line(keep_line_end=True)
            else:
                word = self._take_word(depth, closer)
                if redirection in ("<<", "<<-"):
                    self._here_documents.append(word)
                elif not redirection:
                    words.append(word)
                redirection = ""
        return words, ""

    def _take_word(self, depth: int, closer: str) -> str:
        pieces = []
        while token := _TOKEN.match(self._text, self._position):
            kind = token.lastgroup
            if kind in ("space", "redirection", "separator") or token[0] == closer:
                break
            self._position = token.end()
            if kind == "quote":
                pieces.append(self._take_quoted(depth))
            elif kind == "nested":
                pieces.append(self._take_nested(token[0], depth))
            elif kind == "single":
                pieces.append(token["single"])
            elif kind == "escaped" and not token[0][1:].isalnum():
                pieces.append(token[0][1:])
            else:  # Before a letter, a backslash is likelier to be part of a Windows path.
                pieces.append(token[0])
        return "".join(pieces)

    def _take_quoted(self, depth: int) -> str:
        pieces = []
        while token := _IN_QUOTES.match(self._text, self._position):
            self._position = token.end()
            if token["quote"]:
                break
            if token["nested"]:
                pieces.append(self._take_nested(token[0], depth))
            else:
                pieces.append(token["escaped"] or token[0])
        return "".join(pieces)

    def _take_nested(self, opener: str, depth: int) -> str:
        """Read the commands of a substitution, and return what stands for it in its word."""
        if depth >= _DEEPEST:
            return opener
        self.read(depth + 1, "`" if opener == "`" else ")")
        return "$()"

    def _take_line(self, *, keep_line_end: bool = False) -> str:
        start = self._position
        end = self._text.find("\n", start)
        if end < 0:
            end = len(self._text)
        self._position = end if keep_line_end else min(end + 1, len(self._text))
        return self._text[start:end]

    def _take_here_documents(self) -> str:
        lines = []
        for ending in self._here_documents:
            while self._position < len(self._text):
                line = self._take_line()
                if line.strip() == ending:
                    break
                lines.append(line)
        self._here_documents = []
        return "\n".join(lines)


def _unwrapped(words: list[str], depth: int) -> list[list[str]]:
    """Return the commands that these words run in the end: none, one, or those of a script."""
    start = 0
    while start < len(words):
        word = words[start]
        program = program_of([word])
        if word in ("for", "case", "select", "function"):
            return []
        if word in _KEYWORDS or _ASSIGNMENT.match(word):
            start += 1
        elif program in _WRAPPERS and not _only_looks_up(words[start : start + 2]):
            start = _after_wrapper(words, start)
        else:
            break
    words = words[start:]
    if not words:
        return []
    script = _script_of(words)
    if script is not None and depth < _DEEPEST:
        return _Reader(script).read(depth + 1)
    return [words]


def _runs_its_input(words: list[str]) -> bool:
    """Say whether this is a shell that is given no script, so that its input is its commands."""
    return program_of(words) in _SHELLS and all(word.startswith("-") for word in words[1:])


def _only_looks_up(words: list[str]) -> bool:
    return words in (["command", "-v"], ["command", "-V"])


def _after_wrapper(words: list[str], start: int) -> int:
    """Return where the command begins that the wrapper at `start` runs."""
    wrapper = program_of([words[start]])
    position = start + 1
    while position < len(words) and words[position].startswith("-"):
        if words[position] in _WRAPPERS[wrapper].split():
            position += 1
        position += 1
    if wrapper == "timeout":
        position += 1  # This is its duration.
    return position


def _script_of(words: list[str]) -> str | None:
    """Return the line that a command such as `bash -lc LINE` runs, or None."""
    if words[0] == "eval":
        return " ".join(words[1:])
    if program_of(words) == "cmd":
        for position, option in enumerate(words):
            if re.fullmatch(r"//?[cCkK]", option):  # Git Bash needs the slash doubled.
                return " ".join(words[position + 1 :])
    if program_of(words) in _SHELLS:
        for option, script in pairwise(words):
            if re.fullmatch(r"-[a-z]{0,3}c[a-z]{0,3}|-[cC]ommand", option):
                return script
    return None


def _git_only_reads(arguments: list[str]) -> bool:
    position = 0
    while position < len(arguments) and arguments[position].startswith("-"):
        if arguments[position] in ("-C", "-c", "--git-dir", "--work-tree"):
            position += 1
        position += 1
    if position >= len(arguments):
        return True
    command, rest = arguments[position], arguments[position + 1 :]
    if command in _GIT_LISTERS:
        return _GIT_LISTING.issuperset(rest)
    if command in ("stash", "worktree"):
        return rest == ["list"]
    return command in _GIT_READERS.split()
