import shlex
import sys
from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say
from okstra.cli.running import RunCommand, at_a_terminal, finish, watched


@click.command("demo", cls=RunCommand, epilog="Example: okstra demo bug --dir /tmp/try-okstra")
@click.argument("name", type=click.Choice(["bug", "review", "feature"]), default="bug")
@click.option(
    "--dir", "folder", type=click.Path(file_okay=False, path_type=Path), help="Where; by default a new folder."
)
@click.option("--until", metavar="PHASE", help="Stop after this phase, so that you can go on by hand.")
@options.as_json
def command(name: str, folder: Path | None, until: str | None, as_json: bool) -> None:
    """See okstra work, with no account and no network.

    It makes a small repository and runs the real pipeline on it with scripted agents.
    """
    from okstra.cli.last_screen import show_result
    from okstra.demo.scene import NOTE, play, scene_in

    between = (lambda result: None) if as_json else show_result
    scene = scene_in(folder, until, between, watched=at_a_terminal() and not as_json)
    say(NOTE, err=as_json, bold=True)
    result = watched(lambda session: play(name, scene, session), as_json=as_json)
    try:
        finish(result, as_json=as_json)
    finally:
        moves = _moves(scene.project, scene.home)
        say("\n  ".join(["\nTo go on by hand, with the same scripted agents:", *moves, result.next or ""]), err=as_json)


def _moves(project: Path, home: Path) -> list[str]:
    """After `make demo`, okstra is installed but not on PATH."""
    import shutil

    moves = [f"cd {shlex.quote(str(project))}", f"export OKSTRA_HOME={shlex.quote(str(home))}"]
    on_path = f'export PATH="$PATH":{shlex.quote(str(Path(sys.executable).parent))}'
    return moves if shutil.which("okstra") else [*moves, on_path]
