import random

import pytest

from onmyradar.core import shell

COMMIT = "git commit -m \"$(cat <<'EOF'\nDon't rm -rf (ever)\nEOF\n)\" && git push"
LINES = {
    "cd app && make a || make b; ls | wc -l\npwd &": "cd app,make a,make b,ls,wc -l,pwd",
    "(cd app; make) && { make b; }": "cd app,make,make b",
    "make >out 2>&1 <in &>>all test": "make test",
    "A=1 B='x y' sudo -u root env -i C=2 time timeout -k 1 5s make": "make",
    'cmd.exe /d /C "cd app && make a"': "cd app,make a",
    "cmd //c make a": "make a",
    "/bin/bash -lc \"cd app && sh -c 'make a'\"": "cd app,make a",
    "psql <<-'SQL' | tee log\ndrop table a;\n\tSQL\nmake": "psql,tee log,make",
    "echo 'rm a; rm b' \"rm c && d\" # rm e\nmake a#b": "echo rm a; rm b rm c && d,make a#b",
    'echo "$(rm a)" `rm b` <(rm c)': "rm a,rm b,rm c,echo $() $() $()",
    COMMIT: "cat,git commit -m $(),git push",
    "for f in a b; do rm $f; done; if true; then make; fi": "rm $f,true,make",
    "docker compose \\\n  down -v": "docker compose down -v",
    "ls | xargs -n 1 rm -f; command -v make": "ls,rm -f,command -v make",
    "echo 'never closed && rm a": "echo never closed && rm a",
    "": "",
}


@pytest.mark.parametrize("line", LINES)
def test_a_line_is_read_as_its_simple_commands(line):
    assert ",".join(" ".join(words) for words in shell.commands_in(line)) == LINES[line]


def test_a_quoted_argument_is_one_word():
    assert shell.commands_in(r"""rm a\ b "c \"d\"" 'e'f""") == [["rm", "a b", 'c "d"', "ef"]]


def test_any_text_gives_commands_that_have_words():
    chance = random.Random(1)
    pieces = [*"'\"`\\$()<>&|;#\n -", "<<", "$(", "a", "sudo ", "bash -c ", "eval ", "timeout "]
    lines = ["".join(chance.choices(pieces, k=30)) for _ in range(500)]
    for line in [*lines, "$(" * 5000, '"$(' * 5000, "eval " * 5000]:
        assert all(shell.commands_in(line))


def test_only_commands_that_look_around_are_everyday():
    looking = "ls -la; /bin/cat a; git -C app status; git branch -a; sed -n 1p a; find . -name a"
    assert all(map(shell.is_everyday, shell.commands_in(looking)))
    acting = "find . -delete; sed -Ei s/a/b/ a; git branch -D a; git push; ./test; rm a; make"
    assert not any(map(shell.is_everyday, shell.commands_in(acting)))
