"""The commands that offer okstra elsewhere: as skills, as an MCP server, and in a browser."""

import shutil
from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say, say_wrapped
from okstra.store.project import find_root, project_at

_HOW_TO_CALL = {"claude": "In Claude Code, type /okstra-run", "codex": "In Codex, type $okstra-run"}


@click.command("install", epilog="Example: okstra install --host claude")
@click.option("--host", "hosts", type=click.Choice(list(_HOW_TO_CALL)), multiple=True, help="Only for this agent.")
@click.option("--uninstall", is_flag=True, help="Remove the skills.")
def install_command(hosts: tuple[str, ...], uninstall: bool) -> None:
    """Add okstra's skills to Claude Code and Codex.

    They go into ~/.claude/skills and ~/.agents/skills. Run it again after an upgrade. A file that you have edited is
    neither overwritten nor removed.
    """

    from okstra.hosts import skills

    chosen = list(dict.fromkeys(hosts or _HOW_TO_CALL))
    changes = (skills.uninstall if uninstall else skills.install)(chosen)
    for path, result in changes:
        say(f"{result:10} {path}", tone="warn" if result == "kept" else "neutral")
    if any(change.result == "kept" for change in changes):
        say()
        say_wrapped("A file is kept if you edited it." + ("" if uninstall else " Delete it to get okstra's version."))
    if not uninstall:
        say("".join(f"\n{_HOW_TO_CALL[host]} and your question." for host in chosen))
        if not shutil.which("okstra"):
            say("The skills run `okstra`, which is not on your PATH yet.", tone="warn")


@click.command("mcp", epilog="Example: okstra mcp --project-root ~/src/shop")
@options.project_root
def mcp_command(project_root: Path | None) -> None:
    """Serve okstra's tools to an MCP client.

    The client starts this command, and talks to it on standard input and output. The tools are run, review, status,
    report, show, ask, fix, check and answer.
    """
    from okstra.store.installation import require_extra

    require_extra("mcp", "`okstra mcp`")
    from okstra.hosts.mcp_server import server_for

    server_for(find_root(project_root)).run()


@click.command("ui", epilog="Example: okstra ui --port 8765")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, one that is free.")
@options.project_root
def ui_command(port: int, project_root: Path | None) -> None:
    """Follow runs, answer and approve in a browser.

    The page is served to this machine only. Whoever has the printed address can answer and approve as you, until you
    stop it with Ctrl-C.
    """
    from okstra.store.installation import require_extra

    require_extra("ui", "`okstra ui`")
    from okstra.hosts.web import serve

    serve(project_at(project_root).root, port, lambda address: say(f"Open {address}\nCtrl-C stops it."))
