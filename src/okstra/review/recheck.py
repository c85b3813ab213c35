"""Following up earlier findings. Each stays open until its check passes, or voters agree that it is gone."""

from collections.abc import Iterator, Sequence

from okstra.agents.dispatcher import together
from okstra.crosscheck.context import Run
from okstra.crosscheck.convergence.records import Action, RoundPlan, VoteBatch
from okstra.crosscheck.findings import CrossVerification, Finding, Source, Standing, Vote
from okstra.crosscheck.group import Grouped
from okstra.crosscheck.prove import prove
from okstra.crosscheck.rules import Claims
from okstra.crosscheck.vote import hold_vote
from okstra.model.base import replace
from okstra.review.records import FindingState, ReviewInputs, Tracked
from okstra.review.rules.carrying import (
    VOTES_TO_CLOSE,
    Carried,
    Rerun,
    apart,
    in_present_code,
    is_gone,
    is_held_open,
    joined,
    sees_it_still,
    was_weakened,
)
from okstra.review.rules.identity import Memory, Repeats
from okstra.review.rules.stored import how_it_fails

_MOST_IN_A_PROMPT = 100


class Recheck:
    """The earlier findings, and what this review learns of them. Its methods are called in this order."""

    def __init__(self, run: Run, given: ReviewInputs, memory: Memory) -> None:
        self._run, self._given, self._memory = run, given, memory
        self._is_same_code = given.tree == given.earlier.judged_on
        self._carried = {each.known.identity: each for each in self._brought_in()}
        self.judged_on = given.tree
        """The last code on which all the open findings were judged."""

    async def run_checks(self) -> None:
        """Close the findings whose check passes now, and those of a change that was taken back whole."""
        if self._given.has_news or not self._is_same_code:
            self._update(*await together(*map(self._checked, self._standing())))
        if self._given.is_empty:
            base = self._given.target.base_commit
            undone = (each for each in self._standing() if each.known.base == base)
            self._update(*(replace(each, closed=FindingState.GONE) for each in undone))

    def briefed(self, run: Run) -> Run:
        """The run, with the open findings and the dismissals in the changed files for its analysers to know."""
        paths = {change.path for change in self._given.changes}
        dismissals = {each.identity: each for each in self._memory.dismissals if each.anchor.path in paths}
        still_open = [each.finding for each in self._standing() if not each.dismissed]
        return run.knowing(
            still_open=still_open[:_MOST_IN_A_PROMPT], dismissed=[*dismissals.values()][:_MOST_IN_A_PROMPT]
        )

    def to_vote_on(self, grouped: Grouped) -> Grouped:
        """Take out what only repeats an upheld finding, and add the earlier findings that nobody has judged yet."""
        merged = [sources for sources in grouped.merged if not self._is_known(sources, grouped.repeats)]
        for each in self._standing() if self._given.has_news else []:
            if each.finding.unverified and not (each.raised_again or each.dismissed):
                merged.append(sources := [apart(source, each.finding) for source in each.finding.sources])
                self._memory.resubmit(each.known.identity, sources)
                self._update(replace(each, raised_again=True))
        return grouped._replace(merged=merged)

    async def ask_voters(self) -> None:
        """Ask about the findings that are still in doubt, if anything has changed."""
        given, in_doubt = self._given, [each for each in self._standing() if each.in_doubt]
        is_same_change = given.changes and given.earlier.whole and not given.has_news
        can_vote = self._run.settings.convergence and len(self._run.roster.analysers) >= VOTES_TO_CLOSE
        asked = [each for each in in_doubt if not (is_same_change and each.is_unchanged)]
        votes = await self._votes(asked) if can_vote and not self._is_same_code else {}
        settled = {name for name, cast in votes.items() if is_held_open(cast) or len(cast) >= VOTES_TO_CLOSE}
        if len(settled) < len(in_doubt):
            self.judged_on = given.earlier.judged_on
        for name, cast in votes.items():
            seen_at = [place for vote in cast if sees_it_still(vote) for place in vote.evidence]
            self._update(
                replace(self._carried[name].cited_anew(seen_at), closed=FindingState.GONE if is_gone(cast) else None)
            )

    def settle(self, verification: CrossVerification, repeats: Repeats) -> tuple[CrossVerification, list[Tracked]]:
        """Join this review's own findings and the earlier ones into one list, and say what became of each."""
        own = self._taking_over(verification.in_view, repeats)
        verification = replace(
            verification,
            findings=[each for each in verification.findings if each.finding_id in own],
            disputed_gaps=[each for each in verification.disputed_gaps if each.finding_id in own],
        )
        still_open = [each for each in self._carried.values() if not each.closed]
        verification = joined(verification, [each.finding for each in still_open])
        listed = {finding.finding_id: finding for finding in verification.in_view}
        for each, finding_id in zip(still_open, verification.carried, strict=True):
            own[finding_id] = self._memory.carry(each.known, listed[finding_id])
        closed = [Tracked(**dict(each.known), state=each.closed) for each in self._carried.values() if each.closed]
        return _with_identities(verification, own), [*(own[finding_id] for finding_id in listed), *closed]

    def _brought_in(self) -> Iterator[Carried]:
        memory, is_same_change = self._memory, self._given.changes and not self._given.has_news
        for stored, known in zip(self._given.earlier.findings, memory.earlier, strict=True):
            if known.standing is not Standing.REFUTED or is_same_change:
                as_it_was = stored.finding if self._is_same_code and memory.is_unchanged(known) else None
                finding = as_it_was or in_present_code(stored, known, memory.change, self._run.checker)
                dismissed = bool(memory.dismissals_of(known, finding))
                yield Carried(known, finding, memory.is_unchanged(known), dismissed=dismissed)

    def _standing(self) -> list[Carried]:
        return [e for e in self._carried.values() if not e.closed and e.finding.standing is not Standing.REFUTED]

    def _update(self, *changed: Carried) -> None:
        self._carried |= {each.known.identity: each for each in changed}

    async def _checked(self, carried: Carried) -> Carried:
        """Run its check again, and make its patch again for the present code."""
        check, finding, change = carried.known.check, carried.finding, self._memory.change
        if not (check or finding.fix):
            return carried
        edits = [replace(each, path=change.path_of(each.path)) for each in (finding.fix.edits if finding.fix else [])]
        source = replace(finding.sources[0], proof_script=check.script if check else None, edits=edits)
        proved = await prove(self._run, [source])
        proof, now = proved.proof, replace(finding, proof=proved.proof or finding.proof, fix=proved.fix or finding.fix)
        if check and proof and proof.runs.code == 0:
            if was_weakened(check.script, finding, self._given):  # its passing shows nothing, now or later
                return replace(carried, known=replace(carried.known, check=None))
            return replace(carried, closed=FindingState.FIXED)
        # A check that no longer finds what it imports fails too, and must not hold a mended finding open for ever.
        is_mendable = proved.fix and proved.fix.verified
        if check and proof and proof.runs.code and (is_mendable or how_it_fails(proof) == check.failure):
            if not now.reproduced:  # the base, which was its control, may hold the defect by now
                now = replace(now, proof=finding.proof)
            return replace(carried, finding=now, rerun=Rerun.STILL_FAILS)
        return replace(carried, finding=now)

    def _is_known(self, sources: Sequence[Source], repeats: Repeats) -> bool:
        """Note which earlier findings the sources repeat, and say whether one of those says it all."""
        memory, evidence = self._memory, [place for source in sources for place in source.evidence]
        repeated = [self._carried[name] for name in memory.repeated_by(sources, repeats) if name in self._carried]
        self._update(*(replace(each.cited_anew(evidence), raised_again=True) for each in repeated))
        return any(
            each.accounts_for(sources)
            and not memory.cite_a_copy(sources, each.known.identity)
            and (not each.dismissed or memory.are_dismissed(sources, repeats))
            for each in repeated
        )

    async def _votes(self, carried: Sequence[Carried]) -> dict[str, list[Vote]]:
        """By identity. One voter is asked about all, and the next only about those that were not held open."""
        # Voters need the cited lines as they were.
        sources = {each.known.identity: (each.known.finding or each.finding).sources for each in carried}
        votes: dict[str, list[Vote]] = {name: [] for name in sources}
        for voter in self._run.roster.analysers:
            if asked := [name for name, cast in votes.items() if len(cast) < VOTES_TO_CLOSE and not is_held_open(cast)]:
                claims, batch = Claims(sources=sources), VoteBatch(worker=voter.id, finding_ids=asked)
                plan = RoundPlan(action=Action.DISPATCH, round=1, dispatches=[batch])
                run = self._run.knowing(untouched=[name for name in asked if self._carried[name].is_unchanged])
                await hold_vote(run, claims, plan, "vote-open", adversarial=True)
                votes = {name: [*cast, *claims.votes[name]] for name, cast in votes.items()}
        return votes

    def _taking_over(self, findings: Sequence[Finding], repeats: Repeats) -> dict[str, Tracked]:
        """Track this review's own findings, by id. Where one repeats an earlier one, only one of the two is kept."""
        own = {}
        tracked = self._memory.track(findings, repeats, self._given.target.base_commit)
        for finding, its in zip(findings, tracked, strict=True):
            if not (earlier := self._carried.get(its.identity)):
                own[finding.finding_id] = replace(its, state=FindingState.NEW)
            elif earlier.gives_way_to(finding):
                own[finding.finding_id] = replace(
                    its, check=its.check or (None if earlier.closed else earlier.known.check)
                )
                del self._carried[its.identity]
        return own


def may_ask_voters(given: ReviewInputs) -> bool:
    """Whether there are open findings, and the code is not that on which they were last judged."""
    return given.earlier.has_open_findings and given.tree != given.earlier.judged_on


def _with_identities(verification: CrossVerification, tracked: dict[str, Tracked]) -> CrossVerification:
    """Give each finding its lasting identity and its dismissal. Dismissed ones go to the end of the list."""

    def named(findings: Sequence[Finding]) -> list[Finding]:
        known = ((each, tracked[each.finding_id]) for each in findings)
        found = (replace(finding, identity=its.identity, dismissed=its.dismissed) for finding, its in known)
        return sorted(found, key=lambda finding: finding.dismissed is not None)

    return replace(verification, findings=named(verification.findings), disputed_gaps=named(verification.disputed_gaps))
