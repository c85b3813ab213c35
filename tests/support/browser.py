"""The machine's Chromium, kept from talking to anyone."""

import os
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from tests.support.world import outside_program

_MACHINE = dict(os.environ)  # a world's PATH is too bare for Chromium, and its TMPDIR too long
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@contextmanager
def chromium():
    """Playwright runs an event loop while this is open, so `asyncio.run` cannot be called inside it."""
    from playwright.sync_api import sync_playwright

    program = outside_program("chromium")
    with ExitStack() as running:
        with patch.dict(os.environ, _MACHINE, clear=True):
            playwright = running.enter_context(sync_playwright())
        yield running.enter_context(playwright.chromium.launch(executable_path=program, args=QUIET))


@contextmanager
def visit(browser, address, **options):
    """A page in a fresh profile. It fails the test if it logs an error, such as a breach of its own policy."""
    errors = []
    with browser.new_context(**options) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.goto(address if isinstance(address, str) else address.as_uri())
        yield page
    assert errors == []
