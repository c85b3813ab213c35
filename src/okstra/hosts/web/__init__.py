"""A local web page for a project: its tasks, their live runs and reports, and forms to answer and approve."""

import os
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from okstra.hosts.web.door import LOOPBACK, Door
from okstra.hosts.web.links import Links
from okstra.hosts.web.routes import site
from okstra.model.errors import Refused


def serve(root: Path, port: int, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. Port 0 is any that is free; `announce` gets the address once it can be opened."""
    with _listen(port) as listener:
        port, links = listener.getsockname()[1], Links(secrets.token_urlsafe(24))
        # No access log, since every address holds the token. Errors are told on the page.
        config = uvicorn.Config(
            Door(site(root, links), links.token, port),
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
