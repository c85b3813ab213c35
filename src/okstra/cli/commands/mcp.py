from pathlib import Path

import click

from okstra.cli import options


@click.command("mcp", epilog="Example: okstra mcp --project-root ~/src/shop")
@options.project_root
def command(project_root: Path | None) -> None:
    """Serve okstra's tools to an MCP client.

    The client starts this command, and talks to it on standard input and output. The tools are run, review, status,
    report, check and answer.
    """
    from okstra.store.installation import require_extra
    from okstra.store.project import find_root

    require_extra("mcp", "`okstra mcp`")
    from okstra.hosts.mcp_server import server_for

    server_for(find_root(project_root)).run()
