"""A stand-in for the part of GitHub's API that okstra uses. The real `gh` reaches it over a Unix socket."""

import json
import re
import shutil
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

REPOSITORY = "/repos/acme/shop"
PAGE = 2


class GitHubStandIn(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, world):
        self.folder = Path(tempfile.mkdtemp(prefix="gh"))  # the path of a socket must be short
        super().__init__(str(self.folder / "socket"), _Handler)
        self.login = "me"
        self.pulls, self.comments, self.requests = [], [], []
        self.failing = {}
        """Status codes, by a pattern for `METHOD path`."""
        world.provide("gh")
        (self.folder / "config.yml").write_text(f"http_unix_socket: {self.server_address}\n")
        world.env |= {"GH_CONFIG_DIR": str(self.folder), "GH_TOKEN": "dummy", "GH_REPO": "acme/shop"}

    def add_pull(self, head, base, head_commit="", base_commit="", title="A change", body=""):
        number = len(self.pulls) + 1
        sides = {"head": {"ref": head, "sha": head_commit}, "base": {"ref": base, "sha": base_commit}}
        url = f"https://github.com/acme/shop/pull/{number}"
        self.pulls.append({"number": number, "title": title, "body": body, "html_url": url, **sides})
        return self.pulls[-1]

    def add_comment(self, login, body):
        self.comments.append({"id": 100 + len(self.comments), "user": {"login": login}, "body": body})
        return self.comments[-1]

    def reply(self, method, path, sent):
        if path == "/user":
            return {"login": self.login}
        match method, path.removeprefix(REPOSITORY).strip("/").split("/"):
            case "GET", ["pulls"]:
                return self.pulls
            case "POST", ["pulls"]:
                return self.add_pull(**sent)
            case "GET", ["pulls", number]:
                return next((pull for pull in self.pulls if pull["number"] == int(number)), None)
            case "GET", ["issues", _, "comments"]:
                return self.comments
            case "POST", ["issues", _, "comments"]:
                return self.add_comment(self.login, sent["body"])
            case "PATCH", ["issues", "comments", number]:
                self.comments[int(number) - 100].update(sent)
                return sent
        return None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        shutil.rmtree(self.folder)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _serve(self):
        url = urlsplit(self.path)
        request = f"{self.command} {url.path}"
        sent = json.loads(self._body() or "{}")
        self.server.requests.append(request)
        status = next((status for pattern, status in self.server.failing.items() if re.search(pattern, request)), 200)
        reply = self.server.reply(self.command, url.path, sent) if status == 200 else {"message": "No"}
        self.send_response(404 if reply is None else status)
        if isinstance(reply, list):
            page = int(parse_qs(url.query).get("page", ["1"])[0])
            if reply[page * PAGE :]:
                self.send_header("Link", f'<https://api.github.com{url.path}?page={page + 1}>; rel="next"')
            reply = reply[(page - 1) * PAGE : page * PAGE]
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"message": "Not Found"} if reply is None else reply).encode())

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        return body

    do_GET = do_POST = do_PATCH = _serve  # noqa: N815
