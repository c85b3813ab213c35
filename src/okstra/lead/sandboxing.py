"""Commands that a model wrote run in the sandbox. Where there is none, only the user can let them run at all."""

from okstra.model.errors import Refused
from okstra.model.roster import Worker
from okstra.model.settings import Settings
from okstra.workspace.sandbox import Sandbox, sandbox_problem

_CONSENT = "If you accept that, add --no-sandbox, or: okstra config set sandbox false"


def require_consent(settings: Settings, executor: Worker | None = None) -> None:
    if not settings.sandbox:
        return
    if problem := sandbox_problem():
        raise Refused(f"{problem} The plan's commands would run with all your rights.", _CONSENT)
    if executor and not executor.confined:
        raise Refused(f"Okstra cannot keep the executor, {executor.provider}, inside its worktree.", _CONSENT)


def sandbox_for(settings: Settings, *, network: bool = False) -> Sandbox | None:
    """Consent does not switch off a sandbox that works."""
    return None if not settings.sandbox and sandbox_problem() else Sandbox(network=network or settings.allow_network)
