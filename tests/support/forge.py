"""What the stand-ins for GitHub and GitLab share: a server, pages, refusals, and a pull request's real diff."""

import json
import re
import shutil
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from itertools import count
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

PAGE = 2


class RefusalError(Exception):
    """With the status and the message that the host would give."""


class ForgeStandIn:
    """It has one repository, `acme/shop` on `host`. That becomes the world's `origin`."""

    daemon_threads = True

    def set_up(self, world, host):
        self.world, self.host, self.login = world, host, "me"
        self.repositories = {"acme/shop": world.root}
        """The folder that holds the branches of each: the repository and its forks."""
        self.pulls, self.comments, self.threads, self.requests = [], [], [], []
        self.issues, self.closes = {}, []
        """By number; and the addresses of those that any pull request closes."""
        self.hosts = set()
        """All that were asked, rightly or not."""
        self.failing = {}
        """Status codes, by a pattern for `METHOD path`."""
        self.limited = {}
        """By such a pattern, the status and headers of a rate limit that one request meets."""
        self.may_resolve = True
        self.ids = count(100)
        world.git("init", "-q", "-b", "main")
        folder = world.git("remote", "get-url", "origin") if "origin" in world.git("remote").split() else world.root
        self.serve("origin", "acme/shop", folder)

    @staticmethod
    def short_folder():
        return Path(tempfile.mkdtemp(prefix="forge"))  # the path of a socket must be short

    def serve(self, remote, name, folder):
        """Give a remote that repository's URL. Git reaches the folder in its place, so nothing leaves the machine."""
        url = f"https://{self.host}/{name}.git"
        self.repositories[name] = folder
        self.world.git("config", f"remote.{remote}.url", url)
        self.world.git("config", "--add", f"url.{folder}.insteadOf", url)

    def tip(self, name, branch):
        folder = self.repositories.get(name)
        return folder and self.world.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}", cwd=folder)

    def changed(self, base, head):
        """Each changed file's old path, new path and hunks."""
        diff = self.world.git("diff", "-M", f"{base}...{head}", cwd=self.repositories["acme/shop"])
        for text in re.split(r"^diff --git ", diff, flags=re.MULTILINE)[1:]:
            old, new = re.match(r"a/(.*) b/(.*)", text).groups()
            yield old, new, text[text.index("\n@@") + 1 :] if "\n@@" in text else ""

    def hunks(self, base, head, path):
        """Each hunk of a file, as its lines' numbers before and after. A side that lacks the line has None."""
        patch = next((hunks for _, new, hunks in self.changed(base, head) if new == path), "")
        found = []
        for line in patch.splitlines():
            if header := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
                old, new = (count(int(start)) for start in header.groups())
                found.append([])
            elif not line.startswith("\\"):
                found[-1].append((None if line[:1] == "+" else next(old), None if line[:1] == "-" else next(new)))
        return found

    def by_id(self, entries, wanted, key="id"):
        if found := next((each for each in entries if str(each[key]) == wanted), None):
            return found
        raise RefusalError(404, "Not Found")

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        shutil.rmtree(self.folder)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _serve(self):
        url, self.extra = urlsplit(self.path), {}
        query = dict(parse_qsl(url.query))
        try:
            status, reply = 200, self._reply(url.path, query | self._fields())
        except RefusalError as refusal:
            status, reply = refusal.args[0], {"message": refusal.args[1]}
        self.send_response(status)
        if isinstance(reply, list):
            page = int(query.get("page", 1))
            if reply[page * PAGE :]:
                following = f"https://{self.headers['Host']}{url.path}?{urlencode(query | {'page': page + 1})}"
                self.send_header("Link", f'<{following}>; rel="next"')
            reply = reply[(page - 1) * PAGE : page * PAGE]
        for name, value in {"Content-Type": "application/json", **self.extra}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def _reply(self, path, sent):
        request, server = f"{self.command} {path}", self.server
        server.requests.append(request)
        server.hosts.add(self.headers["Host"])
        for pattern, status in server.failing.items():
            if re.search(pattern, request):
                raise RefusalError(status, "No")
        if pattern := next((each for each in server.limited if re.search(each, request)), None):
            status, self.extra = server.limited.pop(pattern)
            raise RefusalError(status, "API rate limit exceeded")
        if not (self.headers["Authorization"] or self.headers["Private-Token"]):
            raise RefusalError(401, "Requires authentication")
        return server.reply(self.headers["Host"], self.command, path, sent)

    def _fields(self):
        body = self._body()
        if body and "application/json" not in self.headers.get("Content-Type", ""):
            raise RefusalError(415, "The provided content-type is not supported.")
        return json.loads(body or "{}")

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        return body

    do_GET = do_POST = do_PATCH = do_PUT = _serve  # noqa: N815
