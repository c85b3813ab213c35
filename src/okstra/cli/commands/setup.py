"""The commands for getting started: the demo, the health check, settings and trust."""

import json
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from okstra.cli import options
from okstra.cli.output import at_a_terminal, complain, say, say_json, say_wrapped
from okstra.cli.running import RunCommand, exit_with_result, run_watched
from okstra.model.errors import Refused
from okstra.store.project import project_at

if TYPE_CHECKING:
    from okstra.agents.doctor import HealthCheck, ProviderCheck, RosterCheck
_LABEL_WIDTH = 15
_SCOPES = click.Choice(["project", "global", "all"])

_STDOUT, _STDERR = 1, 2


@click.command("demo", cls=RunCommand, epilog="Example: okstra demo bug --dir /tmp/try-okstra")
@click.argument("name", type=click.Choice(["bug", "review", "feature"]), default="bug")
@click.option(
    "--dir", "folder", type=click.Path(file_okay=False, path_type=Path), help="Where; by default a new folder."
)
@click.option("--until", metavar="PHASE", help="Stop after this phase, so that you can go on by hand.")
@options.as_json
def demo_command(name: str, folder: Path | None, until: str | None, as_json: bool) -> None:
    """See okstra work, with no account and no network.

    It makes a small repository and runs the real pipeline on it with scripted agents.
    """
    from okstra.cli.result_screen import show_result
    from okstra.demo.play import play
    from okstra.demo.scene import NOTE, scene_in

    between = (lambda result: None) if as_json else show_result
    scene = scene_in(folder, until, between, _STDERR if as_json else _STDOUT, watched=at_a_terminal() and not as_json)
    say(NOTE, err=as_json, bold=True)
    result = run_watched(lambda session: play(name, scene, session), as_json=as_json)
    try:
        exit_with_result(result, as_json=as_json)
    finally:
        lines = _shell_setup(scene.project, scene.home)
        say("\n  ".join(["\nTo go on by hand, with the same scripted agents:", *lines, result.next or ""]), err=as_json)


def _shell_setup(project: Path, home: Path) -> list[str]:
    """The shell lines that lead into the demo. After `make demo`, okstra is installed but not on PATH."""

    lines = [f"cd {shlex.quote(str(project))}", f"export OKSTRA_HOME={shlex.quote(str(home))}"]
    on_path = f'export PATH="$PATH":{shlex.quote(str(Path(sys.executable).parent))}'
    return lines if shutil.which("okstra") else [*lines, on_path]


@click.command("doctor", epilog="Example: okstra doctor")
@options.as_json
@options.project_root
def doctor_command(as_json: bool, project_root: Path | None) -> int:
    """Show which agents work here, and who is billed.

    It calls no model, so it cannot tell whether a key is valid. It exits 1 if no run could start.
    """
    from okstra.agents.doctor import diagnose

    found = diagnose(project_root)
    if as_json:
        say_json(found.model_dump(mode="json"))
    else:
        say("This machine", bold=True)
        _show_check("git", found.git.version or "", found.git)
        _show_check("sandbox", "works", found.sandbox)
        if found.graph:
            _show_check("graph", "installed", found.graph)
        say("\nAgents", bold=True)
        for provider in found.providers:
            _show_provider(provider)
        say("\nA run would pick", bold=True)
        _show_roster(found.roster)
    return 0 if found.ok else 1


def _show_row(label: str, text: str, tone: str = "neutral") -> None:
    say_wrapped(text, first=f"  {label:{_LABEL_WIDTH - 1}} ", indent=_LABEL_WIDTH + 2, tone=tone)


def _show_check(label: str, words: str, check: "HealthCheck") -> None:
    _show_row(label, check.problem or words, "warn" if check.problem else "good")
    if check.fix:
        _show_row("", check.fix)


def _show_provider(provider: "ProviderCheck") -> None:
    billed = f"bills {provider.account}" if provider.account else ""
    if provider.signed_in and provider.problem:
        _show_row(provider.name, ", ".join(filter(None, ["cannot run", provider.version])), "warn")
        _show_row("", provider.problem)
    elif provider.signed_in:
        _show_row(provider.name, ", ".join(filter(None, ["ready", provider.version, billed])), "good")
    elif provider.installed:
        _show_row(provider.name, ", ".join(filter(None, ["not signed in", provider.version])), "warn")
    else:
        _show_row(provider.name, (provider.problem or "elsewhere").removeprefix(f"{provider.name} is "))
    for line in filter(None, [provider.fix, *provider.notes]):
        _show_row("", line)


def _show_roster(roster: "RosterCheck") -> None:
    if not roster.picked:
        _show_check("nobody", "", roster)
        return
    for worker in roster.picked.everyone:
        _show_row(worker.id, f"{worker.provider}:{worker.model}")
    if len({worker.vendor for worker in roster.picked.analysers}) == 1:
        say_wrapped("One vendor checks itself. A second vendor's agent makes the check independent.", first="  ")


_read_scope = click.option("--scope", type=_SCOPES, default="all", help="One file, or all that is in force.")
_write_scope = click.option("--scope", type=_SCOPES, help="The project's file unless the setting is only yours to set.")


@click.group("config", epilog="Example: okstra config set max-calls 20 --scope global")
def config_command() -> None:
    """Read and change settings.

    A flag beats the environment, which beats .okstra/config.toml, which beats $OKSTRA_HOME/config.toml.
    """


@config_command.command("show", epilog="Example: okstra config show")
@_read_scope
@options.as_json
@options.project_root
def show(scope: str, as_json: bool, project_root: Path | None) -> None:
    """List the settings, and where each comes from."""
    from okstra.store.config import listed

    settings, ignored = listed(project_at(project_root), scope)
    for warning in ignored:
        complain(warning)
    if as_json:
        say_json({setting.key: setting.value for setting in settings})
        return
    for key, value, origin in settings:
        line = f"# {key} is not set" if value is None else f"{key} = {json.dumps(value, ensure_ascii=False)}"
        say(line if value is None else f"{line:40}  # {origin}")


@config_command.command("get", epilog="Example: okstra config get max-calls")
@click.argument("key")
@_read_scope
@options.project_root
def get(key: str, scope: str, project_root: Path | None) -> None:
    """Print one setting; nothing if it is not set."""
    from okstra.store.config import lookup

    value = lookup(project_at(project_root), key, scope)
    if value is not None:
        say(_as_text(value))


@config_command.command("set", epilog="Example: okstra config set workers claude,codex,report-writer")
@click.argument("key")
@click.argument("value")
@_write_scope
@options.project_root
def set_(key: str, value: str, scope: str | None, project_root: Path | None) -> None:
    """Change one setting, keeping the file's comments."""
    from okstra.store.config import assign

    for path in assign(project_at(project_root), key, value, scope):
        say(f"Set {key} in {path}")


@config_command.command("unset", epilog="Example: okstra config unset max-calls")
@click.argument("key")
@_write_scope
@options.project_root
def unset(key: str, scope: str | None, project_root: Path | None) -> None:
    """Remove one setting."""
    from okstra.store.config import remove

    changed = remove(project_at(project_root), key, scope)
    say("\n".join(f"Removed {key} from {path}" for path in changed) or f"{key} was not set there; see --scope.")


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(value)
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


@click.command("trust", epilog="Example: okstra trust")
@click.option("--yes", is_flag=True, help="Do not ask at a terminal.")
@options.project_root
def trust_command(yes: bool, project_root: Path | None) -> None:
    """Allow the project's set-up command to run.

    It runs with your rights and outside any sandbox. If its text changes, it has to be trusted again.
    """
    from okstra.cli.asking import TerminalUser
    from okstra.store.config import setup_command
    from okstra.store.settings import trust

    project = project_at(project_root)
    setup = setup_command(project)
    shown = setup if setup.isprintable() else ascii(setup)  # nothing in it may hide from the reader
    say(f"The project's set-up command:\n\n    {shown}\n")
    if at_a_terminal() and not yes and not TerminalUser().confirm("It will run with your rights before each run."):
        raise Refused("The command is not trusted, and will not run.")
    trust(project.root, setup)
    say("Trusted for as long as it stays the same.")
