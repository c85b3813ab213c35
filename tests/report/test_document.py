import pytest

from okstra.report.html import render_html
from okstra.report.markdown import render_markdown
from tests.support.records import full_deliverable, full_record


@pytest.mark.parametrize("render", [render_html, render_markdown])
def test_each_finding_appears_once(render):
    assert render(full_record(), full_deliverable()).count("Rounding can leave the total a cent short.") == 1
