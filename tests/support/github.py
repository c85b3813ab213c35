"""A stand-in for the part of GitHub's API that okstra uses. The real `gh` reaches it over a Unix socket."""

import json
import re
import shutil
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

PAGE = 2


class RefusalError(Exception):
    """With the status and the message that GitHub would give."""


class GitHubStandIn(socketserver.ThreadingUnixStreamServer):
    """It has one repository, `acme/shop` on `host`. That becomes the world's `origin`."""

    daemon_threads = True

    def __init__(self, world):
        self.folder = Path(tempfile.mkdtemp(prefix="gh"))  # the path of a socket must be short
        super().__init__(str(self.folder / "socket"), _Handler)
        self.world, self.host, self.login = world, "github.com", "me"
        self.repositories = {"acme/shop": world.root}
        """The folder that holds the branches of each: the repository and its forks."""
        self.pulls, self.comments, self.requests = [], [], []
        self.hosts = set()
        """All that were asked, rightly or not."""
        self.failing = {}
        """Status codes, by a pattern for `METHOD path`."""
        world.provide("gh")
        (self.folder / "config.yml").write_text(f"http_unix_socket: {self.server_address}\n")
        world.env |= {"GH_CONFIG_DIR": str(self.folder), "GH_TOKEN": "dummy"}
        world.git("init", "-q", "-b", "main")
        folder = world.git("remote", "get-url", "origin") if "origin" in world.git("remote").split() else world.root
        self.serve("origin", "acme/shop", folder)

    def serve(self, remote, name, folder):
        """Give a remote that repository's URL. Git reaches the folder in its place, so nothing leaves the machine."""
        url = f"https://{self.host}/{name}.git"
        self.repositories[name] = folder
        self.world.git("config", f"remote.{remote}.url", url)
        self.world.git("config", "--add", f"url.{folder}.insteadOf", url)

    def add_pull(self, head, base, head_commit="", base_commit="", title="A change", body=""):
        number, label = len(self.pulls) + 1, head if ":" in head else f"acme:{head}"
        sides = {
            "head": {"label": label, "ref": label.partition(":")[2], "sha": head_commit},
            "base": {"ref": base, "sha": base_commit},
        }
        url = f"https://{self.host}/acme/shop/pull/{number}"
        self.pulls.append({"number": number, "title": title, "body": body, "html_url": url, **sides})
        return self.pulls[-1]

    def add_comment(self, login, body):
        self.comments.append({"id": 100 + len(self.comments), "user": {"login": login}, "body": body})
        return self.comments[-1]

    def reply(self, host, method, path, sent):
        """`sent` is the query and the body together."""
        api, prefix = ("api.github.com", "") if self.host == "github.com" else (self.host, "/api/v3")
        if host != api or not path.startswith(prefix):
            raise RefusalError(404, "Not Found")
        match method, path.removeprefix(prefix).strip("/").split("/"):
            case "GET", ["user"]:
                return {"login": self.login}
            case _, ["repos", "acme", "shop", *rest]:
                return self._in_repository(method, rest, sent)
        raise RefusalError(404, "Not Found")

    def _in_repository(self, method, path, sent):
        numbers = {str(pull["number"]): pull for pull in self.pulls}
        match method, path:
            case "GET", ["pulls"]:  # GitHub passes over a filter that names no owner
                head = sent.get("head", "")
                return [pull for pull in self.pulls if ":" not in head or pull["head"]["label"] == head]
            case "POST", ["pulls"]:
                return self._open(**sent)
            case "GET", ["pulls", number] if number in numbers:
                return numbers[number]
            case "GET", ["issues", number, "comments"] if number in numbers:
                return self.comments
            case "POST", ["issues", number, "comments"] if number in numbers:
                return self.add_comment(self.login, _not_too_long(sent["body"]))
            case "PATCH", ["issues", "comments", number]:
                self.comments[int(number) - 100]["body"] = _not_too_long(sent["body"])
                return sent
        raise RefusalError(404, "Not Found")

    def _open(self, head, base, title, body, head_repo=None):
        owner, _, branch = head.rpartition(":")
        label, source = f"{owner or 'acme'}:{branch}", head_repo or f"{owner or 'acme'}/shop"
        commits = self._tip(source, branch), self._tip("acme/shop", base)
        if not all(commits) or not title or any(pull["head"]["label"] == label for pull in self.pulls):
            raise RefusalError(422, "Validation Failed")
        return self.add_pull(label, base, *commits, title, _not_too_long(body))

    def _tip(self, name, branch):
        folder = self.repositories.get(name)
        return folder and self.world.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}", cwd=folder)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        shutil.rmtree(self.folder)


def _not_too_long(body):
    if len(body) > 65_536:
        raise RefusalError(422, "Body is too long (maximum is 65536 characters)")
    return body


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _serve(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        try:
            status, reply = 200, self._reply(url.path, query | json.loads(self._body() or "{}"))
        except RefusalError as refusal:
            status, reply = refusal.args[0], {"message": refusal.args[1]}
        self.send_response(status)
        if isinstance(reply, list):
            page = int(query.get("page", 1))
            if reply[page * PAGE :]:
                following = f"https://{self.headers['Host']}{url.path}?{urlencode(query | {'page': page + 1})}"
                self.send_header("Link", f'<{following}>; rel="next"')
            reply = reply[(page - 1) * PAGE : page * PAGE]
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def _reply(self, path, sent):
        request = f"{self.command} {path}"
        self.server.requests.append(request)
        self.server.hosts.add(self.headers["Host"])
        for pattern, status in self.server.failing.items():
            if re.search(pattern, request):
                raise RefusalError(status, "No")
        if not self.headers["Authorization"]:
            raise RefusalError(401, "Requires authentication")
        return self.server.reply(self.headers["Host"], self.command, path, sent)

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        return body

    do_GET = do_POST = do_PATCH = _serve  # noqa: N815
