"""What the user may pick at the hand-off, doing it, and saying what was done."""

from functools import partial

from okstra.model.errors import Failed, Refused
from okstra.model.questions import Disposition, Option, Question
from okstra.phases.release_handoff.model import PR_OPENED, Choice, Delivery, Offer
from okstra.store.catalog import short_name
from okstra.store.layout import TaskFiles
from okstra.workspace.github import GitHub
from okstra.workspace.remotes import push

_STAYS = "The branch stays on this machine."


def question(given: Offer) -> Question:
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
    stay = Option(id=Choice.NEITHER, label="Neither", effect=_STAYS, disposition=Disposition.SELECT)
    if given.remote is None:
        return [stay.but(label="Keep it here", recommended=True)]
    send = partial(Option, disposition=Disposition.SELECT, in_person=True)
    pushes = f"Pushes {given.branch} to {given.remote}"
    into = f"{given.base_branch} of {given.repository}" if given.repository else given.base_branch
    can_open = given.has_gh and given.repository is not None
    opens = f"{pushes}, and opens one into {into} with gh{'' if given.has_gh else ', which is missing'}."
    return [
        send(id=Choice.PULL_REQUEST, label="Open a pull request", effect=opens, recommended=can_open),
        send(id=Choice.PUSH, label="Push the branch", effect=f"{pushes}.", recommended=not can_open),
        stay,
    ]


async def deliver(task: TaskFiles, given: Offer, choice: Choice) -> Delivery:
    """Safe to repeat: a pull request that is open already is found, not opened again."""
    github = GitHub(task.project.root)
    try:
        if choice is Choice.PULL_REQUEST and given.repository not in (None, str(github.address)):
            raise Refused(
                f"You agreed to a pull request in {given.repository}, but the remotes now say {github.address}."
            )
        pull = github.open_pull_request(given.branch) if choice is Choice.PULL_REQUEST else None
        push(task, given.commit, given.remote or "origin")
        if choice is Choice.PULL_REQUEST and pull is None:
            pull = github.create_pull_request(
                head=given.branch, base=given.base_branch, title=given.title, body=given.pr_text
            )
    except (Refused, Failed) as error:
        again = f"To pick otherwise: okstra run --task-key {short_name(task)} --task-type release-handoff"
        raise Failed(error.problem, f"{error.fix}\n{again}".strip()) from error
    return Delivery(pushed=True, pull_request=pull.url if pull else None)


def verdict(given: Offer, choice: Choice | None, delivery: Delivery) -> tuple[str, str]:
    if delivery.pull_request:
        return PR_OPENED, f"The pull request is open: {delivery.pull_request}"
    if delivery.pushed:
        return "pushed", f"{given.branch} is on {given.remote}."
    if choice:
        return "kept-local", f"The work is on the branch {given.branch}, and nothing left this machine."
    return "ready", f"{given.branch} is ready to be handed off."
