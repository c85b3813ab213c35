import pytest

from okstra.model.errors import Refused
from okstra.store.project import establish, find_root, open_project


def test_the_nearest_project_beats_the_repository_which_beats_the_current_folder(inside, monkeypatch):
    deep = inside.root / "service" / "src"
    deep.mkdir(parents=True)
    monkeypatch.chdir(deep)
    assert find_root() == deep

    inside.commit({"a": ""})
    assert find_root() == inside.root

    establish(open_project(deep.parent))
    assert find_root() == deep.parent


def test_two_projects_of_one_name_get_different_ids_and_a_moved_one_keeps_its_own(inside):
    namesake = inside.folder / "other" / "shop"
    namesake.mkdir(parents=True)
    for root in (inside.root, namesake):
        establish(open_project(root))

    assert open_project(namesake).id.startswith("shop-")
    assert open_project(inside.root.rename(inside.folder / "moved")).id == "shop"


@pytest.mark.parametrize("sign", ["it has run since", "it has a stage"])
def test_a_new_project_in_a_moved_ones_place_does_not_take_its_id(inside, sign):
    establish(open_project(inside.root))
    moved = inside.root.rename(inside.folder / "moved")
    if sign == "it has run since":
        establish(open_project(moved))
    else:
        (inside.okstra_home / "worktrees/shop/general/t-stage-1").mkdir(parents=True)

    assert open_project(inside.root).id.startswith("shop-")


def test_what_a_run_left_of_a_deleted_folder_is_marked_again_and_another_programs_tasks_are_not(inside):
    inside.commit({"a": ""})
    inside.write({".okstra/tasks/g/t/task-manifest.json": "{}"})
    with pytest.raises(Refused, match="another program"):
        open_project(inside.root)

    inside.write({".okstra/tasks/g/t/.locks/manifest": ""})
    establish(open_project(inside.root))

    assert inside.git("status", "--porcelain") == ""


def test_git_sees_only_the_files_that_are_meant_to_be_shared(inside):
    inside.commit({"a": ""})
    establish(open_project(inside.root))
    shared = [".okstra/briefs/deep/b.md", ".okstra/decisions/0001-x.md", ".okstra/glossary.md"]
    inside.write(dict.fromkeys([*shared, ".okstra/tasks/g/t/config.toml"], "x"))

    assert inside.git("ls-files", "--others", "--exclude-standard").splitlines() == shared
