"""Running the checks that findings bring with them."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from okstra.crosscheck.answers import ProofScript
from okstra.crosscheck.context import Run
from okstra.crosscheck.findings import Proof, ProofStatus, Source
from okstra.model.events import Notice
from okstra.text import one_line
from okstra.workspace.commands import run_command
from okstra.workspace.folders import inside
from okstra.workspace.sandbox import Sandbox
from okstra.workspace.sandbox_trial import sandbox_problem
from okstra.workspace.worktrees import Worktree

_OUTPUT_BYTES = 10_000_000


async def prove(run: Run, sources: Mapping[str, Sequence[Source]]) -> dict[str, Proof]:
    """Run the findings' proof scripts, and give the results by finding id. Of a merged finding, the first is run."""
    if not (run.settings.prove and run.profile.proves):
        return {}
    proofs = {}
    for finding_id, merged in sources.items():
        if script := next((source.proof_script for source in merged if source.proof_script), None):
            attempt = partial(_run, run, finding_id, script)
            proofs[finding_id] = await run.agents.once(["proof", run.commit, script.model_dump_json()], Proof, attempt)
    return proofs


async def run_proof(script: ProofScript, worktree: Worktree, *, seconds: float) -> Proof:
    """Run one script in the sandbox, on a throw-away copy of the code."""
    if unavailable := await asyncio.to_thread(sandbox_problem):
        return Proof(status=ProofStatus.COULD_NOT_RUN, script=script, reason=str(unavailable))
    async with _private_copy(worktree) as copy:
        if problem := next(filter(None, (add_file(copy.path, file.path, file.content) for file in script.files)), None):
            return Proof(status=ProofStatus.COULD_NOT_RUN, script=script, reason=problem)
        result = await run_command(
            script.command, copy.path, seconds=seconds, sandbox=Sandbox(history=False), output_bytes=_OUTPUT_BYTES
        )
    by_exit_code = {None: ProofStatus.COULD_NOT_RUN, 0: ProofStatus.NOT_REPRODUCED}
    status = by_exit_code.get(result.exit_code, ProofStatus.REPRODUCED)
    return Proof(status=status, script=script, output=result.output, reason=result.problem)


def add_file(root: Path, relative: str, content: str) -> str | None:
    """Write a file that a model made, or say why not."""
    name = one_line(relative, 80)
    try:
        path = inside(root, relative)
        if not path or path.is_symlink() or ".git" in path.relative_to(root).parts:
            return f"Its file {name!r} would lie outside the copy."
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(errors="replace"))
        path.chmod(0o755)
    except (OSError, UnicodeError) as error:
        return f"Its file {name!r} cannot be written: {getattr(error, 'strerror', 'the name is not text')}."
    return None


async def _run(run: Run, finding_id: str, script: ProofScript) -> Proof:
    run.progress(Notice(text=f"Running the proof of {finding_id} in the sandbox."))
    return await run_proof(script, run.worktree, seconds=run.settings.command_timeout)


@asynccontextmanager
async def _private_copy(worktree: Worktree) -> AsyncIterator[Worktree]:
    """A throw-away copy of the worktree, made and removed off the event loop."""
    cleanup = ExitStack()
    try:
        yield await asyncio.to_thread(cleanup.enter_context, worktree.private_copy())
    finally:
        await asyncio.to_thread(cleanup.close)
