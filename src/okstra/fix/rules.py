"""Which findings a fix takes on, and what its runs show of each."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from okstra.crosscheck.answers import ProofScript
from okstra.crosscheck.controls import TEST_FILE, patch_objection, weakens
from okstra.crosscheck.findings import Finding
from okstra.crosscheck.patches import Patch
from okstra.fix.records import Account, FixReport, FixState, Mended
from okstra.model.code import CommandResult, Snapshot
from okstra.model.diff import FileChange
from okstra.model.words import folded
from okstra.review.records import Target


def worth_fixing(findings: Sequence[Finding], blamed: Collection[str] = ()) -> list[Finding]:
    """Those that are upheld, not dismissed, and medium or worse or else `blamed` for a failure."""
    standing = (each for each in findings if each.standing.upheld and each.is_open)
    return [each for each in standing if each.worth_fixing or each.finding_id in blamed]


def called(name: str, findings: Sequence[Finding], causes: Mapping[str, Sequence[str]]) -> list[Finding]:
    """The finding with that id or lasting identity, or those on which the cause with that id rests."""
    ids = {each for cause, rests_on in causes.items() if folded(cause) == folded(name) for each in rests_on}
    return [
        each
        for each in findings
        if each.finding_id in ids or folded(name) in map(folded, filter(None, [each.finding_id, each.identity]))
    ]


def branch_of(target: Target | None, snapshot: Snapshot) -> str | None:
    """The branch that a fix belongs on. Forks name their branches alike, so a pull request's says nothing here."""
    return None if target and target.mode == "pr" else snapshot.branch


def has_verified_patch(finding: Finding) -> bool:
    return bool(finding.fix and finding.fix.verified)


def check_of(finding: Finding) -> ProofScript | None:
    """The check that was run for the finding, or else the first that came with it."""
    scripts = (source.proof_script for source in finding.sources)
    return finding.proof.script if finding.proof else next(filter(None, scripts), None)


def cited_by(*findings: Finding) -> set[str]:
    return {place.path for finding in findings for place in finding.evidence}


def faulty_tests(findings: Sequence[Finding]) -> set[str]:
    """The tests that are themselves what a finding is about, so that mending it means rewriting them."""
    return cited_by(*(each for each in findings if all(map(TEST_FILE.search, cited_by(each)))))


def as_they_were(change: Patch, script: ProofScript, findings: Sequence[Finding]) -> dict[str, bytes]:
    """The files to put back before a check runs, so that editing the check or its tests cannot make it pass."""
    cited, spared = cited_by(*findings), faulty_tests(findings)
    return {
        path: change.before.get(path, b"")
        for path, content in change.after.items()
        if path not in spared
        and (TEST_FILE.search(path) or patch_objection(Patch(change.before, {path: content}), script, cited))
    }


def weakened_tests(change: Patch, findings: Sequence[Finding], corrected: Collection[str]) -> Iterator[str]:
    for path in sorted(change.before.keys() - faulty_tests(findings) - set(corrected)):
        old, new = (side[path].decode(errors="replace").splitlines() for side in (change.before, change.after))
        if TEST_FILE.search(path) and old and (not new or weakens(old, new)):
            yield f"It removes, rewrites or switches off checks in `{path}`, an existing test."


def judged(
    finding: Finding,
    check: CommandResult | None,
    *,
    failed_before: bool,
    account: Account | None,
    changed: Collection[str],
) -> Mended:
    """Say what became of a finding. `changed` are the files that the executor has changed.

    Only a check that went from red to green proves a fix.
    """
    note = f" The executor says: {account.note}" if account and account.note else ""
    attempted = account.mended and bool(changed) if account else not cited_by(finding).isdisjoint(changed)
    if check and check.passed and failed_before:
        state, reason = FixState.PROVED, "Its check failed before, and passes now."
    elif check and not check.passed and (check.exit_code or failed_before):
        doubt = "" if finding.reproduced else " It was never seen to pass, so it may itself be at fault."
        state, reason = FixState.NOT_FIXED, f"Its check does not pass. {check.ending}{doubt}{note}"
    elif attempted:
        state, reason = FixState.UNPROVED, _why_unproved(check) + note
    else:
        state, reason = FixState.NOT_FIXED, f"Nothing was changed for it.{note}"
    return Mended(
        finding_id=finding.finding_id,
        identity=finding.identity,
        title=finding.title,
        severity=finding.severity,
        state=state,
        reason=reason,
        check=check,
    )


def _why_unproved(check: CommandResult | None) -> str:
    if check is None:
        return "It has no check to run."
    if check.passed:
        return "Its check was not seen to fail before."
    return f"Its check could not be run. {check.ending}"


def merit(report: FixReport) -> tuple[int, ...]:
    """Rank the attempts at one fix, so that a repair which made things worse is not what the user gets."""
    not_fixed = report.count(FixState.NOT_FIXED)
    return report.usable, report.count(FixState.PROVED), -not_fixed, -len(report.undone), bool(report.files)


def tests_among(files: Sequence[FileChange]) -> list[str]:
    return [file.path for file in files if TEST_FILE.search(file.path) and file.status != "deleted"]
