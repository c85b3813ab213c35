"""The files under worker-results/: what a worker answered and what it looked at, for people to read."""

import textwrap
from collections.abc import Iterator
from typing import Any

from okstra.agents.runners.base import Reply
from okstra.model.base import Answer
from okstra.model.calls import Call
from okstra.rules.text import printable
from okstra.store.files import write_file
from okstra.store.layout import RunFiles

_AUDIT_NOTE = "As the program's own events report it. An action that it does not report is not listed."


def write_results(files: RunFiles, call: Call[Any], answer: Answer, reply: Reply) -> None:
    name, title = f"{call.worker.id}-{call.step}", f"{call.worker.id}: {call.step}"
    seen = _as_text({"files read": reply.files_read, "actions": reply.actions}) or "It reported none.\n"
    write_file(files.file("worker-results", name, ".md"), result_text(call, answer), sync=False)
    write_file(
        files.file("worker-results", f"{name}-audit", ".md"), f"# {title}, audit\n\n{_AUDIT_NOTE}\n\n{seen}", sync=False
    )


def result_text(call: Call[Any], answer: Answer) -> str:
    said = _as_text(answer.model_dump(mode="json", exclude_unset=True))
    return f"# {call.worker.id}: {call.step}\n\nThe worker's own words, before any check.\n\n{said}"


def _as_text(fields: dict[str, Any]) -> str:
    """Indented, which makes it a code block: nothing that a worker wrote becomes markup."""
    return textwrap.indent(printable("".join(f"{line}\n" for line in _outline(fields))), "    ")


def _outline(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, part in value.items():
            lines = list(_outline(part))
            if len(lines) == 1 and not isinstance(part, dict | list):
                yield f"{key}: {lines[0]}"
            elif lines:
                yield from [f"{key}:", *(f"  {line}" for line in lines)]
    elif isinstance(value, list):
        for item in value:
            yield from (("  " if index else "- ") + line for index, line in enumerate(_outline(item)))
    elif value not in (None, ""):
        yield from str(value).split("\n")
