"""What the user may pick at the hand-off, doing it, and saying what was done."""

from okstra.model.errors import Failed, Refused
from okstra.model.questions import Disposition, Option, Question
from okstra.phases.release_handoff.model import Choice, Delivery, Offer
from okstra.store.layout import TaskFiles
from okstra.workspace.github import GitHub
from okstra.workspace.integration import push


def question(given: Offer) -> Question:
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
                in_person=each is not Choice.NEITHER,
            )
            for each in offered
        ],
        needs_option=True,
        origin="release-handoff",
        blocks_approval=False,
    )


async def deliver(task: TaskFiles, given: Offer, choice: Choice) -> Delivery:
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


def verdict(given: Offer, choice: Choice | None, delivery: Delivery) -> tuple[str, str]:
    if delivery.pull_request:
        return "pr-opened", f"The pull request is open: {delivery.pull_request}"
    if delivery.pushed:
        return "pushed", f"{given.branch} is on {given.remote}."
    if choice:
        return "kept-local", f"The work is on the branch {given.branch}, and nothing left this machine."
    return "ready", f"{given.branch} is ready to be handed off."
