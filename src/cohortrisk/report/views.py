"""Which populations and subgroups get exhibits of their own, so that the page stays small."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate

from cohortrisk.answers.answer import best_first, leading_model
from cohortrisk.columns import EVERYONE
from cohortrisk.groups import MOST_DETAILED_GROUPS
from cohortrisk.phrases import in_sentence, listed
from cohortrisk.report.blocks import Figure, Part, View
from cohortrisk.report.estimates import curves, metric_forests
from cohortrisk.report.results import Results, ShownModel, ShownSubgrouping

_MOST_CURVES = 500
"""Counted once for each model in each view."""
_MOST_LINES = 72
"""Of a forest plot, so that it fits a journal's page."""


def drawn_thresholds(results: Results) -> dict[str, float]:
    """Those that get figures, under the letters of their files."""
    return dict(zip("abc", results.thresholds, strict=False))


def detailed(results: Results) -> list[ShownSubgrouping]:
    return [subgrouping for subgrouping in results.subgroupings if len(subgrouping.subgroups) <= MOST_DETAILED_GROUPS]


def coarse(results: Results) -> list[ShownSubgrouping]:
    """Groups by three variables or more are many and small, so beside coarser ones they get only the main exhibits."""
    return [one for one in detailed(results) if len(one.variables) < 3] or detailed(results)


def groups_of(results: Results, population: str, subgroupings: Sequence[ShownSubgrouping] | None = None) -> list[str]:
    """Everyone, and then the subgroups found in a population."""
    chosen = detailed(results) if subgroupings is None else subgroupings
    return [EVERYONE, *(key for subgrouping in chosen for key in results.subgroups_in(population, subgrouping))]


@cache
def every_view(results: Results, *, with_finest: bool = False) -> list[tuple[str, str]]:
    """Populations with subgroups. Where there are too many, the main population comes first."""
    views = [
        (one, key)
        for one in results.populations
        for key in groups_of(results, one, None if with_finest and one == results.main_population else coarse(results))
    ]
    wanted = sorted(views, key=lambda view: (view[0] != results.main_population, view[1] != EVERYONE))
    totals = accumulate(len(results.models_in(population)) for population, _ in wanted)
    kept = {view for view, total in zip(wanted, totals, strict=True) if total <= _MOST_CURVES}
    return [view for view in views if view in kept]


def main_groups(results: Results) -> list[str]:
    return [subgroup for population, subgroup in every_view(results) if population == results.main_population]


def figure_views(
    results: Results, name: str, title: str, caption: str, plot: Callable, part: Part | None = None
) -> Iterator[Figure]:
    """For each subgroup of the main population, and everyone in the others. Only the first of those is saved."""
    for population, subgroup in every_view(results, with_finest=True):
        is_main, is_everyone = population == results.main_population, subgroup == EVERYONE
        if is_main or is_everyone:
            view, drawing = (
                View(population, subgroup, horizon=results.horizon),
                curves(results, plot, population, subgroup),
            )
            models = [model.name for model in results.models_in(population, risks_only=True)]
            yield Figure(
                name, title, drawing, is_main and is_everyone, caption=caption, view=view, models=models, part=part
            )


def forest_figures(
    results: Results, name: str, title: str, caption: str, metrics: list[str], threshold: float | None = None
) -> Iterator[Figure]:
    """Every model in the main population's subgroups. Subgroupings share a figure while they fit."""
    population = results.main_population
    models = [one for one in results.models_in(population) if threshold is None or results.is_flagging(one, threshold)]

    def fits(subgroupings: list[ShownSubgrouping]) -> bool:
        return (1 + sum(len(one.subgroups) for one in subgroupings)) * (len(models) + 1.3) <= _MOST_LINES

    chunks: list[list[ShownSubgrouping]] = [[]]
    for subgrouping in (one for one in detailed(results) if fits([one])):
        if not fits([*chunks[-1], subgrouping]):
            chunks.append([])
        chunks[-1].append(subgrouping)
    for number, chunk in enumerate(chunks, 1):
        subgroups = groups_of(results, population, chunk)
        yield Figure(
            f"{name}_{number}" if number > 1 else name,
            title + (f", {listed(f'by {in_sentence(one.label)}' for one in chunk)}" if chunk else ""),
            metric_forests(results, population, subgroups, models, metrics, threshold),
            caption=caption,
            view=View(population, threshold=threshold),
            models=[model.name for model in models],
            subgroups=subgroups,
            folded=number > 1,
        )


def pairs_of(results: Results, population: str) -> list[tuple[ShownModel, ShownModel]]:
    """Each model with the one that it is meant to improve on: its twin, the one it wraps, or the reference."""
    present = {model.name: model for model in results.models_in(population)}
    twins = {pair.model: pair.versus for pair in results.study.comparisons}
    pairs: dict[frozenset[str], tuple[ShownModel, ShownModel]] = {}
    for name, model in sorted(present.items(), key=lambda item: item[0] not in twins):
        candidates = [twins.get(name), model.wraps, results.study.reference_model, *present]
        versus = next(candidate for candidate in candidates if candidate in present)
        if versus != name:
            pairs.setdefault(frozenset([name, versus]), (model, present[versus]))
    return list(pairs.values())


def compared(results: Results) -> list[tuple[ShownModel, ShownModel]]:
    """The pairs that the study asks about, or else the usual ones."""
    present = {model.name: model for model in results.models_in(results.main_population)}
    asked = [pair for pair in results.study.comparisons if {pair.model, pair.versus} <= present.keys()]
    return [(present[one.model], present[one.versus]) for one in asked] or pairs_of(results, results.main_population)


def leading_first(results: Results) -> list[ShownModel]:
    """The main population's models, starting with the one that the first screen speaks of."""
    order = [leading_model(results), *best_first(results, results.models)]
    return sorted(results.models_in(results.main_population), key=lambda model: order.index(model.name))
