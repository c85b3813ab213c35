from okstra.run.inputs import repo_map

PATHS = ["README.md", "src/a.py", "src/shop/b.py", "src/shop/tax/c.py"]


def test_the_map_shows_the_layout_and_what_changed_more_than_once():
    sweeping = [*PATHS, *map(str, range(17))]
    history = [["src/shop/b.py", "src/a.py", "gone.py"]] * 2 + [["src/shop/b.py", "README.md"], sweeping]

    assert repo_map(PATHS, history).split("\n") == [
        "Layout:",
        "  src/shop (2 files)",
        "  . (1 file)",
        "  src (1 file)",
        "Most changed:",
        "  src/shop/b.py (3 commits)",
        "  src/a.py (2 commits)",
        "Changed together:",
        "  src/a.py + src/shop/b.py (2 commits)",
    ]


def test_without_history_there_is_only_the_layout():
    assert repo_map(["a.py"], []) == "Layout:\n  . (1 file)"
