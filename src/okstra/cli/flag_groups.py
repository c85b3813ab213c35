"""How a command with many flags lists them in its help: the common ones first, then the rest by topic."""

from collections.abc import Sequence

import click

COMMON = "Common options"
OTHER = "Other options"
TOPICS = {
    "The task": "--issue --task-type --task-group --task-id --task-key --stage",
    "What the agents see": "--directive --base-ref --uncommitted --path --repro --findings --repo-map --graph",
    "Agents and models": (
        "--workers --claude-model --codex-model --antigravity-model --lead-model --report-writer-model --critic"
    ),
    "How findings are checked": (
        "--quick --max-rounds --adversarial --no-convergence --challenge-all --grouping --prove --fail-on --fresh"
    ),
    "Limits": "--timeout --max-cost --max-calls --jobs",
    "Planning and implementation": (
        "--no-plan-verification --approve --implementation-option --executor --no-sandbox --allow-network --fix-cycle"
    ),
    "Answering questions": "--clarification-response --resume-clarification --yes",
    "Where it runs": "--detach --panes --runner --code-remote --project-root",
    "Output": "--comment --report-language --json",
}
_TOPIC_OF = {flag: topic for topic, flags in TOPICS.items() for flag in flags.split()}
_FLAG_COLUMN = 22  # a longer flag gets a line of its own, which leaves the explanations room in 80 columns


def write_groups(context: click.Context, formatter: click.HelpFormatter, common: Sequence[str]) -> None:
    """Write the flags of the context's command, with `common` first and in that order."""
    rows = {
        option.opts[0]: row
        for option in context.command.get_params(context)
        if isinstance(option, click.Option) and (row := option.get_help_record(context))
    }
    groups = {COMMON: [rows.pop(flag) for flag in common]}
    groups |= {topic: [] for topic in (*TOPICS, OTHER)}
    for flag, row in rows.items():
        groups[_TOPIC_OF.get(flag, OTHER)].append(row)
    for title, group in groups.items():
        if group:
            with formatter.section(title):
                formatter.write_dl(group, col_max=_FLAG_COLUMN)
