from contextlib import suppress
from typing import Any

import click

from okstra.cli.running import given


@click.command("worker", epilog="Example: okstra worker --providers claude --code-remote git@example.com:shop.git")
@click.option("--providers", required=True, metavar="LIST", help="The agents to serve, such as claude,codex.")
@click.option(
    "--code-remote", "remotes", multiple=True, metavar="URL", help="A git remote that leads push to; may be repeated."
)
@click.option("--jobs", type=int, metavar="N", help="How many calls of each provider run at once; by default 4.")
def command(providers: str, remotes: tuple[str, ...], **flags: Any) -> None:
    """Serve other machines' calls with the sign-ins here.

    It takes the read-only calls of runs started with --runner temporal, until it is stopped. The server is the one in
    Temporal's own client settings, such as TEMPORAL_ADDRESS. Whoever can start a workflow there can spend these
    sign-ins.
    """
    from okstra.cli.watching import Watcher
    from okstra.run.machines import work
    from okstra.run.session import until_stopped

    with suppress(KeyboardInterrupt):  # being stopped is how it ends
        until_stopped(work(providers.replace(",", " ").split(), remotes, given(flags), Watcher()))
