"""No citation breaks the check or reads outside the workspace, and what is checked has a real place."""

import atheris
from harness import fuzz

with atheris.instrument_imports(include=["okstra"]):
    from okstra.crosscheck.citations import Checker
    from okstra.crosscheck.evidence import Citation

CODE = "def total(items):\n\n    return sum(items)\n}\n"
SEEDS = [
    "src/a.py:1,3-4\n```\n1: def total(...):\n3:     return sum(items)\n```",
    'File "/ws/my docs/b.md", line 3\n@@ -1 +1 @@\n-old()\n+    return sum(items)',
    "[a.py:3](https://host/o/r/blob/main/src/a.py#L3-L4) line 1 of <brief>, a.py(1,2): a.py 第3行\n\n    sum(items)",
]
WORDS = [
    "../",
    "%2e%2e/",
    "%00",
    "\\",
    "file://",
    "#L",
    "#lines-",
    " line ",
    "```",
    "...",
    "…",
    "> ",
    ":0",
    "a.py",
    "b/",
]


class Code:
    def paths(self) -> list[str]:
        return ["src/a.py", "lib/a.py", "my docs/b.md"]

    def text(self, path: str) -> str | None:
        assert not path.startswith("/")
        assert ".." not in path.split("/")
        return CODE if path in self.paths() else None


def target(text: str) -> None:
    checker = Checker(Code(), base=Code(), documents={"<brief>": CODE}, roots=["/ws"])
    path, _, quote = text.partition("\n")
    citations = [Citation(path=path, quote=quote), Citation(path="src/a.py", line=len(path), quote=quote)]
    for evidence in [*checker.check_all(citations, text), *(each for _, each in checker.check_text(text))]:
        evidence.model_dump_json()
        if evidence.status.checked:
            assert evidence.excerpt
            assert 1 <= evidence.line <= (evidence.end_line or evidence.line) <= CODE.count("\n")


fuzz(target, SEEDS, WORDS)
