import pytest

from okstra.model.errors import Damaged
from okstra.model.manifest import NamedText
from okstra.store.ledger import Ledger


def test_a_torn_last_line_loses_neither_what_came_before_nor_what_comes_after(tmp_path):
    ledger = Ledger(tmp_path / "ledger.jsonl", NamedText)
    ledger.append(NamedText(name="before", text="a\u2028b"))
    with ledger.path.open("a") as file:
        file.write('{"name": "to')

    ledger.append(NamedText(name="after", text=""))

    assert [entry.name for entry in ledger] == ["before", "after"]
    assert [entry.name for entry in ledger.tail(35)] == ["after"]


WHOLE = '{"name":"Zoë \\"\\u2028","text":"x","more":[-1.5e3,true,null,{}]}'.encode()


@pytest.mark.parametrize("zeros", [b"", b"\0" * 9])
def test_a_line_may_be_torn_at_any_byte_and_more_than_once(tmp_path, zeros):
    ledger = Ledger(tmp_path / "ledger.jsonl", NamedText)
    for size in range(len(WHOLE)):
        torn = WHOLE[:size] + zeros
        ledger.path.write_bytes(b"\n".join([WHOLE, torn, torn, WHOLE, torn]))
        assert len(list(ledger)) == 2


@pytest.mark.parametrize("rest", [b"", WHOLE + b"\n"])
@pytest.mark.parametrize(
    "line", [b'{"nme":"a","text":""}', b"<<<<<<< HEAD", WHOLE[1:], WHOLE + b"x", WHOLE.replace(b"x", b"\0"), b'["a"']
)
def test_any_other_invalid_line_is_named(tmp_path, line, rest):
    ledger = Ledger(tmp_path / "ledger.jsonl", NamedText)
    ledger.path.write_bytes(WHOLE + b"\n" + line + b"\n" + rest)
    with pytest.raises(Damaged, match=r"Line 2 of .*ledger\.jsonl"):
        list(ledger)


def test_a_tail_begins_with_its_first_whole_line_and_line_endings_do_not_matter(tmp_path):
    ledger = Ledger(tmp_path / "ledger.jsonl", NamedText)
    ledger.path.write_bytes((WHOLE + b"\r\n") * 2 + b"\r\n")
    assert [len(ledger.tail(len(WHOLE) + extra)) for extra in (3, 4, 9, 999)] == [0, 1, 1, 2]
