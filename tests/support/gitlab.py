"""A stand-in for the part of GitLab's API that okstra uses. The real `glab` reaches it on loopback."""

import re
from http.server import ThreadingHTTPServer
from urllib.parse import unquote

from tests.support.forge import ForgeStandIn, Handler, RefusalError


class GitLabStandIn(ForgeStandIn, ThreadingHTTPServer):
    """A self-managed one, to which `glab` is signed in."""

    def __init__(self, world):
        world.provide("glab")
        self.folder = self.short_folder()
        super().__init__(("127.0.0.1", 0), Handler)
        self.set_up(world, "code.acme.example")
        sign_in = f"{{api_protocol: http, api_host: '127.0.0.1:{self.server_port}', token: dummy}}"
        (self.folder / "config.yml").write_text(f"check_update: false\nhosts:\n  {self.host}: {sign_in}\n")
        (self.folder / "config.yml").chmod(0o600)
        world.env["GLAB_CONFIG_DIR"] = str(self.folder)
        self.quick_actions = []
        """Every line that might have been run as one."""

    def add_pull(self, head, base, head_commit="", base_commit="", title="A change", body="", source="acme/shop"):
        number = len(self.pulls) + 1
        pull = {"iid": number, "state": "opened", "title": title, "description": self._text(body)}
        pull |= {"source_branch": head, "target_branch": base, "source_project_id": self._id(source)}
        pull |= {"sha": head_commit, "web_url": f"https://{self.host}/acme/shop/-/merge_requests/{number}"}
        self.pulls.append(pull | {"diff_refs": dict.fromkeys(("base_sha", "start_sha"), base_commit)})
        self.pulls[-1]["diff_refs"]["head_sha"] = head_commit
        return self.pulls[-1]

    def push(self, commit):
        self.pulls[0]["sha"] = self.pulls[0]["diff_refs"]["head_sha"] = commit

    def add_comment(self, login, body):
        self.comments.append(self._note(login, body))
        return self.comments[-1]

    def add_issue(self, number, title, body, comments=()):
        """Give its address."""
        url = f"https://{self.host}/acme/shop/-/issues/{number}"
        notes = [self._note("ann", "changed the label") | {"system": True}, *(self._note("ann", c) for c in comments)]
        self.issues[str(number)] = {"iid": number, "title": title, "description": body, "web_url": url}, notes
        return url

    def reply(self, _host, method, path, sent):
        match method, [*map(unquote, path.removeprefix("/api/v4/").split("/"))]:
            case "GET", ["user"]:
                return {"username": self.login}
            case "GET", ["projects", name] if name in self.repositories:
                return {"id": self._id(name)}
            case "POST", ["projects", name, "merge_requests"] if name in self.repositories:
                return self._open(name, **sent)
            case "GET", ["projects", "acme/shop", "merge_requests"]:
                wanted = [pull for pull in self.pulls if all(pull[k] == sent[k] for k in ("state", "source_branch"))]
                return [{key: value for key, value in pull.items() if key != "diff_refs"} for pull in wanted]
            case _, ["projects", "acme/shop", "merge_requests", number, *rest]:
                return self._of_pull(method, self.by_id(self.pulls, number, "iid"), rest, sent)
            case "GET", ["projects", "acme/shop", "issues", number, *rest] if number in self.issues:
                issue, notes = self.issues[number]
                return _sorted(notes, sent) if rest == ["notes"] else issue
        raise RefusalError(404, "404 Not found")

    def _of_pull(self, method, pull, path, sent):
        match method, path:
            case "GET", []:
                return pull
            case "GET", ["diffs"]:
                changed = self.changed(pull["diff_refs"]["base_sha"], pull["sha"])
                return [{"old_path": old, "new_path": new, "diff": hunks} for old, new, hunks in changed]
            case "GET", ["closes_issues"]:
                return [{"id": "JIRA-1", "title": "Elsewhere"}, *({"web_url": url} for url in self.closes)]
            case "POST", ["discussions"]:
                return self._discuss(pull, **sent)
        return self._of_notes(method, path, sent)

    def _of_notes(self, method, path, sent):
        match method, path:
            case "GET", ["notes"]:
                return _sorted(self.comments + self.threads, sent)
            case "GET", ["discussions"]:
                return [{"id": f"d{note['id']}", "notes": [note]} for note in self.comments + self.threads]
            case "POST", ["notes"]:
                return self.add_comment(self.login, sent["body"])
            case "PUT", ["notes", note] | ["discussions", _, "notes", note]:
                self.by_id(self.comments + self.threads, note)["body"] = self._text(sent["body"])
                return sent
            case "PUT", ["discussions", _] if not self.may_resolve:
                raise RefusalError(403, "403 Forbidden")
            case "PUT", ["discussions", thread]:
                self.by_id(self.threads, thread.removeprefix("d"))["resolved"] = sent["resolved"]
                return sent
        raise RefusalError(404, "404 Not found")

    def _discuss(self, pull, body, position):
        commits = pull["diff_refs"]
        if not {*commits, "position_type", "old_path", "new_path"} <= position.keys():
            raise RefusalError(400, "position is incomplete")
        hunks = self.hunks(commits["base_sha"], commits["head_sha"], position["new_path"])
        line = position.get("old_line"), position.get("new_line")
        if not commits.items() <= position.items() or not any(line in hunk for hunk in hunks):
            raise RefusalError(400, '400 Bad request - Note {:line_code=>["can\'t be blank"]}')
        place = {"path": position["new_path"], "line": line[1] or line[0], "resolved": False}
        self.threads.append(self._note(self.login, body) | place)
        return {"id": f"d{self.threads[-1]['id']}"}

    def _open(self, name, source_branch, target_branch, title, description, target_project_id=None):
        commits = self.tip(name, source_branch), self.tip("acme/shop", target_branch)
        if not all(commits) or not title or (target_project_id or self._id(name)) != self._id("acme/shop"):
            raise RefusalError(400, "400 Bad request")
        if any((p["source_project_id"], p["source_branch"]) == (self._id(name), source_branch) for p in self.pulls):
            raise RefusalError(409, "Another open merge request already exists for this source branch")
        return self.add_pull(source_branch, target_branch, *commits, title, description, name) | {"diff_refs": None}

    def _id(self, name):
        return [*self.repositories].index(name) + 1

    def _note(self, login, body):
        return {"id": next(self.ids), "author": {"username": login}, "body": self._text(body), "system": False}

    def _text(self, body):
        if len(body) > 1_000_000:
            raise RefusalError(400, "Note is too long (maximum is 1000000 characters)")
        self.quick_actions += re.findall(r"^/[a-z_]+(?: .*)?$", body, re.MULTILINE)
        return body


def _sorted(notes, sent):
    """Newest first, unless asked otherwise."""
    return sorted(notes, key=lambda note: note["id"], reverse=sent.get("sort") != "asc")
