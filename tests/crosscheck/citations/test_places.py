import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okstra.crosscheck.citations import Checker
from okstra.crosscheck.evidence import Citation
from tests.support.files import MemoryFiles

NAMES = [
    *("src/a.py", "src/A.java", "my docs/read me.md", "app/(shop)/[id]/page.tsx", "문서/결제.py", "pkg/__init__.py"),
    *("Makefile", "bin/deploy", "tools/ci/run", ".env", "src/rare.xyz", "log", unicodedata.normalize("NFD", "café.py")),
]


def checker():
    files = MemoryFiles(dict.fromkeys(NAMES, "code\n" * 40))
    return Checker(files, roots=["/home/me/my shop/", "C:\\shop"], documents={"<brief>": "words\n" * 9})


def labels(text):
    return [each.label + "?" * each.status.wrong for _, each in checker().check_text(text)]


SPELLINGS = {
    "src/a.py:12": [
        *("src/a.py:12", "src/a.py:12:5", "`src/a.py`:12", "`src/a.py:12`", "**src/a.py**:12", "_src/a.py:12_"),
        *(
            "./src/a.py:12",
            "b/src/a.py:12",
            "@src/a.py#L12",
            "@/a.py:12",
            "src\\a.py:12",
            "src/x/../a.py:12",
            "a.py:12",
        ),
        *("/home/me/my shop/src/a.py:12", "C:\\shop\\src\\a.py:12", "file:///home/me/my%20shop/src/a.py:12:5"),
        *("vscode://file/home/me/my%20shop/src/a.py:12", "file:///C:/shop/src/a.py:12", "webpack:///./src/a.py:12:5"),
        *(
            "src/a.py (line 12)",
            "src/a.py (line\u00a012)",
            "src/a.py, line 12",
            "src/a.py at Line 12",
            "src/a.py:L12",
            "src/a.py (L12)",
        ),
        *("src/a.py:~12", "src/a.py (around line 12)", "line 12 of `src/a.py`", "line 12 in src/a.py", "src/a.py：12"),
        *("[a.py:12](src/a.py#L12)", "[the total](src/a.py#L12)", "[`a.py:12`](src/a.py)", "[a.py](src/a.py):12"),
        *("[src/a.py:12](https://example.com/x)", "https://github.com/o/r/blob/fix/it/src/a.py?plain=1#L12"),
        *('File "src/a.py", line 12, in total', 'File "/home/me/my shop/src/a.py", line 12', "src/a.py:12:5-20"),
        *("src/a.py:12:in `total'", "at total (src/a.py:12:5)", "--> src/a.py:12:5", "src/a.py:12 +0x1d"),
        *("src/a.py(12,5): error", "src/a.py(12)", "src/a.py:[12,5]", "src/a.py: (12, 5)", "in src/a.py:line 12"),
        *("src/a.py: line 12: oops", "in src/a.py on line 12", "src/a.py:12.5", "file=src/a.py,line=12,col=5"),
        *("total@src/a.py:12:5", "HEAD:src/a.py:12", "src/a.py:12, 30 users", "src/a.py:12 - 3 tests fail"),
        *(
            "在a.py:12中",
            "src/a.py:12에서",
            "src/a.py 第12行",
            "src/a.pyの12行目",
            "src/a.py Zeile 12",
            "src/a.py:12-3",
        ),
        *("src/a.py(line 12)", "src/a.py (~line 12)", "src/a.py（第12行）", "L12 of src/a.py", "src/a.py|12 col 5|"),
        *(".../a.py:12", "src/.../a.py:12", "src/…/a.py:12", "…/src/a.py:12", "see…a.py:12", "line 12 of src/a.py…"),
        "[the total](</home/me/my shop/src/a.py:12>)",
        '{"file": "src/a.py", "line": 12}',
        "\x1b[1msrc/a.py\x1b[0m:\x1b[32m12\x1b[0m",
    ],
    "src/a.py:12-20": [
        *("src/a.py:12-20", "src/a.py:12–20", "src/a.py#L12-L20", "src/a.py#L12C5-L20C2", "src/a.py:12:5-20:1"),
        *("src/a.py (lines 12 to 20)", "lines 12-20 of src/a.py", "【F:src/a.py†L12-L20】", "src/a.py:(12,5)-(20,1)"),
        *(
            "https://github.com/o/r/blob/1a2b3c4d/src/a.py#L12-L20",
            "https://git.example/g/r/-/blob/main/src/a.py#L12-20",
        ),
        *("https://bitbucket.org/o/r/src/main/src/a.py#lines-12:20", "src/a.py:12..20", "(src/a.py:12 - 20)"),
    ],
    "src/A.java:7": ["at com.shop.A.total(A.java:7)"],
    "my docs/read me.md:3": [
        "my docs/read me.md:3",
        "`read me.md`:3",
        "my\\ docs/read\\ me.md:3",
        "[x](my%20docs/read%20me.md#L3)",
    ],
    "app/(shop)/[id]/page.tsx:3": ["app/(shop)/[id]/page.tsx:3", "(app/(shop)/[id]/page.tsx:3)", "[id]/page.tsx:3"],
    "문서/결제.py:3": ["문서/결제.py:3", "결제.py 3행"],
    f"{NAMES[-1]}:3": ["café.py:3"],
    "pkg/__init__.py:3": ["pkg/__init__.py:3", "pkg/\\_\\_init\\_\\_.py:3", "pkg\\__init__.py:3"],
    "Makefile:3": ["make: *** [Makefile:3: all] Error 1"],
    "bin/deploy:3": ["bin/deploy:3"],
    "tools/ci/run:3": ["ci/run:3"],
    ".env:3": [".env:3"],
    "src/rare.xyz:3": ["rare.xyz:3"],
    "<brief>:3": ["<brief>:3", "<brief> line 3"],
}


@pytest.mark.parametrize(("spelling", "label"), [(each, label) for label in SPELLINGS for each in SPELLINGS[label]])
def test_a_place_is_understood_in_prose_and_in_a_path_field(spelling, label):
    assert labels(spelling) == labels(f"As we see, {spelling}. Then") == [label]
    assert checker().check(Citation(path=spelling)).label == label


@pytest.mark.parametrize(
    "text", ["src/a.py:12,30-34", "`src/a.py:12, 30-34`", "a.py lines 12 and 30-34 do", "a.py:12,a.py:30-34"]
)
def test_each_range_is_a_citation(text):
    assert labels(text) == ["src/a.py:12", "src/a.py:30-34"]


@pytest.mark.parametrize(
    "place",
    [
        "ghost.py:3",
        "lib/ghost.go:443",
        "Dockerfile:3",
        "bin/ghost.sh:443",
        "ghost.py:443",
        "ghost.sh:3",
        "ghost.test.ts:3",
        "2024/ghost.py:3",
        "../a.py:3",
        "/etc/a.py:3",
        "/etc/passwd:1",
        "../../secrets:1",
        "src/a.py:41",
        "src/a.py:0",
    ],
)
def test_an_invented_place_is_a_citation_too(place):
    assert labels(f"see {place}") == [place + "?"]


@pytest.mark.parametrize(
    "text",
    [
        *("at 12:30", "12:30:45", "2024-01-02T12:30:00Z", "a ratio of 3:1", "16:9", "1.5:1", "v1.2.3:4", "John 3:16"),
        *("localhost:8080", "example.com:3000", "db.internal:5432", "10.0.0.1:80", "[::1]:80", "docs.rs:443"),
        *("python:3.11", "ghcr.io/o/app.js:2", "library/redis:7", "Node.js:18", "a.py:1.2.3", "me@host.org:22"),
        *("https://example.com/src/a.py:12", "http://localhost:3000/ghost.js:1:2", "localhost:3000/ghost.js:1"),
        *("https://github.com/o/r/blob/main/other/src/a.py#L3", "postgres://u:1@db.sh:5432/x", "o/r#12"),
        *("res.json(200)", "log(2)", "self.limit:10", "xs[1:2]", "on line 12", "a.py: 12 tests", "a.py:12px"),
        *("GET /api/users:404", "self.c(line=3)", "| src/a.py | 12 |"),
        *('File "<stdin>", line 1', "src/a.py", "src/a.py (3 times)", "the log on line 3", "src/a.py (3)"),
    ],
)
def test_what_is_not_a_citation(text):
    assert labels(text) == []


@pytest.mark.parametrize("text", ["ghost.ts(3,1): error", "ghost.ts:[3,1] error"])
def test_a_compilers_brackets_are_not_taken_for_a_call(text):
    assert labels(text) == ["ghost.ts:3?"]


def test_a_linters_rows_belong_to_the_file_that_heads_them():
    text = (
        "\n/home/me/my shop/src/a.py\n   1:10  error    Unused  no-unused\n  99:1   warning  See Makefile:3\n"
        "\nghost.js\n  0:0  warning  File ignored\n  2:1  error  Nothing\n\nSchedule\n  10:30  error  budget review\n"
    )

    assert labels(text) == ["src/a.py:1", "src/a.py:99?", "Makefile:3", "ghost.js:2?"]


def test_a_link_gives_its_label_the_whole_path():
    text = "[a.py:3](lib/a.py), [a.py:4](src/a.py) and [src/a.py:5](https://example.com/a.py) or lib/a.py:6"
    found = Checker(MemoryFiles({"src/a.py": "\n" * 9, "lib/a.py": "\n" * 9})).check_text(text)
    assert [each.label for _, each in found] == ["lib/a.py:3", "src/a.py:4", "src/a.py:5", "lib/a.py:6"]


def test_a_citation_keeps_its_own_spelling():
    text = "See `a.py`:12, my docs/read me.md:3 and a.py (line 4), or line 5 of a.py. Also `a.py:6`."
    spellings = ["`a.py`:12", "my docs/read me.md:3", "a.py (line 4)", "line 5 of a.py", "a.py:6"]
    assert [spelling for spelling, _ in checker().check_text(text)] == spellings


@given(st.lists(st.sampled_from([*"`'\"()[]<>:#,-–/\\ \n0L", "12", "a.py", "src/", "..", " line ", "```", "file://"])))
def test_no_text_reads_outside_the_workspace_or_breaks_the_check(parts):
    files, text = MemoryFiles({"src/a.py": "code\n"}), "".join(parts)
    for evidence in Checker(files).check_all([Citation(path=text, quote=text)], text):
        assert not evidence.status.checked
    assert not [path for path in files.read if path.startswith("/") or ".." in path.split("/")]


def test_a_fence_may_name_the_lines_that_it_quotes():
    assert labels("```12:20:src/a.py \ncode\n```") == ["src/a.py:12-20"]


def test_a_place_spelled_lines_first_does_not_end_the_search():
    assert labels("See line 12 of src/a.py line 3, then Makefile:3")[-1] == "Makefile:3"
