import json
import signal
import socket
from contextlib import contextmanager
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support.browser import chromium, visit
from tests.support.planning import drafts, plan_it
from tests.support.scripted import FAILURE, USUAL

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


def follow_and_answer(page, go):
    page.get_by_role("link", name=FAILURE).click()
    page.locator("tr", has_text="beta").get_by_text("running").wait_for()
    go.touch()
    page.get_by_label("Weigh a gram").check()
    page.get_by_role("button", name="Send answers").click()
    page.get_by_text("Recorded. Next: okstra resume live").wait_for()
    page.locator(".opening").get_by_text("needs your answer").wait_for(state="detached")
    page.get_by_role("link", name="Read the report").click()
    page.get_by_role("heading", name="Weight is None").wait_for()


def approve_on_the_report(page):
    page.locator("tr", has_text="needs your approval").get_by_role("link").click()
    page.get_by_role("link", name="Read the plan").click()
    page.get_by_role("radio").first.check()
    page.get_by_role("button", name="Approve this plan").click()
    page.get_by_text("The plan is approved.").wait_for()
    page.locator(".opening").get_by_text("okstra next t").wait_for()


def test_a_run_is_followed_and_answered_and_a_plan_is_approved_as_it_was_shown(world, curious):
    go = world.folder / "go"
    curious.script("beta", write=drafts())
    plan = plan_it(world, "--no-plan-verification", "--workers", "beta,alpha,report-writer")["record"]
    world.okstra("run", "How is it priced?", "--task-key", "t", "--task-type", "question", "--quick")
    curious.script("beta", analyse=USUAL["analyse"] | {"shell": f"while [ ! -e {go} ]; do sleep 0.1; done"})
    world.okstra("run", FAILURE, "--task-id", "live", "--detach")

    try:
        with ui(world) as site, chromium() as browser, visit(browser, site.address) as page:
            follow_and_answer(page, go)
            status, said = site.fetch(TASK, json.dumps({"approval": {"planDigest": "stale"}}))
            assert (status, "another version" in said) == (400, True)
            page.goto(site.address)
            approve_on_the_report(page)
    finally:
        go.touch()

    answer = world.json("task-show", "live")["questions"][0]["answer"]
    assert (answer["option"], answer["via"]) == ("2", "web")
    world.okstra("plan-validate", plan)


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

        record.symlink_to(record.rename(world.folder / "elsewhere.json"))
        assert "outside the project's records" in site.fetch(f"{TASK}/error-analysis/1")[1]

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
