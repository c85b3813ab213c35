"""Keeping the values of keys out of everything that okstra stores or passes on."""

import json
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from okstra.agents.providers import all_keys
from okstra.model.base import Model
from okstra.model.code import Files
from okstra.model.errors import Failed
from okstra.model.secrets import LONG_SECRET, REDACTED, is_secret, secrets_in_variable, without_keys, without_secrets
from okstra.model.settings import Settings
from okstra.store.files import write_file
from okstra.store.layout import TaskFiles, okstra_home
from okstra.store.settings import global_file, read_settings
from okstra.text import digest

M = TypeVar("M", bound=Model)

_SHORTEST_KEY = 8  # a shorter one is a word such as `ollama`
_MAY_HOLD_SECRETS = ("setup_command", "test_command", "code_remote")


class Redactor:
    """Replaces the secrets of the environment and the settings, and any key whose form gives it away."""

    def __init__(self, settings: Settings) -> None:
        keys = all_keys(settings)
        tables = [own.env for own in settings.providers.values()] + [own.env for own in settings.mcp_servers.values()]
        variables = [pair for table in (os.environ, settings.replica, *tables) for pair in table.items()]
        values = {value.strip() for name, value in variables if _is_redacted(name, value, keys)}
        passwords = {secret for name, value in variables for secret in secrets_in_variable(name, value)}
        in_diffs = {value.replace("\n", f"\n{sign}") for value in values for sign in "+- "}
        self.secrets = sorted(_with_json_forms(_with_json_forms(values | passwords | in_diffs)), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, REDACTED)
        return without_keys(text)

    def model(self, record: M) -> M:
        """A copy of the record with no secret in it."""
        if (clean := self(written := record.model_dump_json())) == written:
            return record
        return type(record).model_validate_json(clean)


@dataclass(frozen=True)
class RedactedFiles:
    """The code as workers' answers can quote it. A finding that a key was committed then still checks out."""

    files: Files
    redact: Redactor

    def paths(self) -> Collection[str]:
        return self.files.paths()

    def text(self, path: str) -> str | None:
        text = self.files.text(path)
        return text and self.redact(text)


def users_redactor() -> Redactor:
    """The redactor for where no run's settings are at hand. Only the user's own settings can define a secret."""
    return Redactor(read_settings(global_file()))


def shown_command(command: str) -> str:
    """A command of the user's as it is stored and shown: without keys and passwords."""
    return without_secrets(users_redactor()(command), {})


def keep_command(task: TaskFiles, command: str) -> str:
    """Give `shown_command`. If that lacks a secret, keep the whole in the user's home, which no artifact carries."""
    shown = shown_command(command)
    if REDACTED in shown:
        write_file(_kept_at(task, shown), os.fsencode(command), private=True)
    return shown


def with_commands(settings: Settings, stored: Callable[[str], str]) -> Settings:
    """The settings with each command or address as `stored` gives it: `shown_command`, or `keep_command`."""
    texts = {name: stored(text) for name in _MAY_HOLD_SECRETS if (text := getattr(settings, name))}
    return settings.model_copy(update=texts)


def exact_command(task: TaskFiles, shown: str) -> str:
    """The command to run for one that `keep_command` gave."""
    if REDACTED not in shown:
        return shown
    if not (path := _kept_at(task, shown)).exists():
        problem = f"`{shown}` cannot run: its secret is kept only in the okstra home in which it was given."
        raise Failed(problem, f"Write the whole command into {path}, then try again.")
    return os.fsdecode(path.read_bytes())


def exact_remote(task: TaskFiles, settings: Settings) -> str | None:
    """A run's `code-remote`, with any secret that was taken out of it."""
    return settings.code_remote and exact_command(task, settings.code_remote)


def _kept_at(task: TaskFiles, shown: str) -> Path:
    return okstra_home() / "commands" / digest(f"{task.key}\0{shown}")


def _with_json_forms(texts: set[str]) -> set[str]:
    """The texts, and each as JSON escapes it: an answer is JSON, and an agent's events hold it as JSON again."""
    return texts | {json.dumps(text, ensure_ascii=plain)[1:-1] for text in texts for plain in (True, False)}


def _is_redacted(name: str, value: str, keys: set[str]) -> bool:
    if name not in keys and not is_secret(name):
        return False
    is_path = value.startswith("/") and os.path.exists(value)  # noqa: PTH110 (Path raises on a name too long)
    return len(value.strip()) >= (_SHORTEST_KEY if name in keys else LONG_SECRET) and not is_path
