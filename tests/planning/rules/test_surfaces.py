import pytest

from okstra.model.base import replace
from okstra.planning.rules.checks import design_defects
from okstra.planning.rules.surfaces import design_preparation, touched_surfaces
from tests.support.plans import draft, edited, stage


def touching(path, instruction="Change it."):
    return edited(stage(1), "steps.0", {"name": "step-1-1", "instruction": instruction, "files": [{"path": path}]})


@pytest.mark.parametrize(
    ("path", "instruction", "surfaces"),
    [
        ("shop/api/cards.py", "", ["public-interface"]),
        ("cart.py", "Add two endpoints.", ["public-interface"]),
        ("db/0004_expiry.sql", "", ["stored-data"]),
        ("cart.py", "Backfill the dates.", ["stored-data"]),
        ("shop/settings.py", "", ["configuration"]),
        ("cart.py", "Read the environment variable GRACE.", ["configuration"]),
        ("web/Cart.tsx", "", ["ui"]),
        ("cart.py", "Call the third-party API.", ["external-service"]),
        ("auth/roles.py", "Add a migration.", ["stored-data", "permissions"]),
        ("capital/author.py", "Count rapid builds.", []),
        ("tests/api/test_auth.py", "Test the endpoint.", []),
        ("docs/config.md", "Describe the feature flag.", []),
    ],
)
def test_a_surface_is_told_by_path_or_by_words(path, instruction, surfaces):
    assert [touched.surface for touched in touched_surfaces([touching(path, instruction)])] == surfaces


def test_with_no_surface_there_are_no_design_inputs():
    assert design_preparation(draft()).mode == "no-design-inputs"
    assert design_preparation(draft(touching("api.py"))).model_dump() == {
        "mode": "assessed",
        "surfaces": [{"surface": "public-interface", "stage": 1, "sign": "api.py"}],
    }


@pytest.mark.parametrize(
    "declared",
    [
        {"designDetails": [{"surface": "ui", "stages": [1], "detail": "One button."}]},
        {
            "preparations": [
                {"id": "PREP-001", "surface": "ui", "stages": [1], "status": "ready", "detail": "A sketch."}
            ]
        },
    ],
)
def test_a_detail_or_a_preparation_settles_its_own_surface_and_stage(declared):
    assert design_preparation(draft(**declared)).mode == "assessed"
    assert not list(design_defects(draft(touching("cart.css"), **declared)))
    assert list(design_defects(draft(touching("api.py"), **declared)))
    assert list(design_defects(draft(replace(touching("cart.css"), number=2), **declared)))


def test_a_step_that_also_changes_tests_still_counts():
    files = [{"path": "cart.py"}, {"path": "tests/test_cart.py"}]
    assert touched_surfaces([edited(touching("cart.py", "Add an endpoint."), "steps.0.files", files)])
