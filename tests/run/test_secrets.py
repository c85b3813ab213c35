import pytest

from tests.support.fixing import RIGHT, WRONG, edits, found, replaces, tax
from tests.support.scripted import finding, finds, record_of

pytestmark = pytest.mark.slow

HOOK = "https://hooks.slack.com/services/T0001/B0001/" + "aB3dE6gH" * 3


def holding(secret, world):
    stored = (path for path in (world.root / ".okstra").rglob("*") if path.is_file())
    return [path for path in stored if secret.encode() in path.read_bytes() + bytes(path)]


def test_no_secret_that_a_reproduction_prints_is_stored_or_passed_on(world, pair, quickly):
    world.env |= {"DATABASE_URL": "postgres://app:hunter2@db/shop", "ALERT_WEBHOOK": "https://chat.example/h/zq81x"}
    (world.home / "local.env").write_text(f"CACHE=redis://:tiny9@cache\nNOTIFY={HOOK}\n")
    pair.script("alpha", analyse=finds(finding("It logs in as postgres://app:hunter2@db/shop")))

    record = record_of(world.json("run", "checkout fails", "--quick", "--repro", "env; cat ~/local.env; exit 1"))

    assert "DATABASE_URL=postgres://app:[redacted]@db/shop" in record["repro"]["output"]
    kept = [path.read_text(errors="replace") for path in (world.root / ".okstra").rglob("*") if path.is_file()]
    everything = "".join([*kept, *(call.prompt for call in pair.calls())])
    assert [secret for secret in ("hunter2", "zq81x", "tiny9", "aB3dE6gH") if secret in everything] == []


def test_a_password_in_the_command_is_kept_only_in_the_users_home(world, pair, quickly):
    command = "echo mysql://app:tiny9@db/shop | wc -c; false"

    record = record_of(world.json("run", "checkout fails", "--quick", "--repro", command, "--directive", HOOK))

    assert record["repro"]["output"].strip() == "26"
    assert record["repro"]["command"] == command.replace("tiny9", "[redacted]")
    assert holding("tiny9", world) + holding("aB3dE6gH", world) == []
    (kept,) = (world.okstra_home / "commands").iterdir()
    assert (kept.read_text(), kept.stat().st_mode & 0o777) == (command, 0o600)


def test_a_fix_runs_the_whole_command_and_shows_no_password(world, team):
    world.commit({"cart.py": RIGHT})
    world.write({"cart.py": WRONG})
    found(world, team, tax(patch=False))
    team.script("coder", implement=edits(replaces("TAX = 2", "TAX = 20")))
    command = "test $(echo mysql://app:tiny9@db/shop | wc -c) = 26 && grep -q 'TAX = 20' cart.py"

    shown = world.okstra("fix", "--repro", command)
    again = world.json("fix", "--repro", command)

    assert [each["exitCode"] for each in record_of(again)["fix"]["repro"].values()] == [1, 0]
    (call,) = team.calls("implement")
    assert "tiny9" not in shown.stdout + shown.stderr + call.prompt
    assert holding("tiny9", world) == []


def test_no_key_in_the_brief_or_in_what_an_agent_prints_is_stored(world, pair, quickly):
    world.env["PAYMENT_API_KEY"] = key = "zq81x" * 4
    pair.script("alpha", analyse=finds(finding(f"It posts to {HOOK}")))

    world.okstra("run", f"{key} is refused\n\nNothing reaches {HOOK}", "--quick")

    assert holding("aB3dE6gH", world) + holding("zq81x", world) == []
    assert holding("[redacted] is refused", world)


def test_a_finding_that_quotes_a_committed_webhook_checks_out_and_does_not_repeat_it(world, pair, quickly):
    world.commit({"alerts.py": f'import json\nHOOK = "{HOOK}"\n'})
    cited = {"path": "alerts.py", "line": 2, "quote": f'HOOK = "{HOOK}"'}
    pair.script("alpha", analyse=finds(finding("A webhook is committed", evidence=[cited])))

    record = record_of(world.json("run", "what leaks?", "--quick"))

    (raised,) = (each for each in record["crossVerification"]["findings"] if "webhook" in each["title"])
    assert raised["evidence"][0]["status"] == "verified"
    assert "aB3dE6gH" not in str(record)
