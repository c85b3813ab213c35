import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okstra.insight.rules.schedule import days_in, estimate, timing


@pytest.mark.parametrize(
    ("words", "days"),
    [
        *[("3", 3), ("3d", 3), ("1 Day", 1), ("4h", 0.5), ("1,5 days", 1.5), ("1w 2d", 7), ("2–3 days", 3)],
        *[("~2 weeks", 10), ("Medium", 2), ("M", 2), ("xl", 10)],
        *[(words, None) for words in ("soon", "0", "-1", "5 points", "2 days or so", "99999", "1e9", "2026-03-01")],
    ],
)
def test_an_effort_is_read_as_people_write_it_or_not_at_all(words, days):
    assert days_in(words) == days


@pytest.mark.parametrize(
    ("stated", "stages", "by_agents", "expected"),
    [
        ("3d", 4, False, (3, "brief")),
        ("large", 4, True, (2, "plan")),
        ("large", None, True, (5, "candidate")),
        (None, 0, False, (0.5, "plan")),
        ("soon", None, False, (1, "assumed")),
    ],
)
def test_the_best_known_effort_is_taken(stated, stages, by_agents, expected):
    effort = estimate(stated, stages, by_agents=by_agents)

    assert (effort.days, effort.basis) == expected


@given(st.lists(st.tuples(st.integers(1, 9), st.sets(st.integers(0, 9))), max_size=10))
def test_no_task_starts_early_and_the_critical_path_fills_the_whole_time(tasks):
    days = {f"t{9 - number}": length / 2 for number, (length, _) in enumerate(tasks)}
    after = {
        f"t{9 - number}": [f"t{9 - n}" for n in earlier if n < number] for number, (_, earlier) in enumerate(tasks)
    }

    starts, length, path = timing(days, after)

    order = list(starts)
    for name in days:
        assert all(starts[each] + days[each] <= starts[name] for each in after[name])
        assert all(order.index(each) < order.index(name) for each in after[name])
        assert starts[name] + days[name] <= length
    assert sum(days[name] for name in path) == length
    assert all(earlier in after[later] for earlier, later in itertools.pairwise(path))
