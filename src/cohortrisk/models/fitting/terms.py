"""What a regression says of whole predictors: joint tests, effect curves, and whether there were people enough."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from cohortrisk import sql
from cohortrisk.columns import PERSON
from cohortrisk.files.tables import Tables
from cohortrisk.metrics.catalog import Z
from cohortrisk.metrics.sample_size import CAUTIOUS_SHARE, largest_r_squared, to_develop
from cohortrisk.models.equations.risks import calculated, term_values
from cohortrisk.models.fitting.cut_points import rounded, tail_share
from cohortrisk.models.fitting.design import Design, spline_terms
from cohortrisk.models.fitting.sample import Sample, StratifiedSample, TimedSample
from cohortrisk.models.labels import mention

_POINTS, _TAIL_SHARE = 40, 0.025


@dataclass(frozen=True)
class Estimated:
    """For the design's centred columns."""

    values: np.ndarray
    covariance: np.ndarray | None
    """NaN for a column that was left out, and None for a penalised fit."""
    log_likelihood: float
    """NaN where it supports no test: with weights, clusters, imputed inputs, selection or a penalty."""
    shrinkage: float = 1
    """The model's coefficients are `values` times this."""


def term_tables(design: Design, fit: Estimated, sample: Sample, rows: pd.DataFrame) -> Tables:
    """`sample` has the design's centred columns, and `rows` are the training rows."""
    tables = {"fit_size": _size(design, fit, sample), "effects": _effects(design, fit, sample, rows)}
    if fit.covariance is not None:
        tables["term_tests"] = _tests(design, fit.values, fit.covariance, design.support(sample))
    return {name: table for name, table in tables.items() if len(table)}


def _tests(design: Design, values: np.ndarray, covariance: np.ndarray, support: list[int]) -> pd.DataFrame:
    """Wald's, as in `rms::anova`: a predictor's test takes in the interactions that it is a part of."""
    columns, rows = design.columns, []
    for term, label in {column.term: column.term_label for column in columns}.items():
        own = [at for at, column in enumerate(columns) if column.term == term]
        for test, chosen in {"overall": own, "nonlinear": own[1:] if design.knots.get(term) else []}.items():
            products = [at for at, column in enumerate(columns) if not set(column.factors).isdisjoint(chosen)]
            if tested := [at for at in [*chosen, *products] if covariance[at, at] > 0]:
                # On the correlations, since a spline's columns differ in scale by many powers of ten.
                errors = np.sqrt(covariance[tested, tested])
                correlation, z = covariance[np.ix_(tested, tested)] / np.outer(errors, errors), values[tested] / errors
                is_testable = np.linalg.matrix_rank(correlation, hermitian=True) == len(tested)
                statistic = z @ np.linalg.solve(correlation, z) if is_testable else np.nan
                people = min(filter(None, (support[at] for at in tested)), default=0)
                rows.append((term, label, test, statistic, len(tested), chdtrc(len(tested), statistic), people))
    return pd.DataFrame(rows, columns=["term", "label", "test", "chi_square", "df", "p", "people"])


def _effects(design: Design, fit: Estimated, sample: Sample, rows: pd.DataFrame) -> pd.DataFrame:
    """Each number's ratio to its median, on a round grid, with whatever it interacts with at its centre."""
    parts, people = [pd.DataFrame()], sample.support()
    for term, knots in design.knots.items():
        own = [at for at, column in enumerate(design.columns) if column.term == term]
        if len(own) != max(len(knots) - 1, 1) or not fit.values[own].any():
            continue
        # A term such as ln(x) or x / 10 is drawn against x, in its own unit.
        first, *others = sql.parse(term).names
        across = first if not others and first in rows and pd.api.types.is_numeric_dtype(rows[first]) else term
        if (points := _grid_and_median(rows, term, across)) is None:
            continue
        x = points if across == term else term_values(pd.DataFrame({across: points}), [term])[term]
        basis = term_values(pd.DataFrame({"x": x}), ["x", *spline_terms("x", knots)]).to_numpy()
        label = design.columns[own[0]].term_label if across == term else mention(across)
        names = {"term": term, "variable": across, "label": label + held_fixed(design, own), "reference": points[-1]}
        ratios = ratios_for(basis[:-1] - basis[-1], fit, own)
        parts.append(pd.DataFrame({**names, "value": points[:-1], **ratios, "people": people}))
    return pd.concat(parts, ignore_index=True)


def _grid_and_median(rows: pd.DataFrame, term: str, across: str) -> np.ndarray | None:
    """Round values of `across`, with the median last. None if the term has too few values or people for a curve."""
    values = calculated(rows, [term])[term]
    along = (values if across == term else rows[across]).to_numpy(float)
    is_known = values.notna().to_numpy() & ~np.isnan(along)
    if values[is_known].nunique() <= 2:
        return None
    tail = max(_TAIL_SHARE, tail_share(along[is_known], rows[PERSON].to_numpy()[is_known]))
    if tail >= 0.5:
        return None
    quantiles = np.quantile(along[is_known], [tail, 0.5, 1 - tail])
    low, middle, high = rounded(quantiles, np.ptp(quantiles) or 1, 2)
    return np.append(np.linspace(low, high, _POINTS + 1), middle)


def ratios_for(change: np.ndarray, fit: Estimated, own: list[int]) -> dict[str, np.ndarray]:
    """With their limits, for each row of changes in the columns `own`."""
    covariance: np.ndarray | float = np.nan
    if fit.covariance is not None and fit.shrinkage == 1:
        covariance = np.nan_to_num(fit.covariance[np.ix_(own, own)])
    effect = change @ fit.values[own] * fit.shrinkage
    reach = Z * np.sqrt(np.maximum((np.dot(change, covariance) * change).sum(axis=1), 0))
    with np.errstate(over="ignore"):
        return {"ratio": np.exp(effect), "lower": np.exp(effect - reach), "upper": np.exp(effect + reach)}


def held_fixed(design: Design, own: list[int]) -> str:
    """A predictor with interactions has another curve for other people."""
    products = (column.factors for column in design.columns if not set(column.factors).isdisjoint(own))
    partners = {}
    for at in (at for factors in products for at in factors if at not in own):
        column = design.columns[at]
        partners[column.term_label] = column.reference or ("its mean" if design.centres[at] else "no")
    if len(partners) > 2:
        return " (others at their reference or mean)"
    return f" ({'; '.join(f'{name}: {value}' for name, value in partners.items())})" if partners else ""


def _size(design: Design, fit: Estimated, sample: Sample) -> pd.DataFrame:
    people, events, parameters = np.unique(sample.person).size, sample.people_among(sample.event), len(design.columns)
    if not (parameters and 0 < events < people):
        return pd.DataFrame()
    is_timed = isinstance(sample, TimedSample)
    r_squared = CAUTIOUS_SHARE * largest_r_squared(events / people, is_timed=is_timed)
    needed = max(to_develop(parameters, r_squared, events / people, is_timed=is_timed).values())
    is_kept = np.ones(parameters, dtype=bool) if fit.covariance is None else np.diag(fit.covariance) > 0
    free = is_kept.sum() + (not is_timed)
    outcomes = [sample.person, sample.event, *([sample.time] if isinstance(sample, TimedSample) else [])]
    outcomes += [sample.stratum] if isinstance(sample, StratifiedSample) else []
    texts = [np.column_stack(outcomes).tobytes(), *(column.expression.encode() for column in design.columns)]
    row = {
        "n": people,
        "events": events,
        "parameters": parameters,
        # With more digits these two would give the exact counts.
        "events_per_parameter": float(f"{events / parameters:.2g}"),
        "people_needed": float(f"{needed:.2g}"),
        "df": free,
        "log_likelihood": fit.log_likelihood,
        "aic": 2 * free - 2 * fit.log_likelihood,
        "signature": " ".join(sha256(text).hexdigest()[:12] for text in texts),
        "people": sample.support(),
    }
    return pd.DataFrame([row])
