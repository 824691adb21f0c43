import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.test import Client
from playwright.sync_api import expect

from tests.support import build

expect.set_options(timeout=15_000)


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    # The shell is the same engine without a window's own interface, and opens a page in a third of
    # the time.
    names = [
        os.environ.get("CHROMIUM", "chromium-headless-shell"),
        "chromium",
        "chromium-browser",
        "google-chrome",
    ]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("ONMYRADAR_REQUIRE_BROWSER") else pytest.skip
        stop("Browser tests need Chromium: put it on PATH, or name it in CHROMIUM.")
    options = ["--disable-background-networking", "--disable-gpu"]
    return browser_type_launch_args | {"executable_path": path, "args": options}


@pytest.fixture
def visit(server, browser):
    """Opens a page as a person, in a browser of their own.

    A script error or a CSP violation fails the test.
    """
    contexts, faults = [], []

    def note(message):
        if message.type == "error" and "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(person, address, **options):
        context = browser.new_context(base_url=server.url, **options)
        contexts.append(context)
        if person:
            client = Client()
            build.sign_in(client, person)
            name = settings.SESSION_COOKIE_NAME
            context.add_cookies(
                [{"name": name, "value": client.cookies[name].value, "url": server.url}]
            )
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", note)
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def serious_faults():
    def check(page, **options):
        violations = (
            Axe()
            .run(page, options={"resultTypes": ["violations"], **options})
            .response["violations"]
        )
        serious = (found for found in violations if found["impact"] in ("serious", "critical"))
        return [(page.url, found["id"], found["nodes"][0]["html"]) for found in serious]

    return check
