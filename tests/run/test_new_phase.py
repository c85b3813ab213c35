"""A phase is its own folder and one line in `PHASES`, and nothing else."""

import shutil
from pathlib import Path

import pytest

import okstra
from tests.support import licence_audit
from tests.support.phases import WORDS, point
from tests.support.scripted import finds, record_of


def package_with(phase, task_type, folder):
    """A copy of the package with one more folder under `analysis/`, and one more line in `PHASES`."""
    package = shutil.copytree(Path(okstra.__file__).parent, folder / "okstra")
    shutil.copytree(phase, package / "analysis" / phase.name)
    table, line = package / "run/phase.py", f'    "{task_type}": "okstra.analysis.{phase.name}",\n'
    table.write_text(table.read_text().replace("\nPHASES = {\n", "\nPHASES = {\n" + line))
    return folder


@pytest.mark.slow
def test_a_new_folder_is_a_phase_that_runs_reports_and_informs_later_ones(world, pair):
    site = package_with(Path(licence_audit.__file__).parent, "licence-audit", world.folder / "site")
    world.env["PYTHONPATH"] = str(site)
    audit = WORDS | {"obligations": [point("F-001", text="Ship the notice.")]}
    pair.script("alpha", write={"answer": audit}, critic=finds())

    result = world.json("run", "May we sell it?", "--task-id", "t", "--task-type", "licence-audit", "--critic", "alpha")

    assert record_of(result)["licenceAudit"]["obligations"][0]["standing"] == "confirmed"
    page = Path(result["html"]).read_text()
    assert all(words in page for words in ("Licence audit", "Obligations", "Ship the notice."))
    assert all("what its licences oblige" in pair.calls(call)[0].prompt for call in ("analyse", "critic"))
    later = world.json("run", "--task-key", "t", "--task-type", "error-analysis", "--dry-run")
    assert "Ship the notice." in later["prompt"]
