"""Have the scores or their inputs changed in the latest period?"""

from cohortrisk.answers.answer import Answer, leading_model, texts_of, verdicts
from cohortrisk.answers.readout import Readout
from cohortrisk.files.schemas import PASSING

ORDER = 2
NEEDS_OUTCOME = False
QUESTION = "Have the scores or their inputs shifted?"
_MOST_TELLING_FIRST = ("share_unscored", "share_missing", "share_flagged", "mean_score")


def answer(results: Readout) -> Answer | None:
    context = results.context
    if not context.monitored or results.horizon != context.horizons[0]:
        return None
    model, awaited = leading_model(results), texts_of(results.rows("findings", reason="awaited"))
    shifts = sorted(
        results.rows("findings", kind="shift"),
        key=lambda row: (row.model not in (model, ""), _MOST_TELLING_FIRST.index(row.reason)),
    )
    if not shifts:
        nothing = texts_of(results.rows("findings", reason="shift_untested"))
        nothing = nothing or ["No shift is shown in the latest period."] * bool(context.replicates)
        return Answer(QUESTION, [*nothing, *awaited], essential=len(nothing) + len(awaited))
    first, *others = texts_of(shifts)
    advice = "Check the data that feed the score, and whether different patients are being seen."
    if any(row.reason in PASSING for row in verdicts(results).values()):
        advice += " The verdict below cannot vouch for that period."
    return Answer(QUESTION, [f"Yes. {first}", advice, *awaited, *others], essential=2 + len(awaited))
