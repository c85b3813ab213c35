"""A stand-in for the part of GitHub's API that okstra uses. The real `gh` reaches it over a Unix socket."""

import socketserver

from tests.support.forge import PAGE, ForgeStandIn, Handler, RefusalError


class GitHubStandIn(ForgeStandIn, socketserver.ThreadingUnixStreamServer):
    def __init__(self, world):
        world.provide("gh")
        self.folder = self.short_folder()
        super().__init__(str(self.folder / "socket"), Handler)
        (self.folder / "config.yml").write_text(f"http_unix_socket: {self.server_address}\n")
        world.env |= {"GH_CONFIG_DIR": str(self.folder), "GH_TOKEN": "dummy"}
        self.set_up(world, "github.com")
        self.reviews = []

    def add_pull(self, head, base, head_commit="", base_commit="", title="A change", body=""):
        number, label = len(self.pulls) + 1, head if ":" in head else f"acme:{head}"
        sides = {
            "head": {"label": label, "ref": label.partition(":")[2], "sha": head_commit},
            "base": {"ref": base, "sha": base_commit},
        }
        url = f"https://{self.host}/acme/shop/pull/{number}"
        self.pulls.append({"number": number, "state": "open", "title": title, "body": body, "html_url": url, **sides})
        return self.pulls[-1]

    def push(self, commit):
        self.pulls[0]["head"]["sha"] = commit

    def add_comment(self, login, body):
        self.comments.append(self._comment(login, body))
        return self.comments[-1]

    def add_issue(self, number, title, body, comments=()):
        """Give its address."""
        url, replies = f"https://{self.host}/acme/shop/issues/{number}", [self._comment("ann", c) for c in comments]
        self.issues[str(number)] = {"number": number, "title": title, "body": body, "html_url": url}, replies
        return url

    def reply(self, host, method, path, sent):
        """`sent` is the query and the body together."""
        api, prefix = ("api.github.com", "") if self.host == "github.com" else (self.host, "/api/v3")
        if host == api and (method, path) == ("POST", f"{prefix.removesuffix('/v3')}/graphql"):
            return self._graphql(sent["query"], sent.get("variables") or {})
        if host != api or not path.startswith(prefix):
            raise RefusalError(404, "Not Found")
        match method, path.removeprefix(prefix).strip("/").split("/"):
            case "GET", ["user"] if self.login.endswith("[bot]"):
                raise RefusalError(403, "Resource not accessible by integration")
            case "GET", ["user"]:
                return {"login": self.login}
            case _, ["repos", "acme", "shop", "pulls", *rest]:
                return self._of_pulls(method, rest, sent)
            case _, ["repos", "acme", "shop", "issues", *rest]:
                return self._of_issues(method, rest, sent)
        raise RefusalError(404, "Not Found")

    def _of_pulls(self, method, path, sent):
        match method, path:
            case "GET", []:  # GitHub passes over a filter that names no owner
                head, pulls = sent.get("head", ""), [pull for pull in self.pulls if pull["state"] == "open"]
                return [pull for pull in pulls if ":" not in head or pull["head"]["label"] == head]
            case "POST", []:
                return self._open(**sent)
            case "PATCH", ["comments", comment]:
                self.by_id(self.threads, comment)["body"] = _not_too_long(sent["body"])
                return sent
            case _, [number, *rest]:
                return self._of_pull(method, self.by_id(self.pulls, number, "number"), rest, sent)

    def _of_pull(self, method, pull, path, sent):
        match method, path:
            case "GET", []:
                return pull
            case "GET", ["files"]:
                changed = self.changed(pull["base"]["sha"], pull["head"]["sha"])
                return [{"filename": new, "previous_filename": old, "patch": hunks} for old, new, hunks in changed]
            case "GET", ["comments"]:
                return self.threads
            case "POST", ["reviews"]:
                return self._review(pull, **sent)
        raise RefusalError(404, "Not Found")

    def _of_issues(self, method, path, sent):
        numbers = [str(pull["number"]) for pull in self.pulls]
        match method, path:
            case "GET", [number, *rest] if number in self.issues:
                return self.issues[number][rest == ["comments"]]
            case "GET", [number] if number in numbers:
                return {"title": "A change", "pull_request": {}}
            case "GET", [number, "comments"] if number in numbers:
                return self.comments
            case "POST", [number, "comments"] if number in numbers:
                return self.add_comment(self.login, sent["body"])
            case "PATCH", ["comments", comment]:
                self.by_id(self.comments, comment)["body"] = _not_too_long(sent["body"])
                return sent
        raise RefusalError(404, "Not Found")

    def _comment(self, login, body):
        number = next(self.ids)
        return {"id": number, "node_id": f"C_{number}", "user": {"login": login}, "body": _not_too_long(body)}

    def _open(self, head, base, title, body, head_repo=None):
        owner, _, branch = head.rpartition(":")
        label, source = f"{owner or 'acme'}:{branch}", head_repo or f"{owner or 'acme'}/shop"
        commits = self.tip(source, branch), self.tip("acme/shop", base)
        if not all(commits) or not title or any(pull["head"]["label"] == label for pull in self.pulls):
            raise RefusalError(422, "Validation Failed")
        return self.add_pull(label, base, *commits, title, _not_too_long(body))

    def _review(self, pull, commit_id, event, body, comments):
        """One comment that is misplaced refuses them all."""
        base, head = pull["base"]["sha"], pull["head"]["sha"]
        if event != "COMMENT" or not body or commit_id not in self.world.git("rev-list", f"{base}..{head}").split():
            raise RefusalError(422, "Unprocessable Entity")
        for each in comments:
            sides = [[line[each["side"] == "RIGHT"] for line in h] for h in self.hunks(base, commit_id, each["path"])]
            if not any(each["line"] in hunk and each.get("start_line", each["line"]) in hunk for hunk in sides):
                raise RefusalError(422, "Line must be part of the diff, and start line part of the same hunk")
            if "start_line" in each and (each["start_line"] >= each["line"] or "start_side" not in each):
                raise RefusalError(422, "Start line must precede the end line")
        self.threads += [each | self._comment(self.login, each["body"]) | {"resolved": False} for each in comments]
        self.reviews.append(body)
        return {"id": len(self.reviews)}

    def _graphql(self, query, variables):
        if "viewer" in query:
            return {"data": {"viewer": {"login": self.login}}}
        if "resolveReviewThread" in query and not self.may_resolve:
            return {"errors": [{"type": "FORBIDDEN", "message": "Resource not accessible by integration"}]}
        if "resolveReviewThread" in query:
            self.by_id(self.threads, variables["threadId"].replace("T_", ""))["resolved"] = True
            return {"data": {"resolveReviewThread": {"thread": {"id": variables["threadId"]}}}}
        start = int(variables.get("after") or 0)
        nodes = [
            {"id": f"T_{each['id']}", "isResolved": each["resolved"], "comments": {"nodes": [{"id": each["node_id"]}]}}
            for each in self.threads[start : start + PAGE]
        ]
        page = {"hasNextPage": start + PAGE < len(self.threads), "endCursor": str(start + PAGE)}
        pull = {
            "reviewThreads": {"nodes": nodes, "pageInfo": page},
            "closingIssuesReferences": {"nodes": [{"url": url} for url in self.closes]},
        }
        return {"data": {"repository": {"pullRequest": {key: value for key, value in pull.items() if key in query}}}}


def _not_too_long(body):
    if len(body) > 65_536:
        raise RefusalError(422, "Body is too long (maximum is 65536 characters)")
    return body
