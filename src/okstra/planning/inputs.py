"""What a planning run is frozen with: the direction, an upheld cause, and the plan that it follows on from."""

from itertools import takewhile

from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import Narrative
from okstra.model.base import Model, replace
from okstra.model.code import Snapshot
from okstra.model.errors import Refused
from okstra.planning.approval import Published, latest_approval, latest_plan
from okstra.planning.options import TASK_TYPE, chosen_direction
from okstra.planning.plan import PlanBody
from okstra.planning.progress import finished_keys
from okstra.planning.records import PLANNING, Direction, Plan, Scope
from okstra.planning.rules.approval import is_intact
from okstra.planning.rules.questions import changes_plan, pending
from okstra.planning.rules.scope import in_full, scope_after
from okstra.planning.rules.stages import stage_keys
from okstra.run.phase import NewRun
from okstra.run.published import latest_record, published_runs, read_record
from okstra.store.catalog import short_name
from okstra.store.layout import Project, TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_manifest

_ERROR_ANALYSIS = "error-analysis"


class Editable(Model):
    """What goes with the previous plan, where edits to it can take in the user's answers."""

    narrative: Narrative
    findings: CrossVerification
    same_base: bool


class PlanInputs(Model):
    direction: Direction | None = None
    cause_upheld: bool = False
    tries_commands: bool = False
    next_decision: int = 1
    finished_keys: list[str] = []
    previous: Plan | None = None
    previous_seq: int = 0
    scope: Scope | None = None
    """Given with `previous`."""
    picked_option: str | None = None
    """The option of `previous` that the user approved in place of the recommended one."""
    editable: Editable | None = None

    def finished_in(self, plan: PlanBody) -> list[int]:
        return sorted(number for number, key in stage_keys(plan.stages).items() if key in self.finished_keys)

    @property
    def finished_stages(self) -> list[int]:
        return self.finished_in(self.previous) if self.previous else []


def gather(new_run: NewRun, snapshot: Snapshot) -> PlanInputs:
    """Collect a planning run's inputs.

    With no answer to take in and no finished stage to keep, planning starts afresh.
    """
    analysis, settings = latest_record(new_run.task, _ERROR_ANALYSIS), new_run.settings
    given = PlanInputs(
        direction=_direction(new_run.task),
        cause_upheld=analysis is not None and analysis.final_verdict.verdict_token == "cause-identified",
        tries_commands=settings.plan_verification and bool(settings.prove),
        next_decision=_next_decision(new_run.task.project),
    )
    if new_run.starts_over:
        return given
    given = replace(given, finished_keys=sorted(finished_keys(new_run.task)))
    earlier, answers = latest_plan(new_run.task), pending(QuestionLedger(new_run.task).all())
    if earlier is None or not earlier.own or earlier.plan.invalidated or not (answers or given.finished_keys):
        return given
    same_base = earlier.record.header.snapshot.base_commit == snapshot.base_commit
    reason = _why_in_full(new_run, earlier, given.direction)
    changing = list(filter(changes_plan, answers)) or answers
    scope = in_full(earlier.plan.stages, reason) if reason else scope_after(earlier.plan, changing, same_base=same_base)
    return replace(
        given,
        previous=earlier.plan,
        previous_seq=earlier.files.seq,
        scope=scope,
        picked_option=_picked_instead(earlier),
        editable=_editable(earlier, same_base) if answers and can_edit(earlier, new_run, given) else None,
    )


def can_edit(earlier: Published, new_run: NewRun, given: PlanInputs) -> bool:
    """Whether the plan is as it was published, and was made for what the new run is asked and knows."""
    since = takewhile(lambda files: files != earlier.files, published_runs(new_run.task))
    if any(files.task_type in (_ERROR_ANALYSIS, "requirements-discovery") for files in since):
        return False
    return earlier.own and not earlier.plan.invalidated and not _why_in_full(new_run, earlier, given.direction)


def refuse_if_redirected(task: TaskFiles, given: PlanInputs) -> None:
    """Refuse to resume a run if the user has picked another direction since it began."""
    if given.direction != _direction(task):
        fix = f"Plan for that one: okstra next {short_name(task)}"
        raise Refused("You have picked another direction since this run began.", fix)


def _editable(earlier: Published, same_base: bool) -> Editable:
    record, findings = earlier.record, earlier.record.cross_verification
    narrative = Narrative(
        headline=record.final_verdict.headline,
        summary=record.human_summary,
        end_state_coverage=record.end_state_coverage,
        expected_state=record.expected_state,
    )
    return Editable(
        narrative=narrative,
        findings=replace(findings, carried=[finding.finding_id for finding in findings.findings]),
        same_base=same_base,
    )


def _picked_instead(earlier: Published) -> str | None:
    """The option that the user approved in place of the recommended one, even if they withdrew the approval since."""
    approval, recommended = latest_approval(earlier.files.task), earlier.plan.recommended
    picked = approval.option if approval and approval.seq == earlier.files.seq else earlier.plan.picked_option
    return picked if recommended and picked != recommended.id else None


def _direction(task: TaskFiles) -> Direction | None:
    chosen = None if _patch_came_later(task) else chosen_direction(task)
    return Direction.model_validate(chosen.model_dump(mode="json")) if chosen else None


def _patch_came_later(task: TaskFiles) -> bool:
    """Whether an analysis has led straight to planning since directions were last weighed, for another failure."""
    for files in published_runs(task):
        if files.task_type in (TASK_TYPE, _ERROR_ANALYSIS):
            onward = read_record(files.record).final_verdict.next_phase
            if onward:  # a run without a writer leads nowhere
                return files.task_type != TASK_TYPE and onward == PLANNING
    return False


def _why_in_full(new_run: NewRun, earlier: Published, direction: Direction | None) -> str | None:
    reasons = {
        "The earlier plan was edited after it was published.": not is_intact(earlier.record),
        "The direction has changed.": earlier.plan.selected_direction_ref != direction,
        "The brief has changed.": read_manifest(earlier.files).digests["brief"] != new_run.brief.sha256,
        "A directive may touch any stage.": bool(new_run.options.directive),
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _next_decision(project: Project) -> int:
    taken = (int(path.name[:4]) for path in (project.folder / "decisions").glob("[0-9][0-9][0-9][0-9]-*.md"))
    return 1 + max(taken, default=0)
