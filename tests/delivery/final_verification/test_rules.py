from okstra.delivery.final_verification.rules import Examined, VerificationInputs, judged
from tests.support.phases import verification


def test_a_branch_that_changes_nothing_is_not_accepted():
    given = VerificationInputs(
        plan_digest="d", stage=None, branch="fix/t", base="a", commit="a", validations=[], scripts=[]
    )

    result = judged(given, Examined(checks=[], files=[]), verification([]))

    assert (result.verdict, [point.text for point in result.blockers]) == ("blocked", ["fix/t changes no file."])
