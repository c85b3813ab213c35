import pytest

from okstra.model.base import replace
from okstra.planning.rules.checks import design_defects
from okstra.planning.rules.surfaces import design_preparation, hard_to_undo, touched_surfaces
from tests.support.plans import draft, edited, stage


def touching(path, instruction="Change it."):
    return edited(stage(1), "steps.0", {"name": "step-1-1", "instruction": instruction, "files": [{"path": path}]})


@pytest.mark.parametrize(
    ("path", "surfaces"),
    [
        ("shop/api/cards.py", ["public-interface"]),
        ("db/0004_expiry.sql", ["stored-data"]),
        ("shop/settings.py", ["configuration"]),
        ("web/Cart.tsx", ["ui"]),
        ("shop/webhooks.py", ["external-service"]),
        ("auth/migrations/0002.py", ["stored-data", "permissions"]),
        ("capital/author.py", []),
        ("tests/api/test_auth.py", []),
        ("docs/config.md", []),
    ],
)
def test_a_surface_is_told_by_the_path_of_product_code(path, surfaces):
    assert [touched.surface for touched in touched_surfaces([touching(path)])] == surfaces


def test_a_draft_is_not_sent_back_for_the_words_of_a_step():
    plan = draft(touching("core.py", "Document it before `## Values from Environment Variables`."))
    assert not list(design_defects(plan))
    assert not hard_to_undo(plan)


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
