"""Recognises credentials by their published formats.

A password in prose has no format, and is not recognised.
"""

# ruff: noqa: E501  A pattern reads best on one line.
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

MASK = "(masked)"  # This is safe to put in YAML, Markdown and a URL.


class Credential(NamedTuple):
    kind: str
    start: int
    end: int


_ANY = "[A-Za-z0-9]"
_URL_SAFE = "[A-Za-z0-9_-]"
_HEX = "[0-9a-fA-F]"
# `cache-key-<hash>` and `locks/key-<hash>` are only names, but `api-key-` and `mailgun-key-`
# announce a secret.
_NOT_THE_END_OF_A_NAME = r"(?i:(?<![a-z0-9][-_./]key-)(?<!cache:key-)|(?<=api.key-)|(?<=mailgun.key-)|(?<=secret.key-)|(?<=private.key-))"
# Each pattern starts with a literal, which the regex engine finds quickly. Group 1, if there is
# one, is the secret.
_FORMATS = {
    "a private key": (
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]|>|[A-Z][A-Za-z-]{1,20}: [^\n]{0,100}){0,60}+"
        r"([A-Za-z0-9+/]{12}(?:[A-Za-z0-9+/=]|(?:\s|\\[nr]|>){1,20}+(?=[A-Za-z0-9+/=]{12}|[A-Za-z0-9+/=]+\s*(?:\\n)?-----))*+)"
    ),
    "an age secret key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "an Anthropic API key": rf"sk-ant-{_URL_SAFE}{{24,}}",
    "an OpenAI-style API key": rf"sk-(?:(?:proj|svcacct|admin|or-v1)-{_URL_SAFE}{{24,}}|{_ANY}{{32,}})",
    "an AWS access key": r"A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    "an Azure storage key": r"AccountKey=([A-Za-z0-9+/]{43,}=*)",
    "an Atlassian API token": r"ATATT3[A-Za-z0-9_=-]{50,}",
    "a Databricks token": rf"dapi{_HEX}{{32,}}",
    "a DigitalOcean token": rf"do[por]_v1_{_HEX}{{64}}",
    "a Discord webhook": rf"discord(?:app)?\.com/api/webhooks/[0-9]{{8,30}}/({_URL_SAFE}{{40,}})",
    "a Docker Hub token": rf"dckr_pat_{_URL_SAFE}{{24,}}",
    "a Doppler token": rf"dp\.(?:pt|st|sa|ct)\.(?:[a-z0-9_-]{{2,35}}\.)?{_ANY}{{40,}}",
    "a GitHub token": rf"g(?:h[pousr]_{_ANY}{{30,}}|ithub_pat_[A-Za-z0-9_]{{40,}})",
    "a GitLab token": rf"gl(?:pat|dt|rt|ptt)-{_URL_SAFE}{{20,}}",
    "a Google API key": rf"AIza{_URL_SAFE}{{35,}}",
    "a Google OAuth secret": rf"GOCSPX-{_URL_SAFE}{{24,}}",
    "a Google access token": rf"ya29\.{_URL_SAFE}{{30,}}",
    "a Grafana token": r"gl(?:sa|c)_[A-Za-z0-9_+/=]{32,}",
    "a Groq API key": rf"gsk_{_ANY}{{40,}}",
    "a Hugging Face token": rf"hf_{_ANY}{{30,}}",
    "a JSON Web Token": rf"eyJ{_URL_SAFE}{{8,2000}}+\.ey{_URL_SAFE}{{8,8000}}+\.{_URL_SAFE}{{16,}}",
    "a Linear API key": rf"lin_api_{_ANY}{{32,}}",
    "a Mailgun API key": rf"key-{_NOT_THE_END_OF_A_NAME}[0-9a-f]{{32}}(?![A-Za-z0-9])",
    "a Notion token": rf"ntn_{_ANY}{{40,}}",
    "an npm token": rf"npm_{_ANY}{{36,}}",
    "an On My Radar token": rf"omr_{_URL_SAFE}{{40,}}",
    "a PyPI token": rf"pypi-Ag{_URL_SAFE}{{40,}}",
    "a SendGrid API key": rf"SG\.{_URL_SAFE}{{16,40}}+\.{_URL_SAFE}{{30,}}",
    "a Sentry token": r"sntry[su]_[A-Za-z0-9+/=_]{40,}",
    "a Shopify token": rf"shp(?:at|ca|pa|ss)_{_HEX}{{32,}}",
    "a Slack token": rf"x(?:ox[abeprs]|app)-[0-9]{_URL_SAFE}{{18,}}",
    "a Slack webhook": rf"hooks\.slack\.com/services/T{_ANY}{{5,20}}/B{_ANY}{{5,20}}/({_ANY}{{20,}})",
    "a Stripe key": rf"sk_(?:live|test)_{_ANY}{{20,}}",
    "a Stripe restricted key": rf"rk_(?:live|test)_{_ANY}{{20,}}",
    "a Stripe webhook secret": rf"whsec_{_ANY}{{28,}}",
    "a Twilio API key": rf"SK{_HEX}{{32}}(?![A-Za-z0-9])",
    "a Vault token": rf"hv[sb]\.{_URL_SAFE}{{24,}}",
}
_AT_A_WORD = [(kind, re.compile(pattern)) for kind, pattern in _FORMATS.items()]
_ANYWHERE = [
    ("a Telegram bot token", re.compile(rf":(?<=[0-9]{{8}}:)(AA{_URL_SAFE}{{33,}})")),
    (
        "an AWS secret key",
        re.compile(
            r"""(?i:secret_?access_?key)["'`]?\s{0,3}[=:]\s{0,3}["'`]?([A-Za-z0-9+/]{40,})"""
        ),
    ),
]
# This matches a port and query that look like a password, as in localhost:3000?to=a@b.org.
_PORT_AND_QUERY = r"[0-9]{1,5}[?#][\w.-]{1,100}="
# This matches an image's digest, as in node:20@sha256:…, but not a host and port.
_IMAGE_DIGEST = r"(?:sha[0-9]{3}|blake3):(?![0-9]{1,5}(?![\w.…]))"
_URL_PASSWORD = re.compile(
    rf"""://([^\s:/@"'`]{{0,100}}+):(?!{_PORT_AND_QUERY})([^\s/"'`]{{1,200}})@(?!{_IMAGE_DIGEST})[A-Za-z0-9\[]"""
)

# Every format above matches this. Most names and descriptions do not, so the search can skip them.
_MAY_HOLD_ONE = re.compile(r"[A-Za-z0-9_+/=-]{12}|://")

_PLACEHOLDER = re.compile(r"(?i:example|placeholder|redacted|your[_-]|dummy)|x{8}|X{8}|0{16}")
_PLACEHOLDER_PASSWORD = re.compile(
    r"[$<{(\[*….].*|%[s(].*|%\w+%|x+|[A-Z_]*(?:PASS|PASSWORD|TOKEN|SECRET|KEY|PAT|PWD)"
    r"|(?i:(?:(?:my|your|the|db|dev|test|app)[_-]?)*(?:pass|password|passwd|pwd|pw|secret|token)(?:[_-]?here)?"
    r"|change[_-]?me|postgres|guest|root|admin|test|dev|bar|p)"
)


def find(text: str) -> list[Credential]:
    """Return the credentials in the text, in order and without overlaps."""
    found: list[Credential] = []
    candidates = sorted(_candidates(text), key=lambda each: (each.start, -each.end))
    for credential in candidates:
        if not found or credential.start >= found[-1].end:
            found.append(credential)
    return found


def masked(text: str) -> str:
    """Return the text with `MASK` in place of each credential."""
    pieces = []
    end = 0
    for credential in find(text):
        pieces += [text[end : credential.start], MASK]
        end = credential.end
    return "".join([*pieces, text[end:]])


def described(text: str, found: list[Credential]) -> list[str]:
    """Describe each credential by its kind and line number, never by its value."""
    if not found:
        return []
    breaks = [line_break.start() for line_break in re.finditer("\n", text)]
    return [
        f"{credential.kind} on line {bisect_left(breaks, credential.start) + 1}"
        for credential in found
    ]


def _candidates(text: str) -> Iterator[Credential]:
    """Yield every credential in the text, in no order and possibly overlapping."""
    if not _MAY_HOLD_ONE.search(text):
        return
    for formats in (_AT_A_WORD, _ANYWHERE):
        for kind, pattern in formats:
            for match in pattern.finditer(text):
                start, end = match.span(pattern.groups)
                is_in_place = formats is _ANYWHERE or _starts_a_word(text, match.start())
                if is_in_place and _looks_random(text[start:end]):
                    yield Credential(kind, start, end)
    for match in _URL_PASSWORD.finditer(text):
        user, password = match.groups()
        if (
            password != user
            and not _PLACEHOLDER_PASSWORD.fullmatch(password)
            and not _PLACEHOLDER.search(password)
        ):
            yield Credential("a password in a URL", *match.span(2))


def _starts_a_word(text: str, at: int) -> bool:
    """Say whether a word starts at this position. An escaped newline or tab ends a word too."""
    before = text[at - 1 : at]
    follows_a_word = before.isascii() and before.isalnum()
    return not follows_a_word or text[max(at - 2, 0) : at] in ("\\n", "\\t")


def _looks_random(secret: str) -> bool:
    """Say whether a match could be a real secret, rather than joined words or a placeholder."""
    is_words = re.fullmatch(r"(?:[a-z]{1,15}+[-_.]){4,}+[a-z0-9]{0,15}", secret)
    return not is_words and not _PLACEHOLDER.search(secret[:200])
