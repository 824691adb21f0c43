import pytest

from onmyradar.core.addresses import remote_name


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/work/app",
        "https://user:p@ss/word@Example.com:443/Work/App.git/",
        "https://example.com/work/app?token=secret",
        "ssh://git@example.com:2222/work/app.git",
        "git@example.com:work/app.git",
    ],
)
def test_every_spelling_of_a_remote_has_one_name_without_credentials(url):
    assert remote_name(url) == "example.com/work/app"
