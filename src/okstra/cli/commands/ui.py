from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say


@click.command("ui", epilog="Example: okstra ui --port 8765")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, one that is free.")
@options.project_root
def command(port: int, project_root: Path | None) -> None:
    """Follow runs, answer and approve in a browser.

    The page is served to this machine only. Whoever has the printed address can answer and approve as you, until you
    stop it with Ctrl-C.
    """
    from okstra.store.installation import require_extra
    from okstra.store.project import project_at

    require_extra("ui", "`okstra ui`")
    from okstra.hosts.web import serve

    serve(project_at(project_root).root, port, lambda address: say(f"Open {address}\nCtrl-C stops it."))
