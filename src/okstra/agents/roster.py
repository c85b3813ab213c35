"""Who takes part in a run: from the settings, the defaults, and what works on this machine."""

import itertools
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from okstra.agents.providers import is_provider, provider_names
from okstra.agents.providers.base import DEFAULT_MODEL
from okstra.agents.providers.readiness import Readiness
from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.model.roster import Roster, RunnerKind, Worker
from okstra.model.settings import Settings

MAX_WORKERS = 16
_DEFAULT_SIZE = 3
LEAD, WRITER, CRITIC, EXECUTOR = _ROLE_IDS = ("lead", "report-writer", "critic", "executor")


class _Defaults(NamedTuple):
    model: str = DEFAULT_MODEL
    effort: str | None = None
    """For analysis; the lead and the writer leave it to the program."""
    roles: dict[str, str] = {}
    """Its model for the roles that it takes on when nobody is named."""


_DEFAULTS = {
    "claude": _Defaults("opus", "high", {LEAD: "opus", WRITER: "sonnet", EXECUTOR: "opus"}),
    "codex": _Defaults(effort="high"),
    "grok": _Defaults(effort="high"),
    "antigravity": _Defaults("gemini-3.1-pro"),
}


class _Choice(NamedTuple):
    provider: str
    model: str = ""


def choose_roster(
    settings: Settings, *, writer: bool = True, executor: bool = False, readiness: Readiness | None = None
) -> Roster:
    """The roster that the settings name, or else the default one for this machine."""
    return _RosterBuilder(settings, readiness).roster(writer=writer, executor=executor)


def choose_implementers(settings: Settings) -> Roster:
    """An executor and its verifiers. A cross-check takes two, so fresh calls of its own provider make up for a lack."""
    roster = choose_roster(settings, writer=False, executor=True)
    everyone = roster.analysers
    others = [worker for worker in everyone if roster.executor and worker.provider != roster.executor.provider]
    twin = replace(everyone[0], id=_free_id(everyone[0].provider, [everyone[0].id]))
    return replace(roster, analysers=next(team for team in (others, everyone, [*everyone, twin]) if len(team) > 1))


def without(roster: Roster, worker_id: str, settings: Settings) -> Roster:
    """The roster without one worker, for `resume --without`."""
    gone = _find(roster, worker_id)
    if worker_id in (WRITER, CRITIC):
        return _with_role(roster, worker_id, None)
    staying = [worker for worker in roster.analysers if worker != gone]
    if worker_id in _ROLE_IDS or not staying:
        raise Refused(f"The run cannot go on without {worker_id}.", f"Use --replace {worker_id}=PROVIDER[:MODEL].")
    return _RosterBuilder(settings).with_analysers(roster, staying, gone)


def replaced(roster: Roster, worker_id: str, spec: str, settings: Settings) -> Roster:
    """The roster with `PROVIDER[:MODEL]` in one worker's place, for `resume --replace`."""
    gone, builder = _find(roster, worker_id), _RosterBuilder(settings)
    choice = builder.parse(spec)
    if worker_id in _ROLE_IDS:
        return _with_role(roster, worker_id, builder.worker(worker_id, choice))
    taken = [worker.id for worker in roster.analysers]
    new = builder.worker(worker_id if choice.provider == gone.provider else _free_id(choice.provider, taken), choice)
    return builder.with_analysers(roster, [new if worker == gone else worker for worker in roster.analysers], gone)


def as_declared(roster: Roster, settings: Settings) -> Roster:
    """The roster with what the providers' settings say today of whether they read files."""

    def today(worker: Worker) -> Worker:
        own = settings.providers.get(worker.provider)
        return replace(worker, reads_files=own.reads_files) if own else worker

    for worker in roster.everyone:
        if worker.id in _ROLE_IDS:
            roster = _with_role(roster, worker.id, today(worker))
    return replace(roster, analysers=list(map(today, roster.analysers)))


def _with_role(roster: Roster, role: str, worker: Worker | None) -> Roster:
    return roster.model_copy(update={"writer" if role == WRITER else role: worker})


def _find(roster: Roster, worker_id: str) -> Worker:
    by_id = {worker.id: worker for worker in roster.everyone}
    if worker_id not in by_id:
        raise Refused(f"This run has no worker `{worker_id}`.", f"Its workers are {', '.join(by_id)}.")
    return by_id[worker_id]


def _free_id(provider: str, taken: Collection[str]) -> str:
    ids = itertools.chain([provider], (f"{provider}-{number}" for number in itertools.count(2)))
    return next(one for one in ids if one not in taken and one not in _ROLE_IDS)


class _RosterBuilder:
    """Makes workers from the settings, and refuses those that cannot run here."""

    def __init__(self, settings: Settings, readiness: Readiness | None = None) -> None:
        self.settings = settings
        self.readiness = readiness or Readiness(settings)
        named = (entry.partition(":") for entry in settings.workers or [])
        self.named = [name + colon + model for name, colon, model in named if name.lower() != WRITER]
        writers = [entry.partition(":")[2] for entry in settings.workers or [] if entry not in self.named]
        self.has_writer = bool(writers) or not settings.workers
        self.asked = {LEAD: settings.lead_model, WRITER: next(filter(None, writers), settings.report_writer_model)}

    def roster(self, *, writer: bool, executor: bool) -> Roster:
        analysers = self._analysers(self._named() if self.settings.workers else self._default())
        critic = self.settings.critic
        return Roster(
            analysers=analysers,
            lead=self._assistant(LEAD, analysers),
            writer=self._assistant(WRITER, analysers) if writer and self.has_writer else None,
            critic=self.worker(CRITIC, self.parse(critic)) if critic else None,
            executor=self._executor(analysers) if executor else None,
        )

    def with_analysers(self, roster: Roster, analysers: list[Worker], gone: Worker) -> Roster:
        """The roster with other analysers. A lead or writer that only followed `gone` changes provider too."""
        roster = replace(roster, analysers=analysers)
        if any(worker.provider == gone.provider for worker in analysers):
            return roster
        for old in filter(None, [roster.lead, roster.writer]):
            if old.provider == gone.provider:
                if not self._names_provider(self.asked[old.id] or ""):
                    self.asked[old.id] = None  # that model's name means nothing to another provider
                roster = _with_role(roster, old.id, self._assistant(old.id, analysers))
        return roster

    def parse(self, spec: str) -> _Choice:
        """Read `PROVIDER[:MODEL]`. A worker's id, such as `claude-2`, names its provider."""
        name, _, model = (part.strip() for part in spec.partition(":"))
        spellings = (name, name.lower(), re.sub(r"-\d+$", "", name.lower()))
        known = next((one for one in spellings if is_provider(one, self.settings)), name)
        return _Choice(self.readiness.provider(known).name, model)

    def worker(self, worker_id: str, choice: _Choice) -> Worker:
        provider, runner = self.readiness.provider(choice.provider), self._runner(choice.provider, worker_id)
        local = runner is RunnerKind.LOCAL
        if local and (problem := self.readiness.problem(provider.name, executor=worker_id == EXECUTOR)):
            raise problem
        usual = None if worker_id in (LEAD, WRITER) else _DEFAULTS.get(provider.name, _Defaults()).effort
        model = choice.model or self._model(provider.name, worker_id)
        confined = provider.confined and (provider.confines_edits or worker_id != EXECUTOR)
        return Worker(
            id=worker_id,
            provider=provider.name,
            vendor=provider.vendor(model),
            model=model,
            effort=(provider.settings.effort or usual) if provider.takes_effort else None,
            confined=provider.settings.read_only if runner is RunnerKind.NATIVE_SESSION else confined,
            reads_files=provider.settings.reads_files,
            runner=runner,
            account=self.readiness.account(provider.name).billed if local else None,
            note=provider.settings.note,
        )

    def _model(self, provider: str, worker_id: str = "") -> str:
        settings, defaults = self.settings, _DEFAULTS.get(provider, _Defaults())
        if worker_id in (LEAD, WRITER) and worker_id in defaults.roles:
            return defaults.roles[worker_id]
        flags = {
            "claude": settings.claude_model,
            "codex": settings.codex_model,
            "antigravity": settings.antigravity_model,
        }
        return flags.get(provider) or self.readiness.provider(provider).settings.model or defaults.model

    def _runner(self, provider: str, worker_id: str = "") -> RunnerKind:
        runner = self.readiness.provider(provider).settings.runner or self.settings.runner
        return RunnerKind.LOCAL if worker_id == EXECUTOR and runner is RunnerKind.TEMPORAL else runner

    def _named(self) -> list[_Choice]:
        if not self.named:
            raise Refused("The roster has no analyser.", "Name at least one, as in --workers claude,report-writer.")
        if len(self.named) > MAX_WORKERS:
            raise Refused(f"{len(self.named)} workers are over the limit of {MAX_WORKERS} workers.", "Name fewer.")
        choices = [self.parse(entry) for entry in self.named]
        self.readiness.probe(name for name, _ in choices if self._runner(name) is RunnerKind.LOCAL)
        return choices

    def _default(self) -> list[_Choice]:
        candidates = []
        for name in provider_names(self.settings):
            with suppress(Refused):  # a broken provider matters only to runs that name it
                candidates += [name] if self.readiness.provider(name).confined else []
        self.readiness.probe(candidates)
        by_vendor: dict[str, _Choice] = {}
        for provider in map(self.readiness.provider, candidates):
            if provider.settings.runner not in (None, RunnerKind.LOCAL) or not self.readiness.problem(provider.name):
                by_vendor.setdefault(provider.vendor(self._model(provider.name)), _Choice(provider.name))
        chosen = list(by_vendor.values())[:_DEFAULT_SIZE]
        if not chosen:
            raise self._no_agent_error(candidates)
        return chosen * 2 if len(chosen) == 1 else chosen

    def _no_agent_error(self, candidates: Sequence[str]) -> Refused:
        for name in candidates:
            if self.readiness.account(name).signed_in and (problem := self.readiness.problem(name)):
                return problem
        if signed_out := [name for name in candidates if self.readiness.account(name).installed]:
            hints = (self.readiness.provider(name).sign_in_hint for name in signed_out)
            return Refused(f"No agent is signed in (installed: {', '.join(signed_out)}).", " ".join(hints))
        return Refused(
            "No agent is installed that okstra would pick by itself.",
            "Install Claude Code (npm install -g @anthropic-ai/claude-code) or Codex (npm install -g @openai/codex),"
            " or name another with --workers. `okstra doctor` lists them all, and `okstra demo` needs none.",
        )

    def _analysers(self, choices: Sequence[_Choice]) -> list[Worker]:
        workers: list[Worker] = []
        for choice in choices:
            workers.append(self.worker(_free_id(choice.provider, [worker.id for worker in workers]), choice))
        return workers

    def _assistant(self, role: str, analysers: Sequence[Worker]) -> Worker:
        """The lead or the writer, whose setting is `MODEL`, `PROVIDER` or `PROVIDER:MODEL`."""
        asked = self.asked[role] or ""
        if self._names_provider(asked):
            return self.worker(role, self.parse(asked))
        for worker in analysers:
            if worker.provider in _providers_for(role):
                return self.worker(role, _Choice(worker.provider, asked))
        return self.worker(role, _Choice(analysers[0].provider, asked or analysers[0].model))

    def _names_provider(self, spec: str) -> bool:
        """Whether `spec` starts with a provider.

        A model's name may hold a colon too, but then after a dot or a slash, as in `ollama/qwen3:8b`.
        """
        name, colon, _ = spec.partition(":")
        return bool(colon and re.fullmatch(r"[\w-]+", name)) or (bool(name) and is_provider(name, self.settings))

    def _executor(self, analysers: Sequence[Worker]) -> Worker:
        if self.settings.executor:
            return self.worker(EXECUTOR, self.parse(self.settings.executor))
        ready = (_Choice(name) for name in _providers_for(EXECUTOR) if not self.readiness.problem(name, executor=True))
        return self.worker(EXECUTOR, next(ready, _Choice(analysers[0].provider, analysers[0].model)))


def _providers_for(role: str) -> list[str]:
    return [name for name, defaults in _DEFAULTS.items() if role in defaults.roles]
