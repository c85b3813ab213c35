import json
from pathlib import Path
from typing import Any

import click

from okstra.cli import options
from okstra.cli.output import complain, say, say_json

_SCOPES = click.Choice(["project", "global", "all"])
_read_scope = click.option("--scope", type=_SCOPES, default="all", help="One file, or all that is in force.")
_write_scope = click.option("--scope", type=_SCOPES, help="The project's file unless the setting is only yours to set.")


@click.group("config", epilog="Example: okstra config set max-calls 20 --scope global")
def command() -> None:
    """Read and change settings.

    A flag beats the environment, which beats .okstra/config.toml, which beats $OKSTRA_HOME/config.toml.
    """


@command.command("show", epilog="Example: okstra config show")
@_read_scope
@options.as_json
@options.project_root
def show(scope: str, as_json: bool, project_root: Path | None) -> None:
    """List the settings, and where each comes from."""
    from okstra.store.config import listed
    from okstra.store.project import project_at

    settings, ignored = listed(project_at(project_root), scope)
    for warning in ignored:
        complain(warning)
    if as_json:
        say_json({setting.key: setting.value for setting in settings})
        return
    for key, value, origin in settings:
        line = f"# {key} is not set" if value is None else f"{key} = {json.dumps(value, ensure_ascii=False)}"
        say(line if value is None else f"{line:40}  # {origin}")


@command.command("get", epilog="Example: okstra config get max-calls")
@click.argument("key")
@_read_scope
@options.project_root
def get(key: str, scope: str, project_root: Path | None) -> None:
    """Print one setting; nothing if it is not set."""
    from okstra.store.config import lookup
    from okstra.store.project import project_at

    value = lookup(project_at(project_root), key, scope)
    if value is not None:
        say(_plainly(value))


@command.command("set", epilog="Example: okstra config set workers claude,codex,report-writer")
@click.argument("key")
@click.argument("value")
@_write_scope
@options.project_root
def set_(key: str, value: str, scope: str | None, project_root: Path | None) -> None:
    """Change one setting, keeping the file's comments."""
    from okstra.store.config import assign
    from okstra.store.project import project_at

    for path in assign(project_at(project_root), key, value, scope):
        say(f"Set {key} in {path}")


@command.command("unset", epilog="Example: okstra config unset max-calls")
@click.argument("key")
@_write_scope
@options.project_root
def unset(key: str, scope: str | None, project_root: Path | None) -> None:
    """Remove one setting."""
    from okstra.store.config import remove
    from okstra.store.project import project_at

    changed = remove(project_at(project_root), key, scope)
    say("\n".join(f"Removed {key} from {path}" for path in changed) or f"{key} was not set there; see --scope.")


def _plainly(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(value)
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
