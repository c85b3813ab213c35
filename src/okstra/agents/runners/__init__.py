"""Where an attempt is carried out. `Worker.runner` says which."""

from okstra.agents.runners.base import Runner
from okstra.model.roster import RunnerKind
from okstra.model.settings import Settings
from okstra.store.installation import require_extra
from okstra.store.layout import RunFiles


def load_runner(kind: RunnerKind, settings: Settings, files: RunFiles) -> Runner:
    """The runner of that kind. Each is imported on use, since Temporal's needs an optional extra."""
    match kind:
        case RunnerKind.LOCAL:
            from okstra.agents.runners.local import LocalRunner

            return LocalRunner(settings)
        case RunnerKind.NATIVE_SESSION:
            from okstra.agents.runners.hand_off import HandOffRunner

            return HandOffRunner(settings)
        case RunnerKind.TEMPORAL:
            require_extra("temporal", "--runner temporal")
            from okstra.agents.runners.temporal.client import TemporalRunner

            return TemporalRunner(settings, files)
