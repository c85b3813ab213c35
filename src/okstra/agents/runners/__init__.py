"""Where an attempt is carried out. `Worker.runner` picks the row."""

from pkgutil import resolve_name

from okstra.agents.runners.base import Runner
from okstra.model.errors import Refused
from okstra.model.roster import RunnerKind
from okstra.model.settings import Settings

# Named, not imported: a run loads only the runners that it uses. Each is made from the settings.
RUNNERS = {
    RunnerKind.LOCAL: "okstra.agents.runners.local:LocalRunner",
    RunnerKind.NATIVE_SESSION: "okstra.agents.runners.hand_off:HandOffRunner",
}


def load_runner(kind: RunnerKind, settings: Settings) -> Runner:
    if kind not in RUNNERS:
        raise Refused(f"The runner `{kind}` is not available.", f"Choose from {', '.join(RUNNERS)}.")
    runner: Runner = resolve_name(RUNNERS[kind])(settings)
    return runner
