"""The verdicts of `findings.tsv`, which the report repeats and never works out again."""

from typing import Any

from cohortrisk.report.results import Results, ShownModel

VERDICTS = {
    "fit": ("Fit to use", "good"),
    "outranked": ("Calibrated, but another ranks better", "unclear"),
    "circular": ("Recalibrated on these people, so not tested", "unclear"),
    "cannot_tell": ("These data cannot tell", "unclear"),
    "ranks_only": ("Ranks well, calibration not assessed", "unclear"),
    "miscalibrated": ("Miscalibrated", "poor"),
    "no_ranking": ("Ranks people too poorly", "poor"),
    "unscored": ("Not scored", "unclear"),
}
"""Each one's words and tone, the most favourable first."""


def verdicts(results: Results) -> dict[str, Any]:
    """Each model's row."""
    rows = results.rows("findings", kind="verdict", metric="")
    return {row.model: row for row in rows if row.reason in VERDICTS and row.model in results.models}


def leading_first(results: Results) -> list[ShownModel]:
    """The main population's models, so that a reader meets a recommended one before a faulty one."""
    ranks = {name: list(VERDICTS).index(row.reason) for name, row in verdicts(results).items()}
    return sorted(results.models_in(results.main_population), key=lambda model: ranks.get(model.name, len(VERDICTS)))
