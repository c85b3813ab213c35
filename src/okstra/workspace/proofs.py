"""Running a finding's own check, in a throw-away copy and in the sandbox."""

import asyncio
from contextlib import ExitStack
from pathlib import Path

from okstra.model.answers import ProofScript
from okstra.model.findings import Proof, ProofStatus
from okstra.rules.text import one_line
from okstra.workspace.commands import run_command
from okstra.workspace.folders import inside
from okstra.workspace.sandbox import Sandbox
from okstra.workspace.sandbox_trial import sandbox_problem
from okstra.workspace.worktrees import Worktree

_OUTPUT_BYTES = 10_000_000


async def run_proof(script: ProofScript, worktree: Worktree, *, seconds: float) -> Proof:
    if unavailable := sandbox_problem():
        return Proof(status=ProofStatus.COULD_NOT_RUN, script=script, reason=str(unavailable))
    with ExitStack() as cleanup:
        copy = await asyncio.to_thread(cleanup.enter_context, worktree.private_copy())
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
