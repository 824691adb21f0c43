"""Made-up credentials, built when the tests run, so that no file holds anything that looks like
one.
"""

import random
from string import ascii_letters, ascii_uppercase, digits

_chance = random.Random(8)


def _of(count, alphabet=ascii_letters + digits):
    return "".join(_chance.choices(alphabet, k=count))


def _hex(count):
    return _of(count, "0123456789abcdef")


_DASHES = "-" * 5
# By the kind that a refusal names: the text before the secret, the secret, and the text after it.
PARTS = {
    "a private key": (
        f"{_DASHES}BEGIN RSA PRIVATE KEY{_DASHES}\n",
        f"{_of(64)}\n{_of(64)}\n{_of(6)}==",
        f"\n{_DASHES}END",
    ),
    "an Anthropic API key": ("", f"sk-ant-api03-{_of(93)}AA", ""),
    "an OpenAI-style API key": ("KEY=", f"sk-proj-{_of(100)}", ""),
    "an AWS access key": ("", "AKIA" + _of(16, ascii_uppercase + "234567"), ""),
    "an AWS secret key": ("aws_secret_access_key = ", _of(40), ""),
    "an Azure storage key": ("AccountName=a;AccountKey=", f"{_of(86)}==", ";"),
    "a DigitalOcean token": ("", f"dop_v1_{_hex(64)}", ""),
    "a GitHub token": ("`", f"ghp_{_of(36)}", "`"),
    "a GitLab token": ("", f"glpat-{_of(20)}", ""),
    "a Google API key": ("?key=", f"AIza{_of(35)}", ""),
    "a Hugging Face token": ("", f"hf_{_of(34, ascii_letters)}", ""),
    "a JSON Web Token": ("Bearer ", f"eyJ{_of(30)}.eyJ{_of(60)}.{_of(43)}", ""),
    "an npm token": ("", f"npm_{_of(36)}", ""),
    "an On My Radar token": ("", f"omr_{_of(43)}", ""),
    "a PyPI token": ("", f"pypi-Ag{_of(90)}", ""),
    "a SendGrid API key": ("", f"SG.{_of(22)}.{_of(43)}", ""),
    "a Slack token": ("", f"xoxb-{_of(12, digits)}-{_of(12, digits)}-{_of(24)}", ""),
    "a Slack webhook": (
        "https://hooks.slack.com/services/" + f"T{_of(9, digits)}/B{_of(9, digits)}/",
        _of(24),
        "",
    ),
    "a Stripe key": ("密钥", f"sk_live_{_of(24)}", ""),
    "a Telegram bot token": (f"{_of(10, digits)}:", f"AA{_of(33)}", ""),
    "a password in a URL": ("postgresql://app:", _of(14), "@db.internal/app"),
}
TOKEN = PARTS["a GitHub token"][1]
