import json
import shutil
import zipfile

import pytest

from tests.support.files import everything_in
from tests.support.processes import eventually
from tests.support.scripted import ANALYSE, CART, CRASH, FAILURE, REFUTE, finding, finds, record_of, votes

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

REPORTS = ("stats", "token-usage", "time-report", "log-report", "error-report", "scorecard")
KEY = "a-key-of-no-known-shape"


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return "".join(name + archive.read(name).decode() for name in archive.namelist())


def test_every_call_counts_once_whatever_became_of_its_run(world, pair):
    pair.script("beta", analyse=[CRASH, CRASH, finds("Weight is None")])
    world.okstra(*ANALYSE, "--task-id", "went-on", "--quick", code=5)
    world.okstra("resume")
    world.okstra(*ANALYSE, "--task-id", "capped", "--task-group", "Billing", "--max-calls", 2, code=3)
    world.write({"cart.py": CART + "# changed\n"})
    world.okstra("review", "--quick")
    before = everything_in(world.root)

    stats = world.json("stats")

    assert stats["usage"]["calls"] == stats["time"]["calls"] == len(pair.calls())
    assert (stats["usage"]["costUsd"], stats["usage"]["totalTokens"]) == (None, None)
    assert (stats["tasks"], stats["reviews"], stats["runs"]) == (2, 1, {"completed": 2, "waiting": 1})
    assert [each["raised"] for each in stats["scorecard"]["models"]] == [2, 2]
    assert [(each["cause"], each["byProvider"]) for each in stats["errors"]["byCause"]] == [("crash", {"beta": 2})]
    for scope, calls in ((["went-on"], 5), (["Billing"], 2), (["--task-group", "billing"], 2), (["reviews"], 3)):
        assert world.json("token-usage", *scope)["grand"]["calls"] == calls
    assert "no task “nothing”" in world.okstra("stats", "nothing", code=2).stderr
    logs = list(world.root.glob(".okstra/**/logs/*"))
    size = {"files": len(logs), "bytes": sum(log.stat().st_size for log in logs)}
    assert world.json("log-report")["grand"] == size
    assert [path for path, (_, content) in before.items() if content and bytes(world.root) in content] == []
    for report in REPORTS:
        lines = [line for line in world.okstra(report).stdout.splitlines() if ".okstra/" not in line]
        assert max(map(len, lines)) < 80
        assert not any("$0" in line for line in lines)
    assert everything_in(world.root) == before


def test_a_killed_run_is_counted_from_its_journal(world, pair):
    pair.script("beta", analyse=finds() | {"sleep": 120})
    with world.start(*ANALYSE) as process:
        eventually(lambda: len(pair.calls()) == 2)
        process.kill()

    assert world.json("token-usage")["grand"]["calls"] == 2
    eventually(lambda: [run["outcome"] for run in world.json("error-report")["stoppedRuns"]] == ["interrupted"])


def test_the_scorecard_reads_a_real_record_and_shows_a_partly_known_cost_as_a_lower_bound(world, pair):
    invented = finding("Cards expire", evidence=[{"path": "cards.py", "line": 1, "quote": "expire()"}])
    pair.script("alpha", vote=votes(expire=REFUTE))
    pair.script("beta", analyse=finds("Weight is None", "Rounding is lost", invented))
    result = world.json(*ANALYSE)
    record = record_of(result)
    record["executionStatus"][1]["usage"] |= {"costUsd": 1.5, "totalTokens": 1200}
    del record["crossVerification"]["disputedGaps"]  # the schema does not require it
    world.write({result["record"]: json.dumps(record)})

    card = world.json("scorecard")

    keys = ("provider", "raised", "confirmed", "rejected", "foundAlone", "badCitations")
    assert [tuple(map(each.get, keys)) for each in card["models"]] == [
        ("beta", 3, 2, 1, 1, 1),
        ("alpha", 1, 1, 0, 0, 0),
    ]
    keys = ("vendor", "foundAlone", "seriousAlone", "refutedOthers")
    assert [tuple(map(each.get, keys)) for each in card["vendors"]] == [("beta", 1, 1, 0), ("alpha", 0, 0, 1)]
    assert "Cost at least $1.50, tokens at least 1,200" in world.okstra("token-usage").stdout

    record["executionStatus"][0]["usage"] |= {"costUsd": 0.5}  # of alpha, which found nothing alone
    world.write({result["record"]: json.dumps(record)})
    for report in ("stats", "scorecard"):
        words = " ".join(world.okstra(report).stdout.split())
        assert "Cost: at least $0.50." in words
        assert "or $1.50 for each that only it found" in words


def test_a_damaged_task_is_named_and_skipped(world, pair):
    world.okstra("run", FAILURE, "--task-id", "sound", "--quick")
    group = world.root / ".okstra/tasks/general"
    damage = {
        "cut": ("task-manifest.json", '{"schemaVer'),
        "list": ("runs/*/reports/*.json", "[]"),
        "newer": ("runs/*/reports/*.json", '{"schemaVersion": 99}'),
    }
    for name, (pattern, content) in damage.items():
        next(shutil.copytree(group / "sound", group / name).glob(pattern)).write_text(content)

    done = world.okstra("token-usage", "--json")

    usage = json.loads(done.stdout)
    assert list(usage["byTask"]) == ["shop:general:sound"]
    assert [each["taskKey"] for each in usage["unreadable"]] == [f"shop:general:{name}" for name in damage]
    assert done.stderr.count("Skipped") == len(damage)

    shutil.rmtree(group / "sound")
    for command in (["stats"], ["token-usage"], ["scorecard"], ["error-report", "cut"], ["error-zip", "cut"]):
        assert world.okstra(*command).stdout == "No task could be read, so there is nothing to show.\n"


def test_a_project_with_no_runs_is_left_untouched(world):
    for report in (*REPORTS, "error-zip"):
        assert world.okstra(report).stdout
    assert not (world.root / ".okstra").exists()


def test_the_zip_holds_text_only_when_asked_and_never_a_key(world, pair):
    token = "ghp_" + "x1" * 18
    pair.script("beta", analyse={"exit": 7, "stderr": f"cannot parse {CART} with {KEY} or {token}"})
    world.okstra("run", FAILURE, "--quick", code=5)
    env = {"SOME_API_KEY": KEY}

    plain = unzipped(world.json("error-zip", env=env)["path"])
    world.okstra("error-zip", "--include-text", "--output", world.folder / "all.zip", env=env)

    assert '"exitCode": 7' in plain
    assert [word for word in ("weight", "gift", "checkout", str(world.folder), KEY) if word in plain.lower()] == []
    full = unzipped(world.folder / "all.zip")
    assert [word in full for word in (FAILURE, "cannot parse", KEY, token)] == [True, True, False, False]
    assert "exists already" in world.okstra("error-zip", "--output", "cart.py", code=2).stderr
