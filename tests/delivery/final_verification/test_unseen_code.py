import pytest

from tests.support.building import GOOD, approve_plan, codes, go_on, texts, verdict

pytestmark = pytest.mark.slow


def test_every_part_of_a_large_change_is_verified(world, team):
    approve_plan(world, team)
    big = "python3 -c \"[print(f'line_{n} = 0') for n in range(15_000)]\" > part1.py"
    team.script("coder", implement=codes(big))
    before = len(team.calls("analyse", "beta"))

    assert verdict(go_on(world, "--until", "final-verification")) == "accepted"

    assert "".join(call.prompt for call in team.calls("analyse", "beta")[before:]).count("\n+line_") == 2 * 15_000


def test_code_that_nobody_saw_passes_only_on_the_users_word(world, team):
    approve_plan(world, team)
    hiding = r"printf '\0GITCRYPT\0' > keys.py; printf '\211PNG\0' > logo.png"
    team.script("coder", implement=codes(f"{GOOD}; {hiding}"))

    stage = go_on(world, code=1)

    assert (verdict(stage), len(team.calls("implement"))) == ("blocked", 1)
    assert all(name in str(stage["caveats"]) for name in ("secret): keys.py", "(binary): logo.png"))
    world.okstra("answer", "t", stage["clarificationItems"][0]["id"], "accept")
    assert verdict(go_on(world)) == "settled-by-user"

    final = go_on(world, code=3)

    assert verdict(final) == "conditional-accept"
    assert ["keys.py" in text for text in texts(final, "conditions")] == [True]
    assert "(binary): logo.png" in str(final["caveats"])


def test_a_stage_says_that_a_large_diff_adds_calls(world, team):
    approve_plan(world, team)

    assert "each further part adds a call" in " ".join(world.okstra("next").stdout.split())
