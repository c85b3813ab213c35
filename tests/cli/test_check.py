import pytest

CART = "def total(items):\n    # déjà payé\n    return sum(items)\n"
REVIEW = """\
At 12:30 on localhost:8080, `src/cart.py:3` did this:

```python
return sum(items)
```

It is called from cart.py#L1-L2.
"""


@pytest.mark.slow
def test_it_checks_the_working_tree_and_creates_nothing(world):
    world.write({"src/cart.py": CART, "review.md": REVIEW})
    before = sorted(world.folder.rglob("*"))
    assert world.json("check", "review.md") == {
        "citations": [
            {"text": "src/cart.py:3", "path": "src/cart.py", "line": 3, "endLine": None, "status": "verified"},
            {
                "text": "cart.py#L1-L2",
                "path": "src/cart.py",
                "line": 1,
                "endLine": 2,
                "status": "unquoted",
                "claimed": {"path": "cart.py", "line": 1, "endLine": 2},
            },
        ]
    }
    assert sorted(world.folder.rglob("*")) == before


def test_it_checks_a_commit_from_any_folder_and_creates_nothing(quickly, world):
    world.commit({"src/cart.py": CART})
    world.write({"src/cart.py": "changed()\n" * 3})
    before = sorted(world.folder.rglob("*"))
    world.okstra("check", "-", stdin=REVIEW, code=1)
    assert (
        "2 citations: 1 verified"
        in world.okstra("check", "-", "--rev", "HEAD", stdin=REVIEW, cwd=world.root / "src").stdout
    )
    assert sorted(world.folder.rglob("*")) == before


def test_it_says_what_is_wrong(quickly, world):
    world.write({"a/util.py": CART, "b/util.py": CART})
    text = "a/util.py:9 ghost.py:1 util.py:1 b/util.py:1\n```\ninvented()\n```\na/util.py:1\n```\nsum(items)\n```"
    assert world.okstra("check", "-", stdin=text, code=1).stdout.splitlines() == [
        "mismatch   a/util.py:9  (the file has no such line)",
        "missing    ghost.py:1  (no such file in the project)",
        "missing    util.py:1  (the name fits several files)",
        "             a/util.py",
        "             b/util.py",
        "mismatch   b/util.py:1  (the quote is not in the file)",
        "relocated  a/util.py:3  (cited as a/util.py:1)",
        "",
        "5 citations: 1 relocated, 2 mismatch, 2 missing.",
    ]


def test_cited_files_may_be_in_any_encoding(quickly, world):
    encodings = ["utf-8-sig", "utf-16", "utf-16-le", "latin-1"]
    world.write({f"{encoding}.py": CART.replace("\n", "\r\n").encode(encoding) for encoding in encodings})
    text = "".join(f"{encoding}.py:2\n```\n# déjà payé\n```\n" for encoding in encodings)
    assert [each["status"] for each in world.json("check", "-", stdin=text)["citations"]] == ["verified"] * 4


def test_absolute_paths_may_lead_through_a_link_to_the_project(quickly, world):
    world.write({"cart.py": CART})
    link = world.folder / "link"
    link.symlink_to(world.root)
    done = world.okstra(
        "check", "-", stdin=f"{link}/cart.py:1 {world.root}/cart.py:2", cwd=link, env={"PWD": str(link)}
    )
    assert "2 unquoted" in done.stdout


@pytest.mark.parametrize(
    ("in_git", "args", "words"),
    [
        (True, ["absent.md"], "absent.md"),
        (True, ["-", "--rev", "nope"], "nope"),
        (False, ["-", "--rev", "HEAD"], "--rev"),
    ],
)
def test_bad_input_is_refused(quickly, world, in_git, args, words):
    if in_git:
        world.commit({"cart.py": CART})
    assert words in world.okstra("check", *args, code=2).stderr
