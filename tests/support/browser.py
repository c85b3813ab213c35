"""`okstra ui`, and the machine's Chromium, which is kept from talking to anyone else."""

import json
import os
import re
import signal
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from unittest.mock import patch
from urllib.parse import urlsplit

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


class Site:
    def __init__(self, address, pid):
        self._parts = urlsplit(address)
        self.port, self.pid = self._parts.port, pid

    def address(self, path="/"):
        return self._parts._replace(path=path).geturl()

    def fetch(self, path, body=None, query=None, **headers):
        """The status and the text of the reply. With a body, it posts."""
        connection = HTTPConnection(self._parts.hostname, self.port)
        query = self._parts.query if query is None else query
        connection.request("POST" if body else "GET", f"{path}?{query}", body, headers)
        with connection.getresponse() as reply:
            return reply.status, reply.read().decode()

    def agreed(self, path, verb):
        """What that page sends on Go ahead, once it has shown the calls."""
        asked = {"verb": verb, "seen": re.search(rf'data-verb="{verb}" data-seen="(\w+)"', self.fetch(path)[1])[1]}
        return json.dumps(asked | {"shown": json.loads(self.fetch(f"{path}/actions", json.dumps(asked))[1])["lines"]})


@contextmanager
def served(world):
    with world.start("ui") as server:
        try:
            yield Site(server.stdout.readline().split()[1], server.pid)
        finally:
            server.send_signal(signal.SIGINT)
        assert server.communicate()[1].strip() == ""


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
