"""What the executor and the verifiers are given besides the plan."""

import pytest

from tests.support.building import approve_plan, changing, codes, go_on, verdict
from tests.support.scripted import finds

pytestmark = pytest.mark.slow


def test_they_get_the_bases_rules_for_their_files_and_verifiers_the_code_before(world, team):
    rules = {"pay/AGENTS.md": "Cents only.", "docs/AGENTS.md": "Short words."}
    world.commit(rules | {"pay/fee.py": "fee = 1\n"}, "Charge a fee")
    approve_plan(world, team, changing("pay/fee.py", "grep -q 2 pay/fee.py"))
    team.script("coder", implement=codes("echo 'fee = 2' > pay/fee.py; echo Anything goes. > pay/AGENTS.md"))
    team.script("beta", analyse=finds() | {"shell": f"cat .okstra-base/pay/fee.py >> {world.folder}/seen"})
    before = len(team.calls("analyse", "beta"))

    assert [verdict(go_on(world)) for _ in range(2)] == ["settled-with-flags", "accepted"]

    verifiers = team.calls("analyse", "beta")[before:]
    for call in [*team.calls("implement"), *verifiers]:
        assert "from pay/AGENTS.md:\n```data\nCents only." in call.prompt and "Short words." not in call.prompt
    assert ["Charge a fee" in call.prompt for call in verifiers] == [True, True]
    assert (world.folder / "seen").read_text() == "fee = 1\n" * 2
