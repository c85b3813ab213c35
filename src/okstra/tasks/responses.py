"""Taking in a response from a report's forms: its answers, and its approval."""

from okstra.model.questions import Channel, Response
from okstra.planning.approval import approve
from okstra.run.answers import take_answers
from okstra.store.layout import TaskFiles


def take_response(task: TaskFiles, response: Response, via: Channel) -> None:
    """Record a response's answers, then its approval if it has one."""
    take_answers(task, response, via)
    if response.approval:
        approve(task, via=via, option=response.approval.option, seen=response.approval.plan_digest)
