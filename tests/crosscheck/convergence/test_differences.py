import pytest

from okstra.crosscheck.convergence.replay import differences


@pytest.mark.parametrize(
    ("stored", "rebuilt", "words"),
    [
        ({"a": None}, {}, "a is null in the record, and absent when rebuilt."),
        ({}, {"a": None}, "a is absent in the record, and null when rebuilt."),
        ({"a": {}}, {"a": []}, "a is {} in the record, and [] when rebuilt."),
        ({"a": []}, {"a": "결제"}, 'a is [] in the record, and "결제" when rebuilt.'),
    ],
)
def test_a_missing_key_or_a_value_of_another_kind_is_a_difference(stored, rebuilt, words):
    assert list(differences(stored, rebuilt)) == [words]


def test_long_values_are_shown_where_they_differ():
    (words,) = differences({"a": f"{'x' * 200} one  {'y' * 200}"}, {"a": f"{'x' * 200} one {'y' * 200}"})

    assert "x one  y" in words
    assert "x one y" in words
    assert len(words) < 220
