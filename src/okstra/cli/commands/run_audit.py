from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from okstra.cli.looking_back import look_back, scope
from okstra.cli.output import say, say_wrapped

if TYPE_CHECKING:
    from okstra.insight.audit import Audit

_EXIT_CODES = {"passed": 0, "failed": 1, "unchecked": 5}
_TONES = {"passed": "good", "failed": "bad", "unchecked": "warn"}


@click.command("run-audit", epilog="Example: okstra run-audit dev-7311")
@scope
def command(**given: Any) -> int:
    """Rebuild each record from the raw answers, and compare.

    It calls no agent and changes nothing. It exits with 1 if anything differs or a rule was broken, and with 5 if a
    record could not be rebuilt. TASK may also be a group. With none, it audits every task and review.
    """
    from okstra.insight.audit import audit

    return _EXIT_CODES[look_back(audit, _show, **given).result]


def _show(audit: "Audit") -> None:
    for run in audit.runs:
        name = f"{run.task_key.partition(':')[2]}, {run.task_type} {run.seq}"
        say_wrapped(name, first=f"{run.result:10} ", tone=_TONES.get(run.result, "neutral"))
        for text in [*(fault.text for fault in run.faults), *filter(None, [run.reason])]:
            say_wrapped(text, first="  - ")
    counts = ", ".join(f"{count:,} {result}" for result, count in Counter(run.result for run in audit.runs).items())
    skipped = " A task could not be read." if audit.result == "failed" and "failed" not in counts else ""
    say((f"\nRuns: {counts}." if counts else "There is no run to audit.") + skipped, bold=True)
