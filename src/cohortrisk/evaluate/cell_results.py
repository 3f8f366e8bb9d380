"""What a cell keeps of its replicates."""

import numpy as np

from cohortrisk.evaluate import curves, risk_groups, risk_strata
from cohortrisk.evaluate.cells import Cell, Estimates
from cohortrisk.evaluate.specification import Specification, Subject
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.metrics.catalog import METRICS, Metric, counts_at_threshold
from cohortrisk.metrics.followup import NotEstimable
from cohortrisk.metrics.inference import percentile_interval, widen_extreme_shares
from cohortrisk.metrics.measures.smooth_calibration import knot_count
from cohortrisk.metrics.scored import CONSTANT_RISK, Scored

# Each metric's draws, or why it has none.
_Values = dict[str, np.ndarray | NotEstimable]


def store_results(cell: Cell, subject: Subject, scored: list[Scored], values: _Values, spec: Specification) -> None:
    """Store the metrics' replicates, and reduce the curves' to bands."""
    first = scored[0]
    flagged = curves.flagged_counts(first) if len(subject) == 1 else {}
    cell.estimates[subject] = _estimates(Estimates.empty(spec.keys(subject), spec.replicates), values, scored, flagged)
    cell.estimates[subject].curve_terms = knot_count(first)
    tables = cell.tables.setdefault(subject, [])
    has_risks = not spec.has_score(subject)
    if len(subject) == 1:
        chosen = np.isin(first.thresholds, spec.cutoffs(subject[0]))
        at_chosen = {name: value[chosen] if np.ndim(value) else value for name, value in flagged.items()}
        tables.append(("classification", at_chosen))
        if first.by_rule is not None:
            tables.append(("classification", at_chosen | _counts_by_rule(first.by_rule, first)))
        if cell.subjects[subject] and not first.is_yes_no:
            tables.append(("incidence_by_risk", risk_strata.incidence_by_risk(first, is_risk=has_risks)))
        if cell.subjects[subject] and has_risks:
            tables.append(("threshold_curves", flagged | _threshold_bands(values, flagged, first, cell.df)))
            tables.append(("risk_distribution", curves.risk_distribution(first)))
    elif has_risks:
        tables.append(("paired_counts", risk_groups.paired_counts(*scored)))
        if cell.subjects[subject] and spec.categories:
            tables.append(("reclassification", risk_groups.reclassification(*scored)))


def _counts_by_rule(is_flagged: np.ndarray, scored: Scored) -> Rows:
    found = is_flagged & scored.followup.is_event
    return {"threshold": np.nan, "n_flagged": is_flagged.sum(), "events_flagged": found.sum()}


def _place(metric: Metric, threshold: float | None, scored: Scored) -> int | None:
    """Among the rows that the metric's module gives, if it gives several."""
    if threshold is None:
        return -1 if metric.takes_rule else None
    if metric.question == "categories":
        return int(np.searchsorted(scored.categories, threshold, "right"))
    return int(np.searchsorted(scored.cutoffs if metric.needs_two_models else scored.thresholds, threshold))


def _estimates(estimates: Estimates, values: _Values, models: list[Scored], flagged: Rows) -> Estimates:
    draws, scored = estimates.draws, models[0]
    for row, (name, threshold) in enumerate(estimates.keys):
        metric, value = METRICS[name], values[name]
        if isinstance(value, NotEstimable):
            estimates.notes[row] = str(value)
            continue
        at = _place(metric, threshold, scored)
        draws[row] = value if at is None else value[at]
        module = metric.module
        if metric.part == "counted":
            estimates.counted[row] = scored.once(module.counted, *models[1:])[name][at]
        if np.isnan(draws[row, 0]):
            draws[row] = np.nan
            estimates.notes[row] = getattr(module, "WHY_EMPTY", {}).get(name, "the data cannot give a value")
        elif hasattr(module, "limits"):
            estimates.limits[row] = module.limits(scored, draws[row, 0])
        elif metric.share_of:
            denominator = _denominator(metric, flagged) if flagged else np.asarray(scored.followup.size)
            estimates.denominators[row] = denominator[at] if np.ndim(denominator) else denominator
        elif (metric.needs_outcome and not scored.followup.has_events) or (metric.is_total and not draws[row, 0]):
            # Replicates of data without events, or with nobody to count, have none either, and would claim certainty.
            draws[row, 1:] = np.nan
        elif scored.is_constant and metric.question == "ranking":
            estimates.notes[row] = CONSTANT_RISK
    return estimates


def _denominator(metric: Metric, counts: Rows) -> np.ndarray:
    sizes = counts_at_threshold(counts)
    return np.asarray(sizes[str(metric.share_of)])


def _threshold_bands(values: _Values, counts: Rows, scored: Scored, df: float) -> Rows:
    bands = {}
    for name, draws in values.items():
        metric = METRICS[name]
        if metric.has_curve and isinstance(draws, np.ndarray):
            draws = draws[: scored.thresholds.size]
            bands[name] = draws[:, 0].copy()
            if metric.share_of or scored.followup.has_events:
                limits = percentile_interval(draws, df)
                if metric.share_of:
                    limits = widen_extreme_shares(draws[:, 0], *limits, _denominator(metric, counts))
                bands[f"{name}_lower"], bands[f"{name}_upper"] = limits
    return bands
