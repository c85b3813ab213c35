"""`okstra ui`. The tests share one project, its server and a browser, and each has tasks of its own there."""

import json
import os
import re
import signal
import socket
from html import unescape

import psutil
import pytest

from tests.support.browser import chromium, served, visit
from tests.support.building import TAKEN_IN, WRITE_UP, approve_plan, script
from tests.support.fixing import RIGHT, WRONG, found, limit, tax
from tests.support.planning import drafts
from tests.support.plans import draft, stage
from tests.support.processes import eventually
from tests.support.scripted import ANALYSE, ASKS, CART, CRASH, FAILURE, USUAL, Agents
from tests.support.terminal import terminal
from tests.support.world import World

pytestmark = pytest.mark.slow

TASKS, REVIEW = "/tasks/general", "/tasks/_reviews/review-main"
REPLY = json.dumps({"answers": [{"id": "C-001", "option": "2"}]})


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("web").resolve())
    world.env["TZ"] = "Asia/Seoul"
    world.provide("bwrap")
    world.commit({"cart.py": RIGHT + CART})
    world.agents = Agents(world)
    world.agents.add("alpha", write=ASKS)
    world.agents.add("beta")
    world.agents.add("coder", {"read_only": False})
    world.configure('workers = "alpha,beta,report-writer"\nexecutor = "coder"\nsandbox = false')
    world.okstra(*ANALYSE, "--task-id", "asked", code=3)
    return world


@pytest.fixture
def agents(shop):
    """The shop's agents, as they were before any test gave them a script."""
    shop.agents.script("alpha", **USUAL | {"write": ASKS})
    shop.agents.script("beta", **USUAL)
    return shop.agents


@pytest.fixture(scope="module")
def site(shop):
    with served(shop) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def go(tmp_path):
    """A file for agents and commands to wait for."""
    yield tmp_path / "go"
    (tmp_path / "go").touch()


def until(path):
    return f"while [ ! -e {path} ]; do sleep 0.1; done"


def button(within, name):
    return within.get_by_role("button", name=name)


def link(within, name):
    return within.get_by_role("link", name=name).first


def go_ahead(within, name, calls):
    button(within, name).click()
    within.locator(".calls:visible").get_by_text(calls).wait_for()
    button(within, "Go ahead").dblclick()


def on_the_first_screen(control):
    return control.bounding_box()["y"] + control.page.evaluate("scrollY") < 720


def shows(page, words):
    page.locator(".opening").get_by_text(words).first.wait_for()


def words_on(site, path):
    page = site.fetch(path)[1].partition("<main>")[2].partition("</main>")[0]
    return " ".join(unescape(re.sub("<[^>]*>", " ", page)).split())


def test_a_task_is_followed_through_a_cap_a_death_and_a_question(shop, agents, site, browser, go):
    analyses = len(agents.calls("analyse"))
    agents.script("alpha", write=[ASKS[0] | {"shell": until(go)}, ASKS[1]])

    with visit(browser, site.address()) as page:
        shop.okstra(*ANALYSE, "--task-id", "capped", "--max-calls", "2", code=3)
        page.locator("section", has_text="Waiting for you").locator("tr", has_text="capped").locator("a").click()
        page.get_by_label("Cap on calls").fill("20")
        page.evaluate("window.neverReloaded = true")
        go_ahead(page, "Resume the run", "It pauses at 20 calls")
        shows(page, "Waiting for report-writer (write")
        os.kill(int((shop.root / ".okstra/tasks/general/capped/.locks/run").read_text()), signal.SIGKILL)
        shows(page, "The run has died")
        go.touch()
        go_ahead(page, "Resume the run", "not made again")

        assert on_the_first_screen(link(page, "Answer C-001"))
        page.get_by_label("Ship them free").check()
        page.locator("textarea").fill("Finance said so.")
        shop.okstra("set-work-status", "capped", "blocked")
        shows(page, "blocked")
        assert page.evaluate("document.activeElement.value") == "Finance said so."
        button(page, "Send answers").click()
        button(page, "Resume the run").wait_for()
        assert page.evaluate("window.neverReloaded && document.activeElement !== document.body")

        link(page, "Read the report").click()
        page.locator("#C-001").get_by_text("Finance said so.").wait_for()
        assert button(page, "Send answers").count() == page.get_by_text("waiting for you").count() == 0
        go_ahead(page, "Resume the run", "At most")
        link(page, "Read the latest report").click()
        page.get_by_role("heading", name="As you decided.").wait_for()

    answer = shop.json("task-show", "capped")["questions"][0]["answer"]
    assert (answer["option"], answer["via"], len(agents.calls("analyse")) - analyses) == ("2", "web", 2)


def test_a_plan_is_approved_as_it_was_shown_and_followed_to_its_branch(shop, agents, site, browser, go):
    approve_plan(shop, agents, approve=False)
    plan = draft(stage(1), supersessionLedger=TAKEN_IN, conformanceScripts=[script("print(1)")])
    agents.script("alpha", write=[drafts(plan), WRITE_UP | {"shell": until(go)}])
    shop.okstra("revise", "t", "Do it otherwise", "--no-plan-verification")

    assert "This plan has been replaced" in words_on(site, f"{TASKS}/t/implementation-planning/1")
    assert "1 stage, 1 file, 2 commands" in words_on(site, f"{TASKS}/t/implementation-planning/2")
    status, said = site.fetch(f"{TASKS}/t", json.dumps({"approval": {"planDigest": "stale"}}))
    assert (status, "another version" in said) == (400, True)

    with visit(browser, site.address()) as page:
        page.locator("tr", has_text="needs your approval").get_by_role("link").click()
        link(page, "Read the plan").click()
        assert on_the_first_screen(button(page, "Approve this plan"))
        page.get_by_label("recommended").check()
        button(page, "Approve this plan").click()
        shows(page, "You have approved this plan")
        assert button(page, "Approve this plan").count() == 0

        go_ahead(page, "Start implementation", "coder")
        link(page, "The task").click()
        shows(page, "ready for final verification")
        page.locator(".diff summary").click()
        page.evaluate("window.neverReloaded = true")

        with shop.start("next", "t", "--until", "release-handoff") as onwards:
            try:
                shows(page, "Waiting for report-writer")
                assert page.locator(".opening button").count() == 0
            finally:
                go.touch()
                onwards.communicate()
        shows(page, "ready to be handed off")
        shows(page, "The work is accepted")
        assert page.evaluate("window.neverReloaded && !document.querySelector('.diff').open")
        assert page.locator(".diff ins").text_content() == "+print(1)\n"

    assert len(agents.calls("implement")) == 1


def test_a_review_is_read_and_acted_on_and_nothing_is_done_twice(shop, agents, site, browser):
    shop.write({"cart.py": WRONG + CART})
    agents.script("alpha", write={"answer": {"summary": "Two constants."}}, ask={"answer": {"answer": "<b>All</b>."}})
    found(shop, agents, tax(), limit())
    [record] = shop.root.glob(".okstra/reviews/**/*.data.json")
    written = record.read_bytes()

    with visit(browser, site.address(REVIEW)) as page:
        assert on_the_first_screen(page.locator("tr", has_text="TAX is wrong"))
        page.locator(".diff [role=note]", has_text="TAX is wrong").get_by_role("link").click()
        page.locator("article:target", has_text="TAX is wrong").wait_for()
        taxed, limited = (page.locator("article", has_text=f"{name} is wrong") for name in ("TAX", "LIMIT"))
        other = page.context.new_page()
        other.goto(page.url)
        button(other, "Make the fix").click()
        button(other, "Go ahead").wait_for()

        taxed.get_by_text("Ask…").click()
        taxed.get_by_label("Your question").fill("--Who pays?")
        limited.get_by_text("Dismiss…").click()
        limited.get_by_label("Why").fill("One is the law")
        go_ahead(limited, "Continue", "No model is called")
        page.get_by_role("heading", name="1 problem of medium severity").wait_for()
        limited.get_by_text("Dismissed by the user").wait_for()
        assert re.search("1 problem of medium .* dismissed LIMIT is wrong", words_on(site, REVIEW))
        go_ahead(taxed, "Continue", "At most 1 call")
        taxed.get_by_text("<b>All</b>.").wait_for()
        agents.script("alpha", ask=CRASH)
        taxed.get_by_text("Ask…").click()
        taxed.get_by_label("Your question").fill("Since when?")
        go_ahead(taxed, "Continue", "At most 1 call")
        taxed.locator(".notice", has_text="Your question got no answer").get_by_text("it fell over").wait_for()

        button(other, "Go ahead").click()
        other.get_by_text("nothing was done").wait_for()
        other.close()
        go_ahead(taxed, "Fix…", "TAX is wrong")
        go_ahead(page, "Apply the fix", "cart.py")
        shows(page, "You have applied fix 1")
        go_ahead(limited, "Take the dismissal back", "counts again")
        page.get_by_role("heading", name="2 problems of medium severity").wait_for()

        for name in ("alpha", "beta"):
            agents.script(name, analyse={"answer": {"findings": []}})
        limited.get_by_text("The check and its output").click()
        place = limited.evaluate("(card) => (card.scrollIntoView(), card.getBoundingClientRect().top)")
        site.fetch(f"{REVIEW}/actions", site.agreed(REVIEW, "review"))
        shows(page, "There is a later one")
        assert limited.bounding_box()["y"] == pytest.approx(place, abs=1)
        assert limited.get_by_text("assert cart.LIMIT == 100").first.is_visible()

    assert (shop.root / "cart.py").read_text() == WRONG.replace("TAX = 2", "TAX = 20") + CART
    assert sum("Since when?" not in call.prompt for call in agents.calls("ask")) == 1
    assert record.read_bytes() == written
    assert len(list(shop.root.rglob("run-manifest-fix-*"))) == 1
    again = words_on(site, f"{REVIEW}/code-review/2")
    assert "fixed TAX is wrong high" in again and re.search(r"still open F-\d+ LIMIT is wrong high", again)
    shop.git("checkout", "cart.py")


def test_a_fix_of_a_finding_that_was_dismissed_since_is_not_applied(world):
    pair = Agents(world)
    pair.add("alpha")
    pair.add("beta")
    world.provide("bwrap")
    world.commit({"cart.py": RIGHT})
    world.write({"cart.py": WRONG})
    world.configure('workers = "alpha,beta"')
    found(world, pair, tax(), limit())
    world.okstra("fix", "--apply")
    world.okstra("dismiss", "F-001", "--why", "Meant so.")
    world.okstra("fix", "--undo")

    with served(world) as site:
        seen = re.search(r'data-verb="apply" data-seen="(\w+)"', site.fetch(REVIEW)[1])[1]
        status, said = site.fetch(f"{REVIEW}/actions", json.dumps({"verb": "apply", "seen": seen}))

    assert (status, "dismissed or restored since" in said) == (400, True)


def test_a_stopped_server_is_named_and_what_was_typed_is_kept(shop, browser):
    with served(shop) as own, visit(browser, own.address(f"{TASKS}/asked")) as page:
        page.locator("textarea").fill("Later.")
        os.kill(own.pid, signal.SIGINT)
        page.get_by_text("The server has stopped").wait_for()
        button(page, "Send answers").click()
        page.get_by_text("The server did not answer").wait_for()
        assert page.locator("textarea").input_value() == "Later."


def test_a_phone_shows_a_new_run_beside_its_long_title_and_okstras_own_work(shop, agents, site, browser, go):
    command = ("run", "x" * 200, "--task-type", "error-analysis", "--repro", until(go))

    with visit(browser, site.address(), viewport={"width": 360, "height": 800}) as page, shop.start(*command) as run:
        try:
            row = page.locator("tr", has_text="xxxx")
            state = row.get_by_text("running").bounding_box()
            assert state["x"] + state["width"] <= 360
            row.get_by_role("link").click()
            shows(page, "Running in a copy: while")
        finally:
            run.terminate()
        shows(page, "The run has stopped")


def test_a_question_that_a_terminal_asks_can_be_answered_on_the_page(shop, agents, site):
    with terminal(shop, *ANALYSE, "--task-id", "typed") as run:
        run.answer("leave it open", "")
        status = shop.json("status", "typed")
        assert (status["state"], status["next"]) == ("waits in its terminal", "okstra answer typed")
        assert "Send answers" in words_on(site, f"{TASKS}/typed")

        assert "Press Enter there" in site.fetch(f"{TASKS}/typed", REPLY, Origin=f"http://127.0.0.1:{site.port}")[1]
        run.answer("", "\n")
        run.ends_with(0)

    assert "As you decided." in words_on(site, f"{TASKS}/typed")


def test_a_run_that_waits_for_a_limit_waits_for_nobody_and_keeps_the_one_clock(shop, agents, site):
    agents.script("beta", analyse={"exit": 1, "stderr": "Usage limit reached; it resets at 2099-01-05T09:00:00Z"})
    shop.okstra(*ANALYSE, "--task-id", "limited", "--max-calls", "9", code=3)
    path = f"{TASKS}/limited"
    assert "It resets at 2099-01-05 09:00 UTC" in words_on(site, path)

    asked = site.agreed(path, "resume")
    try:
        assert [site.fetch(f"{path}/actions", asked)[0] for _ in range(2)] == [200, 400]
        eventually(lambda: "waits for a usage limit" in words_on(site, path), 60)
        assert "Waiting until 2099-01-05 09:00 UTC" in words_on(site, path)
        assert "limited" not in words_on(site, "/").partition("Waiting for you")[2].partition("Tasks")[0]
        assert shop.json("status", "limited")["next"] == "okstra status limited"
    finally:
        shop.okstra("cancel", "limited")
    assert "okstra resume limited --wait" in words_on(site, path)


def test_nothing_is_read_or_changed_without_the_token_or_from_elsewhere(shop, site):
    task = f"{TASKS}/asked"
    strangers = [
        {"query": ""},
        {"query": "token=wrong"},
        {"query": "token=%C3%A9"},
        {"Host": f"example.invalid:{site.port}"},
        {"Origin": "http://example.invalid"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{site.port + 1}"},
    ]
    pages = ("/", task, f"{task}/error-analysis/1")
    for path, body in (*((page, None) for page in pages), (task, REPLY), (f"{task}/actions", "{}")):
        for stranger in strangers:
            status, said = site.fetch(path, body, **stranger)
            assert (status, "gift card" in said) == (403, False)
    assert shop.json("status", "asked")["openQuestions"] == ["C-001"]
    assert [site.fetch(page, Origin=f"http://127.0.0.1:{site.port}")[0] for page in pages] == [200] * 3

    listening = [each for each in psutil.Process(site.pid).net_connections() if each.status == "LISTEN"]
    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]


def test_bad_addresses_and_bad_responses_are_refused_in_words(site):
    task = f"{TASKS}/asked"
    for path in ("/cart.py", "/tasks/../..", "/tasks/..%2F..%2F/t", f"{task}/../1", f"{task}/fix/{'9' * 5000}"):
        assert site.fetch(path)[0] == 404
    bad = {"{": "not a response", "{}": "no answer", REPLY.replace('"2"', '"9"'): "not an option"}
    for body, words in (bad | {"x" * 1_000_001: "limit"}).items():
        status, said = site.fetch(task, body)
        assert (status, words in said) == (400, True)
    assert site.fetch(f"{task}/actions", '{"verb": "push"}')[0] == 400


def test_records_that_were_tampered_with_are_refused_or_stay_text(shop, site, tmp_path):
    folder, task = shop.root / ".okstra/tasks/general/asked", f"{TASKS}/asked"
    [record], manifest = folder.rglob("*.data.json"), folder / "task-manifest.json"
    stored = manifest.read_text()
    record.symlink_to(record.rename(tmp_path / "elsewhere.json"))
    try:
        assert "outside the project's records" in site.fetch(f"{task}/error-analysis/1")[1]
    finally:
        record.resolve().replace(record)

    try:
        manifest.write_text(stored.replace(FAILURE, "<img src=x>"))
        assert all("&lt;img src=x&gt;" in page and "<img" not in page for _, page in map(site.fetch, ("/", task)))
        manifest.write_text("{")
        assert "is damaged" in words_on(site, "/")
    finally:
        manifest.write_text(stored)


def test_a_project_with_no_task_is_shown_and_left_as_it_is(world):
    with served(world) as site:
        assert "No task yet" in site.fetch("/")[1]

    assert list(world.root.iterdir()) == []


def test_a_port_in_use_is_named(world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]

        assert f"port {port}: Address already in use" in world.okstra("ui", "--port", port, code=2).stderr
