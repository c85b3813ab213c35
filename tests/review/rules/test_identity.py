import pytest

from okstra.crosscheck.findings import Source
from okstra.crosscheck.rules import highest_severity, pooled_evidence
from okstra.model.base import replace
from okstra.review.records import Anchor, Dismissal, KnownFinding, Remembered
from okstra.review.rules.anchors import ChangedCode
from okstra.review.rules.identity import Memory
from okstra.review.rules.stored import shareable
from tests.support.convergence import cited
from tests.support.phases import settled

QUERY = 'db.run(f"SELECT * FROM users WHERE id = {uid}")'
ADMIN = f"def admin(db):\n    uid = 1\n    {QUERY}\n    db.close()\n"
SEARCH = f"def search(db, request):\n    uid = request.uid\n    {QUERY}\n    db.close()\n"
TITLE = "SQL injection through uid"


class Files(dict):
    text = dict.get


def said(*lines, title=TITLE, path="db.py", severity="low", side="head", **fields):
    """One source. Each of `lines` is a citation: a line, a pair of them, or None for the whole file."""
    spans = [each if isinstance(each, tuple) else (each, None) for each in lines]
    evidence = [cited(path=path, line=first, end_line=last, side=side) for first, last in spans]
    return Source(worker="alpha", item_id="1", title=title, severity=severity, evidence=evidence, **fields)


def memory(code, earlier=(), dismissals=(), base="", **change):
    head = Files(code if isinstance(code, dict) else {"db.py": code})
    return Memory(earlier, dismissals, ChangedCode(head, Files({"db.py": base}), **change))


def review(code, *raised, agrees=True, **remembered):
    """Each of `raised` is a source, or a list of merged ones. The model takes all that it is shown for one defect."""
    groups = [each if isinstance(each, list) else [each] for each in raised]
    groups = [[replace(source, item_id=f"{n}.{m}") for m, source in enumerate(group)] for n, group in enumerate(groups)]
    findings = [
        replace(
            settled("confirmed")[0],
            finding_id=f"F-{number}",
            title=group[0].title,
            detail=group[0].detail,
            severity=highest_severity(group),
            sources=group,
            evidence=pooled_evidence(group),
        )
        for number, group in enumerate(groups)
    ]
    known, sources = memory(code, **remembered), [source for group in groups for source in group]
    shown = {each.ref for each in known.to_judge(sources)[1]}
    return known.track(findings, {source.ref: shown for source in sources} if agrees else {}, "base")


def dismissal(code, raised, **more):
    return Dismissal(
        **shareable(review(code, raised, **more)[0]).model_dump(include=set(KnownFinding.model_fields)), why="Fine"
    )


def covers(dismissed, code, raised, **more):
    return review(code, raised, dismissals=[dismissed], **more)[0].dismissed == "Fine"


@pytest.mark.parametrize(
    ("code", "line", "covered"),
    [
        (ADMIN, 3, True),
        (f"import os\n\n{ADMIN}", 5, True),
        (ADMIN.replace("    ", "\t"), 3, True),
        (ADMIN.replace("(db)", "(db, log=None)").replace("uid = 1", "uid = 2"), 3, True),
        (f"def admin(db):\n# Careful\n    try:\n        {QUERY}\n", 4, True),
        (SEARCH + ADMIN, 7, True),
        (SEARCH + ADMIN, 3, False),
        (SEARCH, 3, False),
        (f"class Public:\n  def admin(db):\n    {QUERY}\n", 3, False),
        (f"{ADMIN}    uid = ask()\n    {QUERY}\n", 3, True),
        (f"{ADMIN}    uid = ask()\n    {QUERY}\n", 6, False),
        (ADMIN.replace("users", "staff"), 3, False),
        (ADMIN, 2, False),
    ],
)
def test_a_dismissal_follows_its_code_and_covers_no_copy_of_it(code, line, covered):
    assert covers(dismissal(ADMIN, said(3)), code, said(line)) is covered


@pytest.mark.parametrize(
    "heading",
    ["function {}(a) {{", "func (s *S) {}(a int) {{", "int {}(\n    int a\n)\n{{", 'def {}():\n    a = """\nSQL\n"""'],
)
def test_functions_are_told_apart_however_they_are_written(heading):
    one, other = (f"{heading.format(name)}\n    run(a);\n}}\n" for name in ("one", "other"))
    line = heading.count("\n") + 2
    dismissed = dismissal(one, said(line))

    assert not covers(dismissed, other, said(line))
    assert covers(dismissed, other + one, said(2 * line + 1))


def test_of_two_copies_in_one_function_only_the_dismissed_one_is_covered():
    twice = f"a()\n{QUERY}\nb()\n{QUERY}\nc()\n"
    dismissed = dismissal(twice, said(4))

    assert [covers(dismissed, twice.replace("b()", "d()"), said(line)) for line in (2, 4)] == [False, True]
    assert not covers(dismissed, f"a()\n{QUERY}\nb()\nc()\n", said(2))


def test_a_finding_that_also_cites_a_second_copy_is_not_covered():
    assert not covers(dismissal(ADMIN, said(3)), ADMIN + SEARCH, said(3, 7))


@pytest.mark.parametrize(
    ("before", "after"),
    [("    step(16)\n", ""), ("    step(16)", "step(16)"), ("step(25)", "skip(25)"), ("x\n", "y\n")],
)
def test_all_the_cited_code_must_be_unchanged(before, after):
    code = "".join(f"    step({n})\n" for n in range(1, 30)) + f"{'long' * 99}x\n"
    dismissed = dismissal(code, said((1, 17), 25, 30))

    assert covers(dismissed, code, said((1, 17)))
    assert not covers(dismissed, code.replace(before, after), said((1, 17)))


@pytest.mark.parametrize(
    ("raised", "covered"),
    [
        (said(3, rule="scan/a", severity="info"), True),
        (said(2, 3, rule="scan/a", title="In other words"), True),
        (said(3, rule="scan/b"), False),
        (said(3), False),
        (said(3, rule="scan/a", severity="medium"), False),
        (said(rule="scan/a"), False),
        ([said(3, rule="scan/a"), said((2, 3), rule="scan/a", title="In other words")], True),
        ([said(3, rule="scan/a"), said(3, rule="scan/b")], False),
        ([said(3, rule="scan/a"), said(4, rule="scan/a")], False),
    ],
)
def test_code_checks_place_rule_and_severity_of_every_source_whatever_the_model_says(raised, covered):
    assert covers(dismissal(ADMIN, said(3, rule="scan/a")), ADMIN, raised) is covered


def test_only_other_words_at_the_same_place_are_put_to_the_model():
    dismissed = dismissal(ADMIN, said(3, detail="It reads users."))
    known = memory(f"\n{ADMIN}", [Remembered(**dismissed.model_dump())], [dismissed])
    reworded = said(4, title="In other words")

    assert known.to_judge([said(4, detail="It reads users.")]) == known.to_judge([said(2)]) == ([], [])
    undecided, (shown,) = known.to_judge([reworded])
    assert (undecided, shown.title, shown.detail) == ([reworded], TITLE, "It reads users.")
    assert shown.evidence[0].label == "db.py:4"
    assert not covers(dismissed, ADMIN, said(3, title="In other words"), agrees=False)


def test_the_same_words_are_not_enough_where_only_a_supporting_citation_is_shared():
    dismissed = dismissal(ADMIN, said(3, 1))

    assert covers(dismissed, ADMIN, said(1, 3), agrees=False)
    assert not covers(dismissed, ADMIN, said(4, 1), agrees=False)


def test_a_merged_dismissal_covers_each_of_its_wordings_with_no_model():
    sources = [said(3), said(2, title="In other words", rule="scan/a")]

    assert all(covers(dismissal(ADMIN, sources), ADMIN, each, agrees=False) for each in (sources, *sources))


@pytest.mark.parametrize(
    ("raised", "covered"),
    [(said(), True), (said(title=f"{TITLE}s"), False), (said(detail="More"), False), (said(3), False)],
)
def test_a_finding_that_cited_nothing_covers_only_its_own_words(raised, covered):
    assert covers(dismissal(ADMIN, said()), ADMIN, raised) is covered


def test_a_dismissal_of_a_whole_file_holds_until_the_file_changes():
    dismissed = dismissal(ADMIN, said(None))

    assert [covers(dismissed, code, said(None)) for code in (ADMIN, ADMIN + SEARCH)] == [True, False]


def test_a_dismissed_deletion_covers_no_deletion_in_another_function():
    base, head = ADMIN + SEARCH, (ADMIN + SEARCH).replace(f"    {QUERY}\n", "")
    dismissed = dismissal(head, said(3, side="base"), base=base)

    assert [covers(dismissed, head, said(line, side="base"), base=base) for line in (3, 7)] == [True, False]


def test_a_dismissal_follows_a_rename_and_not_a_copy_in_another_file():
    dismissed, raised = dismissal(ADMIN, said(3)), said(3, path="new.py")
    seen = [Remembered(**dismissed.model_dump())]

    assert covers(dismissed, {"new.py": ADMIN}, raised, renamed={"db.py": "old.py", "old.py": "new.py"})
    assert covers(dismissed, {"new.py": ADMIN}, raised, added=["new.py"], earlier=seen)
    assert not covers(dismissed, {"new.py": ADMIN}, raised, added=["new.py"])
    assert not covers(dismissed, {"db.py": "", "new.py": ADMIN}, raised, added=["new.py"], earlier=seen)


def as_0_1_stored_it(**fields):
    anchor = Anchor(path="db.py", line=3, code=[QUERY])
    return Dismissal(identity="R-1", title=TITLE, severity="low", anchor=anchor, why="Fine", **fields)


def test_a_dismissal_from_0_1_still_counts_and_is_passed_on_without_its_code():
    old, by_a_tool = as_0_1_stored_it(), as_0_1_stored_it(detail="Reported as a.")

    assert covers(old, f"\n{ADMIN}", said(4), agrees=False)
    assert covers(old, ADMIN, said(3, title="In other words"))
    assert not covers(old, SEARCH + ADMIN, said(3))
    assert covers(by_a_tool, ADMIN, said(3, rule="scan/a", detail="Reported as a."))
    assert not covers(by_a_tool, ADMIN, said(3, rule="scan/b", detail="Reported as b."))
    assert "SELECT" not in shareable(old).model_dump_json()
    assert covers(shareable(old), ADMIN, said(3), agrees=False)


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ('PASSWORD = "hunter2"', "hunter2"),
        ("machine db login me password swordfish", "swordfish"),
        ("connect('p@s $w!')", "p@s $w!"),
        ("url: postgres://me:swordfish@db", "swordfish"),
        ("connect(TOKEN)", "marzipan"),
    ],
)
def test_what_is_shared_quotes_no_code_and_reads_whole_again_beside_the_code(line, secret):
    code, title = f'{line}\nTOKEN = "marzipan"\n', f"The secret {secret} is committed"
    dismissed = dismissal(code, said(1, title=title, detail=f"See `{line}`."))

    _, (shown,) = memory(code, dismissals=[dismissed]).to_judge([said(1)])

    assert not any(text in dismissed.model_dump_json() for text in (secret, line))
    assert (shown.title, shown.detail) == (title, f"See `{line}`.")


def test_what_is_shared_quotes_no_secret_from_elsewhere():
    assert "hunter" not in dismissal(ADMIN, said(title="The password is hunter")).model_dump_json()
    assert "4eC39" not in dismissal(ADMIN, said(3, detail="It sends sk_live_4eC39Hq…")).model_dump_json()


def states(before, code, *raised, **more):
    earlier = [Remembered(**dict(each)) for each in review(ADMIN, *before)]
    names = {known.identity: number for number, known in enumerate(earlier)}
    return [(names.get(each.identity), each.state) for each in review(code, *raised, earlier=earlier, **more)]


def test_still_open_is_judged_as_a_dismissal_is_but_may_be_graver():
    reworded = said(2, 3, title="In other words", severity="high")

    assert states([said(3)], ADMIN, reworded) == [(0, "open")]
    assert states([said(3)], ADMIN, reworded, agrees=False) == [(None, "new")]
    assert states([said(3)], ADMIN, reworded, said(3)) == [(None, "new"), (0, "open")]
    assert states([said(2), said(3)], f"\n{ADMIN}", said(4), said(3)) == [(1, "open"), (0, "open")]


def test_a_finding_whose_code_was_edited_can_be_repeated_anywhere_in_its_file():
    edited = ADMIN.replace("{uid}", "{str(uid)}")

    assert states([said(3)], edited, said(3), agrees=False) == [(0, "open")]
    assert states([said(3)], edited, said(2, title="In other words")) == [(0, "open")]
    assert states([said(3)], edited, said(3, title="Another defect"), agrees=False) == [(None, "new")]
    assert states([said(3)], {"db.py": edited, "b.py": edited}, said(3, path="b.py")) == [(None, "new")]


@pytest.mark.parametrize(("code", "unchanged"), [(ADMIN, True), (f"guard()\n{ADMIN}", False)])
def test_the_code_of_a_finding_about_a_deletion_has_changed_when_the_lines_are_back(code, unchanged):
    (known,) = review(ADMIN, said(1, side="base"), base="guard()")

    assert memory(code, base="guard()").is_unchanged(known) is unchanged


def test_a_new_identity_comes_from_the_code_and_is_never_given_twice():
    def identities(*titles):
        return [each.identity for each in review(ADMIN, *(said(3, title=title) for title in titles))]

    assert identities("Leak") == identities("In other words")
    assert len(set(identities("Leak", "Leak", "Leak", "", ""))) == 5
