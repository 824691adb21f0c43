"""A git server on loopback that demands a password."""

import base64
import shutil
import ssl
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from onmyradar.briefs import checks, linking
from onmyradar.repositories import repositories
from tests.support import build

USER = "deploy-reader"
PASSWORD = "hunter2-for-git"


@pytest.fixture
def git_server(repo, tmp_path, monkeypatch):
    """git's own http-backend, behind TLS and basic authentication. Returns its host and port."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if (
                self.headers["Authorization"]
                != f"Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}"
            ):
                return self.answer("401 Unauthorized", b"WWW-Authenticate: Basic realm=git", b"")
            path, _, query = self.path.partition("?")
            cgi = {
                "GIT_PROJECT_ROOT": str(tmp_path),
                "GIT_HTTP_EXPORT_ALL": "1",
                "PATH_INFO": path,
                "QUERY_STRING": query,
            }
            cgi |= {
                "REQUEST_METHOD": self.command,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = subprocess.run(
                [shutil.which("git"), "http-backend"], env=cgi, input=body, capture_output=True
            )
            return self.answer("200 OK", *reply.stdout.split(b"\r\n\r\n", 1))

        def answer(self, status, headers, body):
            self.wfile.write(
                f"HTTP/1.0 {status}\r\nContent-Length: {len(body)}\r\n".encode()
                + headers
                + b"\r\n\r\n"
                + body
            )

        do_POST = do_GET

    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        ["openssl", *options.split(), "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    monkeypatch.setenv("GIT_SSL_CAINFO", str(certificate))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("password", "state"),
    [(PASSWORD, "up to date"), (f"{PASSWORD}-wrong", "Authentication failed")],
)
def test_credentials_are_used_and_never_shown(
    client, admin, owner, agent, call, git_server, settings, caplog, capfd, password, state
):
    caplog.set_level("DEBUG")
    build.brief(owner.actor, agent, body="The brief's own text")
    repository = linking.add(
        admin.actor, location=f"https://{USER}:{password}@{git_server}/app/.git", agent="backend"
    )
    checks.run_due()
    build.sign_in(client, admin)
    for_admin = (
        client.get("/repositories/").text + client.get(f"/repositories/{repository.pk}/").text
    )
    assert (state in for_admin, "own text" in for_admin) == (True, False), repositories.get(
        admin.actor, repository.pk
    ).error
    build.sign_in(client, owner)
    shown = [
        for_admin,
        client.get("/agents/owner/backend/briefs/deploy/").text,
        call("get_agent_brief", name="deploy"),
    ]
    stored = [
        path.read_bytes().decode("latin-1")
        for path in settings.DATA_FOLDER.rglob("*")
        if path.is_file()
    ]
    everything = "".join([*shown, *stored, caplog.text, *capfd.readouterr()])
    assert (USER in everything, PASSWORD in everything) == (False, False)
