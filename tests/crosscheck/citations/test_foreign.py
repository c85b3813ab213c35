import pytest

from okstra.crosscheck.citations import Checker
from okstra.crosscheck.evidence import Citation
from okstra.review.rules.outside import findings_in_sarif
from tests.support.files import MemoryFiles

NAMES = ("cart.py", "src/shop/tax.py", "src/utils.py", "web/index.js", "api/index.js", "docs/my notes.xyz", "passwd")


def checker():
    return Checker(MemoryFiles({name: f"import os\nopen('{name}')\n" for name in NAMES}), roots=["/home/me/shop"])


@pytest.mark.parametrize(
    ("path", "quote", "meant"),
    [
        ("/app/cart.py", "open('cart.py')", "cart.py"),
        ("/home/runner/work/shop/shop/cart.py", "", "cart.py"),
        ("C:\\work\\shop\\src\\utils.py", "", "src/utils.py"),
        ("\\\\host\\share\\web\\index.js", "", "web/index.js"),
        ("file:///D:/a/docs/my%20notes.xyz", "", "docs/my notes.xyz"),
        ("~/code/shop/src/utils.py", "", "src/utils.py"),
        ("/app/utils.py", "", "src/utils.py"),
        ("/app/index.js", "open('api/index.js')", "api/index.js"),
        ("/srv/web/index.js", "open('api/index.js')", "api/index.js"),
        ("/opt/billing/utils.py", "open('src/utils.py')", "src/utils.py"),
        ("/usr/lib/python3.12/site-packages/shop/tax.py", "", "src/shop/tax.py"),
    ],
)
def test_a_place_on_another_machine_is_mapped_and_says_so(path, quote, meant):
    found = checker().check(Citation(path=path, line=2, quote=quote))

    assert (found.label, found.mapped, found.claimed.path) == (f"{meant}:2", True, path)
    assert found.status == ("relocated" if quote else "unquoted")


@pytest.mark.parametrize(
    ("path", "quote"),
    [
        ("/app/index.js", ""),
        ("/app/index.js", "import os"),
        ("/opt/billing/utils.py", ""),
        ("/venv/lib/python3.12/site-packages/requests/utils.py", "import os"),
        ("/app/node_modules/express/index.js", "open('web/index.js')"),
        ("/usr/local/lib/python3.12/email/utils.py", "import os"),
        ("C:\\Python312\\Lib\\email\\utils.py", "import os"),
        ("/etc/passwd", "import os"),
        ("/home/me/shop/lib/cart.py", ""),
    ],
)
def test_a_place_in_doubt_or_in_other_code_is_not_mapped(path, quote):
    found = checker().check(Citation(path=path, line=1, quote=quote))

    assert (found.status, found.mapped) == ("missing", False)


def test_a_mapped_place_must_still_hold_its_quote():
    assert checker().check(Citation(path="/app/cart.py", line=2, quote="close(it)")).status == "mismatch"


def test_stack_traces_and_sarif_are_mapped_alike():
    place = {"artifactLocation": {"uri": "file:///C:/ci/src/utils.py"}, "region": {"startLine": 2}}
    [finding] = findings_in_sarif({"runs": [{"results": [{"locations": [{"physicalLocation": place}]}]}]})

    found = checker().check_all(finding.evidence, 'File "/app/cart.py", line 2, in f\nat g (/srv/web/index.js:1:5)')

    assert [each.label for each in found if each.mapped] == ["src/utils.py:2", "cart.py:2", "web/index.js:1"]


def test_the_line_under_a_frame_of_a_traceback_is_its_quote():
    trace = (
        '  File "/app/index.js", line 2, in f\n    open(\'api/index.js\')\n  File "/app/cart.py", line 2\n    older()\n'
    )

    found = [(each.label, each.status) for _, each in checker().check_text(trace)]

    assert found == [("api/index.js:2", "relocated"), ("cart.py:2", "unquoted")]
