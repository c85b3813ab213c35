"""Who takes part in a run."""

from okstra.model.base import Model
from okstra.model.words import Word


class RunnerKind(Word):
    LOCAL = "local"
    NATIVE_SESSION = "native-session"
    TEMPORAL = "temporal"


class Worker(Model):
    id: str
    provider: str
    vendor: str
    model: str
    effort: str | None = None
    confined: bool = True
    reads_files: bool = True
    """False for one that only ever sees its prompt."""
    runner: RunnerKind = RunnerKind.LOCAL
    account: str | None = None
    """Who is billed, in words."""
    note: str | None = None
    """What the provider's settings ask every screen and report to say about it."""


class Roster(Model):
    analysers: list[Worker]
    lead: Worker | None = None
    """None only in a run that calls nobody."""
    writer: Worker | None = None
    critic: Worker | None = None
    executor: Worker | None = None

    @property
    def everyone(self) -> list[Worker]:
        return [*self.analysers, *filter(None, [self.lead, self.writer, self.critic, self.executor])]
