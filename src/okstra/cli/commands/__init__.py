"""The table of commands. `task-list` is `task_list_command` in the module that the table gives for it.

Help and the listings import these modules, and must not load pydantic. So a command imports what needs pydantic only
when it runs, and a screen that needs it has a file of its own in `okstra.cli`.
"""

import importlib

import click

# Each command and its module, under the heading and in the order that the help gives them.
GROUPS = {
    "Ask": {
        "run": "runs",
        "review": "reviews",
        "ask": "findings",
        "check": "reviews",
    },
    "Continue": {
        "fix": "fixes",
        "next": "runs",
        "answer": "tasks",
        "approve": "plans",
        "dismiss": "reviews",
        "resume": "runs",
    },
    "Look": {
        "status": "tasks",
        "show": "findings",
        "report": "reports",
        "stats": "insight",
        "ui": "hosts",
    },
    "Set up": {
        "demo": "setup",
        "doctor": "setup",
        "config": "setup",
        "install": "hosts",
        "clean": "worktrees",
    },
    "More": {
        "batch": "runs",
        "brief": "runs",
        "cancel": "runs",
        "code-review": "reviews",
        "completion": "help",
        "convergence": "convergence",
        "error-report": "insight",
        "error-zip": "insight",
        "help": "help",
        "incremental-scope": "plans",
        "integrate-stages": "worktrees",
        "log-report": "insight",
        "mcp": "hosts",
        "plan-items": "plans",
        "plan-validate": "plans",
        "render-final-report": "reports",
        "report-finalize": "reports",
        "resolve-task-key": "tasks",
        "revise": "plans",
        "run-audit": "insight",
        "schedule": "insight",
        "schema": "reports",
        "scorecard": "insight",
        "set-work-status": "tasks",
        "task-list": "tasks",
        "task-show": "tasks",
        "team": "runs",
        "time-report": "insight",
        "token-usage": "insight",
        "trust": "setup",
        "worker": "runs",
        "worker-liveness": "runs",
        "worktree-lookup": "worktrees",
        "worktree-status": "worktrees",
        "worktree-sync": "worktrees",
    },
}
FRONT_PAGE = {title: names for title, names in GROUPS.items() if title != "More"}
MODULES = {name: module for group in GROUPS.values() for name, module in group.items()}


def load(name: str) -> click.Command:
    module = importlib.import_module(f"{__name__}.{MODULES[name]}")
    command: click.Command = getattr(module, f"{name.replace('-', '_')}_command")
    return command
