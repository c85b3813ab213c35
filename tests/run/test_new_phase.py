"""A phase is its own folder, and nothing else."""

from pathlib import Path

import pytest

import okstra
from tests.support import licence_audit
from tests.support.phases import WORDS, point
from tests.support.scripted import finds, record_of


def package_with(phase, folder):
    """A copy of the package, made of links, with one more folder among its phases."""
    source, phases = Path(okstra.__file__).parent, folder / "okstra/phases"
    phases.mkdir(parents=True)
    for entry in [*source.iterdir(), *(source / "phases").iterdir()]:
        if entry != source / "phases":
            (phases.parent / entry.relative_to(source)).symlink_to(entry)
    (phases / phase.name).symlink_to(phase)
    return folder


@pytest.mark.slow
def test_a_new_folder_is_a_phase_that_runs_reports_and_informs_later_ones(world, pair):
    world.env["PYTHONPATH"] = str(package_with(Path(licence_audit.__file__).parent, world.folder / "site"))
    audit = WORDS | {"obligations": [point("F-001", text="Ship the notice.")]}
    pair.script("alpha", write={"answer": audit}, critic=finds())

    result = world.json("run", "May we sell it?", "--task-id", "t", "--task-type", "licence-audit", "--critic", "alpha")

    assert record_of(result)["licenceAudit"]["obligations"][0]["standing"] == "confirmed"
    page = Path(result["html"]).read_text()
    assert all(words in page for words in ("Licence audit", "Obligations", "Ship the notice."))
    assert all("what its licences oblige" in pair.calls(call)[0].prompt for call in ("analyse", "critic"))
    later = world.json("run", "--task-key", "t", "--task-type", "error-analysis", "--dry-run")
    assert "Ship the notice." in later["prompt"]
