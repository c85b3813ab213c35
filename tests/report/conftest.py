import pytest

from tests.report.reading import read_html, read_markdown


@pytest.fixture(params=[read_html, read_markdown], ids=["html", "markdown"])
def read(request):
    return request.param
