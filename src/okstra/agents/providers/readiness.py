"""Which providers can take a call on this machine."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from okstra.agents.providers import is_provider, load_provider
from okstra.agents.providers.base import Account, Provider
from okstra.model.errors import Refused
from okstra.model.roster import Roster, RunnerKind
from okstra.model.settings import Settings
from okstra.workspace.sandbox_trial import sandbox_problem


class Readiness:
    """Loads each provider, asks it for its account and tries its sandbox, at most once."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._providers: dict[str, Provider] = {}
        self._accounts: dict[str, Account] = {}
        self._sandboxes: dict[str, Refused | None] = {}

    def provider(self, name: str) -> Provider:
        if name not in self._providers:
            self._providers[name] = load_provider(name, self.settings)
        return self._providers[name]

    def probe(self, names: Iterable[str]) -> None:
        """Ask these providers for their accounts and sandboxes, all at once, since asking may start a program."""
        new = {name: self.provider(name) for name in names if name not in self._accounts}
        with ThreadPoolExecutor(max(2 * len(new), 1)) as pool:
            accounts = pool.map(lambda provider: provider.account(os.environ), new.values())
            sandboxes = pool.map(lambda provider: provider.sandbox_problem(os.environ), new.values())
            self._sandboxes.update(zip(new, sandboxes, strict=True))
            self._accounts.update(zip(new, accounts, strict=True))

    def account(self, name: str) -> Account:
        self.probe([name])
        return self._accounts[name]

    def problem(self, name: str, *, executor: bool = False) -> Refused | None:
        """Why the provider cannot take a call here, if it cannot."""
        provider, account = self.provider(name), self.account(name)
        if not account.installed:
            return Refused(f"{name} is not installed: `{provider.command[0]}` was not found.", provider.install_hint)
        if not account.signed_in:
            return Refused(f"{name} is not signed in.", provider.sign_in_hint)
        if executor and sandbox_problem():
            return None  # then it uses no sandbox of its own either, and the user is asked to consent to that
        if executor and (lack := provider.lack(provider.with_own_env(os.environ))):
            return Refused(f"{name} cannot be the executor here.", lack)
        return self._sandboxes[name]


def refuse_blind_readers(roster: Roster, settings: Settings) -> None:
    """Refuse to resume if a reader's sandbox no longer works, as after a reboot."""
    readers = (worker for worker in roster.everyone if worker != roster.executor and worker.runner is RunnerKind.LOCAL)
    for name in dict.fromkeys(worker.provider for worker in readers):
        if is_provider(name, settings) and (problem := load_provider(name, settings).sandbox_problem(os.environ)):
            raise problem
