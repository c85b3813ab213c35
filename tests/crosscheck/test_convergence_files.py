import json

import pytest

from okstra.crosscheck.convergence_files import apply_round, finalize, group, plan_round, seed, validate
from okstra.model.errors import Refused

GROUP = {"findingId": "F-001", "originWorker": "claude"}
GROUPS = {"workers": [{"workerId": "claude"}, {"workerId": "codex"}], "groups": [GROUP]}
RESULTS = {
    "round": 1,
    "dispatches": [{"worker": "codex", "status": "completed"}],
    "votes": [{"findingId": "F-001", "worker": "codex", "verdict": "agree"}],
}


class StateFiles:
    def __init__(self, folder):
        self.folder = folder
        self.groups, self.work, self.plan, self.results, self.final = (folder / f"{name}.json" for name in "gwprf")
        self.groups.write_text(json.dumps(GROUPS))
        self.results.write_text(json.dumps(RESULTS))

    def seed(self, restart=False, migrations=None):
        return seed(self.groups, self.work, self.final, migrations, restart=restart)

    def vote(self):
        self.seed()
        plan_round(self.work, self.plan)
        apply_round(self.work, self.plan, self.results)

    def finish(self):
        self.vote()
        finalize(self.work, self.final)

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def archived(self, folder="migrations"):
        return sorted(path.read_bytes() for path in self.folder.glob(f"{folder}/*"))

    def refuses(self, step, problem):
        before = self.files()
        with pytest.raises(Refused, match=problem):
            step()
        assert self.files() == before


@pytest.fixture
def stored(tmp_path):
    return StateFiles(tmp_path)


def test_seeding_creates_then_resumes_then_reuses_and_keeps_the_votes(stored):
    assert stored.seed() == "create-work"
    stored.vote()
    voted = stored.files()
    assert stored.seed() == "resume-work"
    assert stored.files() == voted
    finalize(stored.work, stored.final)
    stored.work.unlink()
    assert stored.seed() == "reuse-final"
    assert not stored.work.exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda old: old[:40],
        lambda old: b"",
        lambda old: b"\xff\x00\xfe",
        lambda old: b"{}",
        lambda old: old.replace(b"full-consensus", b"contested"),
    ],
)
def test_a_damaged_work_state_is_refused_until_a_restart_archives_it(stored, damage):
    stored.vote()
    damaged = damage(stored.work.read_bytes())
    stored.work.write_bytes(damaged)
    stored.refuses(stored.seed, "--restart-from-round0")
    stored.refuses(lambda: plan_round(stored.work, stored.plan), "--restart-from-round0")
    stored.refuses(lambda: finalize(stored.work, stored.final), "--restart-from-round0")
    assert validate(stored.work, final=False)
    assert stored.seed(restart=True, migrations=stored.folder / "old") == "restart-round0"
    assert stored.archived("old") == [damaged]
    assert plan_round(stored.work, stored.plan).round == 1


def test_a_damaged_final_is_archived_without_being_asked_and_no_archive_overwrites_another(stored):
    for content in (b"first", b"second"):
        stored.final.write_bytes(content)
        stored.work.unlink(missing_ok=True)
        assert stored.seed() == "restart-round0"
    assert stored.archived() == [b"first", b"second"]


def test_a_damaged_final_does_not_cost_the_votes_of_a_sound_work_state(stored):
    stored.finish()
    stored.final.write_bytes(b"torn")
    assert stored.seed() == "resume-work"
    assert stored.archived() == [b"torn"]
    assert finalize(stored.work, stored.final).total_rounds == 1


def test_nothing_is_archived_while_the_work_state_is_refused(stored):
    stored.work.write_text("torn")
    stored.final.write_text("torn too")
    stored.refuses(stored.seed, "--restart-from-round0")


def test_a_restart_archives_sound_states_too_so_that_the_old_final_is_not_reused(stored):
    stored.finish()
    old = sorted([stored.work.read_bytes(), stored.final.read_bytes()])
    assert stored.seed(restart=True) == "restart-round0"
    assert stored.archived() == old
    assert stored.seed() == "resume-work"


@pytest.mark.parametrize("reach", [StateFiles.vote, StateFiles.finish])
@pytest.mark.parametrize(
    "change", [{"groups": [GROUP | {"summary": "Other"}]}, {"config": {"adversarial": True}}, {"taskKey": "other"}]
)
def test_a_state_for_other_groups_is_neither_resumed_nor_reused(stored, reach, change):
    reach(stored)
    stored.groups.write_text(json.dumps(GROUPS | change))
    stored.refuses(stored.seed, "other groups.*--restart-from-round0")


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "valid dictionary"),
        ({"groups": None}, "groups: Field required"),
        ({"config": {"effectiveMaxRounds": 4}}, "effectiveMaxRounds: .* less than or equal to 3"),
        ({"config": {"effectiveMaxRounds": 0}}, "effectiveMaxRounds: .* greater than or equal to 1"),
        ({"workers": [{"workerId": "claude", "audience": "analyst"}]}, "workers.0.audience"),
        ({"groups": [{"findingId": "F-001"}]}, "F-001 has no source"),
        ({"groups": [GROUP | {"sourceItems": ["claud:1"]}]}, "claud as a source, who is not in workers"),
        ({"groups": [GROUP, GROUP]}, "used twice"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_groups_are_refused_even_on_a_restart(stored, content, problem):
    stored.finish()
    stored.groups.write_text(content if isinstance(content, str) else json.dumps(GROUPS | content))
    stored.refuses(lambda: stored.seed(restart=True), problem)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_read_the_same_with_nulls_unknown_keys_and_windows_habits(stored, encoding):
    stored.seed()
    loose = GROUPS | {"extra": 1, "config": None, "groups": [GROUP | {"ticketIds": None, "severity": "?", "votes": 3}]}
    stored.groups.write_text(json.dumps(loose, indent=2), encoding=encoding, newline="\r\n")
    assert stored.seed() == "resume-work"


def test_no_step_writes_over_its_own_input(stored):
    stored.vote()
    stored.refuses(lambda: plan_round(stored.work, stored.work), "named twice")
    stored.refuses(lambda: finalize(stored.work, stored.work), "named twice")
    stored.refuses(lambda: seed(stored.groups, stored.groups, None, None, restart=True), "named twice")
    stored.refuses(lambda: group(stored.groups, stored.groups), "named twice")


def test_a_state_is_valid_only_as_its_own_kind(stored):
    stored.vote()
    assert validate(stored.work, final=False) == []
    assert validate(stored.work, final=True)
    stored.refuses(lambda: validate(stored.final, final=True), "Cannot read the final state")


def test_a_groups_origin_is_its_first_source_in_the_order_in_which_workers_appear(stored):
    findings = [("codex", 1, "The lock leaks"), ("claude", 1, "The total is wrong"), ("codex", 2, "The total is wrong")]
    stored.results.write_text(json.dumps({"findings": [{"worker": w, "id": n, "title": t} for w, n, t in findings]}))
    groups = group(stored.results, stored.groups).groups
    assert [each.source_items for each in groups] == [["codex:1"], ["codex:2", "claude:1"]]


@pytest.mark.parametrize(
    ("findings", "problem"),
    [([{"worker": "a", "id": "1", "title": "x"}] * 2, "a:1 twice"), ([{"worker": "a", "id": "1"}], "findings.0.title")],
)
def test_bad_findings_are_refused(stored, findings, problem):
    stored.results.write_text(json.dumps({"findings": findings}))
    stored.refuses(lambda: group(stored.results, stored.groups), problem)
