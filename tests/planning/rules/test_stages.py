from okstra.planning.rules.stages import cycle, in_order, ready, stage_keys, upstream, with_downstream
from tests.support.plans import stage

DIAMOND = [stage(1, 4), stage(2, 4), stage(3, 1, 2), stage(4), stage(5)]


def test_a_stage_comes_after_all_that_it_depends_on():
    order = [each.number for each in in_order(DIAMOND)]
    assert order.index(4) < order.index(1) < order.index(3)
    assert upstream(DIAMOND) == {1: {4}, 2: {4}, 3: {1, 2, 4}, 4: set(), 5: set()}


def test_downstream_is_all_that_builds_on_a_stage():
    assert with_downstream(DIAMOND, [2]) == {2, 3}
    assert with_downstream(DIAMOND, [4]) == {1, 2, 3, 4}


def test_a_stage_is_ready_once_all_beneath_it_are_finished():
    assert ready(DIAMOND, []) == [4, 5]
    assert ready(DIAMOND, [4, 1]) == [2, 5]


def test_a_cycle_is_named_in_the_order_of_waiting():
    assert cycle(DIAMOND) == []
    assert cycle([stage(1, 2), stage(2, 3), stage(3, 1)]) == [1, 2, 3, 1]


def test_a_key_changes_with_the_stage_and_with_anything_beneath_it():
    before = stage_keys(DIAMOND)
    after = stage_keys([stage(1, 4, rollback="Drop it."), *DIAMOND[1:]])
    assert [number for number in sorted(before) if before[number] != after[number]] == [1, 3]


def test_a_stage_lists_each_of_its_files_once():
    assert stage(1, steps=3).model_dump(mode="json")["files"] == [{"path": "part1.py", "action": "create"}]
