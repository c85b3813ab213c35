from types import SimpleNamespace

import pytest

from okstra.crosscheck.citations import Checker
from okstra.crosscheck.citations.unshown import Unshown
from okstra.crosscheck.evidence import BRIEF, Citation

CODE = 'function pay(cart) {\n\tconst sum = total(cart);\n\tlog("paid", sum);\n\treturn charge(sum, cart.owner);\n}\n'
PROMPT = ' function pay(cart) {\n+    const sum  =  total(cart);\n{"quote": "log(\\"paid\\", sum);"}\n'


def files(texts):
    return SimpleNamespace(paths=texts.keys, text=texts.get)


@pytest.mark.parametrize(
    ("path", "line", "quote", "counts"),
    [
        ("pay.js", 4, "return charge(sum, cart.owner);", True),
        ("pay.js", 1, "return charge(sum, cart.owner);", False),
        ("pay.js", None, "charge(sum, cart.owner)", True),
        ("pay.js", 4, "4 | return charge(sum, cart.owner);", True),
        ("pay.js", 3, 'log("paid", sum); return charge(sum, cart.owner); }', True),
        ("pay.js", 1, "function pay(cart) {\n...\nreturn charge(sum", True),
        ("pay.js", 2, "const sum = total(cart);", False),
        ("pay.js", 2, "+const sum = total(cart);", False),
        ("pay.js", 2, "2 | const sum = total(cart);", False),
        ("pay.js", 2, "total(cart)", False),
        ("pay.js", 1, "function pay(cart) {\n\tconst sum = total(cart);", False),
        ("pay.js", 1, "function pay(cart) { const sum = total(cart);", False),
        ("pay.js", 1, "function pay(cart) {\n...\n}", False),
        ("pay.js", 3, 'log("paid", sum);', False),
        ("pay.js", 4, "charge", False),
        ("pay.js", 5, "}", False),
        ("pay.js", 4, "", False),
        ("pay.js", 4, "return charge(sum);", False),
        ("gone.js", 1, "return charge(sum, cart.owner);", False),
        (BRIEF, 1, "Payments are lost", False),
    ],
)
def test_only_a_true_quote_that_could_not_come_from_the_prompt_counts(path, line, quote, counts):
    code = files({"pay.js": CODE})
    evidence = Checker(code, documents={BRIEF: "Payments are lost"}).check(Citation(path=path, line=line, quote=quote))
    assert Unshown(code, PROMPT).quoted_in(evidence) is counts


def test_a_file_that_is_shown_whole_is_trivial_or_is_no_text_has_nothing_to_quote():
    texts = {"a.js": "function pay(cart) {\n}\n", "b.js": "\n", "logo.png": "PNG image\0data here", "pay.js": CODE}
    assert list(Unshown(files(texts), PROMPT).paths()) == ["pay.js"]
