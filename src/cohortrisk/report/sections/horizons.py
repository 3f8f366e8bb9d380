"""A study's further horizons, beside the main one that the other sections describe."""

from collections.abc import Iterator

from cohortrisk.phrases import capitalized
from cohortrisk.plots.numbers import metric_label
from cohortrisk.report.blocks import Exhibit, ReportTable, Row, TableCell, View
from cohortrisk.report.estimates import INTERVALS
from cohortrisk.report.results import Results
from cohortrisk.report.views import main_groups
from cohortrisk.report.wording import estimate_cell

ORDER, TITLE = 35, "At each horizon"
SUITS_ANY_HORIZON = True
_METRICS = ("uno_c", "auc", "brier", "observed", "oe_ratio", "calibration_slope")


def blocks(results: Results) -> Iterator[Exhibit]:
    target, population = results.study.target, results.main_population
    if len(target.horizons) == 1:
        return
    caption = f"{INTERVALS} The rest of the supplement is about {results.outcome_within}; the files hold every horizon."
    for subgroup in main_groups(results):
        rows = []
        for own in results.at_each_horizon:
            rows.append(Row([capitalized(own.outcome_within)]))
            for name, model in own.models.items():
                cells = [estimate_cell(own.estimate(population, subgroup, name, one), one) for one in _METRICS]
                if model not in own.models_in(population):
                    cells = [TableCell("none", note="the model gives no risk at this horizon")] * len(cells)
                rows.append(Row([model.label, *cells], name))
        columns, view = ["Model", *map(metric_label, _METRICS)], View(population, subgroup)
        yield ReportTable("horizons", "Performance at each horizon", columns, rows, caption=caption, view=view)
