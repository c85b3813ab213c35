import json
from pathlib import Path

import pytest

from okstra.model.diff import FileChange
from okstra.model.questions import ApprovalReply, Response, UserReply
from okstra.report.blocks import ApprovalForm, Bar, Bars, CodeListing, Facts, Graph, Mono, Node, Table
from okstra.report.html import render_html
from okstra.report.sections.change import diff_of
from okstra.report.sections.findings import standing_findings
from tests.support.browser import chromium, visit
from tests.support.records import cited, finding, full_deliverable, full_record, question, record
from tests.support.scripted import FAILURE, writes

pytestmark = pytest.mark.slow
TASK = "shop:billing:gift-card"
ASKING = record(clarification_items=[question(1), question(2, options=[]), question(3)])
CONTRASTS = """() => {
  const canvas = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
  const luminance = (layers) => {
    for (const colour of layers) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => (e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : []);
  return [...document.querySelectorAll("body *")].map((e) => {
    const ratio = luminance([getComputedStyle(e).color]) / luminance(behind(e));
    return e.textContent.trim() ? Math.max(ratio, 1 / ratio) : 21;
  });
}"""
SHOWS_THAT_IT_SCROLLS = "(e) => e.scrollWidth > e.clientWidth && getComputedStyle(e).backgroundImage != 'none'"


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def opened(browser, tmp_path):
    def open_report(made, deliverable=(), **options):
        (tmp_path / "report.html").write_text(render_html(made, deliverable), encoding="utf-8")
        return visit(browser, tmp_path / "report.html", **options)

    return open_report


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return Response.model_validate_json(download.value.path().read_bytes())


def test_the_page_fetches_nothing(opened):
    with opened(full_record(), full_deliverable()) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.reload()
        assert requests == [page.url]
        assert "default-src 'none'" in page.get_attribute("meta[http-equiv]", "content")


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_all_text_has_contrast(opened, scheme, is_dark):
    with opened(full_record(), full_deliverable(), color_scheme=scheme) as page:
        red = page.evaluate("Number(getComputedStyle(document.documentElement).backgroundColor.match(/\\d+/)[0])")
        assert (red < 128) is is_dark
        assert min(page.evaluate(CONTRASTS)) >= 4.5


def test_nothing_is_wider_than_a_phone(opened):
    long = "very_long_name/" * 20
    made = record(
        [finding(title=long, detail=f"`{long}`", evidence=[cited(path=long)])],
        header={"task_key": long, "title": long},
        verdict={"next_step": long, "verdict_token": long},
        clarification_items=[question(options=[{"id": long, "label": long}])],
    )
    stages = Graph(long, [Node(f"S{n}", long) for n in range(20)], [("S0", f"S{n}") for n in range(1, 20)])
    figures = [stages, Bars("", [Bar(long, 9)], 5), Table([long], [[Mono(long)]]), Facts([(long, long)])]
    for shown in ((made, figures), (full_record(), full_deliverable())):
        with opened(*shown, viewport={"width": 360, "height": 800}) as page:
            page.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_diff_has_contrast_and_fits_a_phone(opened, scheme):
    patch = f"@@ -1 +1 @@\n-return 'a', 1  # old\n+return 'b', 2  # {'new' * 90}\n"
    files = [FileChange(path="very_long_name/" * 20 + "a.py", status="modified", patch=patch)]
    with opened(record(), diff_of(files), color_scheme=scheme, viewport={"width": 360, "height": 800}) as page:
        assert page.locator("ins").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator(".diff pre").evaluate(SHOWS_THAT_IT_SCROLLS)
        assert min(page.evaluate(CONTRASTS)) >= 4.5


def test_on_a_phone_the_list_of_findings_is_whole_and_cited_lines_show_that_they_scroll(opened):
    made = record([finding(number, title="ctx.get_parameter_source_of(param.name) is None") for number in (1, 2)])
    listing = CodeListing("Cited", "a.py", [f"total = {'weight + ' * 20}1"], 1)
    with opened(made, [standing_findings(made, listed=True), listing], viewport={"width": 360, "height": 800}) as page:
        assert page.locator(".table").first.evaluate("(e) => e.scrollWidth == e.clientWidth")
        assert page.locator("figure", has_text="Cited").last.locator("pre").evaluate(SHOWS_THAT_IT_SCROLLS)


def test_print_unfolds_everything(opened):
    with opened(full_record()) as page:
        shows = "document.querySelector('#F-006').checkVisibility()"
        assert not page.evaluate(shows)
        page.emulate_media(media="print")
        assert page.evaluate(shows)


def test_without_scripts_a_form_shows_its_command(opened):
    with opened(ASKING, [ApprovalForm("abc")], java_script_enabled=False) as page:
        assert page.get_by_text(f"okstra answer {TASK} C-002 TEXT").is_visible()
        assert page.get_by_text(f"okstra approve {TASK}").is_visible()
        assert page.get_by_role("button").count() == 0


def test_only_the_answers_given_are_saved(opened):
    with opened(ASKING) as page:
        page.get_by_role("button", name="Save answers").click()
        assert page.get_by_text("Choose an option or write an answer first.").is_visible()
        page.locator("#C-001").get_by_text("Never tax them").click()
        page.locator("#C-002 textarea").fill('유럽만 "EU"\nonly')
        answers = [UserReply(id="C-001", option="exempt"), UserReply(id="C-002", text='유럽만 "EU"\nonly')]
        assert saved(page, "Save answers") == Response(task_key=TASK, answers=answers)
        assert page.get_by_text("okstra answer --file ~/Downloads/okstra-answers-gift-card.json").is_visible()


def test_a_question_that_takes_several_picks_saves_them_all(opened):
    with opened(record(clarification_items=[question(several=True)])) as page:
        for box in page.get_by_role("checkbox").all():
            box.check()
        assert saved(page, "Save answers").answers == [UserReply(id="C-001", option="exempt, standard")]


def test_an_approval_needs_its_option_and_names_the_plan(opened):
    with opened(ASKING, [ApprovalForm("abc", [("a", "Guard it"), ("b", "Model it")])]) as page:
        assert not page.evaluate("document.querySelector('form[data-plan]').checkValidity()")
        page.get_by_text("Model it").click()
        approval = ApprovalReply(plan_digest="abc", option="b")
        assert saved(page, "Save approval") == Response(task_key=TASK, approval=approval)


def test_an_answer_goes_from_the_click_to_the_ledger(browser, world, pair):
    options = [{"label": "Nothing"}, {"label": "A gram"}]
    pair.script("alpha", write=writes(questions=[{"statement": "Weight?", "findingId": "F-001", "options": options}]))
    waiting = world.json("run", FAILURE, code=3)

    with visit(browser, Path(waiting["html"])) as page:
        page.get_by_text("A gram").click()
        page.locator("textarea").fill("Finance said so.")
        with page.expect_download() as download:
            page.get_by_role("button", name="Save answers").click()
        download.value.save_as(world.folder / "response.json")
    world.okstra("answer", "--file", world.folder / "response.json")

    [ledger] = world.root.rglob("questions.jsonl")
    answer = json.loads(ledger.read_text().splitlines()[-1])["answer"]
    assert (answer["option"], answer["text"], answer["via"]) == ("2", "Finance said so.", "file")
