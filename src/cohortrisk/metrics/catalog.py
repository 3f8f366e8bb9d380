"""Every metric's name and meaning. This module imports nothing heavy, so any stage may read it.

To add a metric, write a module in `metrics/measures/` and add its line here.
"""

from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from statistics import NormalDist
from types import ModuleType
from typing import Any, Literal, NamedTuple

# Below this many events, or records without one, an estimate is flagged and its group left out of ranges.
FEW_EVENTS = 20
# A proportion with fewer records than this on one side gets Wilson's interval.
EXTREME_COUNT = 5
# Every interval is a 95% one.
TAIL = 0.025
Z = NormalDist().inv_cdf(1 - TAIL)


LEAST_USEFUL_C = 0.6

ScaleName = Literal["plain", "log", "logit"]


class Format(NamedTuple):
    digits: int
    scale: float = 1
    unit: str = ""


PERCENT, FINE_PERCENT, PER_1000 = Format(1, 100, "%"), Format(2, 100, "%"), Format(1, 1000)


@dataclass(frozen=True)
class Metric:
    question: Literal["ranking", "accuracy", "calibration", "decisions", "comparison", "switching", "categories"]
    measure: str
    """The module in `metrics.measures` that computes it."""
    name: str
    label: str
    better: Literal["higher", "lower"] | None = None
    target: float | None = None
    """The ideal value, where neither direction is better."""
    for_scores: bool = False
    """Whether it makes sense for a score that is not a risk."""
    contrasted: bool = True
    """Whether it is compared between models and between subgroups."""
    default: bool = True
    needs_outcome: bool = True
    is_total: bool = False
    """Whether it is a number of people, by their sampling weights."""
    share_of: Literal["records", "events", "nonevents", "flagged", "unflagged"] | None = None
    """The denominator of a proportion, among `counts_at_threshold`."""
    part: str | None = None
    """Its numerator."""
    per: Literal["records", "events", "nonevents"] | None = None
    """For what is no proportion but moves in steps of one person, the count that sets the step."""
    decimals: int = 3
    """The digits that readers need, where it has no such count."""
    is_average: bool = False
    """Whether, without such a count, a group's value is still close to a weighted mean of its parts' values."""
    is_distance: bool = False
    """Whether it measures a fitted curve's distance from the ideal, which noise alone puts above zero."""
    shown_as: Format = Format(3)  # noqa: RUF009
    scale: ScaleName = "plain"
    """Where its error is nearest to normal."""
    pooled_on: ScaleName | None = None
    """Where it is nearest to normal between sites (Snell 2018), if it is pooled."""
    headline: str = ""
    """Its short name, if it is one of the few that are tested, judged and shown first."""
    faults: tuple[str, str] | None = None
    """What is wrong with the risks where it is below its target, and above."""
    at_cutoffs_only: bool = False
    """Whether, though it needs a threshold, it is not given along a grid of them."""

    @property
    def module(self) -> ModuleType:
        return import_module(f"cohortrisk.metrics.measures.{self.measure}")

    @property
    def scales_with(self) -> str | None:
        return self.share_of or self.per

    @property
    def is_fraction(self) -> bool:
        """Whether it cannot leave 0 to 1."""
        return bool(self.share_of) or self.better == "lower" or self.is_concordance

    @property
    def is_concordance(self) -> bool:
        return self.measure in ("ranking", "within_fold")

    @property
    def needs_threshold(self) -> bool:
        return self.question in ("decisions", "switching")

    @property
    def takes_rule(self) -> bool:
        """Whether it also has a row, without a threshold, for a model's own rule for treatment."""
        return self.needs_threshold and not self.needs_outcome

    @property
    def has_curve(self) -> bool:
        """Over all thresholds."""
        return self.question == "decisions" and not (self.is_total or self.at_cutoffs_only)

    @property
    def needs_two_models(self) -> bool:
        return self.question in ("comparison", "switching")


def counts_at_threshold(counts: Any) -> dict[str, Any]:
    """The unweighted table of outcome by flag, with its margins, from the columns of `classification`."""
    records, events, flagged, found = (counts[name] for name in ("n", "events", "n_flagged", "events_flagged"))
    margins = {"records": records, "events": events, "nonevents": records - events, "flagged": flagged}
    cells = {"found": found, "missed": events - found, "alarms": flagged - found}
    return margins | cells | {"unflagged": records - flagged, "cleared": records - flagged - events + found}


_ranking = partial(Metric, "ranking", better="higher", for_scores=True, scale="logit")
_error = partial(
    Metric,
    "calibration",
    "smooth_calibration",
    better="lower",
    is_distance=True,
    is_average=True,
    shown_as=FINE_PERCENT,
)
_level = partial(Metric, "calibration", decimals=2, is_average=True)
_mean = partial(Metric, "calibration", "level", shown_as=FINE_PERCENT)
_ratio = partial(_level, target=1, scale="log", shown_as=Format(2))
_on_request = partial(Metric, "calibration", default=False, decimals=2)
_slope = partial(_on_request, target=1, shown_as=Format(2))
_rate = partial(Metric, "decisions", "decisions", for_scores=True, shown_as=PERCENT)
_benefit = partial(Metric, "decisions", "decisions", better="higher", per="records", shown_as=PER_1000)
_standardized = partial(_benefit, per="events", shown_as=PERCENT)
_SHARE: dict[str, Any] = {"needs_outcome": False, "share_of": "records", "shown_as": PERCENT}
_TOTAL: dict[str, Any] = {"needs_outcome": False, "is_total": True, "shown_as": Format(0)}
_flagging = partial(Metric, "decisions", "flagging", for_scores=True, part="flagged")
_switching = partial(Metric, "switching", "switching", for_scores=True, default=False, part="counted")
_OF_NO_MODEL: dict[str, Any] = {"better": None, "contrasted": False}
_nri = partial(Metric, "comparison", "reclassification", better="higher", per="events")

LEVEL = _ratio(
    "level", "oe_ratio", "Observed/expected ratio", pooled_on="log", headline="O/E", faults=("too_high", "too_low")
)
SLOPE = replace(
    _slope("slope", "calibration_slope", "Calibration slope", default=True),
    pooled_on="plain",
    headline="slope",
    faults=("too_extreme", "too_narrow"),
)
SLOPE_WITHIN_SITES = replace(
    SLOPE,
    name="slope_within_sites",
    label="Calibration slope within sites",
    pooled_on=None,
    headline="slope within sites",
)
CURVE_RATIO = replace(
    _ratio("curve_ratio", "curve_ratio", "O/E at the threshold", contrasted=False, faults=LEVEL.faults),
    question="decisions",
    at_cutoffs_only=True,
)
_METRICS = [
    _ranking("ranking", "uno_c", "Uno's C", pooled_on="logit", headline="C-index"),
    _ranking("ranking", "harrell_c", "Harrell's C"),
    _ranking("ranking", "auc", "AUC", pooled_on="logit", headline="AUC"),
    Metric("ranking", "if_true", "expected_auc", "AUC if the risks were true"),
    _ranking("within_fold", "uno_c_within_fold", "Uno's C within folds"),
    _ranking("within_fold", "harrell_c_within_fold", "Harrell's C within folds"),
    _ranking("within_fold", "auc_within_fold", "AUC within folds"),
    Metric("ranking", "separation", "discrimination_slope", "Discrimination slope", "higher", is_average=True),
    Metric("accuracy", "accuracy", "brier", "Brier score", "lower", per="records", shown_as=Format(4)),
    Metric("accuracy", "accuracy", "ipa", "Scaled Brier score (IPA)", "higher", is_average=True, shown_as=PERCENT),
    _mean("observed", "Observed risk", for_scores=True, share_of="records", part="events"),
    _mean("expected", "Expected risk", per="records", needs_outcome=False),
    LEVEL,
    _ratio("debray", "oe_ratio_debray", "O/E, Debray's interval", contrasted=False, default=False),
    SLOPE,
    SLOPE_WITHIN_SITES,
    _slope("slope", "cox_slope", "Calibration slope over follow-up (Cox's)"),
    _error("ici", "Mean calibration error (ICI)"),
    _error("e50", "Median calibration error (E50)", contrasted=False),
    _error("e90", "90th percentile calibration error (E90)", contrasted=False),
    _level("other_slopes", "logistic_intercept", "Logistic calibration intercept", target=0),
    _on_request("other_slopes", "logistic_joint_intercept", "Logistic intercept, with the slope", target=0),
    _slope("other_slopes", "logistic_slope", "Logistic calibration slope"),
    _on_request("other_slopes", "linear_intercept", "Calibration intercept, probability scale", target=0, decimals=3),
    _slope("other_slopes", "linear_slope", "Calibration slope, probability scale"),
    _level("other_slopes", "cloglog_intercept", "Calibration intercept, pseudo-observations", target=0, default=False),
    Metric(
        "categories", "categories", "category_share", "Share in the category", default=False, part="counted", **_SHARE
    ),
    _flagging("flagged", "Share flagged", pooled_on="logit", **_SHARE),
    _flagging("flagged_total", "Number flagged", **_TOTAL),
    _rate("fpr", "False positive rate", "lower", share_of="nonevents", part="alarms", pooled_on="logit"),
    _rate("fnr", "False negative rate", "lower", share_of="events", part="missed", pooled_on="logit"),
    Metric(
        "decisions",
        "if_true",
        "expected_fnr",
        "False negative rate if the risks were true",
        contrasted=False,
        per="events",
        shown_as=PERCENT,
        at_cutoffs_only=True,
    ),
    CURVE_RATIO,
    _rate("missed", "Missed cases, as a share of everyone", "lower", share_of="records", part="missed", default=False),
    _rate("ppv", "Positive predictive value", "higher", share_of="flagged", part="found"),
    _rate("npv", "Negative predictive value", "higher", share_of="unflagged", part="cleared"),
    _benefit("net_benefit", "Net benefit", pooled_on="plain"),
    _standardized("standardized_net_benefit", "Standardized net benefit"),
    _benefit("net_benefit_treat_all", "Net benefit of treating all", **_OF_NO_MODEL),
    _standardized("standardized_net_benefit_treat_all", "Standardized net benefit of treating all", **_OF_NO_MODEL),
    _benefit("net_benefit_over_treat_all", "Net benefit over treating all", contrasted=False),
    _nri("nri", "Continuous NRI"),
    _nri("nri_events", "Continuous NRI, events"),
    _nri("nri_nonevents", "Continuous NRI, non-events", per="nonevents"),
    _nri("categorical_nri", "Categorical NRI"),
    _nri("categorical_nri_events", "Categorical NRI, events"),
    _nri("categorical_nri_nonevents", "Categorical NRI, non-events", per="nonevents"),
    _switching("flagged_by_both", "Share flagged by both", **_SHARE),
    _switching("flagged_by_neither", "Share flagged by neither", **_SHARE),
    _switching("newly_flagged", "Share newly flagged", **_SHARE),
    _switching("no_longer_flagged", "Share no longer flagged", **_SHARE),
    _switching("newly_flagged_total", "Number newly flagged", **_TOTAL),
    _switching("no_longer_flagged_total", "Number no longer flagged", **_TOTAL),
    Metric(
        "comparison",
        "spearman",
        "spearman",
        "Spearman correlation",
        for_scores=True,
        needs_outcome=False,
        shown_as=Format(2),
    ),
    Metric("comparison", "kappa", "kappa", "Kappa", shown_as=Format(2)),
]
METRICS = {metric.name: metric for metric in _METRICS}
DEFAULT_METRICS = tuple(name for name, metric in METRICS.items() if metric.default)
WITHOUT_OUTCOME = tuple(name for name, metric in METRICS.items() if not metric.needs_outcome)
HEADLINE = [metric.name for metric in _METRICS if metric.headline]
CALIBRATION = {metric.name: metric.faults for metric in _METRICS if metric.faults and metric.headline}
POOLED = {metric.name: metric.pooled_on for metric in _METRICS if metric.pooled_on}
BRIEF_METRICS = (*POOLED, "observed", "expected")
"""Those that each site and period gets."""


def headline_metrics(*, is_timed: bool, has_sites: bool = False) -> list[str]:
    """The one for ranking comes first. For a yes or no, Uno's C is the AUC, and readers know it by that name.

    Sites that differ in level would flatten the slope over all of them, so the slope within them takes its place.
    """
    left_out = ("auc" if is_timed else "uno_c", SLOPE.name if has_sites else SLOPE_WITHIN_SITES.name)
    return [name for name in HEADLINE if name not in left_out]


def is_within_margin(lower: Any, upper: Any, margin: float) -> bool:
    return bool(lower >= 1 / margin and upper <= margin)
