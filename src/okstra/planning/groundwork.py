"""What a planning run need not find out again: an upheld cause, the sandbox's programs, and a plan to edit."""

from itertools import takewhile

from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import Narrative
from okstra.model.base import Model, replace
from okstra.model.code import Snapshot
from okstra.planning.approval import Published, latest_plan
from okstra.planning.inputs import PlanInputs, gather
from okstra.planning.rules.approval import is_intact
from okstra.planning.rules.questions import pending
from okstra.run.phase import NewRun
from okstra.run.published import latest_record, published_runs
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_manifest
from okstra.workspace.checks import check_tools

_ERROR_ANALYSIS = "error-analysis"


class Editable(Model):
    """What goes with the previous plan, where edits to it can take in the user's answers."""

    narrative: Narrative
    findings: CrossVerification
    same_base: bool


class Groundwork(PlanInputs):
    cause_upheld: bool = False
    editable: Editable | None = None
    tools: list[str] = []
    """What a command gets in the sandbox."""
    tries_commands: bool = False


def groundwork(new_run: NewRun, snapshot: Snapshot) -> Groundwork:
    """Collect a planning run's inputs, with what earlier runs have settled."""
    given = Groundwork(**dict(gather(new_run, snapshot)))
    analysis, earlier = latest_record(new_run.task, _ERROR_ANALYSIS), latest_plan(new_run.task)
    upheld = analysis is not None and analysis.final_verdict.verdict_token == "cause-identified"
    given = replace(given, cause_upheld=upheld)
    has_answers = given.previous is not None and pending(QuestionLedger(new_run.task).all())
    if earlier and has_answers and can_edit(earlier, new_run, given):
        return replace(given, editable=_editable(earlier, snapshot))
    return given


def can_edit(earlier: Published, new_run: NewRun, given: PlanInputs) -> bool:
    """Whether the plan is as it was published, and was made for what the new run is asked and knows."""
    since = takewhile(lambda files: files != earlier.files, published_runs(new_run.task))
    if any(files.task_type in (_ERROR_ANALYSIS, "requirements-discovery") for files in since):
        return False
    same_brief = read_manifest(earlier.files).digests["brief"] == new_run.brief.sha256
    same_job = same_brief and earlier.plan.selected_direction_ref == given.direction and not new_run.options.directive
    return same_job and earlier.own and is_intact(earlier.record) and not earlier.plan.invalidated


def with_tools(new_run: NewRun, given: Groundwork) -> Groundwork:
    """Add what the sandbox has, unless a set-up will bring more. Unapproved commands are only ever tried in there."""
    settings = new_run.settings
    tools = [] if settings.setup_command else check_tools(new_run.task.project.root)
    return replace(given, tools=tools, tries_commands=bool(tools and settings.plan_verification and settings.prove))


def _editable(earlier: Published, snapshot: Snapshot) -> Editable:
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
        same_base=record.header.snapshot.base_commit == snapshot.base_commit,
    )
