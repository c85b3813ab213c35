"""The flow of a fix: verified patches first, the executor for the rest, and every check after each attempt."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from pydantic import ValidationError

from okstra.agents.dispatcher import together
from okstra.agents.journal import Journal
from okstra.agents.redaction import exact_command
from okstra.crosscheck.analyse import analyse
from okstra.crosscheck.answers import ProofScript
from okstra.crosscheck.commands import goes_unconfined
from okstra.crosscheck.context import Run, comparing
from okstra.crosscheck.controls import TEST_FILE, check_objection
from okstra.crosscheck.converge import converge
from okstra.crosscheck.findings import Finding
from okstra.crosscheck.graph import with_graph
from okstra.crosscheck.patches import BadPatch, Patch, combine, make_patch
from okstra.crosscheck.prove import journaled, repeated, run_once, tests_corrected_by
from okstra.fix import rules
from okstra.fix.records import Account, BeforeAndAfter, FixInputs, FixReport, FixState, MendAnswer, Mended
from okstra.model.base import Model, replace
from okstra.model.calls import Access, Role
from okstra.model.code import CommandResult
from okstra.model.diff import excerpt_of, parts_of
from okstra.model.events import Notice
from okstra.model.manifest import Caveat
from okstra.model.words import folded
from okstra.run.inputs import briefed_on
from okstra.run.outcome import of_verification
from okstra.store.layout import RunFiles
from okstra.text import counted, one_line
from okstra.workspace.checks import run_check
from okstra.workspace.git.diff import diff
from okstra.workspace.git.drafts import changes_between, commit_files
from okstra.workspace.git.snapshots import SnapshotFiles
from okstra.workspace.threads import entered_in_thread, in_thread
from okstra.workspace.worktrees.editable import EditableCopy

REPAIRS = 2
_END_OF_OUTPUT = 3_000
_QUICK_CHECK_MS = 1_000


class _Commit(Model):
    oid: str


@dataclass(frozen=True)
class _Attempt:
    """The mended code at one moment, and how it came about."""

    commit: str
    patched: dict[str, bytes] = field(default_factory=dict)
    """The files as verified patches left them. Whatever else differs from the snapshot is the executor's."""
    accounts: dict[str, Account] = field(default_factory=dict)
    tests: frozenset[str] = frozenset()
    summary: str = ""


async def mend(run: Run) -> FixReport:
    """Mend the run's findings; then, as often as was asked, review the fix and mend what that finds."""
    fixing = _Fixing(run, run.inputs.phase_inputs(FixInputs))
    attempt, report = await fixing.mend(fixing.given.findings, _Attempt(run.commit))
    reviews = 0
    while reviews < fixing.given.rounds and report.usable:
        reviews += 1
        reviewed = attempt.commit
        if found := await fixing.review(report, reviews):
            attempt, report = await fixing.mend(found, attempt)
        if attempt.commit == reviewed:
            break
    return replace(report, reviews=reviews)


def commits_made(files: RunFiles) -> Iterator[str]:
    """The commits that a fix's journal names."""
    for history in Journal(files).histories.values():
        with suppress(ValidationError):  # the result of another step
            yield _Commit.model_validate_json(history.result or "{}").oid


class _Fixing:
    """The steps of one fix. Each is journaled, so a resumed run does none twice."""

    def __init__(self, run: Run, given: FixInputs) -> None:
        self.run, self.given = run, given
        self._project = run.files.task.project
        self._findings: list[Finding] = []
        self._found_on: dict[str, str] = {}
        self._calls = 0

    async def mend(self, findings: Sequence[Finding], start: _Attempt) -> tuple[_Attempt, FixReport]:
        """Take on more findings. Returns the best attempt, with what the checks of all findings say of it."""
        self._findings += findings
        self._found_on |= {finding.finding_id: start.commit for finding in findings}
        attempt = await self._with_verified_patches(findings, start)
        tried = [(attempt, report := await self._judge(attempt))]
        while self.run.roster.executor and report.falls_short and len(tried) <= 1 + REPAIRS:
            after = await self._execute(attempt, report, is_repair=len(tried) > 1)
            if after is None:
                break
            tried.append((after, report := await self._judge(after)))
            if after.commit == attempt.commit:
                break
            attempt = after
        if start.commit != self.run.commit:  # a later round must not cost the user what an earlier one achieved
            tried.insert(0, (start, await self._judge(start)))
        best, _ = max(tried, key=lambda each: rules.merit(each[1]))
        return next(each for each in reversed(tried) if each[0].commit == best.commit)

    async def review(self, report: FixReport, number: int) -> list[Finding]:
        """Cross-check the fix's own diff, and give what is worth mending, under ids that name the round."""
        run = replace(self.run, step_suffix=f"-review{number}")
        run.progress(Notice(text=f"Reviewing the fix (round {number})."))
        run = await briefed_on(run, run.commit, report.files)
        run = run.knowing(files=report.files, diff=excerpt_of(report.files), mended=report.findings)
        async with entered_in_thread(run.worktree.for_readers(report.commit)) as worktree:
            run = replace(run, worktree=worktree, agents=run.agents.within(worktree))
            async with entered_in_thread(comparing(run, run.commit, report.commit)) as (judging, _):
                judging = await with_graph(judging, report.files)
                prompts = [judging.briefing.prompt("analyse", diff=part) for part in parts_of(report.files)]
                verification = await converge(judging, await analyse(judging, prompts))
        for caveat in of_verification(verification, len(run.roster.analysers), None):
            run.notes.add_caveat(caveat)
        found = rules.worth_fixing(verification.findings)
        for each in verification.in_view:
            if each not in found:
                text = f"Review {number} of the fix also raised ({each.standing}, {each.severity}): {each.title}"
                run.notes.add_caveat(Caveat(kind="fix-review", text=text))
        return [replace(each, finding_id=f"{each.finding_id}.{number}") for each in found]

    async def _with_verified_patches(self, findings: Sequence[Finding], start: _Attempt) -> _Attempt:
        patched = dict((await in_thread(self._combined, findings, start.commit)).after)
        commit = await self._commit(start.commit, patched, "patches", *(each.finding_id for each in findings))
        return replace(start, commit=commit, patched=start.patched | patched)

    def _combined(self, findings: Sequence[Finding], commit: str) -> Patch:
        """The verified patches as one, without any that overlaps an earlier one."""
        patches = {}
        with SnapshotFiles(self._project, commit) as code:
            for finding in findings:
                with suppress(BadPatch):  # the record holds no secret, so a patch that quoted one no longer fits
                    if finding.fix and finding.fix.verified:
                        patches[finding.finding_id] = make_patch(finding.fix.edits, code)
        return combine(patches).patch

    async def _commit(self, parent: str, files: dict[str, bytes], *key: str) -> str:
        async def work() -> _Commit:
            return _Commit(oid=await in_thread(commit_files, self._project, parent, files))

        return (await self.run.agents.once(["commit", parent, *key], _Commit, work)).oid

    async def _execute(self, attempt: _Attempt, report: FixReport, *, is_repair: bool) -> _Attempt | None:
        """Have the executor work on from `attempt`. None if it gave no answer."""
        run, executor = self.run, self.run.roster.executor
        assert executor
        left = {each.finding_id: each for each in report.findings if each.state is FixState.NOT_FIXED}
        wrong = [*report.broken, *report.undone, *(f"{name} is not fixed." for name in left)]
        run.progress(Notice(text=f"{'Back to' if is_repair else 'To'} the executor: {one_line(' '.join(wrong), 300)}"))
        prompt = run.briefing.prompt(
            "implement",
            findings=self._findings,
            done=[each.finding_id for each in report.findings if each.finding_id not in left],
            diff=excerpt_of(report.files),
            faults=list(_faults(report, is_repair=is_repair)),
        )
        step, self._calls = f"fix{self._calls}" if self._calls else "", self._calls + 1
        call = run.call(executor, "implement", prompt, MendAnswer, role=Role.IMPLEMENTER, step=step)
        access = Access.WRITE_UNSANDBOXED if await in_thread(goes_unconfined, run.settings) else Access.WRITE
        run.progress.checkpoint("phase-4-dispatch", worker=executor.id, model=executor.model)
        call = replace(call, snapshot=attempt.commit, access=access)
        outcome = await run.agents.ask(replace(call, before_attempt=lambda: self._copy.start_from(attempt.commit)))
        if (answer := outcome.answer) is None:
            return None
        saved = await run.agents.once(["commit", outcome.report.digest], _Commit, partial(self._save, attempt))
        return replace(
            attempt,
            commit=saved.oid,
            accounts=attempt.accounts | {folded(each.id): each for each in answer.findings},
            tests=attempt.tests.union(answer.tests),
            summary=answer.summary,
        )

    @property
    def _copy(self) -> EditableCopy:
        assert isinstance(self.run.worktree, EditableCopy)
        return self.run.worktree

    async def _save(self, attempt: _Attempt) -> _Commit:
        """Commit the executor's work, without the checks that it wrote out in order to run them."""
        scripts = filter(None, map(rules.check_of, self._findings))
        written_out = {posixpath.normpath(file.path) for script in scripts for file in script.files}
        wanted = {path for path in written_out if self.given.with_tests and TEST_FILE.search(path)}
        without = written_out - wanted - set(await in_thread(self.run.code.paths)) - attempt.patched.keys()
        saved = await in_thread(self._copy.save, without=without)
        return _Commit(oid=saved or attempt.commit)

    async def _judge(self, attempt: _Attempt) -> FixReport:
        """Run every finding's check, the user's command and the project's tests on the attempt."""
        run, changed = self.run, attempt.commit != self.run.commit
        files = await in_thread(diff, self._project, run.commit, attempt.commit) if changed else []
        own = await in_thread(self._executors_part, attempt)
        corrected = await in_thread(self._corrected_tests, attempt.patched | dict(own.after))
        tests, repro, findings = await together(
            self._before_and_after(run.settings.test_command if changed else None, attempt, Patch({}, {})),
            self._before_and_after(self.given.repro, attempt, own),
            self._judge_findings(attempt, own),
        )
        report = FixReport(
            commit=attempt.commit,
            findings=_proved_by(repro, findings),
            files=files,
            tests=tests,
            repro=repro,
            broken=[*_broken(tests), *_broken(repro), *rules.weakened_tests(own, self._findings, corrected)],
            corrected_tests=corrected,
            summary=attempt.summary,
        )
        undone = await self._lack_of_tests(attempt, report, own) if self.given.with_tests else []
        if repro and repro.before.exit_code and not repro.after.passed and not self.given.named:
            undone.append(f"`{repro.after.command}` still fails. {repro.after.ending}")
        return replace(report, undone=undone)

    def _executors_part(self, attempt: _Attempt) -> Patch:
        """What the executor changed, against the code with the verified patches. A deleted file is empty."""
        changes = changes_between(self._project, self.run.commit, attempt.commit) if self._calls else []
        before = {each.path: each.before.content for each in changes if each.before} | attempt.patched
        after = {each.path: each.after.content if each.after else b"" for each in changes}
        modes = {
            each.path for each in changes if each.before and each.after and each.before.content == each.after.content
        }
        after = {path: content for path, content in after.items() if content != before.get(path) or path in modes}
        return Patch({path: before[path] for path in after if path in before}, after)

    def _corrected_tests(self, mended: Mapping[str, bytes]) -> list[str]:
        before = {path: old for path in mended if (old := self.run.code.content(path)) is not None}
        base = self.given.target.base_commit if self.given.target else None
        return tests_corrected_by(Patch(before, mended), self.run, base)

    async def _judge_findings(self, attempt: _Attempt, own: Patch) -> list[Mended]:
        """Run the checks in turn until one proves slow: each that runs beside another needs a copy of its own."""
        judged: list[Mended] = []
        waiting = iter(self._findings)
        for finding in waiting:
            judged.append(last := await self._judge_finding(finding, attempt, own))
            if last.check and last.check.duration_ms > _QUICK_CHECK_MS:
                judged += await together(*(self._judge_finding(each, attempt, own) for each in waiting))
        return judged

    async def _judge_finding(self, finding: Finding, attempt: _Attempt, own: Patch) -> Mended:
        check, failed_before = None, bool(finding.proof and finding.proof.runs.code)
        script = rules.check_of(finding) if finding.proof or self.run.settings.prove else None
        if script and not await in_thread(check_objection, script, self.run.code):
            check = await run_once(self.run, script, attempt.commit, rules.as_they_were(own, script, self._findings))
            if check.passed and not failed_before:
                failed_before = bool((await run_once(self.run, script, self._found_on[finding.finding_id])).exit_code)
        account = attempt.accounts.get(folded(finding.finding_id))
        changed = own.after if attempt.commit != self._found_on[finding.finding_id] else {}
        return rules.judged(finding, check, failed_before=failed_before, account=account, changed=changed)

    async def _run_command(self, command: str, commit: str, files: Mapping[str, bytes] = {}) -> CommandResult:
        """Run one of the user's commands, which get more time than a finding's check.

        Their --repro can prove a fix, so it is repeated as a check is. The project's tests cannot.
        """
        run, is_repro = self.run, command == self.given.repro
        argv = _shell(exact_command(run.files.task, command)).command
        check = partial(run_check, argv, run.worktree, commit=commit, files=files, seconds=run.settings.command_timeout)
        return await journaled(run, _shell(command), commit, files, partial(repeated, check) if is_repro else check)

    async def _before_and_after(self, command: str | None, attempt: _Attempt, own: Patch) -> BeforeAndAfter | None:
        if not command:
            return None
        put_back = rules.as_they_were(own, _shell(command), self._findings)
        runs = await together(
            self._run_command(command, self.run.commit), self._run_command(command, attempt.commit, put_back)
        )
        before, after = (replace(each, command=command) for each in runs)
        return BeforeAndAfter(before=before, after=after)

    async def _lack_of_tests(self, attempt: _Attempt, report: FixReport, own: Patch) -> list[str]:
        """Why `--with-tests` is not met. New tests must fail without the fix, where the test command can tell."""
        tests = rules.tests_among(report.files)
        if not (tests or attempt.tests.intersection(own.after)):
            return [f"No test was added for {counted(len(self._findings), 'finding')}."]
        if not (tests and report.tests and report.tests.before.passed):
            return []
        alone = {path: content for path, content in {**attempt.patched, **own.after}.items() if path in tests}
        unmended = await self._run_command(report.tests.before.command, self.run.commit, alone)
        return ["The new tests pass without the fix, or the test command does not run them."] * unmended.passed


def _shell(command: str) -> ProofScript:
    return ProofScript(command=["sh", "-c", command])


def _broken(runs: BeforeAndAfter | None) -> list[str]:
    if not (runs and runs.broke):
        return []
    return [f"`{runs.after.command}` passed before, and does not with the fix. {runs.after.ending}"]


def _proved_by(repro: BeforeAndAfter | None, findings: list[Mended]) -> list[Mended]:
    """Let the user's command stand in for the check of a sole finding. Of several, it cannot tell which was mended."""
    match findings:
        case [only] if repro and repro.mended and only.state is FixState.UNPROVED:
            reason = f"`{repro.after.command}` failed before, and passes now."
            return [replace(only, state=FixState.PROVED, reason=reason)]
    return findings


def _faults(report: FixReport, *, is_repair: bool) -> Iterator[str]:
    """What the executor is told is wrong, with the end of each failing command's output."""
    yield from (*report.broken, *report.undone)
    commands = [runs.after for runs in (report.tests, report.repro) if runs and (runs.broke or runs is report.repro)]
    left = [each for each in report.findings if each.state is FixState.NOT_FIXED]
    if is_repair:
        yield from (f"{each.finding_id}: {each.reason}" for each in left)
    for result in (*commands, *(each.check for each in left if each.check)):
        if not result.passed:
            yield f"$ {result.command}\n{result.output[-_END_OF_OUTPUT:]}{result.problem or ''}"
