import pytest

from okstra.model.diff import (
    CHARACTERS_A_PART,
    FileChange,
    Omission,
    excerpt_of,
    excused_caveats,
    is_large_bundle,
    parts_of,
    unseen_in_words,
)


def changed(path, **fields):
    return FileChange(path=path, status="modified", **fields)


@pytest.mark.parametrize(
    ("path", "over", "excused"),
    [
        ("web/login.min.js", 0, False),
        ("web/login.min.js", 1, True),
        ("package-lock.json", 1, True),
        ("clock.json", 1, False),
    ],
)
def test_size_excuses_only_a_lock_file_or_a_bundle(path, over, excused):
    assert is_large_bundle(path, CHARACTERS_A_PART + over) is excused


def test_files_that_are_left_out_are_named_in_sentences_that_no_view_cuts_short():
    left_out = {f"images/logo-{number:03}.png": Omission.BINARY for number in range(100)}
    left_out |= {"keys.py": Omission.ENCRYPTED}

    texts = [caveat.text for caveat in excused_caveats(left_out)]
    (unseen,) = unseen_in_words(left_out)

    assert sum(text.count(".png") for text in texts) == 50
    assert texts[-1].endswith("images/logo-049.png, and 50 more files that the report names.")
    assert unseen.startswith("Nobody saw (encrypted or secret): keys.py. If it")
    assert max(map(len, texts)) <= 400


def test_patches_share_a_part_for_as_long_as_they_fit():
    patches = ["a\n", "b\n", "c" * CHARACTERS_A_PART]
    changes = [changed("a.py", patch=patch) for patch in patches]

    assert parts_of(changes) == ["a\nb\n", patches[2]]
    assert (excerpt_of(changes), excerpt_of([])) == ("a\nb\n", "")


@pytest.mark.parametrize("body", [("+" + "x" * 999 + "\n") * 300, "+" + "x" * 300_000], ids=["many lines", "one line"])
def test_a_patch_that_is_too_long_is_cut_without_loss_and_each_part_names_its_file(body):
    patch = f"diff --git a/a.py b/a.py\n{body}"

    parts = parts_of([changed("a.py", patch=patch)])

    assert "".join(parts).replace("diff --git a/a.py b/a.py (continued)\n", "") == patch
    assert parts[0].startswith("diff --git a/a.py b/a.py\n")
    assert all(part.startswith("diff --git a/a.py") and len(part) <= CHARACTERS_A_PART for part in parts)
