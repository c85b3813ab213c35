import os
import shutil
import subprocess
import sys

import pytest

from okstra.model.errors import Failed, Refused
from okstra.workspace.git.remotes import push
from okstra.workspace.stages import open_task_branch, release_stage, set_stage_aside, stage_worktree
from okstra.workspace.stages.branches import Branches
from okstra.workspace.stages.integration import integrate
from okstra.workspace.stages.merging import Conflict, Merger

pytestmark = pytest.mark.slow


@pytest.fixture
def task(shop, world):
    base = world.commit({"cart.py": "1\n", "lock": "1\n", ".gitignore": "*.log\n"})
    open_task_branch(shop.task(), "fix", base)
    return shop.task()


def implement(task, number, files, after=()):
    with stage_worktree(task, number, after=after) as stage:
        for name, text in files.items():
            (stage.path / name).parent.mkdir(exist_ok=True)
            (stage.path / name).write_text(text)
        stage.branches.tag_exit(number, stage.commit_all(f"Stage {number}"))
        return stage


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def files_of(world, ref):
    return {name: world.git("show", f"{ref}:{name}") for name in world.git("ls-tree", "-r", "--name-only", ref).split()}


def test_a_stage_commits_on_its_own_branch_with_no_identity_and_no_hook(task, world):
    for hook in ("pre-commit", "post-commit", "post-checkout", "reference-transaction", "post-index-change"):
        world.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch {world.folder}/hooked\n"})
        (world.root / ".git/hooks" / hook).chmod(0o755)
    index = (world.root / ".git/index").read_bytes()
    stage = implement(task, 1, {"cart.py": "2\n", "new.py": "n\n", "debug.log": ""})
    assert not (world.folder / "hooked").exists()
    assert (world.root / ".git/index").read_bytes() == index
    assert stage.path == world.okstra_home / "worktrees/shop/bugs/cart-stage-1"
    assert (stage.branch.name, stage.branch.base) == ("fix/cart-s1", world.git("rev-parse", "main"))
    assert world.git("log", "-1", "--format=%an %s", "okstra/bugs/cart/stage-1-exit") == "Okstra Stage 1"
    assert world.git("diff", "--name-only", "main", "fix/cart-s1").split() == ["cart.py", "new.py"]
    assert world.git("status", "--porcelain", "--branch", cwd=stage.path) == "## fix/cart-s1"
    assert world.git("status", "--porcelain", "--branch") == "## main"
    assert str(stage.path) in world.git("worktree", "list")


def test_a_commit_is_the_users_where_git_knows_them_and_is_never_signed(task, world):
    for key, value in {"user.name": "Kim", "user.email": "kim@example.invalid", "commit.gpgSign": "true"}.items():
        world.git("config", key, value)
    implement(task, 1, {"a": ""})
    assert world.git("log", "-1", "--format=%an %cn", "fix/cart-s1") == "Kim Kim"


def test_with_nothing_changed_there_is_no_commit(task):
    with stage_worktree(task, 1) as stage:
        assert stage.commit_all("Nothing") == stage.branch.base


def test_what_okstra_put_there_is_not_committed(task, shop, world):
    world.write({"deps/lib.js": "x"})
    with stage_worktree(task, 1, sync=["deps"]) as stage:
        shop.run("mkdir built; echo b > built/out; echo 2 > lock; echo s > setup.log", stage.path)
        stage.adopt_extras()
    with stage_worktree(task, 1, sync=["deps"]) as stage:
        assert stage.changes() == []
        shop.run("echo n > new.py; git add -A", stage.path)
        assert world.git("diff", "--name-only", "main", stage.commit_all("One")) == "new.py"
        with stage.private_copy() as copy:
            assert all((copy.path / name).exists() for name in ("new.py", "deps/lib.js", "built/out", "setup.log"))
        (stage.path / "lock").write_text("by the executor\n")
        assert world.git("diff", "--name-only", stage.commit, stage.commit_all("Two")) == "lock"


def test_source_that_is_put_beside_what_okstra_made_is_committed(task, shop, world):
    world.write({"conf/local": "", "conf/local.log": "", **{f"deps/{n}": "" for n in range(201)}})
    with stage_worktree(task, 1, sync=["conf", "deps"]) as stage:
        shop.run("mkdir tests; touch tests/setup.log", stage.path)
        stage.adopt_extras()
        assert stage.reservation.extras == ["conf/local", "conf/local.log", "deps", "tests/setup.log"]
        shop.run("touch conf/app tests/test.py", stage.path)
        assert world.git("diff", "--name-only", "main", stage.commit_all("One")).split() == [
            "conf/app",
            "tests/test.py",
        ]


def test_starting_clean_keeps_partial_work_under_a_ref(task, world):
    implement(task, 1, {"first.py": "f"})
    with stage_worktree(task, 1) as stage:
        assert stage.start_clean() is None
        (stage.path / "half.py").write_text("h")
        (stage.path / "cart.py").unlink()
        kept = stage.start_clean()
        assert set(files_of(world, kept)) == {".gitignore", "lock", "first.py", "half.py"}
        assert names_in(stage.path) == {".git", ".gitignore", "cart.py", "first.py", "lock"}
        assert "first.py" in files_of(world, stage.start_clean(stage.branch.base))
        assert (stage.commit, stage.changes()) == (stage.branch.base, [])
        assert not (stage.path / "first.py").exists()
        assert "half.py" in files_of(world, kept)


def test_a_stage_starts_from_the_stages_that_it_depends_on(task, world):
    for number, name in enumerate("abc", 1):
        implement(task, number, {name: name})
    with stage_worktree(task, 4, after=[1, 2]) as stage:
        assert {"a", "b", "c"} & names_in(stage.path) == {"a", "b"}
        assert stage.branch.base == stage.commit
    with pytest.raises(Refused, match="Stage 9 has no branch"), stage_worktree(task, 5, after=[9]):
        pass


def test_the_same_stage_twice_at_once_is_refused(task):
    with stage_worktree(task, 1), stage_worktree(task, 2):
        assert release_stage(task, 1) == "a run is using it"
        with pytest.raises(Refused, match="Another run"), stage_worktree(task, 1):
            pass


@pytest.mark.parametrize("taken", ["feature/other", "feature", "feature/other/x"])
def test_a_branch_name_that_is_taken_is_never_overwritten(task, shop, world, taken):
    world.git("branch", taken)
    with pytest.raises(Refused, match=f"git branch -m {taken} "):
        open_task_branch(shop.task("other"), "feature", world.commit({"b": ""}))
    assert world.git("rev-parse", taken) == world.git("rev-parse", "main~")


def test_a_folder_without_git_cannot_be_implemented_in(shop):
    with pytest.raises(Refused, match="not a git repository"):
        open_task_branch(shop.task(), "fix", "0" * 40)


def test_locks_left_by_a_kill_and_a_changed_git_file_do_not_matter(task, world):
    stage = implement(task, 1, {"a": "1"})
    for lock in (stage.linked.git_dir / "index.lock", world.root / ".git/refs/heads/fix/cart-s1.lock"):
        lock.touch()
        os.utime(lock, (0, 0))
    (stage.path / ".git").write_text("gitdir: /nowhere")
    implement(task, 1, {"a": "2"})
    assert world.git("show", "HEAD:a", cwd=stage.path) == "2"


def test_a_stage_goes_on_after_its_project_moved_or_its_folder_was_deleted(task, shop, world):
    (implement(task, 1, {"a": "1"}).path / "b").write_text("uncommitted")
    shop.root = world.root = world.root.rename(world.folder / "moved")
    shutil.rmtree(implement(shop.task(), 1, {}).path)
    with stage_worktree(shop.task(), 1) as stage:
        assert (stage.path / "b").read_text() == "uncommitted"


def test_a_filter_runs_from_the_users_checkout_and_not_from_the_executors(task, world):
    world.commit({".gitattributes": "*.up filter=up\n", "up.sh": "tr a-z A-Z\n"})
    world.git("branch", "-f", "fix/cart")
    world.git("config", "filter.up.clean", "sh up.sh")
    implement(task, 1, {"a.up": "quiet", "up.sh": "echo the executor's script ran"})
    assert world.git("show", "fix/cart-s1:a.up") == "QUIET"


def test_a_stage_that_is_set_aside_starts_afresh_and_its_work_is_kept(task, world):
    (implement(task, 1, {"a": "1"}).path / "b").write_text("2")
    assert {"a", "b"} < set(files_of(world, set_stage_aside(task, 1)))
    assert world.git("tag") == ""
    assert set_stage_aside(task, 1) is None
    with stage_worktree(task, 1) as stage:
        assert stage.commit == world.git("rev-parse", "main")


def test_integration_merges_adopts_reports_and_releases(task, world):
    first = implement(task, 1, {"a": "1"})
    second = implement(task, 2, {"b": "2"})
    (first.path / "mine").write_text("m")
    world.git("add", "mine", cwd=first.path)
    world.git("commit", "-qm", "My own touch", cwd=first.path)
    third = implement(task, 3, {"c": "3"}, after=[1, 2])
    (second.path / "draft").write_text("d")
    world.commit({"upstream": "u"})
    done = integrate(task, [1, 2, 3], base_branch="main")
    assert set(files_of(world, "fix/cart")) == {".gitignore", "cart.py", "lock", "a", "b", "c", "mine"}
    assert (done.merged, done.base_moved) == ([1, 2, 3], 1)
    assert [words.partition(" ")[2] for words in done.adopted] == ["My own touch"]
    assert done.unreleased == {2: "it has uncommitted work: draft"}
    assert [stage.path.exists() for stage in (first, second, third)] == [False, True, False]
    assert len(world.git("worktree", "list").splitlines()) == 2
    again = integrate(task, [1, 2, 3], base_branch="main")
    assert (again.branch, again.merged, again.adopted) == (done.branch, [], done.adopted)


def missing(task, number):
    branches = Branches(task)
    return Merger(branches, branches.task_branch()).missing(branches.stage(number))


@pytest.mark.parametrize(
    ("rewrite", "in_doubt"),
    [
        ("git rebase -q main", []),
        ("git rebase -q main; echo mine > a; git commit -qam Edit", []),
        ("git reset -q --hard main; git merge -q --squash fix/cart-s2; git commit -qm All", []),
        (
            "git reset --hard main; git merge --squash fix/cart-s2; git commit -m All; git rm b; git commit -m B",
            [],
        ),
        ("git reset -q --hard main", [1, 2]),
        ("git reset -q --hard fix/cart-s1", [2]),
        ("git rebase -q --onto main fix/cart-s1", [1]),
        ("git reset -q --hard fix/cart-s1; echo afresh > c; git add c; git commit -qm Mine", [2]),
        ("echo more >> b; git commit -qa --amend -m Amended", [2]),
    ],
)
def test_git_tells_what_became_of_a_merged_stage_or_it_is_in_doubt(task, shop, world, rewrite, in_doubt):
    tips = [implement(task, 1, {"a": "one\n"}).commit, implement(task, 2, {"b": "two\n"}, after=[1]).commit]
    integrate(task, [1, 2], base_branch="main")
    world.commit({"upstream": "u"})
    identity = "git config user.name a; git config user.email b"
    assert shop.run(f"set -e; {identity}; git switch -q fix/cart; {rewrite}; git switch -q main", world.root).passed
    rewritten = world.git("rev-parse", "fix/cart")

    assert missing(task, 2) == [tips[number - 1] for number in in_doubt]

    Branches(task).note_left_off(missing(task, 2), Branches(task).task_branch())
    done = integrate(task, [1, 2], base_branch="main")
    assert (done.branch.tip, done.left_off) == (rewritten, in_doubt)


def test_only_the_new_commits_of_a_rewritten_stage_are_merged(task, world):
    implement(task, 1, {"cart.py": "one\n", "stray": "s"})
    integrate(task, [1], base_branch="main")
    world.commit({"upstream": "u"})
    world.git("rebase", "-q", "main", "fix/cart")
    world.git("rm", "-q", "stray")
    edited = world.commit({"cart.py": "mine\n"})
    world.git("switch", "-q", "main")
    assert integrate(task, [1], base_branch="main").altered == {1: ["cart.py"]}
    assert implement(task, 2, {"b": "2"}, after=[1]).branch.base == edited
    implement(task, 1, {"new": "n"})

    assert integrate(task, [1, 2], base_branch="main").merged == [1, 2]

    files = files_of(world, "fix/cart")
    assert (files["cart.py"], files["new"], "stray" in files) == ("mine", "n", False)


@pytest.mark.parametrize("left_off", [False, True])
def test_a_conflict_with_the_users_version_is_settled_on_the_stages_branch(task, world, left_off):
    implement(task, 1, {"cart.py": "one\n"})
    integrate(task, [1], base_branch="main")
    world.git("branch", "-f", "fix/cart", world.commit({"cart.py": "afresh\n"}))
    if left_off:
        Branches(task).note_left_off(missing(task, 1), Branches(task).task_branch())
    stage = implement(task, 1, {"cart.py": "two\n"})
    with pytest.raises(Conflict):
        integrate(task, [1], base_branch="main")

    world.git("merge", "-X", "ours", "fix/cart", cwd=stage.path)

    assert integrate(task, [1], base_branch="main").branch.tip == stage.commit


@pytest.mark.parametrize("work", ["git init -q lock", "echo lock > .gitignore; mkdir lock; touch lock/x"])
def test_starting_clean_overwrites_nothing_that_no_commit_holds(task, shop, work):
    with stage_worktree(task, 1) as stage:
        shop.run(f"rm lock; {work}", stage.path)
        with pytest.raises(Refused, match="without overwriting"):
            stage.start_clean()
        assert any((stage.path / "lock").iterdir())


def test_other_work_on_a_stages_files_is_not_taken_for_the_stage(task, world):
    lines = "".join(f"{number}\n" for number in range(9))
    base = world.commit({"long": lines})
    world.git("branch", "-f", "fix/cart", base)
    implement(task, 1, {"a": "one\n"})
    implement(task, 2, {"long": f"{lines}two\n"}, after=[1])
    integrate(task, [1, 2], base_branch="main")
    world.git("branch", "-f", "fix/cart", world.commit({"long": f"# moved on\n{lines}"}))

    assert len(missing(task, 2)) == 2
    done = integrate(task, [1, 2], base_branch="main")

    assert (done.merged, done.altered) == ([1, 2], {})
    assert files_of(world, "fix/cart")["long"] == f"# moved on\n{lines}two"


def test_a_conflict_names_its_files_and_changes_nothing(task, world):
    implement(task, 1, {"cart.py": "one\n"})
    second = implement(task, 2, {"cart.py": "two\n", "b": ""})
    refs = world.git("for-each-ref")
    with pytest.raises(Conflict, match=r"fix/cart-s2 conflicts with fix/cart-s1 in: cart\.py\."):
        integrate(task, [1, 2], base_branch="main")
    assert world.git("for-each-ref") == refs
    world.git("merge", "-X", "ours", "fix/cart-s1", cwd=second.path)
    assert integrate(task, [1, 2], base_branch="main").branch.tip == second.commit


def test_a_branch_that_the_user_has_checked_out_is_not_moved(task, world):
    implement(task, 1, {"a": "1"})
    world.git("switch", "-q", "fix/cart")
    with pytest.raises(Refused, match="is checked out in"):
        integrate(task, [1], base_branch="main")
    world.git("switch", "-q", "--ignore-other-worktrees", "fix/cart-s1")
    with pytest.raises(Refused, match="is checked out in"), stage_worktree(task, 1):
        pass


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        (
            "git checkout -q --detach; git -c user.name=a -c user.email=b commit --allow-empty -qm x",
            "not on fix/cart-s1",
        ),
        ("echo 2 > cart.py; git add cart.py; echo 1 > cart.py", "uncommitted work: cart.py"),
        ("git init -q inner; echo x > inner/x", "uncommitted work: inner/"),
        ("echo mine > notes.log", "uncommitted work: notes.log"),
        ("git init -q src", "uncommitted work: src/.git"),
    ],
)
def test_releasing_never_loses_work(task, shop, work, reason):
    stage = implement(task, 1, {"src/a": "1"})
    assert shop.run(work, stage.path).passed
    assert reason in release_stage(task, 1)
    assert stage.path.exists()


@pytest.mark.parametrize(
    ("during", "after", "lost"),
    [
        ("mkdir cache.log __pycache__; touch cache.log/CACHEDIR.TAG __pycache__/a.log", "true", None),
        ("mkdir cache.log; touch cache.log/CACHEDIR.TAG", "touch cache.log/mine", "cache.log"),
        ("touch notes.log", "true", "notes.log"),
        ("mkdir mine.log; touch mine.log/a", "true", "mine.log"),
        ("mkdir notes; touch notes/a.log", "true", "notes/a.log"),
        ("git init -q vendor.log/lib; touch vendor.log/CACHEDIR.TAG", "true", "vendor.log"),
        ("true", "echo edited > deps/lib.js", "deps/lib.js"),
    ],
)
def test_of_what_git_does_not_show_only_okstras_own_goes_with_the_worktree(task, shop, world, during, after, lost):
    world.write({"deps/lib.js": "x"})
    with stage_worktree(task, 1, sync=["deps"]) as stage:
        stage.start_clean()
        shop.run(during, stage.path)
        stage.commit_all("Stage")
        shop.run(after, stage.path)
        stage.start_clean()
        stage.commit_all("A fix round")
    assert release_stage(task, 1) == (lost and f"it has uncommitted work: {lost}")


def test_starting_clean_keeps_staged_content_detached_commits_and_a_repository_in_place_of_the_link(task, shop, world):
    with stage_worktree(task, 1) as stage:
        world.git("checkout", "-q", "--detach", cwd=stage.path)
        world.git("commit", "-qm", "Detached", "--allow-empty", cwd=stage.path)
        shop.run("echo staged > cart.py; git add cart.py; echo later > cart.py", stage.path)
        shop.run("rm .git; git init -q -b inner", stage.path)
        stage.start_clean()
        detached, work = stage.kept
        assert world.git("log", "-1", "--format=%s", detached) == "Detached"
        assert [world.git("show", f"{ref}:cart.py") for ref in (work, f"{work}^")] == ["later", "staged"]
        (moved,) = stage.repositories()
        assert world.git("branch", "--show-current", cwd=stage.path / moved) == "inner"


def test_a_push_sends_the_task_branch_alone_and_never_forces(task, world):
    implement(task, 1, {"a": "1"})
    tip = integrate(task, [1], base_branch="main").branch.tip
    with pytest.raises(Refused, match="no remote called origin"):
        push(task, tip)
    remote = world.folder / "remote.git"
    world.git("init", "-q", "--bare", str(remote))
    world.git("remote", "add", "origin", str(remote))
    world.git("config", "push.followTags", "true")
    world.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
    assert push(task, tip) == push(task, tip) == Branches(task).task_branch().name
    assert world.git("for-each-ref", "--format=%(refname) %(objectname)", cwd=remote) == f"refs/heads/fix/cart {tip}"
    theirs = world.commit({"theirs": ""})
    world.git("push", "-qf", "origin", "main:fix/cart")
    with pytest.raises(Failed, match="never forces"):
        push(task, tip)
    assert world.git("rev-parse", "fix/cart", cwd=remote) == theirs


WORK = """
from pathlib import Path
from okstra.store.layout import Project
from okstra.workspace.stages.integration import integrate
from okstra.workspace.stages import stage_worktree
task = Project(Path.cwd(), "shop").task("bugs", "cart")
for number in (1, 2):
    with stage_worktree(task, number) as stage:
        stage.start_clean()
        (stage.path / f"{number}.py").write_text("done")
        stage.branches.tag_exit(number, stage.commit_all("Stage"))
assert integrate(task, [1, 2], base_branch="main").unreleased == {}
"""


def test_a_kill_after_any_step_that_writes_loses_nothing(task, world):
    """Git is wrapped so as to kill its caller after the first write of each kind, wherever that comes."""
    real, seen = (world.bin / "git").resolve(), world.folder / "seen"
    seen.mkdir()
    (world.bin / "git").unlink()
    (world.bin / "git").write_text(f"""#!/bin/sh
'{real}' "$@"; code=$?
case $1 in update-ref) kinds='1 2 3 4 5 6 7 8 9';; worktree|symbolic-ref|read-tree|*-tree) kinds='1 2';; esac
for n in $kinds; do mkdir '{seen}'/$1-$n 2>/dev/null && kill -9 $PPID && break; done
exit $code
""")
    (world.bin / "git").chmod(0o755)
    endings = []
    while not endings or endings[-1] == -9:
        endings.append(subprocess.run([sys.executable, "-c", WORK], check=False).returncode)
    (world.bin / "git").unlink()
    (world.bin / "git").symlink_to(real)
    assert (len(endings) > 15, endings[-1]) == (True, 0)
    assert {"1.py": "done", "2.py": "done"}.items() < files_of(world, "fix/cart").items()
    assert len(world.git("worktree", "list").splitlines()) == 1
    assert world.git("status", "--porcelain", "--branch") == "## main"
