"""Estimates and names as a journal's sentences hold them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from math import isfinite, nan
from typing import Any, NamedTuple

from cohortrisk.answers.answer import leading_model
from cohortrisk.answers.readout import Estimate
from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import METRICS, PERCENT, Format
from cohortrisk.phrases import in_sentence, listed, model_in_sentence, quoted
from cohortrisk.plots.numbers import as_published, bounds, format_of, limits, number
from cohortrisk.report.blocks import TableCell
from cohortrisk.report.results import Results
from cohortrisk.report.wording import difference_cell


class Statement(NamedTuple):
    """A sentence without its full stop."""

    text: str
    exhibits: tuple[str, ...] = ()
    """The names of the tables and figures that it points to, if the study has them."""
    is_key: bool = False
    """Whether the abstract has it too."""


Paragraph = Iterable[Statement]
Topic = Callable[["Voice"], Iterator[Paragraph]]


@dataclass
class Voice:
    results: Results
    model: str = field(init=False)
    """The one whose results are given in full."""

    def __post_init__(self) -> None:
        self.model = leading_model(self.results)

    @property
    def ranking(self) -> str:
        return self.results.ranking_metric

    def measure(self, metric: str) -> str:
        own = {"oe_ratio": "O/E", "calibration_slope": "calibration slope"}
        return own.get(metric) or METRICS[metric].headline or in_sentence(METRICS[metric].label)

    def the(self, metric: str) -> str:
        return "the " * (metric != "oe_ratio") + self.measure(metric)

    def name(self, model: str) -> str:
        return model_in_sentence(self.results.context.model_label(model))

    def names(self, models: Iterable[str]) -> str:
        return listed(map(self.name, models), 5)

    def group(self, key: str) -> str:
        return quoted(self.results.subgroup_label(key))

    def value(self, metric: str, model: str | None = None, group: str = EVERYONE, at: float | None = None) -> str:
        """With its interval, or empty if there is no estimate."""
        return with_limits(self.results.value(model or self.model, metric, group, at), metric)

    def change(self, metric: str, model: str, versus: str, at: float | None = None) -> Estimate:
        return self.results.difference(self.results.main_population, EVERYONE, model, versus, metric, at)


def _briefly(row: Any, metric: str) -> tuple[Estimate, Format]:
    """Prose has no more digits than the metric usually gets, and one decimal in a percentage above 1."""
    estimate, usual = Estimate.of(row), format_of(metric)
    style = format_of(metric, row)
    most = 1 if usual.unit and abs(row.estimate) >= 0.01 else usual.digits
    return (estimate._replace(decimals=nan) if style.digits > most else estimate), style._replace(
        digits=min(style.digits, most)
    )


def with_limits(row: Any, metric: str) -> str:
    row, style = _briefly(row, metric)
    if row.status == Status.BOUNDED:
        return bounds(row, style)
    return _spelled_out(row, TableCell(number(row.estimate, style), limits(row.lower, row.upper, style)))


def signed(row: Any, metric: str, unit: str = "") -> str:
    row, _ = _briefly(row, metric)
    return _spelled_out(row, difference_cell(row, metric), unit)


def share(row: Any, value: float) -> str:
    """From a table of descriptions."""
    style = as_published(PERCENT, row)
    return (
        bounds(row, PERCENT)
        if row.status == Status.BOUNDED
        else number(value, style._replace(digits=min(style.digits, 1)))
    )


def _spelled_out(row: Any, cell: TableCell, unit: str = "") -> str:
    if not (isfinite(row.estimate) or row.status == Status.BOUNDED):
        return ""
    interval = cell.detail and "95% CI " + cell.detail.replace("\N{EN DASH}", " to ")
    details = "; ".join(filter(None, [interval, "unreliable" * (row.status == Status.UNRELIABLE)]))
    return cell.text + unit + (f" ({details})" if details else "")


def bare(row: Any, metric: str) -> str:
    return (
        bounds(row, format_of(metric))
        if row.status == Status.BOUNDED
        else number(row.estimate, _briefly(row, metric)[1])
    )


def clauses(parts: dict[str, str]) -> str:
    """Such as "the C-index was 0.72, O/E 1.01 and the slope 0.95", without any that has no value."""
    known = [(subject, value) for subject, value in parts.items() if value]
    texts = [f"{subject}{' was' * (not at)} {value}" for at, (subject, value) in enumerate(known)]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))
