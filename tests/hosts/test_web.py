import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support.browser import chromium, visit
from tests.support.building import TAKEN_IN, WRITE_UP, approve_plan
from tests.support.fixing import RIGHT, WRONG, found, limit, tax
from tests.support.planning import drafts
from tests.support.plans import draft, stage
from tests.support.scripted import ASKS, FAILURE
from tests.support.terminal import terminal
from tests.support.world import OKSTRA

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

TASK = "/tasks/general/t"
REPLY = json.dumps({"answers": [{"id": "C-001", "option": "2"}]})


@contextmanager
def ui(world):
    with world.start("ui") as server:
        try:
            address = server.stdout.readline().split()[1]
            parts = urlsplit(address)

            def fetch(path, body=None, query=parts.query, **headers):
                connection = HTTPConnection(parts.hostname, parts.port)
                connection.request("POST" if body else "GET", f"{path}?{query}", body, headers)
                with connection.getresponse() as reply:
                    return reply.status, reply.read().decode()

            yield SimpleNamespace(address=address, port=parts.port, fetch=fetch, pid=server.pid)
        finally:
            server.send_signal(signal.SIGINT)
        assert server.communicate()[1].strip() == ""


def until(path):
    return {"shell": f"while [ ! -e {path} ]; do sleep 0.1; done"}


def button(within, name):
    return within.get_by_role("button", name=name)


def go_ahead(within, name, calls):
    button(within, name).click()
    within.locator(".calls:visible").get_by_text(calls).wait_for()
    button(within, "Go ahead").dblclick()


def on_the_first_screen(control):
    return control.bounding_box()["y"] + control.page.evaluate("scrollY") < 720


def shows(page, words):
    page.locator(".opening").get_by_text(words).first.wait_for()


def test_a_task_is_followed_through_a_cap_a_death_and_a_question(world, curious):
    go = world.folder / "go"
    world.okstra("run", FAILURE, "--task-id", "t", "--max-calls", "2", code=3)
    curious.script("alpha", write=[ASKS[0] | until(go), ASKS[1]])

    try:
        with ui(world) as site, chromium() as browser, visit(browser, site.address) as page:
            page.locator("section", has_text="Waiting for you").get_by_role("link", name=FAILURE).click()
            page.evaluate("window.neverReloaded = true")
            page.get_by_label("Cap on calls").fill("20")
            go_ahead(page, "Resume the run", "It pauses at 20 calls")
            shows(page, "Waiting for report-writer (write")
            os.kill(int((world.root / ".okstra/tasks/general/t/.locks/run").read_text()), signal.SIGKILL)
            shows(page, "The run has died")
            go.touch()
            go_ahead(page, "Resume the run", "not made again")

            assert on_the_first_screen(page.get_by_role("link", name="Answer C-001"))
            page.get_by_label("Ship them free").check()
            page.locator("textarea").fill("Finance said so.")
            subprocess.run([OKSTRA, "set-work-status", "t", "blocked"], cwd=world.root, env=world.env, check=True)
            shows(page, "blocked")
            assert page.evaluate("document.activeElement.value") == "Finance said so."
            button(page, "Send answers").click()
            button(page, "Resume the run").wait_for()
            assert page.evaluate("window.neverReloaded && document.activeElement !== document.body")

            page.get_by_role("link", name="Read the report").click()
            page.locator("#C-001").get_by_text("Finance said so.").wait_for()
            assert button(page, "Send answers").count() == page.get_by_text("waiting for you").count() == 0
            go_ahead(page, "Resume the run", "At most")
            page.get_by_role("link", name="Read the latest report").click()
            page.get_by_role("heading", name="As you decided.").wait_for()
    finally:
        go.touch()

    answer = world.json("task-show", "t")["questions"][0]["answer"]
    assert (answer["option"], answer["via"], len(curious.calls("analyse"))) == ("2", "web", 2)


def test_a_plan_is_approved_as_it_was_shown_and_carried_out(world, team):
    approve_plan(world, team)
    team.script(
        "alpha", write=[drafts(draft(stage(1), supersessionLedger=[TAKEN_IN[0] | {"answerId": "C-001"}])), WRITE_UP]
    )
    world.okstra("revise", "t", "Do it otherwise", "--no-plan-verification")

    with ui(world) as site, chromium() as browser, visit(browser, site.address) as page:
        assert "This plan has been replaced" in site.fetch(f"{TASK}/implementation-planning/1")[1]
        status, said = site.fetch(TASK, json.dumps({"approval": {"planDigest": "stale"}}))
        assert (status, "another version" in said) == (400, True)
        page.locator("tr", has_text="needs your approval").get_by_role("link").click()
        page.get_by_role("link", name="Read the plan").click()
        assert on_the_first_screen(button(page, "Approve this plan"))
        page.get_by_role("radio").first.check()
        button(page, "Approve this plan").click()
        shows(page, "You have approved this plan")
        assert button(page, "Approve this plan").count() == 0

        go_ahead(page, "Start implementation", "coder")
        page.get_by_role("link", name="The task").click()
        shows(page, "ready for final verification")
        page.locator(".diff ins").first.wait_for()

    assert len(team.calls("implement")) == 1


def test_a_review_is_acted_on_once_and_a_stopped_server_is_named(world, team):
    world.commit({"cart.py": RIGHT})
    world.write({"cart.py": WRONG})
    team.script("alpha", write={"answer": {"summary": "Two constants."}})
    found(world, team, tax(), limit())
    record = next(world.root.rglob("*.data.json"))
    written = record.read_bytes()
    team.script("alpha", ask={"answer": {"answer": "<b>Every</b> order."}})

    with ui(world) as site, chromium() as browser, visit(browser, site.address) as page:
        page.locator("td a").click()
        page.get_by_role("link", name="Read the report").click()
        taxed, limited = (page.locator("article", has_text=f"{name} is wrong") for name in ("TAX", "LIMIT"))
        other = page.context.new_page()
        other.goto(page.url)
        button(other, "Make the fix").click()
        button(other, "Go ahead").wait_for()

        limited.get_by_text("Dismiss…").click()
        limited.get_by_label("Why").fill("One is the law")
        taxed.get_by_text("Ask…").click()
        taxed.get_by_label("Your question").fill("--Who pays?")
        go_ahead(taxed, "Continue", "At most 1 call")
        taxed.get_by_text("<b>Every</b> order.").wait_for()
        go_ahead(limited, "Continue", "No model is called")
        limited.get_by_text("Dismissed by the user").wait_for()

        button(other, "Go ahead").click()
        other.get_by_text("nothing was done").wait_for()
        other.close()
        go_ahead(page, "Make the fix", "TAX is wrong")
        go_ahead(page, "Apply the fix", "cart.py")
        button(page, "Review your files again").wait_for()

        os.kill(site.pid, signal.SIGINT)
        page.get_by_text("The server has stopped").wait_for()

    assert (world.root / "cart.py").read_text() == WRONG.replace("TAX = 2", "TAX = 20")
    assert (len(team.calls("ask")), record.read_bytes()) == (1, written)
    assert len(list(world.root.rglob("run-manifest-fix-*"))) == 1


def test_a_question_that_a_terminal_asks_can_be_answered_on_the_page(world, curious):
    with ui(world) as site, terminal(world, "run", FAILURE, "--task-id", "t") as run:
        run.answer("leave it open", "")
        status = world.json("status")
        assert (status["state"], status["next"]) == ("waits in its terminal", "okstra answer t")
        assert "Send answers" in site.fetch(TASK)[1]

        assert "Press Enter there" in site.fetch(TASK, REPLY)[1]
        run.answer("", "\n")
        run.ends_with(0)

    assert world.json("status")["headline"] == "Rewritten."


def test_dismissing_the_last_finding_changes_the_state_in_every_view(world, pair):
    world.commit({"cart.py": RIGHT})
    world.write({"cart.py": WRONG})
    found(world, pair, tax(check=False, patch=False))

    for flags, state, verb in ((["--why", "The law"], "finished", "report"), (["--undo"], "needs attention", "fix")):
        world.okstra("dismiss", "F-001", *flags)
        status = world.json("status")
        assert (status["state"], status["next"].split()[1]) == (state, verb)


def test_nothing_is_read_or_changed_without_the_token_or_from_elsewhere(world, curious):
    world.okstra("run", FAILURE, "--task-id", "t", code=3)

    with ui(world) as site:
        strangers = [
            {"query": ""},
            {"query": "token=wrong"},
            {"query": "token=%C3%A9"},
            {"Host": f"example.invalid:{site.port}"},
            {"Origin": "http://example.invalid"},
            {"Origin": "null"},
            {"Origin": f"http://127.0.0.1:{site.port + 1}"},
        ]
        for path, body in (("/", None), (TASK, None), (f"{TASK}/error-analysis/1", None), (TASK, REPLY)):
            for stranger in strangers:
                status, said = site.fetch(path, body, **stranger)
                assert (status, "gift card" in said) == (403, False)
                assert site.fetch(f"{TASK}/actions", "{}", **stranger)[0] == 403
            assert world.json("status")["openQuestions"] == ["C-001"]
            assert site.fetch(path, body, Origin=f"http://127.0.0.1:{site.port}")[0] == 200

        listening = [each for each in psutil.Process(site.pid).net_connections() if each.status == "LISTEN"]
        assert [each.laddr.ip for each in listening] == ["127.0.0.1"]


def test_bad_addresses_and_bad_responses_are_refused_in_words(world, curious):
    record = world.root / world.json("run", FAILURE, "--task-id", "t", code=3)["record"]

    with ui(world) as site:
        for path in (
            "/cart.py",
            "/tasks/../..",
            "/tasks/..%2F..%2F/t",
            f"{TASK}/../1",
            f"{TASK}/error-analysis/{'9' * 5000}",
        ):
            assert site.fetch(path)[0] == 404
        bad = {"{": "not a response", "{}": "no answer", REPLY.replace('"2"', '"9"'): "not an option"}
        for body, words in (bad | {"x" * 1_000_001: "limit"}).items():
            status, said = site.fetch(TASK, body)
            assert (status, words in said) == (400, True)
        assert site.fetch(f"{TASK}/actions", '{"verb": "push"}')[0] == 400

        record.symlink_to(record.rename(world.folder / "elsewhere.json"))
        assert "outside the project's records" in site.fetch(f"{TASK}/error-analysis/1")[1]
        record.resolve().replace(record)

        manifest = world.root / ".okstra/tasks/general/t/task-manifest.json"
        manifest.write_text(manifest.read_text().replace(FAILURE, "<img src=x>"))
        assert all("&lt;img src=x&gt;" in page and "<img" not in page for _, page in map(site.fetch, ("/", TASK)))

        manifest.write_text("{")
        assert "is damaged" in site.fetch("/")[1]


def test_a_project_with_no_task_is_shown_and_left_as_it_is(world):
    with ui(world) as site:
        assert "No task yet" in site.fetch("/")[1]

    assert list(world.root.iterdir()) == []


def test_a_port_in_use_is_named(world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]

        assert f"port {port}: Address already in use" in world.okstra("ui", "--port", port, code=2).stderr
