"""The end of the way: a summary and a PR text, then a push, a pull request or neither. No model is called."""

from collections.abc import Sequence
from functools import partial

from okstra.lead.ask import ask
from okstra.lead.briefing import Briefing
from okstra.lead.phase import Intake, Phase
from okstra.lead.run import Run
from okstra.model.base import Model
from okstra.model.blocks import Block, Code, Facts, Inline, Mono, Section, Verbatim
from okstra.model.errors import Refused
from okstra.model.manifest import RunManifest, RunOptions
from okstra.model.narrative import Narrative
from okstra.model.phase import Conclusion, Profile
from okstra.model.record import Record
from okstra.model.roster import Roster
from okstra.model.words import WorkStatus
from okstra.phases.release_handoff.admission import accepted_verification, offer
from okstra.phases.release_handoff.delivery import deliver, question, verdict
from okstra.phases.release_handoff.model import Choice, Delivery, Offer, ReleaseHandoff
from okstra.store.catalog import short_name
from okstra.store.files import write_file
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs
from okstra.store.tasks import update_task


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
        answer = ask(run, [question(given)])[0].answer
        choice = Choice(answer.option) if answer and answer.option else None
        delivery = Delivery()
        if choice in (Choice.PUSH, Choice.PULL_REQUEST):
            delivery = await run.agents.once(["deliver"], Delivery, partial(deliver, run.files.task, given, choice))
        token, headline = verdict(given, choice, delivery)
        return Conclusion(
            verdict=token,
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


PHASE = ReleaseHandoffPhase()
