"""Agreeing to a project's set-up command."""

from okstra.model.errors import Refused
from okstra.store.layout import Project
from okstra.store.settings import PROJECT_FILE, read_settings


def setup_command(project: Project) -> str:
    command = read_settings(project.root / PROJECT_FILE).setup_command
    if not command:
        raise Refused(f"{PROJECT_FILE} has no set-up command, so there is nothing to trust.")
    return command
