"""Tasks on the terminal."""

from collections.abc import Sequence

from okstra.cli.output import can_redraw, columns, say, say_next, say_wrapped
from okstra.run.status import next_step_of
from okstra.store.catalog import Listing
from okstra.text import one_line

_TONES = {"completed": "good", "running": "neutral", "failed": "bad", "needs attention": "bad"}


def show_standing(listing: Listing) -> None:
    say(listing.task.key + ("" if listing.task.is_review else f"  ({listing.work_status})"), bold=True)
    say_wrapped(one_line(listing.title, 200))
    say()
    if latest := listing.latest:
        say(f"Run     {latest.task_type} {latest.seq}: {latest.result}", tone=_TONES.get(latest.result, "warn"))
        # Why a run stopped is shown whole, since it may hold the paths of a hand-off.
        for line in [one_line(latest.headline, 400)] if latest.published else latest.headline.splitlines():
            say_wrapped(line.strip(), first=" " * 8)
        if latest.failed_calls:
            say(f"        {latest.failed_calls} of its calls failed; the report says which.", tone="warn")
        if latest.published:
            say(f"Report  {listing.task.run(latest.task_type, latest.seq).report('.html')}")
    command, reason = next_step_of(listing)
    if command.startswith("okstra status "):  # which is what the user is reading
        say_wrapped(reason, first="Next    ")
    else:
        say_next(command, reason)


def show_rows(listings: Sequence[Listing]) -> None:
    names = [f"{listing.task.group}:{listing.task.id}" for listing in listings]
    width = max(map(len, names))
    states = [_state(listing) for listing in listings]
    too_wide = can_redraw() and width + 2 + max(map(len, states)) > columns()
    row = "{}\n  {}" if too_wide else f"{{:{width}}}  {{}}"
    say("\n".join(map(row.format, names, states)))


def _state(listing: Listing) -> str:
    latest = listing.latest
    status = "" if listing.task.is_review else listing.work_status
    return f"{status:11}  {f'{latest.task_type}: {latest.result}' if latest else 'not run yet'}"
