"""An attempt that okstra does not start: it lays out the prompt, and someone else leaves the answer in a file."""

from pathlib import Path
from typing import NamedTuple

from okstra.agents.redaction import Redactor
from okstra.agents.runners.base import ANSWER_BYTES, Assignment, AttemptSite, Problem, Reply
from okstra.model.calls import Access, Cause
from okstra.model.settings import Settings
from okstra.store.files import decode, write_file
from okstra.workspace.folders import lay_out_base
from okstra.workspace.threads import in_thread

_CLOSING = """\
# Where to work, and how to answer

The code is in the folder `{folder}`; paths above are relative to it. {rule}

Write your answer to `{answer}`, as one JSON object that fits the JSON Schema in `{schema}`.
"""
_READ = (
    "Read it there and nowhere else, and change nothing in it. "
    "Your answer is worth something only if it is your own, so do not look for those of other workers."
)
_WRITE = "Make your changes there and nowhere else."


class _HandOffFiles(NamedTuple):
    prompt: Path
    schema: Path
    answer: Path


class HandOffRunner:
    """Writes the prompt to a file, and reads the answer once it is there."""

    def __init__(self, settings: Settings) -> None:
        self._redact = Redactor(settings)

    async def run(self, assignment: Assignment, site: AttemptSite) -> Reply:
        files = _files_of(assignment, site)
        _lay_out(files, assignment, site.workdir)
        await in_thread(lay_out_base, site.workdir, assignment.base_files)
        where = _directions(files, site.workdir)
        try:
            with files.answer.open("rb") as file:
                data = file.read(ANSWER_BYTES + 1)
        except FileNotFoundError:
            return _waiting(f"Its `{assignment.kind}` call is handed off, and waits for an answer.", where)
        except OSError as error:
            return _waiting(f"Its answer cannot be read: {error.strerror}.", where)
        if len(data) > ANSWER_BYTES:
            return Reply(overflowed=True, to_correct=where)
        return Reply(text=self._redact(decode(data)), to_correct=where)

    async def recover(self, assignment: Assignment, site: AttemptSite) -> Reply | None:
        return await self.run(assignment, site)


def _files_of(assignment: Assignment, site: AttemptSite) -> _HandOffFiles:
    """The call's hand-off files, the same in every attempt.

    The digest in their names keeps an answer from being taken for that to a changed prompt.
    """
    call = f"{assignment.name.rpartition('-a')[0]}-{assignment.digest[:8]}"
    stem = site.log.stem.replace(assignment.name, call, 1)
    folder = site.log.parents[1] / "hand-offs"
    return _HandOffFiles(*(folder / f"{stem}.{end}" for end in ("prompt.md", "schema.json", "answer.json")))


def _lay_out(files: _HandOffFiles, assignment: Assignment, folder: Path) -> None:
    rule = _READ if assignment.access is Access.READ else _WRITE
    closing = _CLOSING.format(folder=folder, rule=rule, answer=files.answer, schema=files.schema)
    write_file(files.prompt, f"{assignment.prompt.rstrip()}\n\n{closing}", sync=False)
    write_file(files.schema, assignment.answer_schema, sync=False)


def _directions(files: _HandOffFiles, folder: Path) -> str:
    return "".join(f"\n  {name}: {path}" for name, path in (files._asdict() | {"folder": folder}).items())


def _waiting(why: str, where: str) -> Reply:
    return Reply(problem=Problem(cause=Cause.HAND_OFF, detail=why + where))
