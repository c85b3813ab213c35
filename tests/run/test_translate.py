import hashlib
import json
import signal
from pathlib import Path

import pytest

from tests.support.building import approve_plan
from tests.support.planning import drafts, plan_it
from tests.support.processes import eventually
from tests.support.scripted import ANALYSE, CART, CRASH, FAILURE, finding, finds, record_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

KOREAN = {"translate": "번역 {}"}


def page(result):
    return Path(result["html"]).read_text()


def test_the_report_is_translated_while_the_record_stays_english_and_counts_the_call(world, pair):
    pair.script("alpha", translate=KOREAN)
    plain = world.json("run", FAILURE, "--dry-run")["maxCalls"]
    assert world.json("run", FAILURE, "--dry-run", "--report-language", "ko")["maxCalls"] == plain + 1

    result = world.json("run", FAILURE, "--report-language", "ko")

    record = Path(result["record"])
    stored = json.loads(record.with_name("final-report-error-analysis-001.i18n.ko.json").read_bytes())
    assert stored["recordDigest"] == hashlib.sha256(record.read_bytes()).hexdigest()
    assert "번역" not in record.read_text()
    assert [(c["role"], c["status"]) for c in record_of(result)["executionStatus"]][-1] == ("translator", "completed")
    assert '<html lang="ko" dir="ltr">' in page(result)
    assert "번역 A weight is missing." in page(result)
    assert "## 번역 Findings" in world.okstra("report", "--format", "md").stdout
    world.okstra("run-audit")

    record.write_text(record.read_text().replace("A weight is missing.", "Something else."))
    stale = world.okstra("render-final-report", record, "--format", "md").stdout
    assert "번역" not in stale
    assert "was made for another record" in stale


def test_auto_follows_the_brief_and_english_costs_no_call(world, pair):
    pair.script("alpha", translate=KOREAN)
    flags = ["--report-language", "auto", "--quick", "--task-type", "error-analysis"]

    world.okstra("run", FAILURE, *flags)
    assert pair.calls("translate") == []
    assert 'lang="ar" dir="rtl"' in page(world.json("run", "يفشل الدفع عند استخدام بطاقة هدية", *flags))


@pytest.mark.parametrize(
    ("step", "flags", "why"),
    [
        (CRASH, [], "it fell over"),
        ({"answer": {"translations": []}}, [], "translations are missing"),
        (KOREAN, ["--max-calls", "3"], "The cap of 3 calls"),
    ],
)
def test_a_failed_translation_leaves_the_english_report_with_a_note(world, pair, step, flags, why):
    pair.script("alpha", translate=step)

    result = world.json(*ANALYSE, "--quick", "--no-prove", "--report-language", "ko", *flags)

    [note] = record_of(result)["caveats"]
    assert (result["outcome"], note["isFailure"]) == ("completed", False)
    assert why in note["text"]
    assert "so the report is in English" in page(result)
    assert 'lang="en"' in page(result)
    assert list(world.root.rglob("*.i18n.*")) == []

    pair.script("alpha", translate=KOREAN)
    paid, again = len(pair.calls()), world.json("resume", "--max-calls", 9)

    assert ('lang="ko"' in page(again), record_of(again)["caveats"]) == (True, [])
    assert world.json("resume") == again
    assert [call.call for call in pair.calls()[paid:]] == ["translate"]
    world.okstra("run-audit")


def test_translating_a_stage_or_a_review_again_repeats_none_of_its_work(world, team):
    approve_plan(world, team)
    world.write({"cart.py": f"{CART}# changed\n"})
    for command in (["next", "t"], ["review", "--quick"]):
        team.script("alpha", translate=CRASH)
        first = world.json(*command, "--report-language", "ko")
        team.script("alpha", translate=KOREAN)
        paid, again = len(team.calls()), world.json("resume")

        assert [call.call for call in team.calls()[paid:]] == ["translate"]
        assert record_of(again)["finalVerdict"] == record_of(first)["finalVerdict"]


def test_an_approved_plan_is_not_published_again_for_its_translation(world, pair):
    pair.script("alpha", write=drafts(), translate=CRASH)
    result = plan_it(world, "--no-plan-verification", "--report-language", "ko")
    world.okstra("approve", "--yes")

    assert world.json("resume")["record"] == result["record"]
    world.okstra("plan-validate", result["record"])


def test_a_large_report_is_split_and_resuming_pays_only_for_the_missing_part(world, pair):
    long = [finding(f"Claim {n}", detail=f"Part {n}. " + "Words. " * 1500) for n in range(3)]
    pair.script("alpha", analyse=finds(*long), translate=[KOREAN, KOREAN | {"sleep": 120}, KOREAN])

    with world.start("run", FAILURE, "--quick", "--jobs", "1", "--report-language", "ko") as run:
        eventually(lambda: len(pair.calls("translate")) == 2)
        run.send_signal(signal.SIGINT)
        run.communicate()
    result = world.json("resume")

    first, interrupted, again = ([item["text"] for item in call.items] for call in pair.calls("translate"))
    assert interrupted == again
    assert not set(first) & set(again)
    assert all(f"번역 Part {n}." in page(result) for n in range(3))


def test_after_a_safety_refusal_the_note_advises_another_model_and_that_works(world, pair):
    pair.script("alpha", translate={"exit": 1, "stderr": "Our safeguards flagged this message"})
    pair.script("beta", translate=KOREAN)

    [note] = record_of(world.json("run", FAILURE, "--quick", "--no-prove", "--report-language", "ko"))["caveats"]

    swap = note["text"].partition("`okstra resume --replace ")[2].partition("`")[0]
    assert 'lang="ko"' in page(world.json("resume", "--replace", swap.replace("PROVIDER:MODEL", "beta")))
