from pathlib import Path
from typing import TYPE_CHECKING

import click

from okstra.cli import options
from okstra.cli.output import say, say_json, say_wrapped

if TYPE_CHECKING:
    from okstra.agents.doctor import HealthCheck, ProviderCheck, RosterCheck

_LABEL_WIDTH = 15


@click.command("doctor", epilog="Example: okstra doctor")
@options.as_json
@options.project_root
def command(as_json: bool, project_root: Path | None) -> int:
    """Show which agents work here, and who is billed.

    It calls no model, so it cannot tell whether a key is valid. It exits 1 if no run could start.
    """
    from okstra.agents.doctor import diagnose

    found = diagnose(project_root)
    if as_json:
        say_json(found.model_dump(mode="json"))
    else:
        say("This machine", bold=True)
        _show("git", found.git.version or "", found.git)
        _show("sandbox", "works", found.sandbox)
        say("\nAgents", bold=True)
        for provider in found.providers:
            _show_provider(provider)
        say("\nA run would pick", bold=True)
        _show_roster(found.roster)
    return 0 if found.ok else 1


def _row(label: str, text: str, tone: str = "neutral") -> None:
    say_wrapped(text, first=f"  {label:{_LABEL_WIDTH - 1}} ", indent=_LABEL_WIDTH + 2, tone=tone)


def _show(label: str, words: str, check: "HealthCheck") -> None:
    _row(label, check.problem or words, "warn" if check.problem else "good")
    if check.fix:
        _row("", check.fix)


def _show_provider(provider: "ProviderCheck") -> None:
    billed = f"bills {provider.account}" if provider.account else ""
    if provider.signed_in and provider.problem:
        _row(provider.name, ", ".join(filter(None, ["cannot run", provider.version])), "warn")
        _row("", provider.problem)
    elif provider.signed_in:
        _row(provider.name, ", ".join(filter(None, ["ready", provider.version, billed])), "good")
    elif provider.installed:
        _row(provider.name, ", ".join(filter(None, ["not signed in", provider.version])), "warn")
    else:
        _row(provider.name, (provider.problem or "elsewhere").removeprefix(f"{provider.name} is "))
    for line in filter(None, [provider.fix, *provider.notes]):
        _row("", line)


def _show_roster(roster: "RosterCheck") -> None:
    if not roster.picked:
        _show("nobody", "", roster)
        return
    for worker in roster.picked.everyone:
        _row(worker.id, f"{worker.provider}:{worker.model}")
    if len({worker.vendor for worker in roster.picked.analysers}) == 1:
        say_wrapped("One vendor checks itself. A second vendor's agent makes the check independent.", first="  ")
