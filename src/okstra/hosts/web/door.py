"""Who is let in: this machine's user, with the token, and no page from anywhere else."""

import secrets

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

LOOPBACK = "127.0.0.1"


class Door:
    """The token is in each address and not in a cookie, which a browser would also send to this host's other ports."""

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
