from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say, say_json, say_wrapped


@click.command("plan-items", epilog="Example: okstra plan-items final-report-….data.json")
@click.argument("record", type=Path)
@options.as_json
def command(record: Path, as_json: bool) -> None:
    """List a plan's items with their verdicts."""
    from okstra.cli.plan_screen import show_item
    from okstra.planning.inspect import read_plan, why_not

    _, plan = read_plan(record)
    onward = next((" ".join(each) for each in why_not(record)), "The plan is approved, and may be implemented.")
    if as_json:
        items = [item.model_dump(mode="json") for item in plan.verification.items]
        say_json({"gate": plan.gate, "items": items, "next": onward})
        return
    for item in plan.verification.items:
        show_item(item)
    say(f"\nGate    {plan.gate}", bold=True)
    say_wrapped(onward, first="Next    ")
