import pytest

pytestmark = pytest.mark.usefixtures("quickly")


def test_a_new_brief_holds_nothing_but_its_title_and_is_never_overwritten(world):
    world.commit({"a.py": ""})

    assert ".okstra/briefs/add-codes.md" in world.okstra("brief", "new", "Add codes").stdout

    read = world.json("brief", "check", ".okstra/briefs/add-codes.md")
    assert {key for key, value in read.items() if value} == {"title", "sha256", "taskId"}
    assert (read["title"], read["taskId"], read["taskType"]) == ("Add codes", "add-codes", None)
    assert "exists already" in world.okstra("brief", "new", "add codes", code=2).stderr


def test_check_shows_items_and_warnings_and_creates_nothing(world):
    text = "---\ntask-type: nonsense\n---\n# Café\n\nExpected behaviour:\n- It opens.\n"
    world.write({"cafe.md": text.replace("\n", "\r\n").encode("utf-16")})

    shown = world.okstra("brief", "check", "cafe.md").stdout

    assert "Café" in shown
    assert "EB-001      It opens." in shown
    assert "no task type “nonsense”" in shown
    assert not (world.root / ".okstra").exists()
