"""What works on this machine, and how to mend what does not. No model is called."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from okstra.agents.providers import BUILT_IN, provider_names
from okstra.agents.providers.base import Provider
from okstra.agents.providers.probes import installed_version
from okstra.agents.providers.readiness import Readiness
from okstra.agents.roster import choose_roster
from okstra.model.base import Model
from okstra.model.errors import OkstraError, Refused
from okstra.model.roster import Roster, RunnerKind
from okstra.store.installation import require_extra
from okstra.store.project import find_root
from okstra.store.settings import load_settings
from okstra.workspace.git import Git
from okstra.workspace.sandbox_trial import sandbox_problem

_WITHOUT_SANDBOX = "Until then no finding is proved, and implementing needs consent."


class HealthCheck(Model):
    problem: str | None = None
    fix: str | None = None


class GitCheck(HealthCheck):
    version: str | None = None


class ProviderCheck(HealthCheck):
    name: str
    installed: bool = False
    version: str | None = None
    tested_version: str | None = None
    signed_in: bool = False
    account: str | None = None
    confined: bool = False
    notes: list[str] = []
    """What does not stop a run, but is worth knowing."""


class RosterCheck(HealthCheck):
    picked: Roster | None = None


class Diagnosis(Model):
    ok: bool
    """Whether a run could start."""
    git: GitCheck
    sandbox: HealthCheck
    graph: HealthCheck | None
    """None unless the settings ask for it."""
    providers: list[ProviderCheck]
    roster: RosterCheck


def diagnose(project_root: Path | None) -> Diagnosis:
    """Check git, the sandbox, every provider and the default roster."""
    readiness = Readiness(load_settings(find_root(project_root)).settings)
    names = provider_names(readiness.settings)
    with ThreadPoolExecutor(len(names)) as pool:
        checks = pool.map(lambda name: _provider(name, readiness), names)
        version_control, sandbox, providers = _git(), sandbox_problem(), list(checks)
    roster = _roster(readiness)
    return Diagnosis(
        ok=not (version_control.problem or roster.problem),
        git=version_control,
        sandbox=HealthCheck(problem=sandbox.problem, fix=f"{sandbox.fix} {_WITHOUT_SANDBOX}")
        if sandbox
        else HealthCheck(),
        graph=_graph() if readiness.settings.graph else None,
        providers=providers,
        roster=roster,
    )


def _git() -> GitCheck:
    try:
        return GitCheck(version=Git(Path("/"))("--version").removeprefix("git version "))
    except OkstraError as error:
        return GitCheck(problem=error.problem, fix=error.fix)


def _graph() -> HealthCheck:
    try:
        require_extra("graph", "The setting `graph`")
    except Refused as refusal:
        return HealthCheck(problem=refusal.problem, fix=refusal.fix)
    return HealthCheck()


def _roster(readiness: Readiness) -> RosterCheck:
    try:
        return RosterCheck(picked=choose_roster(readiness.settings, readiness=readiness))
    except Refused as refusal:
        return RosterCheck(problem=refusal.problem, fix=refusal.fix)


def _provider(name: str, readiness: Readiness) -> ProviderCheck:
    try:
        provider = readiness.provider(name)
    except Refused as refusal:
        return ProviderCheck(name=name, problem=refusal.problem, fix=refusal.fix)
    if provider.settings.runner not in (None, RunnerKind.LOCAL):
        return ProviderCheck(name=name, notes=[f"Its runner is {provider.settings.runner}, so it is not started here."])
    account, refusal_to_run = readiness.account(name), readiness.problem(name)
    # A program of the user's own might take `--version` for a prompt.
    version = installed_version(provider, os.environ) if account.installed and provider.program else None
    return ProviderCheck(
        name=name,
        installed=account.installed,
        version=version,
        tested_version=provider.tested_version,
        signed_in=account.signed_in,
        account=account.billed,
        confined=provider.confined,
        problem=refusal_to_run.problem if refusal_to_run else None,
        fix=refusal_to_run.fix if refusal_to_run else None,
        notes=_notes(provider, version, account.installed),
    )


def _notes(provider: Provider, version: str | None, installed: bool) -> list[str]:
    tested, notes = provider.tested_version, []
    if not tested and provider.name in BUILT_IN:
        notes.append("Untested: okstra has never been run against this program.")
    if installed and tested and version != tested:
        notes.append(f"Okstra was tested with {tested}. If this version rejects a flag, install that one.")
    if installed and not provider.confined:
        notes.append("Unconfined: it works in a clone of its own, and only when named with --workers.")
    lack = provider.lack(os.environ) if installed else None
    return [*notes, *filter(None, [lack, provider.settings.note])]
