from okstra.store.scratch import scratch_of, using_scratch
from tests.support.in_process import cli, printed


def test_clean_removes_what_a_killed_call_left_and_not_what_a_live_one_uses(inside):
    left = scratch_of(inside.root / "killed.log")
    inside.write({left / "prompt.md": "Look.", left / ".lock": "1"})

    with using_scratch(inside.root / "live.log") as used:
        assert cli("clean").stdout == f"remove  {left}\nNothing was removed. To go ahead, add --yes.\n"
        assert printed("clean", "--yes")["scratch"] == [{"path": str(left), "removed": True}]
        assert list(left.parent.iterdir()) == [used]
    assert not used.exists()
