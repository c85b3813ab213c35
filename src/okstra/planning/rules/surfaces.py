"""The design surfaces that stages touch: places where a guess by the executor would be costly to take back."""

import re
from collections.abc import Iterator, Sequence

from okstra.planning.plan import PlanBody, Stage, Surface
from okstra.planning.records import DesignPreparation, TouchedSurface


def _path(names: str, endings: str = "") -> re.Pattern[str]:
    """A pattern for a folder or file of one of these names, or a file with one of these endings."""
    return re.compile(rf"(?:^|[/_.-])(?:{names})(?:[/_.-]|$)" + (rf"|\.(?:{endings})$" if endings else ""), re.I)


def _words(phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{phrases})s?\b", re.I)


_SIGNS = {
    Surface.PUBLIC_INTERFACE: (
        _path("api|routes?|urls|endpoints?|controllers?|openapi|swagger", r"proto|graphql|d\.ts"),
        _words("endpoint|public (?:api|interface|function|method)|(?:command-line|cli) (?:flag|option)"),
    ),
    Surface.STORED_DATA: (
        _path("migrations?|migrate|alembic", "sql|prisma"),
        _words("migration|backfill|(?:alter|create|drop) table|database (?:schema|table|column)|file format"),
    ),
    Surface.CONFIGURATION: (
        _path("config|configs|configuration|settings|dockerfile|helm", "env|ini|conf|properties|tf"),
        _words("environment variable|feature flag|config(?:uration)? (?:key|file|option|value)"),
    ),
    Surface.UI: (
        _path("ui|screens", "html|css|scss|jsx|tsx|vue|svelte|storyboard"),
        _words("user interface|dialog|modal|button"),
    ),
    Surface.EXTERNAL_SERVICE: (
        _path("webhooks?|integrations"),
        _words("webhook|(?:external|third-party|remote) (?:api|service)|http (?:client|request)|message queue"),
    ),
    Surface.PERMISSIONS: (
        _path("auth|authn|authz|oauth|permissions?|acl|rbac"),
        _words("permission|authori[sz]ation|authentication|access control"),
    ),
}
_NOT_THE_PRODUCT = _path("tests?|spec|fixtures?|docs?", "md|rst")


def touched_surfaces(stages: Sequence[Stage]) -> list[TouchedSurface]:
    return [touched for stage in stages for touched in _touched_by(stage)]


def hard_to_undo(plan: PlanBody) -> set[int]:
    """The stages that may leave something behind when their commits are reverted."""
    touched = [(each.surface, each.stage) for each in touched_surfaces(plan.stages)]
    touched += [(each.surface, stage) for each in plan.design_details for stage in each.stages]
    touched += [(each.surface, stage) for each in plan.preparations for stage in each.stages]
    return {stage for surface, stage in touched if surface not in (Surface.PUBLIC_INTERFACE, Surface.UI)}


def _touched_by(stage: Stage) -> Iterator[TouchedSurface]:
    paths = [file.path for file in stage.files if not _NOT_THE_PRODUCT.search(file.path)]
    steps = [step for step in stage.steps if any(file.path in paths for file in step.files)]
    text = "\n".join(step.instruction for step in steps)
    for surface, (path_sign, word_sign) in _SIGNS.items():
        if signs := [*filter(path_sign.search, paths), *word_sign.findall(text)]:
            yield TouchedSurface(surface=surface, stage=stage.number, sign=signs[0])


def design_preparation(plan: PlanBody) -> DesignPreparation:
    """The surfaces that the plan touches, and whether it has design inputs, counting those that only the writer saw."""
    surfaces = touched_surfaces(plan.stages)
    any_input = surfaces or plan.design_details or plan.preparations
    return DesignPreparation(mode="assessed" if any_input else "no-design-inputs", surfaces=surfaces)
