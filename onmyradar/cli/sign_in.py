"""The commands `login` and `logout`, which get, save and give up the credential."""

import hashlib
import json
import os
import secrets
import socket
import sys
import tempfile
import threading
import webbrowser
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Empty, SimpleQueue
from urllib.parse import parse_qsl, urlencode

import click

from onmyradar import installation
from onmyradar.cli import credential, server
from onmyradar.cli.credential import Credential
from onmyradar.core import limits
from onmyradar.core.addresses import origin
from onmyradar.core.refusals import Invalid, Refusal


@click.command()
@click.argument("url", required=False)
@click.option(
    "--token-stdin", is_flag=True, help="Read a token from standard input, and open no browser."
)
def login(url: str | None, token_stdin: bool) -> None:
    """Sign in to a server, for the other commands and the hooks.

    URL defaults to ONMYRADAR_URL, then to the server that you are signed in to, then to
    http://127.0.0.1:8000.
    """
    url = _server_url(url)
    token = _pasted_token() if token_stdin else ""
    signed_in = _sign_in(url, token)
    if credential.current() != signed_in:
        click.echo(
            "Warning: ONMYRADAR_TOKEN or ONMYRADAR_URL is set, and wins over this sign-in.",
            err=True,
        )


@click.command()
def logout() -> None:
    """Revoke the token that login kept, and remove it from this machine."""
    saved = credential.saved()
    is_revoked = saved is not None and _revoke(saved)
    credential.file().unlink(missing_ok=True)
    if saved is None:
        click.echo("You are not signed in.")
    elif is_revoked:
        click.echo(f"Signed out of {saved.url}.")
    else:
        click.echo(f"Signed out of {saved.url} on this machine only.")
    if credential.token_variable():
        click.echo("Warning: ONMYRADAR_TOKEN is set, and commands still use it.", err=True)


def ensure(url: str | None = None) -> Credential:
    """Return a credential that the server accepts. Sign in if there is none."""
    url = _server_url(url)
    current = credential.current()
    if current and credential.token_variable():
        if current.url and current.url != url:
            raise Invalid(
                f"ONMYRADAR_TOKEN is for {current.url}, not {url}. "
                "Unset it and ONMYRADAR_URL to sign in."
            )
        server.whoami(current)  # Signing in would not help, since the variables win.
        return current
    saved = credential.saved()
    if saved and saved.url == url:
        with suppress(server.TokenRefused):
            server.whoami(saved)
            return saved
    return _sign_in(url)


def _server_url(given: str | None) -> str:
    if given:
        return origin(given.strip(), "The server's address")
    if url := installation.public_url():
        return url
    if saved := credential.saved():
        return saved.url
    return installation.DEFAULT_URL


def _pasted_token() -> str:
    if sys.stdin.isatty():
        token = click.prompt("Token", hide_input=True)
    else:
        token = sys.stdin.readline()
    if not token.strip():
        raise Invalid("There is no token on standard input. Make one on the server's Connect page.")
    return token.strip()


def _sign_in(url: str, token: str = "") -> Credential:
    if not token:
        # This fails at once if there is no server, instead of waiting for a browser.
        with suppress(server.TokenRefused):
            server.whoami(Credential(url, ""))
    new = Credential(url, token or _token_from_browser(url))
    try:
        username = server.whoami(new)["username"]
    except server.TokenExpired:
        raise
    except server.TokenRefused:
        raise Invalid(f"{url} refused that token. Make a new one on its Connect page.") from None
    old = credential.saved()
    _save(new)
    if old and old.token != new.token:
        _revoke(old)
    click.echo(f"Signed in to {url} as {username}.")
    return new


def _save(new: Credential) -> None:
    file = credential.file()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.parent.chmod(0o700)
    # Only its owner can read a temporary file.
    with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
        json.dump(new._asdict(), draft)
    Path(draft.name).replace(file)


def _revoke(old: Credential) -> bool:
    try:
        server.revoke(old)
    except Refusal as refusal:
        click.echo(
            f"Warning: the old token was not revoked. {refusal} Revoke it at {old.url}/connect/",
            err=True,
        )
        return False
    return True


def _token_from_browser(url: str) -> str:
    """Return a token that the person approves in a browser.

    The browser comes back to a port on this machine, with a one-time code.
    """
    verifier = secrets.token_urlsafe(32)
    with _Listener() as listener:
        asked = {
            "port": listener.server_port,
            "state": listener.state,
            "challenge": hashlib.sha256(verifier.encode()).hexdigest(),
            "machine": socket.gethostname()[: limits.TOKEN_LABEL_CHARS] or "unnamed",
        }
        link = f"{url}/login/approve/?{urlencode(asked)}"
        click.echo(f"Approve the sign-in in a browser on this machine:\n\n  {link}\n")
        click.echo(
            "If it has none, make a token on the Connect page, and run: "
            "onmyradar login --token-stdin"
        )
        # A new browser would inherit the UTC that Django sets.
        os.environ["TZ"] = installation.machine_time_zone()
        # It needs a thread, since opening some browsers returns only when they close.
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        code = listener.wait_for_code()
    if not code:
        raise Refusal("The sign-in was denied in the browser.")
    return server.call(Credential(url, ""), "login", {"code": code, "verifier": verifier})["token"]


class _Listener(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _RedirectHandler)
        self.state = secrets.token_urlsafe(16)
        self.codes: SimpleQueue[str] = SimpleQueue()

    def wait_for_code(self) -> str:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        try:
            return self.codes.get(timeout=60 * limits.LOGIN_WAIT_MINUTES)
        except Empty:
            raise Refusal(
                f"Nobody approved the sign-in within {limits.LOGIN_WAIT_MINUTES} minutes."
            ) from None
        finally:
            self.shutdown()


class _RedirectHandler(BaseHTTPRequestHandler):
    server: _Listener

    def do_GET(self) -> None:
        answer = dict(parse_qsl(self.path.partition("?")[2]))
        if answer.get("state") != self.server.state:
            self.send_error(404)
            return
        code = answer.get("code", "")
        verdict = "Approved" if code else "Denied"
        page = f"{verdict}. You can close this tab and go back to the terminal.".encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page)
        self.server.codes.put(code)

    def log_message(self, *_: object) -> None:
        """Log nothing, since the address holds the code."""
