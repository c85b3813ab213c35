from types import SimpleNamespace

from okstra.delivery.stages import BetweenCalls
from okstra.model.calls import CallStatus
from okstra.model.events import CallState


def test_a_question_is_left_open_while_another_stages_call_is_under_way():
    seen = []
    user = BetweenCalls(SimpleNamespace(ask=lambda question: "reply", confirm=lambda text: True), seen.append)

    def after(worker, state):
        user.watch(CallState(worker=worker, step="analyse", model="m", state=state))
        return user.ask("question"), user.confirm("Sure?")

    assert after("1/alpha", "queued") == (None, False)
    assert after("2/alpha", "running") == (None, False)
    assert after("1/alpha", CallStatus.COMPLETED) == (None, False)
    assert after("2/alpha", CallStatus.ERROR) == ("reply", True)
    assert len(seen) == 4
