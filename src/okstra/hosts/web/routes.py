"""What each address does. An address only picks among tasks and runs that exist; it never becomes a path."""

from dataclasses import dataclass
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from okstra.hosts.web import pages
from okstra.hosts.web.pages import Links
from okstra.model.errors import OkstraError, Refused, explained
from okstra.model.questions import Channel
from okstra.report.html import draw_html
from okstra.run.answers import open_questions, parse_response
from okstra.run.reports import page_with_forms
from okstra.run.status import next_step_of
from okstra.store.catalog import find_task, listing_of, read_catalog
from okstra.store.layout import Project, TaskFiles
from okstra.store.project import project_at
from okstra.store.tasks import read_task
from okstra.tasks.history import recap
from okstra.tasks.liveness import worker_health
from okstra.tasks.responses import take_response
from okstra.workspace.git.provenance import refuse_planted_links

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LIVE = _HEADERS | {"Refresh": "2"}
_LARGEST_RESPONSE = 1_000_000


def site(root: Path, links: Links) -> Starlette:
    views, task = _Views(root, links), "/tasks/{group}/{id}"
    routes = [
        Route("/", views.tasks),
        Route(task, views.task),
        Route(task, views.respond, methods=["POST"]),
        Route(task + "/{task_type}/{seq}", views.report),
    ]
    return Starlette(routes=routes, exception_handlers={OkstraError: _error_response, Exception: _error_response})


@dataclass(frozen=True)
class _Views:
    root: Path
    links: Links

    def tasks(self, request: Request) -> Response:
        project = self._project()
        catalog = read_catalog(project)
        page = draw_html(pages.tasks_page(project, catalog, self.links))
        return HTMLResponse(page, headers=_HEADERS | {"Refresh": "10"})

    def task(self, request: Request) -> Response:
        """Show a task. It has forms only once its run has ended, since reloading would lose what is being typed."""
        task = self._task(request)
        listing = listing_of(task)
        live = pages.is_running(listing)
        page = pages.task_page(
            listing, recap(task), worker_health(task), [] if live else open_questions(task), self.links
        )
        return HTMLResponse(draw_html(page, post_to=self.links.task(task)), headers=_LIVE if live else _HEADERS)

    def report(self, request: Request) -> Response:
        task = self._task(request)
        wanted = request.path_params["task_type"], request.path_params["seq"]
        published = (task.run(entry.task_type, entry.seq) for entry in read_task(task).runs if entry.published)
        run = next((run for run in published if (run.task_type, str(run.seq)) == wanted), None)
        if run is None:
            raise Refused(f"{task.id} has no such report.")
        _refuse_outside(task.project, run.record)
        return HTMLResponse(page_with_forms(run.record, self.links.task(task)), headers=_HEADERS)

    async def respond(self, request: Request) -> Response:
        body = b""
        async for part in request.stream():
            if len(body := body + part) > _LARGEST_RESPONSE:
                raise Refused("The response is over the limit of 1 MB.", "Shorten your answers.")
        return PlainTextResponse(await run_in_threadpool(self._record_response, request, body), headers=_HEADERS)

    def _record_response(self, request: Request, body: bytes) -> str:
        task, response = self._task(request), parse_response(body, "What was sent")
        take_response(task, response, Channel.WEB)
        done = "The plan is approved." if response.approval else "Recorded."
        return f"{done} Next: {next_step_of(listing_of(task)).command}"

    def _project(self) -> Project:
        project = project_at(self.root)
        refuse_planted_links(project)
        return project

    def _task(self, request: Request) -> TaskFiles:
        task = find_task(self._project(), "{group}:{id}".format_map(request.path_params))
        _refuse_outside(task.project, task.manifest)
        return task


def _refuse_outside(project: Project, path: Path) -> None:
    if not path.resolve().is_relative_to(project.folder.resolve()):
        raise Refused(f"{path.name} leads outside the project's records, so it is not shown.")


def _error_response(request: Request, error: Exception) -> Response:
    refused = 400 if request.method == "POST" else 404
    return PlainTextResponse(str(explained(error)), refused if isinstance(error, Refused) else 500, _HEADERS)
