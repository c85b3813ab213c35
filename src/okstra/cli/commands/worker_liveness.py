from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say, say_json, say_wrapped


@click.command("worker-liveness", epilog="Example: okstra worker-liveness dev-7311")
@options.task
@options.as_json
@options.project_root
def command(task: str | None, as_json: bool, project_root: Path | None) -> None:
    """Show whether each worker of a run is alive and well.

    Exits 1 if a call has stalled, timed out or failed, or if its run stopped under it.
    """
    from okstra.store.catalog import find_task
    from okstra.store.project import project_at
    from okstra.tasks.liveness import pulses
    from okstra.text import duration

    found = find_task(project_at(project_root), task, or_review=True)
    calls = pulses(found)
    healthy = all(call.healthy for call in calls)
    if as_json:
        say_json({"taskKey": found.key, "healthy": healthy, "workers": [call.model_dump() for call in calls]})
    else:
        say(found.key if calls else f"{found.key} has made no call.")
        width = max((len(call.worker) + len(call.step) for call in calls), default=0) + 1
        for call in calls:
            times = ((call.elapsed_seconds, "{}"), (call.silent_seconds, "silent for {}"))
            spent = ", ".join(words.format(duration(seconds * 1000)) for seconds, words in times if seconds)
            name = f"{call.worker} {call.step}"
            say(f"  {name:{width}}  {call.state:11}  {spent}".rstrip(), tone="neutral" if call.healthy else "bad")
            if call.activity:
                say_wrapped(call.activity, first="      ")
    click.get_current_context().exit(0 if healthy else 1)
