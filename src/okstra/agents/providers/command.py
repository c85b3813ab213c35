"""Any program that reads the prompt on standard input and prints its answer."""

from collections.abc import Iterable

from okstra.agents.providers.base import Launch, Provider, ProviderEvent, Request, Said


class Command(Provider):
    install_hint = "Correct its `command` in the global settings."
    streams = False
    plain_text = True
    takes_schema = True

    def launch(self, request: Request) -> Launch:
        env = {
            "OKSTRA_WORKER": request.worker,
            "OKSTRA_MODEL": request.model,
            "OKSTRA_CALL": request.kind,
            "OKSTRA_PHASE": request.phase,
            "OKSTRA_SCHEMA": str(request.schema_file),
        }
        if request.items_file:
            env["OKSTRA_ITEMS"] = str(request.items_file)
        return Launch([*self.command, *self.settings.args], env, request.prompt_file)

    def read(self, line: str) -> Iterable[ProviderEvent]:
        return [Said(line + "\n", continues=True)]
