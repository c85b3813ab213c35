"""Release hand-off: a summary and a PR text, then a push, a pull request or neither. No model is called."""

from collections.abc import Sequence
from functools import partial

from okstra.crosscheck.briefing import Briefing
from okstra.crosscheck.context import Run, ask
from okstra.crosscheck.narrative import Narrative
from okstra.delivery.release_handoff.admission import (
    PR_OPENED,
    Delivery,
    HandoffAction,
    Offer,
    ReleaseHandoff,
    accepted_verification,
    offer,
)
from okstra.model.base import Model, replace
from okstra.model.errors import Failed, Refused
from okstra.model.manifest import Profile, RunManifest, RunOptions
from okstra.model.questions import Disposition, Option, Question
from okstra.model.roster import Roster
from okstra.model.words import WorkStatus
from okstra.report.blocks import Block, Code, Facts, Inline, Mono, Section, Verbatim
from okstra.report.record import Record
from okstra.report.sections.change import diff_of
from okstra.run.outcome import Conclusion
from okstra.run.phase import NewRun, Phase
from okstra.store.catalog import short_name
from okstra.store.files import write_file
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs
from okstra.store.tasks import update_task
from okstra.workspace.forges import forge_for
from okstra.workspace.git.remotes import push
from okstra.workspace.threads import in_thread

_STAYS = "The branch stays on this machine."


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

    def roster(self, new_run: NewRun) -> Roster:
        return Roster(analysers=[])

    def admit(self, new_run: NewRun) -> Offer:
        return offer(new_run)

    def options(self, new_run: NewRun, given: Model | None) -> RunOptions:
        assert isinstance(given, Offer)
        return RunOptions(base_ref=given.commit)

    def first_prompt(self, briefing: Briefing) -> str:
        return ""

    def readmit(self, task: TaskFiles, manifest: RunManifest) -> None:
        if accepted_verification(task)[0].commit != read_inputs(task, manifest).phase_inputs(Offer).commit:
            raise Refused("This hand-off is of an earlier commit.", f"Go on with: okstra next {short_name(task)}")

    async def execute(self, run: Run) -> Conclusion:
        given = run.inputs.phase_inputs(Offer)
        answer = ask(run, [_question(given)])[0].answer
        choice = HandoffAction(answer.option) if answer and answer.option else None
        delivery = Delivery()
        if choice in (HandoffAction.PUSH, HandoffAction.PULL_REQUEST):
            delivery = await run.agents.once(
                ["deliver"], Delivery, partial(in_thread, _deliver, run.files.task, given, choice)
            )
        token, headline = _verdict(given, choice, delivery)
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
            Section("The change", diff_of(done.files)),
            Section("Text for the pull request", [Code(done.pr_text, "markdown")]),
        ]

    def handed_on(self, record: Record) -> object:
        """Hand on the result without the diff, which every later call would pay for."""
        done = record.deliverable(ReleaseHandoff)
        return done and done.model_dump(mode="json", exclude={"files"})

    def close(self, files: RunFiles, record: Record) -> None:
        if done := record.deliverable(ReleaseHandoff):
            write_file(files.file("reports", "pr-text", ".md"), done.pr_text, sync=False)
            if done.choice:
                update_task(files.task, lambda task: replace(task, work_status=WorkStatus.DONE))


PHASE = ReleaseHandoffPhase()


def _question(given: Offer) -> Question:
    return Question(
        key=given.question_key,
        kind="hand-off",
        statement=f"{given.branch} is verified{'' if given.remote else ', and there is no remote'}. What now?",
        options=_options(given),
        needs_option=True,
        origin="release-handoff",
        blocks_approval=False,
    )


def _options(given: Offer) -> list[Option]:
    stay = Option(id=HandoffAction.NEITHER, label="Neither", effect=_STAYS, disposition=Disposition.SELECT)
    if given.remote is None:
        return [replace(stay, label="Keep it here", recommended=True)]
    send = partial(Option, disposition=Disposition.SELECT, in_person=True)
    pushes = f"Pushes {given.branch} to {given.remote}"
    into = f"{given.base_branch} of {given.repository}" if given.repository else given.base_branch
    can_open = given.has_gh and given.repository is not None
    opens = f"{pushes}, and opens one into {into} with {given.program}{'' if given.has_gh else ', which is missing'}."
    return [
        send(id=HandoffAction.PULL_REQUEST, label="Open a pull request", effect=opens, recommended=can_open),
        send(id=HandoffAction.PUSH, label="Push the branch", effect=f"{pushes}.", recommended=not can_open),
        stay,
    ]


def _deliver(task: TaskFiles, given: Offer, choice: HandoffAction) -> Delivery:
    """Push, and open the pull request if that was chosen. Safe to repeat: one that is open already is found."""
    try:
        forge = forge_for(task.project.root) if choice is HandoffAction.PULL_REQUEST else None
        if forge and given.repository not in (None, str(forge.address)):
            raise Refused(
                f"You agreed to a pull request in {given.repository}, but the remotes now say {forge.address}."
            )
        pull = forge.open_pull_request(given.branch) if forge else None
        push(task, given.commit, given.remote or "origin")
        if forge and pull is None:
            pull = forge.create_pull_request(
                head=given.branch, base=given.base_branch, title=given.title, body=given.pr_text
            )
    except (Refused, Failed) as error:
        again = f"To pick otherwise: okstra run --task-key {short_name(task)} --task-type release-handoff"
        raise Failed(error.problem, f"{error.fix}\n{again}".strip()) from error
    return Delivery(pushed=True, pull_request=pull.url if pull else None)


def _verdict(given: Offer, choice: HandoffAction | None, delivery: Delivery) -> tuple[str, str]:
    if delivery.pull_request:
        return PR_OPENED, f"The pull request is open: {delivery.pull_request}"
    if delivery.pushed:
        return "pushed", f"{given.branch} is on {given.remote}."
    if choice:
        return "kept-local", f"The work is on the branch {given.branch}, and nothing left this machine."
    return "ready", f"{given.branch} is ready to be handed off."
