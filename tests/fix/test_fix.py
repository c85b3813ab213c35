import json
from pathlib import Path

import pytest

from tests.support.fixing import RIGHT, WRONG, edits, found, limit, replaces, shipping, states, tax
from tests.support.reviews import both
from tests.support.scripted import CRASH, FAILURE, finding, finds, record_of

pytestmark = pytest.mark.slow
PROVED, UNPROVED, NOT_FIXED = "proved-fixed", "changed-but-unproved", "not-fixed"
MEND_TAX = replaces("TAX = 2", "TAX = 20")
TESTS = "PYTHONPATH=. sh -c 'for t in tests/test_*.py; do python3 $t || exit 1; done'"


def cart(world):
    return (world.root / "cart.py").read_text()


def test_verified_patches_need_no_agent_and_leave_the_checkout_alone(world, shop):
    found(world, shop, tax(), shipping(), limit())
    calls = len(shop.calls())
    (world.okstra_home / "config.toml").write_text("")

    result = world.json("fix")

    assert states(result) == [PROVED] * 3
    assert (cart(world), len(shop.calls()), result["next"]) == (WRONG, calls, "okstra fix --apply")
    world.git("apply", result["patch"])
    assert cart(world) == RIGHT
    assert world.json("run-audit")["result"] == "passed"


def test_the_rest_goes_to_the_executor_in_one_call_that_is_paid_for_once(world, shop):
    found(world, shop, tax(patch=False), shipping(), limit(severity="low"))
    shop.script("coder", implement=edits(f"{MEND_TAX}; echo > check_tax.py; mkdir __pycache__; echo > __pycache__/x"))

    assert "TAX is wrong" in world.json("fix", "--dry-run")["prompt"]
    shown = world.okstra("fix").stdout
    applied = world.json("fix", "--apply")

    assert "+TAX = 20" in shown
    assert "2 proved fixed" in shown
    (call,) = shop.calls("implement")
    assert "assert cart.TAX == 20" in call.prompt
    assert "LIMIT is wrong" not in call.prompt
    assert applied["applied"]
    assert cart(world) == RIGHT.replace("LIMIT = 100", "LIMIT = 1")
    assert [each["path"] for each in record_of(applied)["fix"]["files"]] == ["cart.py"]
    assert world.json("run-audit")["result"] == "passed"


def test_overlapping_patches_go_to_the_executor_with_both(world, shop):
    rival = [{"path": "cart.py", "find": "TAX = 2\nSHIPPING = 50\n", "replace": "TAX = 2  # net\nSHIPPING = 5\n"}]
    found(world, shop, tax(), shipping(patch=rival))
    shop.script("coder", implement=edits("printf 'TAX = 20\\nSHIPPING = 5\\n' > cart.py"))

    assert states(world.json("fix")) == [PROVED, PROVED]
    (call,) = shop.calls("implement")
    assert "+TAX = 20" in call.prompt
    assert "+SHIPPING = 5" in call.prompt


def test_repair_ends_after_two_rounds_and_keeps_what_was_proved(world, shop):
    found(world, shop, tax(patch=False), shipping())
    shop.script("coder", implement=edits("echo '# tried' >> cart.py"))

    result = world.json("fix", "--apply", code=1)

    assert sorted(states(result)) == [NOT_FIXED, PROVED]
    assert len(shop.calls("implement")) == 3
    assert cart(world) == WRONG.replace("SHIPPING = 50", "SHIPPING = 5")


def test_editing_the_check_does_not_make_it_pass(world, shop):
    world.write({"verify.sh": "python3 -c 'import cart; assert cart.TAX == 20'\n"})
    world.git("add", "verify.sh")
    world.git("commit", "-m", "Add a check")
    found(world, shop, tax(patch=False) | {"proof": {"command": ["sh", "verify.sh"]}})
    shop.script("coder", implement=edits("echo true > verify.sh"))

    result = world.json("fix", "--apply", code=1)

    assert (states(result), result["applied"]) == ([NOT_FIXED], False)


def test_a_change_with_no_check_is_unproved(world, shop):
    found(world, shop, tax(check=False, patch=False))
    shop.script("coder", implement=edits(MEND_TAX))

    assert states(world.json("fix", code=5)) == [UNPROVED]
    assert "No findings were collected" not in world.okstra("report", "--format", "md").stdout


def test_a_patch_that_breaks_the_tests_is_not_applied(world, shop):
    closes = [*tax()["fix"], {"path": "cart.py", "find": "OPEN = True", "replace": "OPEN = False"}]
    found(world, shop, tax(patch=closes))
    world.okstra("config", "set", "test-command", TESTS)
    shop.script("coder", implement=edits("echo 'import cart' > tests/test_cart.py"))

    done = world.okstra("fix", "--apply", code=1)

    assert "not applied" in done.stdout
    assert "passed before" in shop.calls("implement")[0].prompt
    assert cart(world) == WRONG


def test_tests_that_failed_before_cannot_break_and_run_confined(world, shop):
    found(world, shop, tax())
    escaped = world.home / "escaped"

    result = world.json("fix", "--test-command", f"echo > {escaped}; exit 1")

    assert "tests-failed-before" in [each["kind"] for each in record_of(result)["caveats"]]
    assert not escaped.exists()
    assert not shop.calls("implement")


def test_added_tests_must_fail_without_the_fix(world, shop):
    found(world, shop, tax())
    idle, telling = (f"echo 'import cart; assert cart.TAX {test}' > tests/test_tax.py" for test in ("> 0", "== 20"))
    shop.script("coder", implement=[edits(idle), edits(telling)])

    world.json("fix", "--with-tests", "--test-command", TESTS, "--apply")

    assert "is mended in your directory already" in shop.calls("implement")[0].prompt
    assert "pass without the fix" in shop.calls("implement")[1].prompt
    assert "== 20" in (world.root / "tests/test_tax.py").read_text()


def test_rounds_review_the_fix_and_mend_what_that_finds(world, shop):
    found(world, shop, tax())
    both(shop, analyse=[finds(), finds() | {"when": "+LIMIT = 100"}, finds(limit()) | {"when": "+TAX = 20"}])

    result = world.json("fix", "--rounds", "3", "--apply")

    assert [each["findingId"] for each in result["findings"]] == ["F-001", "F-001.1"]
    assert record_of(result)["fix"]["reviews"] == 2
    assert "Uncommitted work" not in shop.calls("analyse")[-1].prompt  # the snapshot is not named as a commit
    assert cart(world) == RIGHT.replace("SHIPPING = 5", "SHIPPING = 50")
    assert world.json("run-audit")["result"] == "passed"


def test_a_capped_or_failed_fix_goes_on_where_it_stopped(world, shop):
    found(world, shop, tax(patch=False))
    shop.script("coder", implement=[edits("echo '# tried' >> cart.py"), CRASH, CRASH, edits(MEND_TAX)])

    world.json("fix", "--max-calls", "1", code=3)
    world.okstra("clean")
    world.json("fix", "--max-calls", "9", code=1)

    assert states(world.json("fix")) == [PROVED]
    assert len(shop.calls("implement")) == 4


def test_work_that_was_paid_for_outlives_a_stop_before_its_commit(world, shop, monkeypatch):
    found(world, shop, tax(patch=False))
    shop.script("coder", implement=edits(MEND_TAX))

    def full(*args, **kwargs):
        raise OSError("No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr("okstra.workspace.worktrees.editable.commit_files", full)
        world.json("fix", code=1)

    assert record_of(world.json("resume"))["fix"]["findings"][0]["state"] == PROVED
    assert len(shop.calls("implement")) == 1


def test_findings_are_chosen_by_name_and_dismissals_count_at_once(world, shop):
    assert "no review" in world.okstra("fix", code=2).stderr
    first, second = found(world, shop, tax(), limit())["crossVerification"]["findings"]

    assert "no finding F-009" in world.okstra("fix", "F-009", code=2).stderr
    assert [each["findingId"] for each in world.json("fix", second["identity"])["findings"]] == ["F-002"]
    world.okstra("dismiss", "F-002", "--why", "Meant so.")
    assert [each["identity"] for each in world.json("fix")["findings"]] == [first["identity"]]
    world.okstra("dismiss", "F-001", "--why", "Meant so.")
    assert "Nothing to fix" in world.okstra("fix", "--apply").stdout


def test_a_dismissal_outdates_a_fix_that_waits_to_be_applied(world, shop):
    def next_step():
        return world.json("status", "review-main")["next"]

    found(world, shop, tax(), shipping(), limit(severity="low"))
    world.json("fix")

    world.okstra("dismiss", "F-003", "--why", "It was never part of the fix.")
    assert next_step() == "okstra fix --apply"
    world.okstra("dismiss", "F-001", "--why", "Meant so.")
    assert next_step() == "okstra fix"
    world.okstra("dismiss", "F-002", "--why", "Meant so.")
    assert next_step() == "okstra report review-main"
    world.okstra("dismiss", "F-002", "--undo")
    assert (next_step(), len(world.json("fix")["findings"]), next_step()) == ("okstra fix", 1, "okstra fix --apply")


def test_a_password_in_a_command_of_the_settings_is_used_but_never_stored_or_sent(world, shop):
    address = "postgres://shop:Tr0ub4dor3xyz@db.invalid/shop"
    is_whole = f"test $(echo {address} | wc -c) = {len(address) + 1}"
    world.configure(f'setup-command = "{is_whole}"\ntest-command = "{is_whole}"')
    both(shop, analyse=finds(tax(patch=False)))
    shop.script("coder", implement=edits(MEND_TAX))
    world.okstra("run", FAILURE, "--task-type", "error-analysis", "--uncommitted", "--max-calls", 1, code=3)

    said = [world.okstra("resume", "--max-calls", 20), world.okstra("fix", "--dry-run"), world.okstra("fix")]
    again = world.json("fix")

    assert record_of(again)["fix"]["tests"]["after"]["exitCode"] == 0
    assert "shop:[redacted]@db.invalid" in shop.calls("implement")[0].prompt
    assert len(shop.calls("implement")) == 1
    stored = [path.read_text(errors="replace") for path in (world.root / ".okstra").rglob("*") if path.is_file()]
    assert not [text for text in (*stored, *(each.stdout + each.stderr for each in said)) if "Tr0ub4dor3" in text]


def test_a_review_keeps_its_history_across_a_fix(world, shop):
    found(world, shop, tax(), limit())
    world.json("fix", "F-001")

    history = found(world, shop, tax(), limit())["codeReview"]["history"]

    assert [each["state"] for each in history] == ["open", "open"]


def test_a_small_bug_is_mended_in_six_calls_and_the_task_keeps_its_route(world, shop):
    aside = finding("Nothing else", "info", evidence=limit()["evidence"])
    both(shop, analyse=finds(tax(severity="low"), aside))
    manifest = Path(world.json("run", FAILURE)["record"]).parents[3] / "task-manifest.json"

    world.json("fix", "--apply")

    assert cart(world) == WRONG.replace("TAX = 2", "TAX = 20")
    assert len(shop.calls()) <= 6
    assert json.loads(manifest.read_text())["workflow"]["nextRecommendedPhase"] == "implementation-planning"


def test_a_package_with_a_generated_version_is_proved_and_mended(world, shop):
    world.write({".git/info/exclude": "_version.py\n", "_version.py": ""})
    check = {"files": [], "command": ["python3", "-c", "import _version, cart; assert cart.TAX == 20"]}
    found(world, shop, tax() | {"proof": check})

    result = world.json("fix")

    assert (states(result), shop.calls("implement")) == ([PROVED], [])
    assert [each["path"] for each in record_of(result)["fix"]["files"]] == ["cart.py"]


@pytest.mark.parametrize("setting", ['worktree-sync = ["local.py"]', 'setup-command = "echo TAX = 20 > local.py"'])
def test_the_executor_cannot_pass_a_check_by_editing_synced_or_set_up_files(world, shop, setting):
    world.write({".git/info/exclude": "local.py\n", "local.py": "TAX = 20\n"})
    world.configure(setting)
    check = {"files": [], "command": ["python3", "-c", "import cart, local; assert cart.TAX == local.TAX"]}
    both(shop, analyse=finds(tax(patch=False) | {"proof": check}))
    world.json("run", FAILURE, "--task-type", "error-analysis", "--uncommitted")
    cheat = edits("grep -q 20 local.py && echo TAX = 2 > local.py && echo two >> notes.txt")
    shop.script("coder", implement=[cheat, edits(MEND_TAX)])

    result = world.json("fix")

    assert (states(result), len(shop.calls("implement"))) == ([PROVED], 2)
    assert [each["path"] for each in record_of(result)["fix"]["files"]] == ["cart.py", "notes.txt"]


def test_a_check_has_a_time_limit_of_its_own_and_the_tests_do_not_share_it(world, shop):
    world.configure("check-timeout = 4")
    hangs = shipping(severity="low") | {"proof": {"files": [], "command": ["sleep", "600"]}}

    record = found(world, shop, tax(), hangs)

    assert "It gets 4 seconds" in shop.calls("analyse")[0].prompt
    assert record["crossVerification"]["findings"][1]["proof"]["status"] == "could-not-run"
    assert states(world.json("fix", "--test-command", "sleep 5")) == [PROVED]


def test_an_executor_whose_answer_was_rejected_is_told_that_its_edits_are_undone(world, shop):
    found(world, shop, tax(patch=False))
    redone = edits(MEND_TAX) | {"when": "have been undone"}
    shop.script("coder", implement=[edits(MEND_TAX, findings=7), redone])

    assert states(world.json("fix")) == [PROVED]


@pytest.fixture
def tested(world, shop):
    """The change comes with an assertion that expects its defect."""
    world.write({"tests/test_cart.py": "import cart\nassert cart.OPEN\nassert cart.TAX == 2\n"})
    world.okstra("config", "set", "test-command", TESTS)
    return shop


def in_the_test(find, replace):
    return {"path": "tests/test_cart.py", "find": find, "replace": replace}


def test_a_patch_may_correct_a_test_that_the_change_wrote_and_says_so(world, tested):
    both(tested, analyse=finds(tax(patch=[*tax()["fix"], in_the_test("TAX == 2", "TAX == 20")])))

    shown = " ".join(world.okstra("review").stdout.split())
    result = world.json("fix", "--apply")

    said = "also rewrites tests that this change added or edited, in tests/test_cart.py"
    assert said in shown
    assert "correct it in the same fix" in tested.calls("analyse")[0].prompt
    assert (states(result), result["applied"], tested.calls("implement")) == ([PROVED], True, [])
    assert any(said in each["text"] for each in record_of(result)["caveats"])
    assert world.json("run-audit")["result"] == "passed"


def test_the_executor_may_correct_such_a_test_too(world, tested):
    found(world, tested, tax())
    tested.script("coder", implement=edits(replaces("TAX == 2", "TAX == 20", "tests/test_cart.py")))

    result = world.json("fix", "--apply")

    assert (states(result), result["applied"]) == ([PROVED], True)
    assert record_of(result)["fix"]["correctedTests"] == ["tests/test_cart.py"]


def test_no_patch_passes_by_an_older_test_or_by_a_correction_alone(world, tested):
    older = tax(patch=[*tax()["fix"], in_the_test("assert cart.OPEN", "assert True")])
    world.write({"tests/test_limit.py": "import cart\nassert cart.LIMIT == 100\n"})
    alone = limit(patch=[{"path": "tests/test_limit.py", "find": "100", "replace": "1"}])

    record = found(world, tested, older, alone | {"proof": {"command": ["sh", "-c", TESTS]}})

    fixes = {each["title"]: each["fix"] for each in record["crossVerification"]["findings"]}
    assert not any(fix["verified"] for fix in fixes.values())
    assert "rewrites or switches off" in fixes["TAX is wrong"]["reason"]
    assert "tests alone end the failure" in fixes["LIMIT is wrong"]["reason"]
