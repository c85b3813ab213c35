"""A plan on the terminal, with everything that the user agrees to by approving it."""

from okstra.cli.output import say, say_wrapped
from okstra.model.questions import answer_in_words, is_assumed
from okstra.planning.approval import Published
from okstra.planning.plan import DesignReadiness, PlanOption, RequirementState, Stage
from okstra.planning.records import CheckedItem, Effect, Gate, Plan, Tally
from okstra.planning.rules.gate import (
    EFFECTS,
    GATE_TONES,
    TALLIES,
    dissent,
    errors,
    gate_in_words,
    only_failed,
    remarks,
    vote_in_words,
)
from okstra.planning.rules.questions import not_taken_in
from okstra.planning.rules.requirements import left_out
from okstra.report.record import Record
from okstra.store.questions import QuestionLedger
from okstra.text import counted, first_few, one_line, printable


def show_outline(record: Record) -> bool:
    """Show each stage of a record's plan in a line or two, with the dissent. Says whether there was a stage."""
    plan = record.deliverable(Plan)
    if plan is None or not plan.stages:
        return False
    say()
    for stage in plan.stages:
        first = f"  Stage {stage.number}  "
        say_wrapped(_heading(stage, finished=stage.number in plan.finished_stages), first=first)
        files = first_few([file.path for file in stage.files])
        say_wrapped(f"{counted(len(stage.steps), 'step')} in {one_line(files)}", first=" " * len(first))
    if doubted := [item.id for item in dissent(plan)]:
        say_wrapped(f"Objected to, or not fully checked: {first_few(doubted)}.", first="  ", tone="warn")
    return True


def show_plan(published: Published, option: PlanOption | None) -> None:
    """Show a plan that is ready to be approved, with `option` as the one picked."""
    record, plan = published.record, published.plan
    say(f"{record.header.task_key}, plan {record.header.seq} ({plan.digest[:12]})", bold=True)
    say_wrapped(one_line(record.final_verdict.headline))
    _show_approach(plan, option)
    for stage in plan.stages:
        _show_stage(stage, finished=stage.number in plan.finished_stages)
    for script in plan.conformance_scripts:
        say(f"\nConformance script {script.path}", bold=True)
        _show_verbatim(f"{script.interpreter} {script.path}", "  $ ")
        _show_verbatim(script.content.rstrip("\n"), "  | ", "  | ")
    _show_list("Left out, or still to be settled", _loose_ends(record, plan))
    unshown = [row for row in plan.requirement_coverage if row.by_inspection]
    _show_list("Met by inspection, with no command to show it", [f"{row.id}: {row.statement}" for row in unshown])
    _show_dissent(plan)
    questions = QuestionLedger(published.files.task).all()
    assumed = [f"{each.id}: {each.statement} {each.assumption}" for each in filter(is_assumed, questions)]
    _show_list("Assumed, unless you say otherwise with `okstra answer`", assumed)
    late = not_taken_in(plan, questions)
    title = "Answers that are not in the plan yet (`okstra revise` writes them in)"
    _show_list(title, [f"{question.id}: {answer_in_words(question)}" for question in late])
    _show_list("What weakens the result", [caveat.text for caveat in record.caveats])
    say()
    meaning = "You have answered for each thing that blocks it." if plan.gate is Gate.BLOCKED else gate_in_words(plan)
    say_wrapped(f"Gate: {plan.gate}. {meaning}", tone=GATE_TONES[plan.gate])


def _show_approach(plan: Plan, picked: PlanOption | None) -> None:
    if plan.selected_direction_ref:
        say_wrapped(one_line(plan.selected_direction_ref.title), first="Direction: ")
    for option in plan.options:
        marks = [*["picked"] * (option == picked), *["recommended"] * option.recommended]
        say_wrapped(
            one_line(option.title) + (f" ({', '.join(marks)})" if marks else ""),
            first=f"Option {one_line(option.id)}: ",
        )
    if picked and not picked.recommended:
        warning = (
            "The stages were written and verified for the recommended option. The executor is told to depart from them:"
        )
        say_wrapped(f"{warning} {one_line(picked.differences)}", tone="warn")


def _heading(stage: Stage, *, finished: bool) -> str:
    after = f" (after {', '.join(map(str, stage.depends_on))})" if stage.depends_on else ""
    return one_line(stage.title) + (" (finished)" if finished else after)


def _show_stage(stage: Stage, *, finished: bool) -> None:
    say()
    say_wrapped(_heading(stage, finished=finished), first=f"Stage {stage.number}  ", bold=True)
    for number, step in enumerate(stage.steps, 1):
        opening, _, rest = step.instruction.strip().partition("\n")
        say_wrapped(one_line(opening), first=f"  {number}. ")
        for line in printable(rest).splitlines():  # often code, which cannot be read on one line
            say_wrapped(line or " ", first="     | ")
    for file in stage.files:
        say(f"  {file.action:6}  {file.path}")
    for validation in stage.validations:
        _show_verbatim(validation.command, "  $ ")


def _show_verbatim(text: str, first: str, others: str = "  > ") -> None:
    """Print text unwrapped and uncut, marking each line so that none can pass for okstra's own words."""
    for number, line in enumerate(text.split("\n")):
        say((others if number else first) + line)


def _loose_ends(record: Record, plan: Plan) -> list[str]:
    rows = [row for row in plan.requirement_coverage if row.status is not RequirementState.COVERED]
    unready = [each for each in plan.preparations if each.status is not DesignReadiness.READY]
    return [
        *(f"{each.id} is {each.state}: {each.explanation}" for each in left_out(record.end_state_coverage)),
        *(f"{row.id}, {row.status}: {row.statement} {row.explanation}" for row in rows),
        *(f"{each.id}, {each.status}: {each.request}" for each in unready),
    ]


def _show_dissent(plan: Plan) -> None:
    failed = [item.id for item in dissent(plan) if only_failed(item)]
    argued = [item for item in dissent(plan) if not only_failed(item)]
    short = [item.id for item in plan.verification.items if item.tally is Tally.AGREED and errors(item)]
    say("\nDissent" if failed or argued else "\nNo objection stands.", bold=True)
    for item in argued:
        show_item(item)
    if failed:
        say_wrapped(f"The verification of {counted(len(failed), 'item')} failed: {', '.join(failed)}.", first="  ")
    if short:
        say_wrapped(f"A vote was lost on {one_line(', '.join(short), 200)}; the other voters agreed.", first="  ")


def show_item(item: CheckedItem) -> None:
    standing = ", ".join(filter(None, [TALLIES[item.tally], EFFECTS[item.effect]]))
    carried = f"; from run {item.carried_forward_from_seq}" if item.carried_forward_from_seq else ""
    say_wrapped(f"{item.title} [{standing}{carried}]", first=f"  {item.id}  ", indent=4)
    for vote in remarks(item):
        say_wrapped(f"{vote.worker} {vote_in_words(vote)}: {one_line(vote.explanation)}", first="    - ")
    if item.lead_decision and item.effect is Effect.OVERRULED:
        say_wrapped(f"The lead ({item.lead_decision.by}): {one_line(item.lead_decision.reason)}", first="    - ")


def _show_list(title: str, lines: list[str]) -> None:
    if lines:
        say(f"\n{title}", bold=True)
    for line in lines:
        say_wrapped(one_line(line), first="  - ")
