"""Proving findings: running a check on the code, and as controls on the base and with the finding's patch."""

import asyncio
import json
import posixpath
import shlex
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from okstra.agents.redaction import Redactor
from okstra.crosscheck.answers import Edit, ProofScript
from okstra.crosscheck.context import Run
from okstra.crosscheck.controls import check_objection, corrected_tests, patch_objection, rewritten_tests, scaffolding
from okstra.crosscheck.findings import Fix, Proof, ProofRuns, ProofStatus, Source
from okstra.crosscheck.patches import BadPatch, Patch, make_patch
from okstra.model.base import replace
from okstra.model.code import CommandResult
from okstra.model.events import Notice
from okstra.text import digest, one_line, printable
from okstra.workspace.checks import run_check
from okstra.workspace.git.diff import diff
from okstra.workspace.git.snapshots import SnapshotFiles
from okstra.workspace.worktrees import Worktree

Running = Callable[[], Awaitable[CommandResult]]

_QUICK_MS = 10_000
_FLAKY = "It is flaky: on the same code, it passed in one run and failed in another."
_NO_FAILURE = "No check was seen to fail without the patch."


@dataclass(frozen=True)
class Proved:
    """What came of a finding's check and its patch. It may have had neither."""

    proof: Proof | None = None
    fix: Fix | None = None


async def prove(run: Run, sources: Sequence[Source]) -> Proved:
    """Prove one finding: try each source's check with its own patch, then with the others', and give the best."""
    proves = run.briefing.asks_proof
    patching = [source for source in sources if source.edits]
    pairs = [(source.proof_script, source) for source in sources if proves and source.proof_script]
    pairs += [(script, other) for script, source in pairs for other in patching if other is not source]
    if not pairs:
        fixes = [(await _offer(run, source.edits))[0] for source in patching]
        return min((Proved(fix=fix) for fix in fixes), key=_weakness, default=Proved())
    tried = []
    for script, source in pairs:
        tried.append(latest := await _try(run, script, source))
        if latest.fix and latest.fix.verified:
            break
    return min(tried, key=_weakness)


async def run_proof(
    script: ProofScript, worktree: Worktree, *, commit: str, patched: Mapping[str, bytes] = {}, seconds: float
) -> CommandResult:
    """Run a check in the sandbox on a copy of `commit`. `patched` is the `after` of a patch for that commit."""
    files = {**patched, **{file.path: file.content.encode() for file in script.files}}
    return await repeated(partial(run_check, script.command, worktree, commit=commit, files=files, seconds=seconds))


async def repeated(check: Running) -> CommandResult:
    """Run a check twice, and one that passes quickly a third time. If the runs disagree, it has no result."""
    first = await check()
    if first.exit_code is None:
        return first
    for _ in range(2 if first.passed and first.duration_ms < _QUICK_MS else 1):
        if (again := await check()).exit_code is None:
            return again
        if again.passed != first.passed:
            return replace(again if first.passed else first, exit_code=None, problem=_FLAKY)
    return first


async def run_once(run: Run, script: ProofScript, commit: str, patched: Mapping[str, bytes] = {}) -> CommandResult:
    """`run_proof` as a step of a run."""
    check = partial(run_proof, script, run.worktree, commit=commit, patched=patched, seconds=run.settings.check_seconds)
    return await journaled(run, script, commit, patched, check)


async def journaled(
    run: Run, script: ProofScript, commit: str, patched: Mapping[str, bytes], check: Running
) -> CommandResult:
    """The result of `check`, which runs that script. It is kept by content, so it is got once whoever asks."""

    async def work() -> CommandResult:
        if commit == run.commit and not patched:
            run.progress(Notice(text=f"Running a check in the sandbox: {_shown(run, script)}"))
        return replace(await check(), command=printable(shlex.join(script.command)))

    files = json.dumps({path: digest(content.hex()) for path, content in patched.items()}, sort_keys=True)
    return await run.agents.once(["proof", commit, script.model_dump_json(), files], CommandResult, work)


def tests_corrected_by(patch: Patch, run: Run, base: str | None) -> list[str]:
    """The tests in which the patch only corrects what the run's code has changed since `base`."""
    if not (base and rewritten_tests(patch)):
        return []
    return corrected_tests(patch, diff(run.files.task.project, base, run.commit, exclude=run.settings.exclude))


async def _try(run: Run, script: ProofScript, source: Source) -> Proved:
    """Run one check, and if it fails its controls: the base, and the patch of `source`."""
    fix, patch = await _offer(run, source.edits) if source.edits else (None, None)
    proof = await _on_code_and_base(run, script)
    if not (fix and patch and proof.runs.code):
        return Proved(proof, fix)
    if objection := patch_objection(patch, script, {each.path for each in source.evidence}, fix.corrected_tests):
        return Proved(proof, replace(fix, reason=objection))
    patched = await run_once(run, script, run.commit, patch.after)
    proof = replace(proof, runs=replace(proof.runs, fixed=patched.exit_code))
    if doubt := await _doubt(run, proof, patch, patched):
        return Proved(proof, replace(fix, reason=doubt))
    to_the_code = [edit for edit in source.edits if posixpath.normpath(edit.path) not in fix.corrected_tests]
    predates = bool(proof.runs.base) and await _mends_the_base(run, script, to_the_code)
    return Proved(
        replace(proof, status=ProofStatus.REPRODUCED, predates=predates), replace(fix, verified=True, reason=None)
    )


async def _offer(run: Run, edits: list[Edit]) -> tuple[Fix, Patch | None]:
    """The fix as it stands before anything is run, and its patch if the edits can be made."""
    try:
        patch = await asyncio.to_thread(make_patch, edits, run.code)
    except BadPatch as error:
        return Fix(reason=str(error), edits=edits), None
    text = await asyncio.to_thread(lambda: Redactor(run.settings)(patch.text))
    corrected = await asyncio.to_thread(tests_corrected_by, patch, run, run.base)
    return Fix(patch=text, reason=_NO_FAILURE, corrected_tests=corrected, edits=edits), patch


async def _on_code_and_base(run: Run, script: ProofScript) -> Proof:
    if objection := await asyncio.to_thread(check_objection, script, run.code):
        return Proof(status=ProofStatus.COULD_NOT_RUN, script=script, reason=objection)
    code = await run_once(run, script, run.commit)
    base = await run_once(run, script, run.base) if run.base and code.exit_code else None
    if code.exit_code:
        status = ProofStatus.REPRODUCED if base and base.passed else ProofStatus.INCONCLUSIVE
    else:
        status = ProofStatus.NOT_REPRODUCED if code.passed else ProofStatus.COULD_NOT_RUN
    runs = ProofRuns(code=code.exit_code, base=base.exit_code if base else None)
    return Proof(status=status, script=script, runs=runs, output=code.output, reason=code.problem)


async def _doubt(run: Run, proof: Proof, patch: Patch, patched: CommandResult) -> str | None:
    """Why the run with the patch does not show that it mends the code."""
    if not patched.passed:
        return f"The check does not pass with the patch. {patched.ending}"
    added = scaffolding(patch, base_passes=proof.runs.base == 0)
    if added and not (await run_once(run, proof.script, run.commit, added)).exit_code:
        return "The patch's new files and tests alone end the failure, so the check may only have lacked them."
    return None


async def _mends_the_base(run: Run, script: ProofScript, edits: Sequence[Edit]) -> bool:
    """Whether the base has the same defect. Its failing does not tell: it may just lack what the check calls."""
    base = run.base
    assert base

    def patch_of_the_base() -> Patch:
        with SnapshotFiles(run.files.task.project, base) as code:
            return make_patch(edits, code)

    try:
        patch = await asyncio.to_thread(patch_of_the_base)
    except BadPatch:
        return False
    return (await run_once(run, script, base, patch.after)).passed


def _weakness(proved: Proved) -> tuple[int, ...]:
    fix = proved.fix or Fix()
    status = list(ProofStatus).index(proved.proof.status) if proved.proof else 0
    return not fix.verified, status, not fix.patch, proved.fix is None


def _shown(run: Run, script: ProofScript) -> str:
    return one_line(Redactor(run.settings)(script.in_short), 80)
