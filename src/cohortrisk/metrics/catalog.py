"""Every metric's name and meaning. This module imports nothing heavy, so any stage may read it.

To add a metric, write a module in `metrics/measures/` and list its name here.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    measure: str
    """The module in `metrics.measures` that computes it."""
    question: Literal["ranking", "accuracy", "calibration", "decisions", "comparison"]
    better: Literal["higher", "lower"] | None = None
    target: float | None = None
    """The ideal value, where neither direction is better."""
    moves_with_event_rate: bool = False
    for_scores: bool = False
    """Whether it makes sense for a score that is not a risk."""
    contrasted: bool = True
    """Whether it is compared between models and between subgroups."""
    default: bool = True

    @property
    def needs_threshold(self) -> bool:
        return self.question == "decisions"

    @property
    def needs_two_models(self) -> bool:
        return self.question == "comparison"


def _family(measure: str, question: str, *metrics: tuple[str, str, dict]) -> list[Metric]:
    return [Metric(name, label, measure, question, **traits) for name, label, traits in metrics]  # type: ignore[arg-type]


_HIGHER, _LOWER = {"better": "higher"}, {"better": "lower"}
_ONE, _ZERO = {"target": 1.0}, {"target": 0.0}
_RATE, _SCORES = {"moves_with_event_rate": True}, {"for_scores": True}
_ALONE, _ON_REQUEST = {"contrasted": False}, {"default": False}

_METRICS = [
    *_family(
        "ranking",
        "ranking",
        ("uno_c", "Uno's C", _HIGHER | _SCORES),
        ("harrell_c", "Harrell's C", _HIGHER | _SCORES),
        ("auc", "AUC", _HIGHER | _SCORES),
    ),
    *_family(
        "within_fold",
        "ranking",
        ("uno_c_within_fold", "Uno's C within folds", _HIGHER | _SCORES),
        ("harrell_c_within_fold", "Harrell's C within folds", _HIGHER | _SCORES),
        ("auc_within_fold", "AUC within folds", _HIGHER | _SCORES),
    ),
    *_family("separation", "ranking", ("discrimination_slope", "Discrimination slope", _HIGHER | _RATE)),
    *_family(
        "accuracy",
        "accuracy",
        ("brier", "Brier score", _LOWER | _RATE),
        ("ipa", "Scaled Brier score (IPA)", _HIGHER | _RATE),
    ),
    *_family(
        "mean_calibration",
        "calibration",
        ("observed", "Observed risk", _RATE | _SCORES),
        ("expected", "Expected risk", _RATE),
        ("oe_ratio", "Observed/expected ratio", _ONE),
    ),
    *_family(
        "debray", "calibration", ("oe_ratio_debray", "O/E, Debray's interval", _ONE | _ALONE | _ON_REQUEST)
    ),
    *_family("slope", "calibration", ("calibration_slope", "Calibration slope", _ONE)),
    *_family(
        "smooth_calibration",
        "calibration",
        ("ici", "Mean calibration error (ICI)", _LOWER | _RATE),
        ("e50", "Median calibration error (E50)", _LOWER | _RATE | _ALONE),
        ("e90", "90th percentile calibration error (E90)", _LOWER | _RATE | _ALONE),
    ),
    *_family(
        "other_slopes",
        "calibration",
        ("logistic_intercept", "Logistic calibration intercept", _ZERO | _ON_REQUEST),
        ("logistic_joint_intercept", "Logistic intercept, fitted with the slope", _ZERO | _ON_REQUEST),
        ("logistic_slope", "Logistic calibration slope", _ONE | _ON_REQUEST),
        ("linear_intercept", "Calibration intercept, probability scale", _ZERO | _ON_REQUEST),
        ("linear_slope", "Calibration slope, probability scale", _ONE | _ON_REQUEST),
        ("cloglog_intercept", "Calibration intercept, pseudo-observations", _ZERO | _ON_REQUEST),
    ),
    *_family(
        "decisions",
        "decisions",
        ("flagged", "Share flagged", _RATE | _SCORES),
        ("fpr", "False positive rate", _LOWER | _SCORES),
        ("fnr", "False negative rate", _LOWER | _SCORES),
        ("ppv", "Positive predictive value", _HIGHER | _RATE | _SCORES),
        ("npv", "Negative predictive value", _HIGHER | _RATE | _SCORES),
        ("net_benefit", "Net benefit", _HIGHER | _RATE),
        ("standardized_net_benefit", "Standardized net benefit", _HIGHER | _RATE),
        ("net_benefit_treat_all", "Net benefit of treating all", _RATE | _ALONE),
        ("standardized_net_benefit_treat_all", "Standardized net benefit of treating all", _RATE | _ALONE),
        ("net_benefit_over_treat_all", "Net benefit over treating all", _HIGHER | _RATE | _ALONE),
    ),
    *_family(
        "reclassification",
        "comparison",
        ("nri", "Continuous NRI", _HIGHER),
        ("nri_events", "Continuous NRI, events", _HIGHER),
        ("nri_nonevents", "Continuous NRI, non-events", _HIGHER),
        ("categorical_nri", "Categorical NRI", _HIGHER),
        ("categorical_nri_events", "Categorical NRI, events", _HIGHER),
        ("categorical_nri_nonevents", "Categorical NRI, non-events", _HIGHER),
    ),
    *_family("spearman", "comparison", ("spearman", "Spearman correlation", _SCORES)),
    *_family("kappa", "comparison", ("kappa", "Kappa", {})),
]
METRICS = {metric.name: metric for metric in _METRICS}
DEFAULT_METRICS = tuple(name for name, metric in METRICS.items() if metric.default)

# Below this many events, or records without one, an estimate is flagged and its group left out of ranges.
FEW_EVENTS = 20
