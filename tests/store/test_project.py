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


def test_git_sees_only_the_files_that_are_meant_to_be_shared(inside):
    inside.commit({"a": ""})
    establish(open_project(inside.root))
    shared = [".okstra/briefs/deep/b.md", ".okstra/decisions/0001-x.md", ".okstra/glossary.md"]
    inside.write(dict.fromkeys([*shared, ".okstra/tasks/g/t/config.toml"], "x"))

    assert inside.git("ls-files", "--others", "--exclude-standard").splitlines() == shared
