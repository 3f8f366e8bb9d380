"""What including a variable such as race changes for each group. It shows the trade-off and picks no side."""

from collections.abc import Iterator
from dataclasses import dataclass

from cohortrisk.answers.readout import Estimate
from cohortrisk.columns import EVERYONE
from cohortrisk.groups import range_key
from cohortrisk.phrases import in_sentence, listed, threshold_label
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.estimates import metric_forest
from cohortrisk.plots.forests import ForestPlot
from cohortrisk.plots.numbers import format_of, metric_label, number
from cohortrisk.plots.style import Series
from cohortrisk.report.blocks import Exhibit, Figure, Part, ReportTable, Row, TableCell, Text, View
from cohortrisk.report.claims import differs, is_sound
from cohortrisk.report.estimates import BARS, INTERVALS, forests, interval_of
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.views import detailed, groups_of
from cohortrisk.report.wording import difference_cell, estimate_cell, magnitude

ORDER, TITLE = 65, "What changes between two models"
_AT_THRESHOLD = {"fnr": "missed cases", "fpr": "false alarms", "net_benefit": "net benefit"}
_UNITS = {"fnr": "per 100 with the event", "fpr": "per 100 without the event", "net_benefit": "per 1,000 people"}


@dataclass
class _Twins:
    results: Results
    without: ShownModel
    with_: ShownModel
    variable: str | None

    @property
    def subgroups(self) -> list[str]:
        apt = [one for one in detailed(self.results) if not self.variable or self.variable in one.variables]
        return groups_of(
            self.results, self.results.main_population, sorted(apt, key=lambda one: len(one.variables))[:1]
        )

    @property
    def measures(self) -> list[tuple[str, float | None]]:
        overall = [(metric, None) for metric in (self.results.ranking_metric, "expected", "oe_ratio", "ici")]
        thresholds = [at for at in self.results.thresholds if self.results.is_flagging(self.with_, at)]
        return [*overall, *((metric, at) for at in thresholds for metric in _AT_THRESHOLD)]

    def change(self, subgroup: str, metric: str, threshold: float | None = None) -> Estimate:
        population = self.results.main_population
        return self.results.difference(population, subgroup, self.with_.name, self.without.name, metric, threshold)

    def both(self, subgroup: str, metric: str, threshold: float | None = None) -> list[Estimate]:
        population, models = self.results.main_population, (self.without, self.with_)
        return [self.results.estimate(population, subgroup, model.name, metric, threshold) for model in models]


def blocks(results: Results) -> Iterator[Exhibit]:
    comparisons = results.study.comparisons
    if variables := [pair.variable for pair in comparisons if pair.variable]:
        names = listed(dict.fromkeys(in_sentence(results.variable_label(name)) for name in variables))
        text = (
            f"Including {names} moves predicted risks, and with them who is flagged. A group may have fewer missed "
            "cases and more false alarms, or the reverse. How to weigh those, and whether to use a variable at all, is "
            "not a statistical question. The lists name each change whose paired 95% interval leaves out zero, with no "
            "adjustment for the number of comparisons."
        )
        yield Text("trade_off", "", [text])
    for position, one in enumerate(comparisons, 1):
        pair = _Twins(results, results.models[one.versus], results.models[one.model], one.variable)
        about = f"from {pair.without.label} to {pair.with_.label}"
        sentences = [_in_words(pair, subgroup) for subgroup in pair.subgroups]
        change = (
            f"Including {in_sentence(results.variable_label(pair.variable))}" if pair.variable else "Changing models"
        )
        title = f"{change}: {about}"
        for block in (
            Text(f"including_{position}_words", title, sentences, is_list=True),
            _figure(pair, f"including_{position}", f"What changes for each group, {about}", position > 1),
            _table(pair, f"including_{position}_table", f"The changes in numbers, {about}"),
        ):
            block.models, block.subgroups, block.view = (
                [one.versus, one.model],
                pair.subgroups,
                View(results.main_population),
            )
            yield block


def _in_words(pair: _Twins, subgroup: str) -> str:
    changes, was_tested = [], False
    for metric, threshold in pair.measures:
        change, style = pair.change(subgroup, metric, threshold), format_of(metric)
        was_tested |= is_sound(change)
        if not differs(change) or metric == "expected":
            continue
        if threshold is None:
            before, after = (number(row.estimate, style) for row in pair.both(subgroup, metric))
            changes.append(f"{in_sentence(metric_label(metric))} from {before} to {after}")
        else:
            direction, size = "up" if change.estimate > 0 else "down", magnitude(change, metric)
            at = threshold_label(threshold)
            changes.append(f"{_AT_THRESHOLD[metric]} at {at} {direction} by {size} {_UNITS[metric]}")
    nothing = "no change was detected" if was_tested else "there is too little to tell"
    return f"“{pair.results.subgroup_label(subgroup)}”: {'; '.join(changes) or nothing}."


def _figure(pair: _Twins, name: str, title: str, folded: bool) -> Figure:
    results = pair.results
    ratios = [
        (
            results.subgroup_label(key),
            [
                interval_of(model.series, row, estimate_cell(row, "oe_ratio"))
                for model, row in zip((pair.without, pair.with_), pair.both(key, "oe_ratio"), strict=True)
            ],
        )
        for key in pair.subgroups
    ]
    panels = [metric_forest("oe_ratio", ratios)]
    series = Series(f"{pair.with_.label} minus {pair.without.label}")
    for metric, threshold in [measure for measure in pair.measures if measure[0] not in ("oe_ratio", "expected")][:9]:
        style, groups = format_of(metric), []
        for subgroup in pair.subgroups:
            change = pair.change(subgroup, metric, threshold)
            line = interval_of(series, change, difference_cell(change, metric), style.scale)
            groups.append((results.subgroup_label(subgroup), [line]))
        axis = Axis("Change" + (", points" if style.unit else ""))
        panels.append(ForestPlot(f"Change in {in_sentence(metric_label(metric, threshold))}", axis, groups, 0))
    has_rates = any(threshold is not None for _, threshold in pair.measures)
    caption = ("False negatives are missed cases, and false positives false alarms. " if has_rates else "") + BARS
    return Figure(name, title, forests(panels), caption=caption, folded=folded, part=None if folded else Part.RESULTS)


def _table(pair: _Twins, name: str, title: str) -> ReportTable:
    results, rows = pair.results, []
    subgrouping = results.study.subgroups[pair.subgroups[-1]].subgrouping
    for metric, threshold in pair.measures:
        rows.append(Row([metric_label(metric, threshold)]))
        for subgroup in pair.subgroups:
            change = pair.change(subgroup, metric, threshold)
            cells = [estimate_cell(row, metric) for row in pair.both(subgroup, metric, threshold)]
            cells.append(difference_cell(change, metric, strong=differs(change)))
            observed = estimate_cell(pair.both(subgroup, "observed")[0], "observed")
            rows.append(Row([results.subgroup_label(subgroup), observed, *cells], subgroup=subgroup))
        if subgrouping != EVERYONE:
            rows.append(Row(["Range between groups", "", *_ranges(pair, range_key(subgrouping), metric, threshold)]))
    columns = ["Group", "Observed risk", pair.without.label, pair.with_.label, "Change"]
    caption = f"{INTERVALS} Differences of percentages are in points, and bold where they leave out zero."
    return ReportTable(name, title, columns, rows, caption=caption, folded=True)


def _ranges(pair: _Twins, key: str, metric: str, threshold: float | None) -> list[TableCell]:
    keys = {"population": pair.results.main_population, "subgroup": key, "metric": metric, "threshold": threshold}
    found = {row.model: row for row in pair.results.rows("contrasts", contrast="range", **keys)}
    ranges = [estimate_cell(found.get(model.name, Estimate()), metric) for model in (pair.without, pair.with_)]
    change = pair.change(key, metric, threshold)
    return [*ranges, difference_cell(change, metric, strong=differs(change))]
