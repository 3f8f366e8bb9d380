"""What each step of the ladder of repairs does for each group."""

from collections.abc import Iterator
from itertools import dropwhile
from math import isnan
from typing import Any

from cohortrisk.answers.readout import Estimate
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import is_within_margin
from cohortrisk.phrases import listed, quoted, threshold_label
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.estimates import metric_forest
from cohortrisk.plots.forests import ForestPlot
from cohortrisk.plots.numbers import metric_label
from cohortrisk.plots.style import group_series
from cohortrisk.report.blocks import Exhibit, Figure, Part, ReportTable, Row, TableCell, TableColumn, Text, View
from cohortrisk.report.claims import differs, is_sound
from cohortrisk.report.estimates import BARS, INTERVALS, forests, interval_of
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.views import drawn_thresholds
from cohortrisk.report.wording import difference_cell, estimate_cell

ORDER, TITLE = 54, "What repairs it?"
_CALIBRATION = ["oe_ratio", "calibration_slope", "ici"]
_DECISIONS = {"missed": ("Missed cases per 1,000", "Lower"), "net_benefit": ("Net benefit per 1,000", "Higher")}
# The format of anything that is given per 1,000 people.
_PER_1000 = "net_benefit"
_MOST_GROUPS = 12


class _Ladder:
    """The repairs in one population."""

    def __init__(self, results: Results, population: str) -> None:
        self.results, self.population = results, population
        rows = results.rows("repairs", population=population)
        self.steps = {row.step: row.label for row in rows}
        self.groups = {key: results.subgroup_label(key) for key in dict.fromkeys(row.subgroup for row in rows)}
        self.view = View(population)

    def value(self, group: str, step: str, metric: str, threshold: float | None = None) -> Any:
        keys = {"population": self.population, "subgroup": group, "step": step, "metric": metric}
        return next(iter(self.results.rows("repairs", **keys, threshold=threshold)), Estimate())

    def change(self, group: str, step: str, metric: str, threshold: float | None = None) -> Estimate:
        """From the first step, on the same people."""
        row = self.value(group, step, metric, threshold)
        if isinstance(row, Estimate):
            return row
        status = Status.WITHHELD if row.change_status == Status.BOUNDED else row.change_status
        return Estimate(
            row.change, row.change_lower, row.change_upper, row.note, status=status, decimals=row.change_decimals
        )

    def figure(
        self, name: str, title: str, panels: list[ForestPlot], about: str, threshold: float | None = None
    ) -> Figure:
        view, drawn = self.view._replace(threshold=threshold), list(self.groups)[:_MOST_GROUPS]
        return Figure(
            name,
            title,
            forests(panels),
            caption=f"{about} {BARS}",
            view=view,
            subgroups=drawn,
            folded=threshold is not None,
            part=Part.RESULTS if threshold is None else None,
        )

    def forest(self, metric: str, threshold: float | None = None) -> ForestPlot:
        """A calibration metric itself, or the change in one at a threshold."""
        series = {step: group_series(position, label) for position, (step, label) in enumerate(self.steps.items())}
        groups = []
        for group, label in list(self.groups.items())[:_MOST_GROUPS]:
            if threshold is None:
                rows = {step: self.value(group, step, metric) for step in self.steps}
                lines = [interval_of(series[step], row, estimate_cell(row, metric)) for step, row in rows.items()]
            else:
                rows = {step: self.change(group, step, metric, threshold) for step in list(self.steps)[1:]}
                lines = [interval_of(series[s], row, difference_cell(row, _PER_1000), 1000) for s, row in rows.items()]
            groups.append((label, lines))
        if threshold is None:
            return metric_forest(metric, groups)
        title, better = _DECISIONS[metric]
        return ForestPlot(f"Change in {title.lower()}", Axis(f"{better} is better"), groups, 0)


def blocks(results: Results) -> Iterator[Exhibit]:
    if not (table := results.table("repairs")).empty:
        repaired = results.models[table["model"].iloc[0]]
        for block in _blocks(results, repaired):
            block.models, block.title = [repaired.name], block.title and f"{block.title}: {repaired.label}"
            yield block


def _blocks(results: Results, repaired: ShownModel) -> Iterator[Exhibit]:
    method = (
        f"Each repair of {quoted(repaired.label)} was fitted to the training people and judged "
        "on held-out ones. Resetting the level makes the mean risk right, and the slope makes risks more or less "
        "extreme; neither is meant to change the ranking within a group. A repair that lowers risks flags fewer "
        "people and so misses more cases: net benefit weighs that against the false alarms spared."
    )
    yield Text("repairs_method", "", [method], part=Part.METHODS)
    for population in results.populations:
        ladder = _Ladder(results, population)
        if not ladder.steps:
            continue
        findings = [f"{quoted(label)}: {_finding(ladder, group)}" for group, label in ladder.groups.items()]
        yield Text("repairs_findings", "What the steps do", findings[:_MOST_GROUPS], True, view=ladder.view)
        yield from _figures(ladder) if population == results.main_population else []
        yield _table(ladder)
    notes = [f"{quoted(row.label)}: {row.text}" for row in results.rows("repair_notes")]
    yield Text("repair_notes", "Notes from fitting the repairs", notes, True, folded=True)


def _figures(ladder: _Ladder) -> Iterator[Figure]:
    panels = [ladder.forest(metric) for metric in _CALIBRATION]
    yield ladder.figure("repairs_calibration", "Calibration after each repair", panels, "On held-out people.")
    for letter, threshold in drawn_thresholds(ladder.results).items():
        panels = [ladder.forest(metric, threshold) for metric in _DECISIONS]
        title = f"What each repair changes, at {threshold_label(threshold)}"
        about = f"Changes are from the first step ({next(iter(ladder.steps.values()))}), on the same people."
        yield ladder.figure(f"repairs_decisions_{letter}", title, panels, about, threshold)


def _finding(ladder: _Ladder, group: str) -> str:
    first, *later = ladder.steps
    if not all(is_sound(ladder.value(group, first, metric)) for metric in _CALIBRATION[:2]):
        return "the data cannot judge the repairs here."

    margin = ladder.results.study.calibration_margin

    def is_within(row: Any) -> bool:
        return is_sound(row) and is_within_margin(row.lower, row.upper, margin)

    def is_calibrated(step: str) -> bool:
        return all(is_within(ladder.value(group, step, metric)) for metric in _CALIBRATION[:2])

    def is_off(step: str) -> bool:
        rows = (ladder.value(group, step, metric) for metric in _CALIBRATION[:2])
        return any(differs(row, 1) and not is_within(row) for row in rows)

    def is_passable(step: str) -> bool:
        return all(is_sound(ladder.value(group, step, one)) for one in _CALIBRATION[:2]) and not is_off(step)

    def values(step: str) -> str:
        ratio, slope = (estimate_cell(ladder.value(group, step, metric), metric) for metric in _CALIBRATION[:2])
        return f"O/E is {ratio} and the slope {slope}"

    start = "as the model stands" if first == "none" else f"after {quoted(ladder.steps[first])}"
    text = f"{start}, {values(first)}. "
    step = next(filter(is_calibrated, ladder.steps), None) or next(filter(is_passable, ladder.steps), None)
    if step is None:
        text += "No step brings both within reach of 1."
    elif is_calibrated(step):
        found = f"The first step that is calibrated is {quoted(ladder.steps[step])}: {values(step)}."
        text += "That is calibrated." if step == first else found
    else:
        found = f"The first step that leaves neither clearly off 1 is {quoted(ladder.steps[step])}: {values(step)}."
        text += "Neither differs clearly from 1." if step == first else found
        text += " The intervals are too wide to show that any step is calibrated."
    beyond = list(dropwhile(lambda one: one != step, ladder.steps))
    if spoilt := [quoted(ladder.steps[one]) for one in beyond if is_off(one)]:
        text += f" But O/E or the slope is clearly off after {listed(spoilt)}."
    thresholds = ladder.results.thresholds[:1] if later else []
    return " ".join([text, *(_benefit(ladder, group, later, threshold) for threshold in thresholds)])


def _benefit(ladder: _Ladder, group: str, steps: list[str], threshold: float) -> str:
    gains = {step: ladder.change(group, step, "net_benefit", threshold) for step in steps}
    clear = {step: gain.estimate for step, gain in gains.items() if differs(gain)}
    text = f"At {threshold_label(threshold)}, "
    if better := next((step for step in clear if clear[step] > 0), None):
        missed = ladder.change(group, better, "missed", threshold)
        text += (
            f"{quoted(ladder.steps[better])} is the first step to raise net benefit, by "
            f"{difference_cell(gains[better], _PER_1000)} per 1,000 people; missed cases change by "
            f"{difference_cell(missed, _PER_1000)}"
        )
    elif all(isnan(gain.lower) for gain in gains.values()):
        text += "no change in net benefit can be shown"
    else:
        text += "no step is shown to raise net benefit"
    worse = [quoted(ladder.steps[step]) for step in clear if clear[step] < 0]
    return text + (f"; it falls with {listed(worse)}." if worse else ".")


def _table(ladder: _Ladder) -> ReportTable:
    metrics, thresholds = [ladder.results.ranking_metric, *_CALIBRATION], drawn_thresholds(ladder.results).values()
    columns = [TableColumn("Repair"), *(TableColumn(metric_label(metric)) for metric in metrics)]
    for threshold in thresholds:
        labels = ["Share flagged", *(text for title, _ in _DECISIONS.values() for text in (title, "Change"))]
        columns += [TableColumn(label, f"At {threshold_label(threshold)}") for label in labels]
    rows = []
    for group, label in ladder.groups.items():
        rows.append(Row([label]))
        for position, (step, name) in enumerate(ladder.steps.items()):
            cells: list[TableCell | str] = [
                name,
                *(estimate_cell(ladder.value(group, step, one), one) for one in metrics),
            ]
            for threshold in thresholds:
                cells.append(estimate_cell(ladder.value(group, step, "flagged", threshold), "flagged"))
                for keys in ((group, step, metric, threshold) for metric in _DECISIONS):
                    change = difference_cell(ladder.change(*keys), _PER_1000) if position else ""
                    cells += [estimate_cell(ladder.value(*keys), _PER_1000), change]
            rows.append(Row(cells, subgroup=group))
    caption = f"{INTERVALS} Changes are from the first step, on the same people, and bold where clear of zero."
    return ReportTable(
        "repairs", "Every repair in every group", columns, rows, caption=caption, view=ladder.view, folded=True
    )
