from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say, say_json, say_wrapped


@click.command("integrate-stages", epilog="Example: okstra integrate-stages dev-7311")
@options.task
@options.as_json
@options.project_root
def command(task: str | None, as_json: bool, project_root: Path | None) -> None:
    """Merge the settled stages into the task's branch.

    It merges all of them or, after a conflict, none. `okstra next` does this before it verifies a whole task.
    """
    from okstra.cli.asking import TerminalUser
    from okstra.cli.running import at_a_terminal
    from okstra.delivery.integration import remarks
    from okstra.delivery.stages import integrate
    from okstra.store.catalog import find_task
    from okstra.store.project import project_at

    found = find_task(project_at(project_root), task)
    done = integrate(found, TerminalUser() if at_a_terminal() and not as_json else None)
    if as_json:
        where = {"taskKey": found.key, "branch": done.branch.name, "commit": done.branch.tip}
        stages = {"merged": done.merged, "altered": list(done.altered), "leftOff": done.left_off}
        say_json(where | stages | {"adopted": done.adopted, "baseMoved": done.base_moved})
        return
    merged = ", ".join(map(str, done.merged))
    unchanged = "stays as it is" if done.left_off else "has every settled stage"
    say(f"Merged stage {merged} into {done.branch.name}." if merged else f"{done.branch.name} {unchanged}.")
    for remark in remarks(done):
        say_wrapped(remark, first="! ", tone="warn")
