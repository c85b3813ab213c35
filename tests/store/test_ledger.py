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
