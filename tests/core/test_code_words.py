"""What a text cites, and what a source file holds."""

import pytest

from onmyradar.core import code_words, identifiers


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("`max_size`, `fetchUser`, `Invoice` and `render()`", "max_size fetchUser Invoice render"),
        ("`api.send_mail(to)`, `--dry-run`, `btn-primary`", "send_mail dry-run btn-primary"),
        ("`src/old_api.py::load_all`, `user_view.tsx`, `a/b_c/`", "load_all"),
        ("`git push origin`, `make`, `AWS_*`, `*_test`, max_size", ""),
        ("`retries = 3` or `Run the Tests`", "retries"),
    ],
)
def test_what_looks_like_code(text, names):
    assert list(identifiers.cited_in(text)) == names.split()


@pytest.mark.parametrize(
    ("text", "value", "other"),
    [
        ("Uploads stop at `A_B`, which is 50. We have 7 hosts.", "50", "7"),
        ("Uploads stop at `A_B`, which\nis 50MB.\n- 7 hosts", "50", "7"),
        ("See `A_B`. It is 5,000.", "5000", "5"),
        ("`A_B` is 5 and `C_D` is 10", "5", "10"),
        ("The limit of 50 (`A_B`) holds", "50", "A_B"),
        ("| `A_B` | `gpt-4o` |\n| `C_D` | 7 |", "gpt-4o", "7"),
        ("Keep `A_B=True`", "true", "True"),
        ("`A_B` is set to debug", "debug", "50"),
        ("`A_B`は50です。ホストは7台です。", "50", "7"),
        ("`A_B` (e.g. for uploads) is 50, on ec2", "50", "2"),
        pytest.param("`A_B`: http://db:5432" + ":" * 60_000, "http://db:5432", "", id="colons"),
    ],
)
def test_the_value_that_a_text_gives(text, value, other):
    stated = identifiers.cited_in(text)["A_B"]
    assert value in stated
    assert other not in stated


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("A_B = 50  # or 60", "50"),
        ("A_B: Final[int] = 5_000", "5000"),
        ("export const A_B: number = 50 * 1024;", "50"),
        ("    public static final long A_B = 50L;", "50"),
        ('pub const A_B: &str = "a # b";', "a # b"),
        ("const A_B int64 = 50", "50"),
        ("\tA_B := 0.5", "0.5"),
        ("#define A_B 50", "50"),
        ("  A_B: debug", "debug"),
        ("  - A_B=http://db:5432", "http://db:5432"),
        ('{"x": 1, "A_B": false}', "false"),
        ("    'A_B' => 50,", "50"),
        ('A_B = int(os.getenv("A_B", "50"))', "50"),
        ('size = env.int("A_B", default=50)', "50"),
        ("self.A_B = timedelta(minutes=15)", "15"),
        ("A_B = 'ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p'", "(masked)"),
        ('A_B: Literal["fast", "safe"] = "safe"', "safe"),
        ("A_B: Annotated[int, Field(gt=0)] = 50", "50"),
        ("A_B: int = Field(ge=1, default=50)", "50"),
        ('A_B = config.get("limit", 50)', "50"),
        ('app.config["A_B"] = 50', "50"),
        ("  A_B: z.coerce.number().min(1).default(50),", "50"),
        ("const A_B = parseInt(process.env.A_B, 10) || 50;", "50"),
        ("const size = Number(process.env.A_B ?? 50);", "50"),
        ("export const A_B = `gpt-4o`;", "gpt-4o"),
        ('A_B = "a || b"', "a || b"),
        ("const A_B time.Duration = 50 * time.Second", "50"),
        ("\tA_B     int64 = 50", "50"),
        ("pub(crate) const A_B: u64 = 50_u64;", "50"),
        ("      - A_B=${A_B:-50}", "50"),
        ('A_B="${A_B:-debug}"', "debug"),
        ('if config["A_B"] == 50:', None),
        ("A_B: see :func:`render`", None),
        ("# A_B = 50", None),
        ("if A_B == 50:", None),
        ("A_B += 50", None),
        ("A_B = OTHER_LIMIT", None),
        ("const A_B = () => 50", None),
    ],
)
def test_the_value_that_a_line_assigns(line, value):
    state = code_words.states_in(code_words.tally("a.x", f"first\r\n{line}\r\n".encode()))["A_B"]
    assert state == (True, {value: 1} if value else {})


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        ({"50": 2}, {"50": 1, "70": 1}, ("50", "70")),
        ({"50": 1}, {"50": 1, "70": 1}, None),
        ({"50": 1}, {"60": 1}, None),  # The text knows of both.
        ({"50": 1}, {"Upload limit": 1}, None),
        (dict.fromkeys(["1", "2", "3", "4", "50"], 1), {"70": 1}, None),
    ],
)
def test_when_a_value_has_changed(before, after, change):
    states = code_words.State(True, before), code_words.State(True, after)
    assert code_words.compare(*states, ["50", "60"]) == change


@pytest.mark.parametrize(
    ("name", "value", "is_shown"),
    [
        ("DB_PASSWORD", "hunter2", False),
        ("DB_PASSWORD", "987654", False),
        ("DB_PASS", "hunter2", False),
        ("MYSQL_PWD", "hunter2", False),
        ("API_KEY_PROD", "hunter2", False),
        ("PASSWORD_MIN_LENGTH", "12", True),
        ("CACHE_BYPASS", "true", True),
    ],
)
def test_a_secret_is_not_shown(name, value, is_shown):
    assert (value in code_words.described(name, code_words.Change("8", value))) == is_shown
