"""A real provider, a server without passwords, the real command and a person in a browser."""

import subprocess
from urllib.parse import urlencode

from playwright.sync_api import expect

from onmyradar.accounts import invitations
from onmyradar.accounts.models import Connection
from tests.browser.steps import confirmed, press
from tests.browser.test_oauth_flow import callback  # noqa: F401
from tests.support import sso
from tests.support.server import COMMAND, Server, environment


def test_join_sign_in_log_in_from_a_terminal_and_approve_an_app(
    transactional_db,
    admin,
    browser,
    serious_faults,
    callback,  # noqa: F811
    tmp_path,
):
    server = Server.on_test_database(tmp_path, workers=1)

    def sign_in_at_the_provider(button="Sign in with single sign-on"):
        press(page, button)
        page.get_by_placeholder("sub").fill("id-7")
        page.keyboard.press("Enter")

    def open_signed_out(address):
        context.clear_cookies()
        page.goto(address)

    with sso.running() as idp, browser.new_context(base_url=server.url) as context:
        idp.knows("id-7", email="newcomer@example.com", email_verified=True)
        server.env |= {
            "ONMYRADAR_OIDC_ISSUER": idp.url,
            "ONMYRADAR_OIDC_CLIENT_ID": "radar",
            "ONMYRADAR_OIDC_CLIENT_SECRET": "the-client-secret",
            "ONMYRADAR_PASSWORDS": "off",
        }
        # The provider's page would fetch its styles from the internet.
        context.route("https://**", lambda route: route.abort())
        page = context.new_page()
        with server:
            page.goto(f"/join/{invitations.issue(admin.actor)}/")
            sign_in_at_the_provider("Join with single sign-on")
            expect(page.get_by_label("Username")).to_have_value("newcomer")
            assert serious_faults(page) == []
            press(page, "Create account")
            confirmed(page, "Welcome, newcomer.")

            open_signed_out("/account/")
            sign_in_at_the_provider()
            expect(page.locator("#detail")).to_contain_text("Linked to newcomer@example.com")

            env = environment(tmp_path / "laptop", BROWSER="true", PYTHONUNBUFFERED="1")
            login = subprocess.Popen(
                [*COMMAND, "login", server.url], env=env, stdout=subprocess.PIPE, text=True
            )
            try:
                open_signed_out(next(line for line in login.stdout if "http" in line).strip())
                sign_in_at_the_provider()
                press(page, "Allow")
                assert "as newcomer." in login.communicate(timeout=60)[0]
            finally:
                login.kill()

            redirect_uri, queries = callback
            app = {"redirect_uris": [redirect_uri], "token_endpoint_auth_method": "none"}
            asked = {
                "client_id": page.request.post("/oauth/register/", data=app).json()["client_id"],
                "response_type": "code",
                "redirect_uri": redirect_uri,
                "code_challenge": "c" * 43,
                "code_challenge_method": "S256",
                "state": "a&b",
            }
            open_signed_out(f"/oauth/authorize/?{urlencode(asked)}")
            sign_in_at_the_provider()
            press(page, "Allow")
            answer = queries.get(timeout=60)
            assert (answer["state"], "code" in answer) == ("a&b", True)
            assert Connection.objects.get().user.username == "newcomer"

    assert server.output.count('"event": "sign_in", "by": "newcomer"') == 4
    assert "the-client-secret" not in server.output
    assert "Traceback" not in server.output
