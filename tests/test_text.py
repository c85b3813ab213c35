import pytest

from okstra.text import counted, digest, duration, first_few, one_line, split_by_size


@pytest.mark.parametrize(
    ("text", "width", "line"),
    [("a\x1b[31m\x07b\u202e\n c", None, "ab c"), ("abcd", 4, "abcd"), ("abcde", 4, "abc…"), ("ab de", 4, "ab…")],
)
def test_a_line_is_printable_and_fits_its_width(text, width, line):
    assert one_line(text, width) == line


def test_a_count_takes_the_right_number_of_its_noun():
    assert [counted(1, "file"), counted(1200, "file"), counted(0, "copy", "copies")] == [
        "1 file",
        "1,200 files",
        "0 copies",
    ]


@pytest.mark.parametrize(
    ("ms", "words"),
    [
        (40, "0.0 s"),
        (9_940, "9.9 s"),
        (9_960, "10 s"),
        (59_700, "1 min 0 s"),
        (3_600_000, "1 h 0 min"),
        (3_720_000, "1 h 2 min"),
    ],
)
def test_durations_carry_over(ms, words):
    assert duration(ms) == words


def test_any_text_has_the_digest_of_its_bytes():
    assert digest("é") == digest("é".encode()) != digest("\udcff")


def test_parts_are_filled_in_order_and_an_item_over_the_limit_stands_alone():
    assert split_by_size([0, 2, 3, 1, 9, 1, 2, 2, 1], int, 5) == [[0, 2, 3], [1], [9], [1, 2, 2], [1]]


@pytest.mark.parametrize(("count", "words"), [(5, "0, 1, 2, 3, 4"), (7, "0, 1, 2, 3, 4 and 2 more")])
def test_of_many_names_five_are_shown_and_the_rest_counted(count, words):
    assert first_few(range(count)) == words
