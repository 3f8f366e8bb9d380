"""For whom does a model work worse?"""

from typing import Any

from cohortrisk.answers.answer import Answer, folded, least_size, texts_of, verdicts
from cohortrisk.answers.readout import Readout
from cohortrisk.columns import EVERYONE

ORDER = 30


def answer(results: Readout) -> Answer:
    fit = {name for name, row in verdicts(results).items() if row.reason == "fit"}

    def found(kind: str) -> list[Any]:
        """A recommended model's first, since that is the one that people will meet, and then the largest."""
        return sorted(results.rows("findings", kind=kind), key=lambda row: (row.model not in fit, -least_size(row)))

    rows = found("miscalibration")
    overall = {(row.model, row.reason) for row in rows if row.subgroup == EVERYONE}
    in_groups = [row for row in rows if row.subgroup != EVERYONE]
    # A fault that a model has in everyone does not single out a group.
    own = [row for row in in_groups if (row.model, row.reason) not in overall and row.model in results.context.models]
    gaps, drift = texts_of(found("gap")), texts_of(sorted(found("drift"), key=lambda row: row.subgroup != EVERYONE))
    kinds = [texts for texts in (gaps, texts_of(own), drift) if texts]
    shown = [text for texts in kinds for text in texts[: 2 if len(kinds) == 1 else 1]]
    if gaps and fit and fit.isdisjoint(row.model for row in found("gap")):
        shown.insert(0, "No gap was found for a model that is fit to use, which does not show that there is none.")
    if results.context.has_subgroups and verdicts(results) and not gaps:
        nothing = "No gap in ranking or calibration was found between groups, which does not show that there is none."
        nothing += " Error rates at a threshold may still differ: see the supplement." * bool(
            results.context.thresholds
        )
        shown.append(nothing if results.context.replicates else "Without intervals, the groups cannot be compared.")
    every = dict.fromkeys([*gaps, *texts_of(own), *drift, *texts_of(in_groups)])
    return folded("Who is served worse?", shown, [text for text in every if text not in shown])
