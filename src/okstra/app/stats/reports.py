"""The reports on cost, time and findings, and the overview that leads to all of them."""

from collections import Counter
from dataclasses import dataclass

from okstra.app.stats.errors import ErrorReport, error_report
from okstra.app.stats.history import past_runs
from okstra.app.stats.survey import Survey
from okstra.rules.stats import spending
from okstra.rules.stats.scorecard import Scorecard, scorecard
from okstra.rules.stats.spending import Breakdown, Spent, Timed


@dataclass(frozen=True)
class Overview:
    tasks: int
    reviews: int
    runs: dict[str, int]
    """By outcome, those of reviews included."""
    usage: Spent
    time: Timed
    errors: ErrorReport
    scorecard: Scorecard


def overview(survey: Survey) -> Overview:
    runs = survey.gather(past_runs)
    calls = [call for run in runs for call in run.calls]
    return Overview(
        tasks=sum(not task.is_review for task in survey.runs),
        reviews=sum(run.task_type == "code-review" for run in runs),
        runs=dict(Counter(run.outcome for run in runs).most_common()),
        usage=spending.spent(calls),
        time=spending.timed(calls),
        errors=error_report(survey),
        scorecard=scorecard(runs),
    )


def usage_report(survey: Survey) -> Breakdown[Spent]:
    return spending.token_usage(survey.gather(past_runs))


def time_report(survey: Survey) -> Breakdown[Timed]:
    return spending.time_report(survey.gather(past_runs))


def scorecard_report(survey: Survey) -> Scorecard:
    return scorecard(survey.gather(past_runs))
