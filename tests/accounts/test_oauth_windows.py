"""Several windows of the official client, against a real server with two workers."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from mcp.client.auth import OAuthFlowError

from onmyradar.accounts import users
from tests.accounts.test_oauth import let_minutes_pass
from tests.support.oauth import SignInAsked, Window

PROMPT = "You work on the API."


@pytest.fixture
def window(server, owner, agent):
    window = Window(server, owner)
    window.load(agent)
    return window


def fails_with(error, match=None):
    return pytest.RaisesGroup(
        pytest.RaisesExc(error, match=match), flatten_subgroups=True, allow_unwrapped=True
    )


def test_windows_that_refresh_at_once_all_go_on(window, agent):
    windows = [window.another() for _ in range(6)]
    start = Barrier(len(windows), timeout=60)
    address = str(agent)

    def refresh(each):
        with each.connect() as client:
            each.expire()
            start.wait()
            client.load(address)
        return each.storage.tokens.refresh_token

    seen = {window.storage.tokens.refresh_token}
    for _ in range(2):  # The second round spends the refresh tokens that the first one gave.
        with ThreadPoolExecutor(len(windows)) as pool:
            seen.update(pool.map(refresh, windows))
        let_minutes_pass(60)
    assert len(seen) == 1 + 2 * len(windows)
    for each in windows:
        assert PROMPT in each.load(agent)


def test_an_idle_window_is_refused_and_the_working_one_goes_on(window, agent):
    idle = window.another()
    working = window.another()
    idle.load(agent)
    working.load(agent)
    working.expire()
    working.load(agent)
    let_minutes_pass(60)

    idle.expire()
    with fails_with(SignInAsked):
        idle.load(agent)

    assert PROMPT in working.load(agent)
    working.expire()
    assert PROMPT in working.load(agent)


def test_a_deactivated_persons_window_gets_no_new_tokens(window, agent, admin):
    other = window.another()
    other.load(agent)
    users.set_active(admin.actor, username="owner", active=False)
    other.expire()
    with fails_with(SignInAsked):
        other.load(agent)
    assert other.storage.tokens == window.storage.tokens


def test_deny_passes_the_clients_check_of_the_issuer(server, owner, agent):
    window = Window(server, owner, allows=False)
    with fails_with(OAuthFlowError, "No authorization code"):
        window.load(agent)
    assert window.answer["error"] == "access_denied"
    assert window.answer["iss"] == server.url
