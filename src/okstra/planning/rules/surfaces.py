"""The design surfaces that stages touch: places where a guess by the executor would be costly to take back."""

import re
from collections.abc import Iterator, Sequence

from okstra.planning.plan import PlanBody, Stage, Surface
from okstra.planning.records import DesignPreparation, TouchedSurface


def _path(names: str, endings: str = "") -> re.Pattern[str]:
    """A pattern for a folder or file of one of these names, or a file with one of these endings."""
    return re.compile(rf"(?:^|[/_.-])(?:{names})(?:[/_.-]|$)" + (rf"|\.(?:{endings})$" if endings else ""), re.I)


_SIGNS = {
    Surface.PUBLIC_INTERFACE: _path("api|routes?|urls|endpoints?|controllers?|openapi|swagger", r"proto|graphql|d\.ts"),
    Surface.STORED_DATA: _path("migrations?|migrate|alembic", "sql|prisma"),
    Surface.CONFIGURATION: _path("config|configs|configuration|settings|dockerfile|helm", "env|ini|conf|properties|tf"),
    Surface.UI: _path("ui|screens", "html|css|scss|jsx|tsx|vue|svelte|storyboard"),
    Surface.EXTERNAL_SERVICE: _path("webhooks?|integrations"),
    Surface.PERMISSIONS: _path("auth|authn|authz|oauth|permissions?|acl|rbac"),
}
_NOT_THE_PRODUCT = _path("tests?|spec|fixtures?|docs?", "md|rst")


def touched_surfaces(stages: Sequence[Stage]) -> list[TouchedSurface]:
    """The surfaces that the stages' paths show. Any other is left to the writer and the voters."""
    return [touched for stage in stages for touched in _touched_by(stage)]


def hard_to_undo(plan: PlanBody) -> set[int]:
    """The stages that may leave something behind when their commits are reverted."""
    touched = [(each.surface, each.stage) for each in touched_surfaces(plan.stages)]
    touched += [(each.surface, stage) for each in plan.design_details for stage in each.stages]
    touched += [(each.surface, stage) for each in plan.preparations for stage in each.stages]
    return {stage for surface, stage in touched if surface not in (Surface.PUBLIC_INTERFACE, Surface.UI)}


def _touched_by(stage: Stage) -> Iterator[TouchedSurface]:
    paths = [file.path for file in stage.files if not _NOT_THE_PRODUCT.search(file.path)]
    for surface, sign in _SIGNS.items():
        if path := next(filter(sign.search, paths), None):
            yield TouchedSurface(surface=surface, stage=stage.number, sign=path)


def design_preparation(plan: PlanBody) -> DesignPreparation:
    """The surfaces that the plan touches, and whether it has design inputs, counting those that only the writer saw."""
    surfaces = touched_surfaces(plan.stages)
    any_input = surfaces or plan.design_details or plan.preparations
    return DesignPreparation(mode="assessed" if any_input else "no-design-inputs", surfaces=surfaces)
