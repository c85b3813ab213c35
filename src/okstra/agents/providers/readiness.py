"""Which providers can take a call on this machine."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from okstra.agents.providers import load_provider
from okstra.agents.providers.base import Account, Provider
from okstra.model.errors import Refused
from okstra.model.settings import Settings


class Readiness:
    """Loads each provider, and asks it for its account, at most once."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._providers: dict[str, Provider] = {}
        self._accounts: dict[str, Account] = {}

    def provider(self, name: str) -> Provider:
        if name not in self._providers:
            self._providers[name] = load_provider(name, self.settings)
        return self._providers[name]

    def probe(self, names: Iterable[str]) -> None:
        """Ask all at once, since asking may start a program."""
        new = {name: self.provider(name) for name in names if name not in self._accounts}
        with ThreadPoolExecutor(max(len(new), 1)) as pool:
            found = pool.map(lambda provider: provider.account(os.environ), new.values())
            self._accounts.update(zip(new, found, strict=True))

    def account(self, name: str) -> Account:
        self.probe([name])
        return self._accounts[name]

    def problem(self, name: str) -> Refused | None:
        provider, account = self.provider(name), self.account(name)
        if not account.installed:
            return Refused(f"{name} is not installed: `{provider.command[0]}` was not found.", provider.install_hint)
        if not account.signed_in:
            return Refused(f"{name} is not signed in.", provider.sign_in_hint)
        return None
