import hashlib

import pytest

from onmyradar.core import credentials

DIGEST = hashlib.sha256(b"made up").hexdigest()
HASH = DIGEST[:32]
PASSWORD = DIGEST[-12:]


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"{name}key-{HASH}"
            for name in ("cache-", "cache_", "cache:", "v1.", "locks/", "Idempotency-")
        ),
        f"docker://node:20@sha256:{DIGEST}",
        "uses: docker://node:20@sha256:…",
        "docker://node:20@sha256:1234…",
        f"oci://python:3.12-slim@sha512:{DIGEST}{DIGEST}",
        "http://localhost:3000?to=someone@mail.test",
    ],
)
def test_a_name_with_a_hash_in_it_is_not_a_credential(text):
    assert credentials.find(text) == []


@pytest.mark.parametrize(
    "before",
    [
        "",
        "The key is ",
        "MAILGUN_KEY=",
        "curl -u api:",
        "${KEY:-",
        "- ",
        "\\n",
        "mailgun-",
        "API_",
        '"',
    ],
)
def test_a_mailgun_key_is_still_caught(before):
    assert credentials.masked(f"{before}key-{HASH}") == f"{before}{credentials.MASK}"


@pytest.mark.parametrize(
    "url",
    [
        f"docker://ci:{{}}@registry.internal/node:20@sha256:{DIGEST}",
        f"docker://ci:{{}}@node:20@sha256:{DIGEST}",
        "postgresql://app:{}@sha256:5432/app",
    ],
)
@pytest.mark.parametrize("password", [PASSWORD, f"12#{PASSWORD}"])
def test_a_password_beside_a_digest_is_still_caught(url, password):
    assert credentials.masked(url.format(password)) == url.format(credentials.MASK)
