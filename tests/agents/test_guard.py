from okstra.agents.dispatcher import Replay

VANDAL = "open('cart.py', 'w').write('mine'); open('new.py', 'w').close(); tell('changed'); answer()"
WITNESS = "wait_for('changed'); answer(open('cart.py').read() + str(os.path.exists('new.py')))"


def test_an_unconfined_worker_has_a_clone_of_its_own_and_a_change_is_recorded(desk):
    vandal, witness = desk.ask_all(desk.call("vandal", VANDAL, provider={"read_only": False}), desk.call("b", WITNESS))
    assert witness.answer.findings[0].title == "total = 0\nFalse"
    assert vandal.report.violations == ["vandal changed 2 files (cart.py, new.py) in its own clone. It was discarded."]
    assert witness.report.violations == []
    assert [(error.kind, error.worker) for error in desk.errors()] == [("contract-violation", "vandal")]


def test_an_unconfined_worker_that_changes_nothing_has_a_clean_record(desk):
    assert desk.ask(desk.call("a", provider={"read_only": False})).report.violations == []
    assert desk.received("a")[0]["cwd"] != str(desk.worktree.path)


def test_a_change_to_the_shared_worktree_is_undone_before_the_next_worker_starts(desk):
    vandal, witness = desk.ask_all(desk.call("vandal", VANDAL), desk.call("b", WITNESS), jobs=1)
    assert witness.answer.findings[0].title == "total = 0\nFalse"
    assert (len(vandal.report.violations), witness.report.violations) == (1, [])


def test_when_several_shared_the_worktree_none_is_singled_out(desk):
    outcomes = desk.ask_all(desk.call("a", VANDAL), desk.call("b", "wait_for('changed'); answer()"))
    words = ["a or b changed 2 files (cart.py, new.py) in the shared worktree. It was restored."]
    assert [outcome.report.violations for outcome in outcomes] == [words, words]
    assert desk.worktree.changes() == []
    assert [report.violations for report in Replay(desk.files).reports()] == [words, words]
