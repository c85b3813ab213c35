"""The end of the way: a summary and a PR text, then a push, a pull request or neither. No model is called."""

from collections.abc import Sequence
from functools import partial

from okstra.lead.ask import ask
from okstra.lead.briefing import Briefing
from okstra.lead.phase import Intake, Phase
from okstra.lead.run import Run
from okstra.model.base import Model
from okstra.model.blocks import Block, Code, Facts, Inline, Mono, Section, Verbatim
from okstra.model.errors import Failed, Refused
from okstra.model.manifest import RunManifest, RunOptions
from okstra.model.narrative import Narrative
from okstra.model.phase import Conclusion, Profile
from okstra.model.questions import Disposition, Option, Question
from okstra.model.record import Record
from okstra.model.roster import Roster
from okstra.model.words import WorkStatus
from okstra.phases.release_handoff.admission import accepted_verification, offer
from okstra.phases.release_handoff.model import Choice, Delivery, Offer, ReleaseHandoff
from okstra.store.catalog import short_name
from okstra.store.files import write_file
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs
from okstra.store.tasks import update_task
from okstra.workspace.github import GitHub
from okstra.workspace.integration import push


class ReleaseHandoffPhase(Phase):
    profile = Profile(
        name="release-handoff",
        purpose="push the branch or open a pull request",
        position=70,
        sets_up=False,
        options=frozenset(),
    )
    deliverable_type = ReleaseHandoff
    inputs_type = Offer

    def roster(self, intake: Intake) -> Roster:
        return Roster(analysers=[])

    def admit(self, intake: Intake) -> Offer:
        return offer(intake)

    def options(self, intake: Intake, given: Model | None) -> RunOptions:
        assert isinstance(given, Offer)
        return RunOptions(base_ref=given.commit)

    def first_prompt(self, briefing: Briefing) -> str:
        return ""

    def readmit(self, task: TaskFiles, manifest: RunManifest) -> None:
        if accepted_verification(task)[0].commit != read_inputs(task, manifest).phase_inputs(Offer).commit:
            raise Refused("This hand-off is of an earlier commit.", f"Go on with: okstra next {short_name(task)}")

    async def conduct(self, run: Run) -> Conclusion:
        given = run.inputs.phase_inputs(Offer)
        (question,) = ask(run, [_question(given)])
        choice = Choice(question.answer.option) if question.answer and question.answer.option else None
        delivery = Delivery()
        if choice in (Choice.PUSH, Choice.PULL_REQUEST):
            delivery = await run.agents.once(["deliver"], Delivery, partial(_deliver, run.files.task, given, choice))
        verdict, headline = _verdict(given, choice, delivery)
        return Conclusion(
            verdict=verdict,
            headline=headline,
            tone="good",
            narrative=Narrative(headline=headline, summary=given.summary),
            deliverable=ReleaseHandoff(**dict(given), **dict(delivery), choice=choice),
            caveats=given.caveats,
        )

    def section(self, record: Record) -> Sequence[Block]:
        done = record.deliverable(ReleaseHandoff)
        if done is None:
            return []
        facts: list[tuple[str, Inline]] = [
            ("Branch", Mono(done.branch)),
            ("Commit", Mono(done.commit[:12])),
            ("Into", Mono(done.base_branch)),
            ("Pull request", Mono(done.pull_request or "")),
            ("Title", Verbatim(done.title)),
        ]
        return [
            Section("The hand-off", [Facts(facts)]),
            Section("Text for the pull request", [Code(done.pr_text, "markdown")]),
        ]

    def close(self, files: RunFiles, record: Record) -> None:
        if done := record.deliverable(ReleaseHandoff):
            write_file(files.file("reports", "pr-text", ".md"), done.pr_text, sync=False)
            if done.choice:
                update_task(files.task, lambda task: task.but(work_status=WorkStatus.DONE))


def _question(given: Offer) -> Question:
    pushes = f"Pushes {given.branch} to {given.remote}"
    choices = {
        Choice.PULL_REQUEST: ("Open a pull request", f"{pushes}, and opens one into {given.base_branch} with gh."),
        Choice.PUSH: ("Push the branch", f"{pushes}."),
        Choice.NEITHER: ("Neither", "The branch stays on this machine."),
    }
    offered = list(choices) if given.remote else [Choice.NEITHER]
    return Question(
        key=given.question_key,
        kind="hand-off",
        statement=f"{given.branch} is verified{'' if given.remote else ', and there is no remote'}. What now?",
        options=[
            Option(
                id=each,
                label=choices[each][0],
                effect=choices[each][1],
                disposition=Disposition.SELECT,
                recommended=each is offered[0],
            )
            for each in offered
        ],
        needs_option=True,
        origin="release-handoff",
        blocks_approval=False,
    )


async def _deliver(task: TaskFiles, given: Offer, choice: Choice) -> Delivery:
    """Safe to repeat: a pull request that is open already is found, not opened again."""
    github = GitHub(task.project.root)
    try:
        pull = github.open_pull_request(given.branch) if choice is Choice.PULL_REQUEST else None
        push(task, given.commit, given.remote or "origin")
        if choice is Choice.PULL_REQUEST and pull is None:
            pull = github.create_pull_request(
                head=given.branch, base=given.base_branch, title=given.title, body=given.pr_text
            )
    except Refused as refusal:
        raise Failed(refusal.problem, refusal.fix) from refusal
    return Delivery(pushed=True, pull_request=pull.url if pull else None)


def _verdict(given: Offer, choice: Choice | None, delivery: Delivery) -> tuple[str, str]:
    if delivery.pull_request:
        return "pr-opened", f"The pull request is open: {delivery.pull_request}"
    if delivery.pushed:
        return "pushed", f"{given.branch} is on {given.remote}."
    if choice:
        return "kept-local", f"The work is on the branch {given.branch}, and nothing left this machine."
    return "ready", f"{given.branch} is ready to be handed off."


PHASE = ReleaseHandoffPhase()
