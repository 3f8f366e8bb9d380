"""Which populations and subgroups get exhibits of their own, so that the page stays small."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from math import ceil, sqrt

from cohortrisk.columns import EVERYONE
from cohortrisk.groups import MOST_DETAILED_GROUPS
from cohortrisk.phrases import in_sentence, listed
from cohortrisk.report.blocks import Figure, View
from cohortrisk.report.charts.drawing import Panel
from cohortrisk.report.results import Results, ShownModel, ShownSubgrouping

_MOST_CURVES = 250
"""Counted once for each model in each view."""
_PANELS_PER_FILE = 16
_MOST_LINES = 96


def drawn_thresholds(results: Results) -> dict[str, float]:
    """Those that get figures, under the letters of their files."""
    return dict(zip("abc", results.thresholds, strict=False))


def detailed(results: Results) -> list[ShownSubgrouping]:
    return [subgrouping for subgrouping in results.subgroupings if len(subgrouping.subgroups) <= MOST_DETAILED_GROUPS]


def groups_of(results: Results, population: str, subgroupings: Sequence[ShownSubgrouping] | None = None) -> list[str]:
    """Everyone, and then the subgroups found in a population."""
    chosen = detailed(results) if subgroupings is None else subgroupings
    return [EVERYONE, *(key for subgrouping in chosen for key in results.subgroups_in(population, subgrouping))]


@cache
def every_view(results: Results) -> list[tuple[str, str]]:
    """Populations with subgroups. Where there are too many, everyone and the main population come first."""
    views = [(population, key) for population in results.populations for key in groups_of(results, population)]
    wanted = sorted(views, key=lambda view: (view[1] != EVERYONE, view[0] != results.main_population))
    totals = accumulate(len(results.models_in(population)) for population, _ in wanted)
    kept = {view for view, total in zip(wanted, totals, strict=True) if total <= _MOST_CURVES}
    return [view for view in views if view in kept]


def main_groups(results: Results) -> list[str]:
    return [subgroup for population, subgroup in every_view(results) if population == results.main_population]


def figure_views(
    results: Results, name: str, title: str, caption: str, panels_of: Callable[[str, str], Sequence[Panel]]
) -> Iterator[Figure]:
    """A figure for each choice of population and subgroup. That of everyone in the main population is saved."""
    for view in every_view(results):
        is_main = view == (results.main_population, EVERYONE)
        yield Figure(name, title, panels_of(*view), caption=caption, view=View(*view), saved=is_main)


def subgroup_files(
    results: Results, name: str, title: str, caption: str, panel_of: Callable[[str], Panel], model: str | None = None
) -> Iterator[Figure]:
    """For the manuscript alone: one panel for each subgroup of the main population."""
    panels = [panel_of(subgroup) for subgroup in main_groups(results)]
    for panel, subgroup in zip(panels, main_groups(results), strict=True):
        panel.title = results.subgroup_label(subgroup)
    for start in range(0, len(panels) if len(panels) > 1 else 0, _PANELS_PER_FILE):
        part, view = panels[start : start + _PANELS_PER_FILE], View(results.main_population, None, model)
        yield Figure(name, title, part, ceil(sqrt(len(part))), caption=caption, view=view, on_page=False)


@dataclass
class ForestPart:
    """As many subgroups and models as one forest plot can hold."""

    number: int
    about: str
    subgroups: list[str]
    models: list[ShownModel]
    view: View
    is_saved: bool

    def figure(self, name: str, title: str, panels: Sequence[Panel], caption: str) -> Figure:
        name, title = (f"{name}_{self.number}" if self.number > 1 else name), title + self.about
        return Figure(name, title, panels, caption=caption, view=self.view, saved=self.is_saved, folded=self.number > 1)


def forest_parts(results: Results, population: str) -> Iterator[ForestPart]:
    """Subgroupings share a plot while they fit. One that does not fit alone is shown a model at a time."""

    def fits(subgroupings: list[ShownSubgrouping]) -> bool:
        return (1 + sum(len(one.subgroups) for one in subgroupings)) * (len(results.models) + 1.5) <= _MOST_LINES

    chunks: list[list[ShownSubgrouping]] = [[]]
    for subgrouping in detailed(results):
        if chunks[-1] and not fits([*chunks[-1], subgrouping]):
            chunks.append([])
        chunks[-1].append(subgrouping)
    models, is_saved = results.models_in(population), population == results.main_population
    for number, chunk in enumerate(chunks, 1):
        about = f", {listed(f'by {in_sentence(one.label)}' for one in chunk)}" if len(chunks) > 1 else ""
        subgroups = groups_of(results, population, chunk)
        each = {None: models} if fits(chunk) or not chunk else {model.name: [model] for model in models}
        for name, shown in each.items():
            yield ForestPart(number, about, subgroups, shown, View(population, None, name), is_saved)


def pairs_of(results: Results, population: str) -> list[tuple[ShownModel, ShownModel]]:
    """Each model with the one that it is meant to improve on: its twin, the one it wraps, or the reference."""
    present = {model.name: model for model in results.models_in(population)}
    twins = {pair.with_: pair.without for pair in results.study.comparisons}
    pairs: dict[frozenset[str], tuple[ShownModel, ShownModel]] = {}
    for name, model in sorted(present.items(), key=lambda item: item[0] not in twins):
        candidates = [twins.get(name), model.wraps, results.study.reference_model, *present]
        versus = next(candidate for candidate in candidates if candidate in present)
        if versus != name:
            pairs.setdefault(frozenset([name, versus]), (model, present[versus]))
    return list(pairs.values())
