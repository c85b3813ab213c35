import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.standin.request import Request
from tests.support.standin.steps import FRESH, error
from tests.support.standin.strict import schema_fault


class StandIn(ThreadingHTTPServer):
    """Serves `script`, which a test may replace. Model requests collect in `requests`."""

    daemon_threads = True

    def __init__(self, script=(), models=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.models = models
        self.requests = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._lock = threading.Lock()

    def next_step(self, request):
        with self._lock:
            self.requests.append(request)
            count = len(self.requests)
        if request.api.STRICT and request.schema() and (fault := schema_fault(request.schema())):
            return error(400, "invalid_request_error", f"Invalid schema: {fault}", code="invalid_json_schema")
        return self.script(request) if callable(self.script) else self.script[min(count, len(self.script)) - 1]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # the program hung up, as it does when killed
            super().handle()

    def do_POST(self):
        body = {}
        with suppress(ValueError):
            body = json.loads(self.rfile.read(int(self.headers.get("content-length") or 0)))
        request = Request(self.command, self.path, {key.lower(): value for key, value in self.headers.items()}, body)
        if request.api:
            self._play(self.server.next_step(request), request)
        else:
            self._side_request()

    do_GET = do_HEAD = do_POST  # noqa: N815

    def _side_request(self):
        if self.headers.get("upgrade"):  # 426 sends Codex from WebSocket to plain HTTP
            self._json(426, {})
        elif self.path.endswith("/models"):
            self._json(
                200, {"object": "list", "data": [{"id": name, "object": "model"} for name in self.server.models]}
            )
        elif "tokens" in self.path.lower():
            self._json(200, {"input_tokens": FRESH, "totalTokens": FRESH})
        else:
            self._json(404, {"error": {"type": "not_found_error", "message": "not scripted"}})

    def _play(self, step, request):
        if "status" in step:
            self._json(step["status"], request.api.failure(step), step["headers"])
        elif "hang" in step:
            self.server.closing.wait()
            self.close_connection = True
        elif request.streams:
            self._stream(step, request)
        elif "cut" in step:  # Claude Code repeats a broken stream without streaming
            self.close_connection = True
        else:
            self._json(200, request.api.reply(step, request))

    def _begin(self, status, headers):
        self.send_response(status)
        for key, value in headers.items():
            self.send_header(key, str(value))
        self.end_headers()

    def _json(self, status, payload, headers=None):
        data = json.dumps(payload).encode()
        self._begin(status, {"content-type": "application/json", "content-length": len(data), **(headers or {})})
        if self.command != "HEAD":
            self.wfile.write(data)

    def _stream(self, step, request):
        self._begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in self._paced(step, request):
            data = _framed(event)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            if "cut" in step and step["text"].encode() in data:
                self.close_connection = True
                return
        self.wfile.write(b"0\r\n\r\n")

    def _paced(self, step, request):
        """Reasoning that is not shown: only Anthropic's API sends anything meanwhile."""
        events = list(request.api.events(step, request))
        opening = events[:1] if len(events) > 1 else []
        yield from opening
        for _ in range(step.get("think", 0)):
            self.server.closing.wait(1)
            yield from getattr(request.api, "WHILE_THINKING", [])
        yield from events[len(opening) :]


def _framed(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()
