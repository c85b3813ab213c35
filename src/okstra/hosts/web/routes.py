"""What each address does. An address only picks among tasks and runs that exist; it never becomes a path."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from okstra.hosts.web import actions, pages
from okstra.hosts.web.present import Links, present_of
from okstra.hosts.web.reports import report_page
from okstra.model.base import faults
from okstra.model.errors import OkstraError, Refused, explained
from okstra.model.questions import Channel
from okstra.report.blocks import Document
from okstra.report.html import draw_html
from okstra.report.language import ENGLISH, Language
from okstra.run.answers import parse_response
from okstra.run.status import next_step_of
from okstra.store.catalog import find_task, listing_of, read_catalog
from okstra.store.layout import Project, TaskFiles
from okstra.store.project import project_at
from okstra.tasks.liveness import worker_health
from okstra.tasks.responses import take_response
from okstra.text import digest
from okstra.workspace.git.provenance import refuse_planted_links

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LARGEST_RESPONSE = 1_000_000


def site(root: Path, links: Links) -> Starlette:
    views, task = _Views(root, links), "/tasks/{group}/{id}"
    routes = [
        Route("/", views.tasks),
        Route(task, views.task),
        Route(task, views.respond, methods=["POST"]),
        Route(task + "/actions", views.act, methods=["POST"]),
        Route(task + "/{task_type}/{seq}", views.report),
    ]
    return Starlette(routes=routes, exception_handlers={OkstraError: _error_response, Exception: _error_response})


@dataclass(frozen=True)
class _Views:
    root: Path
    links: Links

    def tasks(self, request: Request) -> Response:
        project = self._project()
        page = pages.tasks_page(project, read_catalog(project), self.links)
        return _page(request, page, self.links.home, lambda: (page, ENGLISH))

    def task(self, request: Request) -> Response:
        task = self._task(request)
        now, calls, links = present_of(task), worker_health(task), self.links
        if run := now.latest_report():
            _refuse_outside(task.project, run.record)
        return _page(request, (now, calls), links.task(task), lambda: (pages.task_page(now, calls, links), ENGLISH))

    def report(self, request: Request) -> Response:
        task = self._task(request)
        now, wanted = present_of(task), (request.path_params["task_type"], request.path_params["seq"])
        published = (task.run(entry.task_type, entry.seq) for entry in now.runs if entry.published)
        run = next((run for run in published if (run.task_type, str(run.seq)) == wanted), None)
        if run is None:
            raise Refused(f"{task.id} has no such report.")
        _refuse_outside(task.project, run.record)
        return _page(request, now, self.links.task(task), lambda: report_page(now, run, self.links))

    async def respond(self, request: Request) -> Response:
        return PlainTextResponse(
            await run_in_threadpool(self._respond, request, await _body(request)), headers=_HEADERS
        )

    async def act(self, request: Request) -> Response:
        return JSONResponse(await run_in_threadpool(self._act, request, await _body(request)), headers=_HEADERS)

    def _respond(self, request: Request, body: bytes) -> str:
        task, response = self._task(request), parse_response(body, "What was sent")
        take_response(task, response, Channel.WEB)
        done = "The plan is approved." if response.approval else "Recorded."
        step = next_step_of(listing_of(task))
        return f"{done} {step.reason}" if step.verb == "status" else f"{done} Next: {step.command}"

    def _act(self, request: Request, body: bytes) -> dict[str, object]:
        task = self._task(request)
        try:
            asked = actions.ActionRequest.model_validate_json(body)
        except ValidationError as error:
            raise Refused(f"What was sent is not an action ({faults(error)[0]}).") from error
        if asked.shown is None:
            return {"lines": actions.prepare(task, asked).lines}
        said, key = actions.take(task, asked)
        elsewhere = key not in (None, task.key)
        return {"said": said, "address": self.links.task(find_task(task.project, key)) if elsewhere else None}

    def _project(self) -> Project:
        project = project_at(self.root)
        refuse_planted_links(project)
        return project

    def _task(self, request: Request) -> TaskFiles:
        task = find_task(self._project(), "{group}:{id}".format_map(request.path_params))
        _refuse_outside(task.project, task.manifest)
        return task


def _page(request: Request, shown: object, post_to: str, describe: Callable[[], tuple[Document, Language]]) -> Response:
    """Draw a page, unless the browser, which asks every second, has one of the same `shown` facts."""
    headers = _HEADERS | {"ETag": f'"{digest(repr(shown))}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return HTMLResponse(draw_html(*describe(), post_to=post_to, etag=headers["ETag"]), headers=headers)


async def _body(request: Request) -> bytes:
    body = b""
    async for part in request.stream():
        if len(body := body + part) > _LARGEST_RESPONSE:
            raise Refused("What was sent is over the limit of 1 MB.", "Shorten your words.")
    return body


def _refuse_outside(project: Project, path: Path) -> None:
    if not path.resolve().is_relative_to(project.folder.resolve()):
        raise Refused(f"{path.name} leads outside the project's records, so it is not shown.")


def _error_response(request: Request, error: Exception) -> Response:
    refused = 400 if request.method == "POST" else 404
    return PlainTextResponse(str(explained(error)), refused if isinstance(error, Refused) else 500, _HEADERS)
