"""Starting the MCP servers that the user allowed."""

import re
import shlex

from okstra.agents.providers.base import Request


def launchers(request: Request) -> dict[str, str]:
    """A shell script for each server, by a name that every agent accepts.

    So a server's secrets reach neither a command line nor the agent's own environment. It starts in the home folder,
    where `npx` or `python -m` cannot pick up the repository's code.
    """
    scripts = {}
    for name, server in request.mcp_servers.items():
        plain = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
        exports = [shlex.join(["export", f"{variable}={value}"]) for variable, value in server.env.items()]
        lines = ["cd || exit", *exports, f"exec {shlex.join(server.command)}"]
        scripts[plain] = str(request.write(f"mcp-{plain}.sh", "\n".join(lines)))
    return scripts
