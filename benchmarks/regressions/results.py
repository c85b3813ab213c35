"""One roster's results, kept in a folder so that any process can go on with them."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from benchmarks.regressions.cases import Case, build_repository, cached_clone
from benchmarks.regressions.reviews import prompt_sizes, review
from benchmarks.regressions.scoring import Match, Scored, score
from okstra.crosscheck.findings import Standing
from okstra.model.base import Model, replace
from okstra.model.calls import Usage
from okstra.model.errors import OkstraError, Refused
from okstra.store.files import read_model, write_file, write_model
from okstra.store.locks import locked

FOUND, UNSCORED = Match.FOUND.value, Match.UNSCORED.value
REFUTED, MISSED, CLEAN, FAILED = "refuted", "missed", "clean", "failed"


class Result(Model):
    """What came of one roster's review of one case."""

    case: Case
    failure: str | None = None
    findings: list[Scored] = []
    calls: int = 0
    prompt_bytes: int = 0
    usage: Usage = Usage()

    def standing(self, *matches: Match) -> list[Scored]:
        """The findings with such a match that the vote did not refute."""
        return [each for each in self.findings if each.match in matches and each.standing is not Standing.REFUTED]

    @property
    def outcome(self) -> str:
        if self.failure:
            return FAILED
        if not self.case.fixed_by:
            return CLEAN
        if self.standing(Match.FOUND):
            return FOUND
        if any(finding.match is Match.FOUND for finding in self.findings):
            return REFUTED
        return UNSCORED if self.standing(Match.UNSCORED) else MISSED

    @property
    def proved(self) -> bool:
        return any(finding.proved for finding in self.standing(Match.FOUND))

    @property
    def patch_verified(self) -> bool:
        return any(finding.patch_verified for finding in self.standing(Match.FOUND))


class Busy(Refused):
    """Another process is at work on this case with this roster."""


@dataclass(frozen=True)
class Roster:
    """A name for some flags of `okstra review`, and the folder of their results."""

    out: Path
    name: str

    @property
    def _flags_file(self) -> Path:
        return self.out / self.name / "flags"

    def admit(self, flags: tuple[str, ...]) -> None:
        """Refuse flags other than those that the roster's reviews were begun with."""
        if self._flags_file.exists() and (kept := self._flags_file.read_text()) != shlex.join(flags):
            problem = f"The roster {self.name} was begun with {f'the flags {kept}' if kept else 'no flags'}."
            raise Refused(problem, "Give the same, or choose another name with --roster.")

    def result(self, case: Case) -> Result | None:
        path = self._file(case, ".json")
        return read_model(path, Result, "Delete it; the review is kept.") if path.exists() else None

    def is_done(self, case: Case) -> bool:
        return bool((result := self.result(case)) and not result.failure)

    def run(self, case: Case, flags: tuple[str, ...], cache: Path) -> Result:
        """Review and score a case, or do what is left of that."""
        with locked(self._file(case, ".lock"), Busy("Another process has it.")):
            if not self.is_done(case):
                write_model(self._file(case, ".json"), self._measure(case, flags, cache))
            return self.result(case)

    def _measure(self, case: Case, flags: tuple[str, ...], cache: Path) -> Result:
        # Okstra names a project after its folder, so no two of these share a name.
        repository = self.out / self.name / f"{case.name}-{self.name}"
        try:
            clone = cached_clone(case, cache)
            if not repository.exists():
                build_repository(case, clone, repository)
            record = review(repository, flags, self._file(case, ".log"))
            result = Result(case=case, findings=score(case, clone, record), usage=record.token_usage.grand)
        except OkstraError as error:
            result = Result(case=case, failure=str(error))
        finally:
            if sizes := prompt_sizes(repository):  # until a call is made, mistyped flags can be put right
                write_file(self._flags_file, shlex.join(flags))
        return replace(result, calls=len(sizes), prompt_bytes=sum(sizes))

    def _file(self, case: Case, ending: str) -> Path:
        return self.out / self.name / f"{case.name}{ending}"


def rosters_in(out: Path) -> list[Roster]:
    return [Roster(out, name) for name in sorted({result.parent.name for result in out.glob("*/*.json")})]
