import pytest

from tests.support.scripted import finding, finds, record_of

pytestmark = pytest.mark.slow

HOOK = "https://hooks.slack.com/services/T0001/B0001/" + "aB3dE6gH" * 3


def test_no_secret_that_a_reproduction_prints_is_stored_or_passed_on(world, pair, quickly):
    world.env |= {"DATABASE_URL": "postgres://app:hunter2@db/shop", "ALERT_WEBHOOK": "https://chat.example/h/zq81x"}
    (world.home / "local.env").write_text(f"CACHE=redis://:tiny9@cache\nNOTIFY={HOOK}\n")
    pair.script("alpha", analyse=finds(finding("It logs in as postgres://app:hunter2@db/shop")))

    record = record_of(world.json("run", "checkout fails", "--quick", "--repro", "env; cat ~/local.env; exit 1"))

    assert "DATABASE_URL=postgres://app:[redacted]@db/shop" in record["repro"]["output"]
    kept = [path.read_text(errors="replace") for path in (world.root / ".okstra").rglob("*") if path.is_file()]
    everything = "".join([*kept, *(call.prompt for call in pair.calls())])
    assert [secret for secret in ("hunter2", "zq81x", "tiny9", "aB3dE6gH") if secret in everything] == []


def test_a_password_in_the_command_is_kept_only_where_resuming_needs_it(world, pair, quickly):
    world.okstra("run", "checkout fails", "--quick", "--repro", "URL=mysql://app:tiny9@db/shop false")

    kept = [path for path in (world.root / ".okstra").rglob("*") if path.is_file() and b"tiny9" in path.read_bytes()]
    assert [path.name for path in kept] == ["run-manifest-error-analysis-001.json"]


def test_no_key_in_the_brief_or_in_what_an_agent_prints_is_stored(world, pair, quickly):
    world.env["PAYMENT_API_KEY"] = key = "zq81x" * 4
    pair.script("alpha", analyse=finds(finding(f"It posts to {HOOK}")))

    world.okstra("run", f"{key} is refused\n\nNothing reaches {HOOK}", "--quick")

    everything = {path: path.read_bytes() for path in (world.root / ".okstra").rglob("*") if path.is_file()}
    assert [path for path, kept in everything.items() if b"aB3dE6gH" in kept or b"zq81x" in kept + bytes(path)] == []
    assert any(kept.startswith(b"[redacted] is refused") for kept in everything.values())


def test_a_finding_that_quotes_a_committed_webhook_checks_out_and_does_not_repeat_it(world, pair, quickly):
    world.commit({"alerts.py": f'import json\nHOOK = "{HOOK}"\n'})
    cited = {"path": "alerts.py", "line": 2, "quote": f'HOOK = "{HOOK}"'}
    pair.script("alpha", analyse=finds(finding("A webhook is committed", evidence=[cited])))

    record = record_of(world.json("run", "what leaks?", "--quick"))

    (found,) = (each for each in record["crossVerification"]["findings"] if "webhook" in each["title"])
    assert found["evidence"][0]["status"] == "verified"
    assert "aB3dE6gH" not in str(record)
