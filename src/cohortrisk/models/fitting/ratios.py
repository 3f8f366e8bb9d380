"""Each term's hazard or odds ratio for a change that a reader can picture."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cohortrisk import sql
from cohortrisk.columns import PERSON
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.files.schemas import Ratio
from cohortrisk.metrics.catalog import Z
from cohortrisk.metrics.states import COMPETING
from cohortrisk.models.equations.risks import calculated, term_values
from cohortrisk.models.fitting.design import Design, DesignColumn, spline_terms
from cohortrisk.models.fitting.sample import Sample, SubdistributionSample, TimedSample
from cohortrisk.models.fitting.terms import Estimated, held_fixed, ratios_for
from cohortrisk.models.labels import mention

_ROUND = np.array([1, 2, 5, 10])


class _Change(NamedTuple):
    size: float
    start: float
    """A round number near the lower quartile."""


def ratios_table(
    design: Design, coefficients: pd.DataFrame, fit: Estimated, sample: Sample, rows: pd.DataFrame
) -> pd.DataFrame:
    """`coefficients` is their table, for the design's centred columns."""
    by_term = coefficients.drop_duplicates("term").set_index("term")
    reads = Counter(name for term in design.knots for name in sql.parse(term).names)
    numbers = calculated(rows, design.knots)
    changes = {term: _change(numbers[term], design.per.get(term)) for term in design.knots}
    table = []
    for at, column in enumerate(design.columns):
        if column.expression not in by_term.index or not (row := by_term.loc[column.expression])["coefficient"]:
            continue
        own = [place for place, other in enumerate(design.columns) if other.term == column.term]
        along = _along(column, design, rows, reads) if at == own[0] and not column.factors else None
        if along and (contrast := _between_two_values(column, along, design, fit, own, rows)):
            table.append(contrast | {"people": min(row["people"], rows[PERSON].nunique() // 4)})
        elif not column.is_of_spline:
            parts = [design.columns[factor] for factor in column.factors] or [column]
            sizes = [change.size if (change := changes.get(part.expression)) else np.nan for part in parts]
            words = [_with_unit(part, size) for part, size in zip(parts, sizes, strict=True)]
            label = " \u00d7 ".join(words) if column.factors else words[0] + held_fixed(design, own)
            with np.errstate(over="ignore"):
                ratio, lower, upper = np.exp(np.nanprod(sizes) * row[["coefficient", "lower", "upper"]].astype(float))
            values = {"ratio": ratio, "lower": lower, "upper": upper, "p": row["p"], "people": row["people"]}
            per = np.nan if np.isnan(sizes).all() else np.nanprod(sizes)
            table.append({"term": column.expression, "label": label, "per": per, **values})
    return pd.DataFrame(table).assign(measure=_measure(sample).value)


def _measure(sample: Sample) -> Ratio:
    if isinstance(sample, SubdistributionSample):
        return Ratio.SUBDISTRIBUTION
    if not isinstance(sample, TimedSample):
        return Ratio.ODDS
    return Ratio.CAUSE_SPECIFIC if (sample.status == COMPETING).any() else Ratio.HAZARD


def _change(values: pd.Series, per: float | None) -> _Change | None:
    """By default a round number near the interquartile range. None for a yes or no."""
    known = values.dropna().to_numpy(float)
    if known.min() == 0 and known.max() == 1 and np.isin(known, (0, 1)).mean() > 0.5:  # A mean may fill a blank.
        return None
    lower, upper = np.quantile(known, [0.25, 0.75])
    spread = upper - lower or known.std()
    decade, is_whole = 10 ** np.floor(np.log10(spread)), np.mean(known % 1 == 0) > 0.9
    size = max(decade * _ROUND[np.abs(np.log(_ROUND * decade / spread)).argmin()], is_whole)
    grid = max(decade / 2, is_whole)
    return _Change(per or float(f"{size:.1g}"), float(f"{np.round(lower / grid) * grid:z.10g}"))


def _with_unit(column: DesignColumn, size: float) -> str:
    return column.full_label if np.isnan(size) else f"{column.label}, per {_amount(column.expression, size)}"


def _amount(name: str, value: float) -> str:
    unit = getattr(vocabulary().get(name.strip('"')), "unit", None) or ""
    return f"{value:,g} {unit.removesuffix('s') if value == 1 else unit}".strip()


def _along(column: DesignColumn, design: Design, rows: pd.DataFrame, reads: Counter[str]) -> str | None:
    """What a curve is told against. For ln(x) that is x, unless `per` is given or another term moves with it."""
    if column.term not in design.knots:
        return None
    first, *others = sql.parse(column.term).names or [column.term]
    is_of_one_number = not others and reads[first] == 1 and first in rows.select_dtypes(["number", "bool"])
    is_transformed = column.term.strip('"') != first and calculated(rows, [column.term])[column.term].nunique() > 2
    if is_of_one_number and is_transformed and column.term not in design.per:
        return first
    return column.term if column.is_of_spline else None


def _between_two_values(
    column: DesignColumn, along: str, design: Design, fit: Estimated, own: list[int], rows: pd.DataFrame
) -> dict | None:
    term, knots = column.term, design.knots[column.term]
    change = _change(calculated(rows, [term])[term] if along == term else rows[along], design.per.get(term))
    if not change or len(own) != max(len(knots) - 1, 1):
        return None
    ends = np.array([change.start, change.start + change.size])
    x = ends if along == term else term_values(pd.DataFrame({along: ends}), [term])[term]
    step = np.diff(term_values(pd.DataFrame({"x": x}), ["x", *spline_terms("x", knots)]).to_numpy(), axis=0)
    if not (np.isfinite(step).all() and step.any()):
        return None
    ratio, lower, upper = (float(one[0]) for one in ratios_for(step, fit, own).values())
    name = column.term_label if along == term else mention(along)
    label = f"{name}, {ends[1]:,g} against {_amount(along, ends[0])}{held_fixed(design, own)}"
    with np.errstate(all="ignore"):
        p = 2 * ndtr(-abs(Z * np.log(ratio) / np.log(np.divide(upper, ratio))))
    values = {"ratio": ratio, "lower": lower, "upper": upper, "p": p}
    return {"term": term, "label": label, "per": change.size, "reference": change.start, **values}
