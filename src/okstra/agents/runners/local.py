"""An attempt as a process on this machine."""

import asyncio
import shlex
import time
from functools import cache
from pathlib import Path

from okstra.agents.environment import inherited_in, keys_present, withheld_keys, worker_environment
from okstra.agents.providers import load_provider
from okstra.agents.providers.base import Provider, ProviderEvent, Request
from okstra.agents.reasons import INTERRUPTED, described, too_long, why_it_failed
from okstra.agents.redaction import Redactor
from okstra.agents.runners.base import OUTPUT_BYTES, Assignment, AttemptSite, Heartbeat, Reply
from okstra.agents.runners.transcript import Transcript
from okstra.model.secrets import without_secrets
from okstra.model.settings import Settings
from okstra.store.files import cannot_write
from okstra.store.scratch import discard_scratch, scratch_of, using_scratch
from okstra.text import one_line, printable
from okstra.workspace.folders import lay_out_base
from okstra.workspace.lines import last_bytes
from okstra.workspace.process import Exit, Limits, StopProcess, recover_process, run_process

_STDERR_BYTES = 4_000
_LONGEST_COMPLAINT = 400
_PROGRESS_SECONDS = 1.0
_POINTER = """\
Your instructions are too long for one message, so they are in the file {path} ({size:,} characters).
Read all of it, in parts if need be, and do what it says. If you cannot read all of it, say so and do nothing else.
"""


class LocalRunner:
    """Starts a provider's program for each attempt, and reads its events."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._redactor = Redactor(settings)
        self._keys = keys_present(settings)
        self._withheld: dict[str, set[str]] = {}
        self._inherited_in = cache(inherited_in)

    async def run(self, assignment: Assignment, site: AttemptSite) -> Reply:
        provider = load_provider(assignment.worker.provider, self._settings)
        prompt = _with_schema(assignment, provider)
        if _overflows(prompt, provider) and not provider.reads_outside:
            return Reply(problem=too_long(len(prompt), provider))
        await asyncio.to_thread(lay_out_base, site.workdir, assignment.base_files)
        inherited = await self._environment(provider, site.workdir)
        listener = _Listener(provider, assignment, site)
        with using_scratch(site.log) as folder:
            request = self._request(assignment, site, folder, inherited)
            _write_inputs(request, assignment, prompt, provider)
            launch = provider.launch(request)
            listener.report(silent=True)
            ended = await run_process(
                launch.argv,
                cwd=site.workdir,
                env={**request.environ, **launch.env},
                stdin=launch.stdin,
                stdout=site.log,
                stderr=_stderr(site),
                limits=Limits(assignment.seconds, listener.stall_seconds, OUTPUT_BYTES, extend=True),
                on_lines=listener.on_output,
                on_error_lines=None if provider.plain_text else listener.on_errors,
                secrets=self._redactor.secrets,
                receipt=_receipt(site),
            )
        return self._reply(listener, ended, launch.argv)

    async def recover(self, assignment: Assignment, site: AttemptSite) -> Reply | None:
        provider = load_provider(assignment.worker.provider, self._settings)
        listener = _Listener(provider, assignment, site)
        ended = await recover_process(_receipt(site), site.log, listener.on_output)
        discard_scratch(scratch_of(site.log))
        if ended is None:
            return Reply(problem=INTERRUPTED, reached_worker=False)
        return self._reply(listener, ended, provider.command)

    async def _environment(self, provider: Provider, workdir: Path) -> dict[str, str]:
        if provider.name not in self._withheld:
            self._withheld[provider.name] = await withheld_keys(provider, self._keys)
        return worker_environment(provider, self._withheld[provider.name], self._inherited_in(workdir))

    def _request(self, assignment: Assignment, site: AttemptSite, folder: Path, environ: dict[str, str]) -> Request:
        allowed = self._settings.allowed_mcp_servers
        return Request(
            worker=assignment.worker.id,
            kind=assignment.kind,
            phase=assignment.phase,
            model=assignment.worker.model,
            effort=assignment.worker.effort,
            access=assignment.access,
            network=assignment.network,
            prompt_file=folder / "prompt.md",
            schema_file=folder / "schema.json",
            items_file=folder / "items.json" if assignment.items else None,
            workdir=site.workdir,
            scratch=folder / "own",
            environ=environ,
            mcp_servers={name: server for name, server in self._settings.mcp_servers.items() if name in allowed},
        )

    def _reply(self, listener: "_Listener", ended: Exit, argv: list[str]) -> Reply:
        transcript = listener.transcript
        stderr = without_secrets(printable(last_bytes(_stderr(listener.site), _STDERR_BYTES)), {}).strip()
        text = self._redactor(transcript.answer.text())  # a key that came in pieces, or escaped, is whole only now
        complaint = f"{_complaint_in(text, listener.provider)}\n{stderr}".strip()
        return Reply(
            text=text,
            overflowed=transcript.answer.overflowed or ended.skipped_lines > 0,
            problem=why_it_failed(ended, transcript, complaint, listener.provider, listener.assignment),
            model_served=transcript.served,
            fell_back=transcript.fell_back,
            usage=transcript.usage,
            actions=transcript.actions,
            files_read=list(transcript.files_read),
            command=shlex.join(one_line(self._redactor(word), 200) for word in argv),
            exit_code=ended.code,
            stderr=stderr,
            duration_ms=ended.duration_ms,
        )


class _Listener:
    """Turns lines of output into a transcript, and into a sign of life now and then."""

    def __init__(self, provider: Provider, assignment: Assignment, site: AttemptSite) -> None:
        self.provider = provider
        self.assignment = assignment
        self.site = site
        self.transcript = Transcript(site.workdir)
        self.stall_seconds = assignment.stall_seconds if provider.streams else None
        self._quiet_until = time.monotonic() + _PROGRESS_SECONDS
        self._shown = 0

    def on_output(self, lines: str) -> None:
        # Not `splitlines`: agents write U+2028 and its kin unescaped.
        for line in [lines] if self.provider.plain_text else lines.split("\n"):
            self._read_line(line)

    def _read_line(self, line: str) -> None:
        for event in self.provider.read(line):
            self._note(event)
        if len(self.transcript.actions) > self._shown or time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _PROGRESS_SECONDS
            self.report()

    def on_errors(self, error_lines: str) -> None:
        for failure in filter(None, map(self.provider.warning, error_lines.split("\n"))):
            self._note(failure)

    def _note(self, event: ProviderEvent) -> None:
        transcript, setback = self.transcript, self.transcript.setback
        transcript.add(event)
        if transcript.failure and transcript.failure.stop:
            raise StopProcess
        if transcript.setback is not setback:
            self.report()

    def report(self, *, silent: bool = False) -> None:
        transcript, self._shown = self.transcript, len(self.transcript.actions)
        trouble, tokens = transcript.waiting_for, transcript.usage.total_tokens
        activity = described(trouble) if trouble else transcript.activity
        self.site.on_progress(Heartbeat(activity, tokens, self.stall_seconds, silent, waiting=bool(trouble)))


def _complaint_in(output: str, provider: Provider) -> str:
    """A short plain output that may say why the program failed.

    Half an answer may speak of anything, so it does not count.
    """
    return printable(output) if provider.plain_text and len(output) < _LONGEST_COMPLAINT and "{" not in output else ""


def _with_schema(assignment: Assignment, provider: Provider) -> str:
    if provider.takes_schema:
        return assignment.prompt
    demand = "End your reply with one JSON object that fits this JSON Schema, and write nothing after it."
    return f"{assignment.prompt.rstrip()}\n\n{demand}\n\n{assignment.answer_schema}\n"


def _overflows(prompt: str, provider: Provider) -> bool:
    return provider.prompt_limit is not None and len(prompt) > provider.prompt_limit


def _write_inputs(request: Request, assignment: Assignment, prompt: str, provider: Provider) -> None:
    inputs = {request.prompt_file: prompt, request.schema_file: assignment.answer_schema}
    if request.items_file and assignment.items:
        inputs[request.items_file] = assignment.items
    if _overflows(prompt, provider):
        whole = request.prompt_file.with_name("instructions.md")
        inputs |= {whole: prompt, request.prompt_file: _POINTER.format(path=whole, size=len(prompt))}
    try:
        request.scratch.mkdir(parents=True)
        request.scratch.parent.chmod(0o700)
        for path, text in inputs.items():
            path.write_bytes(text.encode(errors="replace"))
    except OSError as error:
        raise cannot_write(request.scratch.parent, error) from error


def _stderr(site: AttemptSite) -> Path:
    return site.log.with_suffix(".stderr")


def _receipt(site: AttemptSite) -> Path:
    return site.log.with_suffix(".exit")
