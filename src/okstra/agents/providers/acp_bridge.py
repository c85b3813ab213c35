"""A program: holds one ACP dialogue with an agent. The prompt comes on stdin, and JSON events go to stdout."""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any, cast

from acp import PROTOCOL_VERSION, Agent, Client, RequestError, schema, spawn_agent_process

_LOOKING = ("read", "search", "think")
_EDITING = ("edit", "delete", "move")
_LONGEST_LINE_BYTES = 34_000_000
_SECONDS_TO_LEAVE = 0.3  # once it has answered; some stay until they are ended


def _emit(**event: object) -> None:
    print(json.dumps(event), flush=True)


class _BridgeClient:
    """The client's side. It offers no files and no terminal, so it only listens and answers requests for permission."""

    def __init__(self, may_edit: bool) -> None:
        self._may_edit = may_edit

    async def session_update(self, update: object, **_: Any) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                _emit(text=text)
            case schema.ToolCallStart(title=title, kind=kind, locations=places):
                _emit(tool=title, read=places[0].path if places and kind == "read" else None)
            case _:
                _emit()  # a sign of life

    async def request_permission(
        self, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        wanted = "allow_once" if self._allows(tool_call) else "reject_once"
        for option in options:
            if option.kind == wanted:  # the class stands for any choice, a refusal too
                chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    def _allows(self, call: schema.ToolCallUpdate) -> bool:
        inside = all(Path(place.path).resolve().is_relative_to(Path.cwd()) for place in call.locations or [])
        return inside and (call.kind in _LOOKING or (self._may_edit and call.kind in _EDITING))


async def _choose_model(agent: Agent, session: schema.NewSessionResponse, model: str | None) -> None:
    choice = next((option for option in session.config_options or [] if option.category == "model"), None)
    if model and not choice:
        raise RequestError(404, "This agent offers no choice of model; name the model in its `acp` command.")
    if model and choice:
        await agent.set_config_option(config_id=choice.id, session_id=session.session_id, value=model)
    if choice:
        _emit(model=model or choice.current_value)


async def _converse(prompt: str, agent: list[str], model: str | None, may_edit: bool) -> None:
    client = cast(Client, _BridgeClient(may_edit))
    transport = {"stderr": None, "limit": _LONGEST_LINE_BYTES, "shutdown_timeout": _SECONDS_TO_LEAVE}
    async with spawn_agent_process(client, *agent, env=os.environ, transport_kwargs=transport) as (connection, _):
        await connection.initialize(protocol_version=PROTOCOL_VERSION)
        session = await connection.new_session(cwd=str(Path.cwd()), mcp_servers=[])
        await _choose_model(connection, session, model)
        blocks: list[Any] = [schema.TextContentBlock(type="text", text=prompt)]
        response = await connection.prompt(session_id=session.session_id, prompt=blocks)
    if response.usage:
        _emit(usage=response.usage.model_dump())
    if response.stop_reason != "end_turn":
        _emit(stopped=response.stop_reason)


def main() -> int:
    try:
        asyncio.run(_converse(sys.stdin.buffer.read().decode(), **json.loads(sys.argv[1])))
    except RequestError as error:
        _emit(error=f"{error} {json.dumps(error.data) if error.data else ''}", code=error.code)
    except OSError:  # the agent is gone, and its own last words on stderr say why
        pass
    else:
        return 0
    return 1


if __name__ == "__main__":
    sys.exit(main())
