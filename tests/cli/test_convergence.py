import json

FINDINGS = [
    {"worker": "claude", "id": "1.1", "title": "The total ignores gift cards", "path": "cart.py", "line": 3},
    {"worker": "claude", "id": "1.2", "title": "The lock is leaked", "detail": "An exception passes release."},
    {"worker": "codex", "id": "F-1", "title": "Gift cards are ignored in the total", "tickets": []},
]
RESULTS = {
    "round": 1,
    "dispatches": [{"worker": "codex", "status": "completed", "durationMs": 1200.4}],
    "votes": [
        {"findingId": "F-001", "worker": "codex", "verdict": "agree"},
        {"findingId": "F-002", "worker": "codex", "verdict": "disagree", "basis": "counter-evidence"},
    ],
}
GAPS = {
    "gaps": [{"findingId": "G-001", "summary": "Refunds were not looked at"}],
    "dispatches": [{"worker": "claude", "status": "completed"}, {"worker": "codex", "status": "timeout"}],
    "votes": [{"findingId": "G-001", "worker": "claude", "verdict": "agree"}],
}


def test_an_orchestrator_goes_from_findings_to_a_validated_final_state(quickly, world):
    def run(line, code=0):
        done = world.okstra("convergence", *line.split(), code=code)
        return (done.stdout + done.stderr).strip()

    def read(name):
        return json.loads((world.root / name).read_text())

    world.write({"in": json.dumps({"findings": FINDINGS}), "r": json.dumps(RESULTS), "gaps": json.dumps(GAPS)})
    assert run("group --findings in --groups g") == "Findings: 3, groups: 2"
    assert run("seed --groups g --work-state w") == "create-work"
    seeded = read("w")
    assert run("plan-round --work-state w --plan p") == "dispatch"
    assert read("w") == seeded
    assert read("p") == {
        "action": "dispatch",
        "round": 1,
        "dispatches": [{"worker": "codex", "findingIds": ["F-001", "F-002"]}],
        "skippedWorkers": [{"worker": "claude", "reason": "no items to verify"}],
    }

    assert run("apply-round --work-state w --plan p --results r") == "Round 1: 2 resolved, 0 still queued"
    voted = read("w")
    assert "The plan is stale" in run("apply-round --work-state w --plan p --results r", code=2)
    assert read("w") == voted
    assert run("apply-critic-gaps --work-state w --results gaps") == "Gaps supported: 1 of 1"
    assert run("validate --state w --kind work") == "valid"

    assert run("finalize --work-state w --output f") == "converged"
    final = read("f")
    assert [(each["originEvidence"], each["classification"], each["unverified"]) for each in final["findings"]] == [
        ("cart.py:3", "full-consensus", False),
        (None, "worker-unique", False),
        (None, "full-consensus", False),
    ]
    assert (final["totalRounds"], final["round2SkippedReason"]) == (1, "queue-empty")
    assert run("validate --state f --kind final") == "valid"

    world.write({"f": json.dumps(final | {"totalRounds": 2})})
    assert run("validate --state f --kind final", code=1) == "totalRounds is 2 in the record, and 1 when rebuilt."
    restart = "seed --groups g --work-state w --final-state f --migration-dir old --restart-from-round0"
    assert run(restart) == "restart-round0"
    assert len(list((world.root / "old").iterdir())) == 2
