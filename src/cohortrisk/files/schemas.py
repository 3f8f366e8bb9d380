"""The columns of every table of results. Only a table that is declared here can be written."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from cohortrisk.metrics.catalog import METRICS


class Status(StrEnum):
    OK = "ok"
    UNRELIABLE = "unreliable"
    """It rests on too few events to support a claim."""
    BOUNDED = "bounded"
    """Only `at_least` and `at_most` are given."""
    WITHHELD = "withheld"
    NOT_ESTIMABLE = "not_estimable"


class Ratio(StrEnum):
    """What a regression's ratios are."""

    ODDS = "odds_ratio"
    HAZARD = "hazard_ratio"
    CAUSE_SPECIFIC = "cause_specific_hazard_ratio"
    SUBDISTRIBUTION = "subdistribution_hazard_ratio"

    @property
    def label(self) -> str:
        return self.replace("cause_", "cause-").replace("_", " ").capitalize()


class Rule(Enum):
    """How a table is limited before it is shared. `disclosure.tables` has each one's code."""

    COUNTS = auto()
    """Small groups are withheld and counts are rounded. Every other rule does that too."""
    DERIVED = auto()
    """It is made from tables that have been limited already."""
    METRICS = auto()
    CONTRASTS = auto()
    FLOW = auto()
    STABILITY = auto()
    CHARACTERISTICS = auto()
    MISSINGNESS = auto()
    FOLLOW_UP = auto()
    EVENT_TYPES = auto()
    MARKER_DISTRIBUTION = auto()
    CALIBRATION_TESTS = auto()
    CASE_MIX = auto()
    EVENTS_NEEDED = auto()
    DETECTABLE_GAPS = auto()
    RISK_GROUPS = auto()
    THRESHOLD_CURVES = auto()
    INCIDENCE = auto()
    INCIDENCE_BY_RISK = auto()
    CALIBRATION_CURVE = auto()
    RISK_DISTRIBUTION = auto()


class TableSchema(NamedTuple):
    rule: Rule
    columns: str


WORDING = "wording"
"""In `work/`, the variables and levels that a fit's row names. See `models.labels`."""
PASSING = ("fit", "probably_fit")
MISCALIBRATED = ("miscalibrated", "probably_miscalibrated", "uneven", "harmful", "drifted")
"""The verdicts that a repair may mend."""
AGREES, TOLERATED, DIFFERS = "agrees", "within tolerance", "differs"
"""How our value can stand to one of a paper's."""

_CELL = "population subgroup model"
_GROUP = "population exam subgroup"
_FIT = "model stratum cause"
_BOUNDS = "at_least at_most decimals"
_CURVES = " ".join(f"{name} {name}_lower {name}_upper" for name, metric in METRICS.items() if metric.has_curve)
_END = "horizon status note"

EVALUATION = {
    "metrics": TableSchema(
        Rule.METRICS,
        f"{_CELL} metric threshold estimate lower upper n events note se failed_replicates apparent"
        f" horizon status {_BOUNDS} counted",
    ),
    "contrasts": TableSchema(
        Rule.CONTRASTS,
        f"{_CELL} metric threshold versus_model versus_subgroup estimate lower upper p n events note"
        f" contrast p_adjusted se versus_n versus_events failed_replicates apparent highest lowest"
        f" horizon status {_BOUNDS} counted",
    ),
    "findings": TableSchema(
        Rule.DERIVED,
        "kind population subgroup versus_subgroup model versus_model metric horizon threshold estimate lower"
        " upper p_adjusted text reason subgroup_estimate versus_estimate"
        " support unsure events_needed subgrouping complete_estimate complete_lower complete_upper"
        f" n records people period versus_period period_from period_to versus_period_from versus_period_to"
        f" status note {_BOUNDS} variable versus_n counted versus_counted",
    ),
    "subgroups": TableSchema(
        Rule.COUNTS, f"population subgrouping subgroup model records n events competing censored {_END}"
    ),
    "classification": TableSchema(Rule.COUNTS, f"{_CELL} threshold n events n_flagged events_flagged {_END}"),
    "threshold_curves": TableSchema(
        Rule.THRESHOLD_CURVES, f"{_CELL} threshold n events n_flagged events_flagged {_CURVES} {_END}"
    ),
    "calibration_curve": TableSchema(
        Rule.CALIBRATION_CURVE, f"{_CELL} risk observed lower upper n events n_below {_END}"
    ),
    "calibration_groups": TableSchema(
        Rule.RISK_GROUPS, f"{_CELL} grouping group label n events expected observed lower upper {_BOUNDS} {_END}"
    ),
    "calibration_tests": TableSchema(
        Rule.CALIBRATION_TESTS, f"{_CELL} grouping test statistic df p groups n events {_END}"
    ),
    "risk_distribution": TableSchema(
        Rule.RISK_DISTRIBUTION, f"{_CELL} risk_from risk_to n events share share_of_events share_of_nonevents {_END}"
    ),
    "reclassification": TableSchema(
        Rule.RISK_GROUPS,
        f"{_CELL} versus_model group label versus_group versus_label n events share observed {_BOUNDS} {_END}",
    ),
    "incidence": TableSchema(
        Rule.INCIDENCE, f"population subgroup time observed lower upper n events at_risk events_so_far {_END}"
    ),
    "incidence_by_risk": TableSchema(
        Rule.INCIDENCE_BY_RISK, f"{_CELL} group label time observed n events at_risk events_so_far {_END}"
    ),
    "score_points": TableSchema(
        Rule.RISK_GROUPS, f"{_CELL} grouping group label n events share observed lower upper {_BOUNDS} {_END}"
    ),
    "stability": TableSchema(Rule.STABILITY, f"{_CELL} group threshold n mean_risk mape switched {_END}"),
    "paired_counts": TableSchema(
        Rule.COUNTS,
        f"{_CELL} versus_model n events n_up events_up n_down events_down"
        f" n_up_category events_up_category n_down_category events_down_category {_END}",
    ),
}
DESCRIPTIONS = {
    "flow": TableSchema(Rule.FLOW, "cohort stage exam variable step count remaining people status note"),
    "characteristics": TableSchema(
        Rule.CHARACTERISTICS, f"{_GROUP} variable level count known share mean sd q1 median q3 {_BOUNDS} status note"
    ),
    "by_outcome": TableSchema(
        Rule.CHARACTERISTICS,
        f"{_GROUP} outcome variable level count known share mean sd q1 median q3 {_BOUNDS} status note",
    ),
    "missingness": TableSchema(Rule.MISSINGNESS, f"{_GROUP} variable n missing share {_BOUNDS} status note"),
    "follow_up": TableSchema(
        Rule.FOLLOW_UP, f"population subgroup n censored median lost is_assessed {_BOUNDS} {_END}"
    ),
    "event_types": TableSchema(Rule.EVENT_TYPES, f"population subgroup type events share of {_BOUNDS} status note"),
    "scoring": TableSchema(Rule.COUNTS, f"{_CELL} records n unscored imputed out_of_range {_END}"),
    "marker_distribution": TableSchema(
        Rule.MARKER_DISTRIBUTION, f"subgroup variable log_from log_to share population count n {_BOUNDS} status note"
    ),
}
_EXPLANATIONS = {
    "case_mix": TableSchema(
        Rule.CASE_MIX, f"population subgroup versus_subgroup model part estimate lower upper p overlap {_END}"
    ),
    "heterogeneity": TableSchema(
        Rule.DERIVED,
        "subgroup model metric estimate lower upper prediction_lower prediction_upper tau i_squared"
        f" scale cohorts {_END}",
    ),
    "pooled": TableSchema(
        Rule.DERIVED,
        "subgroup model metric horizon threshold estimate lower upper prediction_lower prediction_upper sites"
        " versus_subgroup tau i_squared scale decimals status note",
    ),
    "without_site": TableSchema(
        Rule.DERIVED,
        "site model metric horizon estimate lower upper prediction_lower prediction_upper sites status note",
    ),
    "detectable_gaps": TableSchema(
        Rule.DETECTABLE_GAPS, f"{_CELL} metric versus_subgroup estimate lower upper detectable {_END}"
    ),
    "events_needed": TableSchema(
        Rule.EVENTS_NEEDED, f"{_CELL} metric events margin wanted_margin events_needed {_END}"
    ),
    "repairs": TableSchema(
        Rule.DERIVED,
        f"{_CELL} step label metric threshold estimate lower upper change change_lower change_upper p"
        f" {_BOUNDS} change_status change_decimals {_END}",
    ),
    "repair_notes": TableSchema(Rule.DERIVED, "step label text status note"),
    "replication": TableSchema(
        Rule.DERIVED,
        f"source {_GROUP} model variable level quantity threshold versus_model versus_subgroup label"
        " published published_lower published_upper ours lower upper difference within_interval check mapped_from"
        " note matches status headline",
    ),
    "tripod_ai": TableSchema(Rule.DERIVED, "item asks status answer files author_adds note"),
    "disclosure": TableSchema(
        Rule.DERIVED,
        f"table {_GROUP} model versus_model versus_subgroup metric threshold horizon row columns action rule note",
    ),
}
# `people` is the fewest with, or without, the event that a row rests on.
FITS = {
    "coefficients": TableSchema(
        Rule.COUNTS,
        f"{_FIT} term label coefficient lower upper p hazard_ratio odds_ratio uncentred"
        f" uncentred_hazard_ratio spline people {_END}",
    ),
    "ratios": TableSchema(Rule.COUNTS, f"{_FIT} term label measure per reference ratio lower upper p people {_END}"),
    "proportional_hazards": TableSchema(Rule.COUNTS, f"{_FIT} term label chi_square df p people status note"),
    "term_tests": TableSchema(Rule.COUNTS, f"{_FIT} term label test chi_square df p people {_END}"),
    "effects": TableSchema(Rule.COUNTS, f"{_FIT} term variable label value reference ratio lower upper people {_END}"),
    "fit_size": TableSchema(
        Rule.COUNTS,
        f"{_FIT} n events parameters events_per_parameter people_needed df log_likelihood aic signature people {_END}",
    ),
    "nested_tests": TableSchema(Rule.COUNTS, f"{_FIT} versus_model chi_square df p aic_change people {_END}"),
    "importance": TableSchema(Rule.COUNTS, "model variable label share people status note"),
    "tuning": TableSchema(Rule.COUNTS, f"{_FIT} step setting value criterion score chosen people {_END}"),
    "recalibration": TableSchema(Rule.COUNTS, f"model stratum group slope shift people {_END}"),
    "shap": TableSchema(Rule.COUNTS, f"model stratum variable label bin value n mean sd people {_END}"),
    "risk_chart": TableSchema(Rule.COUNTS, f"model risk out_of_range people {_END}"),
    "model_notes": TableSchema(Rule.COUNTS, "model text fold remedy status note"),
    "marker_coefficients": TableSchema(
        Rule.COUNTS, "model term label coefficient lower upper p stage spline people horizon status note"
    ),
    "marker_fit": TableSchema(
        Rule.COUNTS, "model cross_validated_c cross_validated_r2 residual_sd people horizon status note"
    ),
    "marker_search": TableSchema(
        Rule.COUNTS, "model label coefficients_added cross_validated_c chosen candidates people horizon status note"
    ),
    "marker_examples": TableSchema(
        Rule.COUNTS,
        "model example subgroup text level label pretest_risk category_probability post_test_risk"
        " source people horizon status note",
    ),
}
TABLES = EVALUATION | DESCRIPTIONS | _EXPLANATIONS | FITS
COLUMNS = {name: table.columns.split() for name, table in TABLES.items()}
for _table in FITS:
    COLUMNS[_table].append(WORDING)
CHART_AXES = ("row:", "column:")
"""A risk chart has a further column for each of its variables, with one of these before its name."""
TEXT = {
    *f"{_CELL} exam cohort subgrouping metric note status versus_model versus_subgroup versus_label".split(),
    *("contrast", "highest", "lowest", "grouping", "test", "label", "variable", "level", "term", "cause", "stratum"),
    *("stage", "step", "type", "source", "quantity", "within_interval", "check", "mapped_from", "text", "part"),
    *("scale", "setting", "criterion", "bin", "fold", "remedy", "item", "asks", "answer", "files", "author_adds"),
    *("table", "row", "columns", "action", "rule", "matches", "change_status", "kind", "reason", "signature"),
    *("site", "headline", "unsure", "period", "versus_period", "rounded", "measure", "outcome", WORDING),
    *("period_from", "period_to", "versus_period_from", "versus_period_to"),
}
COUNTS = {
    *("n", "events", "versus_n", "versus_events", "records", "competing", "censored", "n_flagged", "events_flagged"),
    *("n_below", "at_risk", "events_so_far", "count", "remaining", "known", "missing", "of", "unscored", "imputed"),
    *(name for name in COLUMNS["paired_counts"] if name.startswith(("n_", "events_"))),
}
EVENT_COUNTS = {name for name in COUNTS if "events" in name} | {"competing", "censored"}
OF_OUTCOMES = EVENT_COUNTS | {"observed", "share_of_events", "share_of_nonevents"}
TIMED_ONLY = {
    "incidence",
    "incidence_by_risk",
    "follow_up",
    "proportional_hazards",
    "hazard_ratio",
    "uncentred_hazard_ratio",
    "competing",
    "censored",
}
"""The tables and columns that a yes/no outcome does not have."""

GAP = "_gap"
"""In `pooled`, this follows a metric's name for its difference between two subgroups."""
CELL = _CELL.split()
ESTIMATE = [*CELL, "horizon", "metric", "threshold"]
"""The columns that say which estimate a row holds."""
LIMITS = ["estimate", "lower", "upper"]


def counts_in(table: str) -> list[str]:
    """The columns that count records."""
    return [name for name in COLUMNS[table] if name in COUNTS or (table, name) == ("scoring", "out_of_range")]


for _table in (*filter(counts_in, COLUMNS), "replication"):
    COLUMNS[_table].append("rounded")  # The names of the row's counts that are rounded.


ANSWERS_FILE = "answers.txt"


def file_of(table: str) -> str:
    """A table's place in a study's results."""
    is_main = table in ("metrics", "contrasts", "findings", "pooled", "replication")
    return f"{table}.tsv" if is_main else f"tables/{table}.tsv"


PRIVATE = {
    "people",
    "counted",
    "versus_counted",
    "signature",
    WORDING,
    "period_from",
    "period_to",
    "versus_period_from",
    "versus_period_to",
}
"""The columns that stay in `work/`."""
