"""The server behind `okstra ui`. It lets in this machine's user, with the token, and no page from anywhere else."""

import os
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from okstra.hosts.web.present import Links
from okstra.hosts.web.routes import site
from okstra.model.errors import Refused

LOOPBACK = "127.0.0.1"


class AccessGuard:
    """Refuses a request with the wrong host, origin or token.

    The token is in each address and not in a cookie, which a browser would also send to this host's other ports.
    """

    def __init__(self, site: ASGIApp, token: str, port: int) -> None:
        self._site = site
        self._token = token.encode()
        self._hosts = {f"{LOOPBACK}:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        objection = self._objection(Request(scope))
        await (PlainTextResponse(objection, 403) if objection else self._site)(scope, receive, send)

    def _objection(self, request: Request) -> str | None:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        if host not in self._hosts:
            return "This page is served under its loopback address only."
        if origin not in (None, f"http://{host}"):
            return "Requests from other sites are refused."
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), self._token):
            return "The token is missing or out of date. Open the address that `okstra ui` printed."
        return None


def serve(root: Path, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. Port 0 is any that is free; `announce` gets the address once it can be opened."""
    with _listen(port) as listener:
        port, links = listener.getsockname()[1], Links(secrets.token_urlsafe(24))
        # No access log, since every address holds the token. Errors are shown on the page.
        config = uvicorn.Config(
            AccessGuard(site(root, links), links.token, port),
            access_log=False,
            log_level="error" if os.environ.get("OKSTRA_DEBUG") else "critical",
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        announce(f"http://{LOOPBACK}:{port}{links.home}")
        uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise Refused(f"Cannot listen on port {port}: {why}.", "Leave out --port to get one that is free.") from error
