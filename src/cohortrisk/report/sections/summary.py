"""The first screen: what was found, in sentences that claim no more than the intervals support."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from math import isfinite, isnan, log
from typing import Any

from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.phrases import in_sentence, listed, plural
from cohortrisk.report.blocks import Answers, Exhibit, Text, View
from cohortrisk.report.claims import differs, is_gap, is_sound, misestimation, widest
from cohortrisk.report.estimates import is_unreliable
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.views import groups_of
from cohortrisk.report.wording import (
    FINE_PERCENT,
    PERCENT,
    as_published,
    estimate_cell,
    format_of,
    magnitude,
    metric_label,
    number,
    p_phrase,
    quoted,
    sentence,
)

ORDER, TITLE = 10, "What was found"
_MOST_SENTENCES = 9
_DESIGNS = {
    "split": " (the test part)",
    "cross_validation": ", by cross-validation",
    "optimism": ", allowing for optimism",
}
_CLAIMS = {
    "oe_ratio": "Calibration differs: observed over expected risk (O/E) is lower",
    "calibration_slope": "Calibration differs: the slope is lower",
}


def blocks(results: Results) -> Iterator[Exhibit]:
    for population in results.populations:
        yield Text("sample", "", [_sample(results, population)], view=View(population))
    yield Text("cautions", "", [" ".join(map(sentence, results.study.notes))] if results.study.notes else [])
    for population in results.populations:
        reader = _Reader(results, population)
        answers = {
            "Which model did best?" if len(reader.models) > 1 else "How well did the model do?": reader.best(),
            "For whom does it work worse?": reader.gaps(),
            "Where is risk over- or underestimated?": reader.miscalibration(),
            "What can these data not tell?": reader.unknowns(),
        }
        yield Answers("findings", "", {key: list(found) for key, found in answers.items()}, view=View(population))


def _sample(results: Results, population: str) -> str:
    models = results.models_in(population)
    rows = [results.estimate(population, EVERYONE, model.name, "observed") for model in models]
    fullest = max((row for row in rows if isfinite(row.n)), key=lambda row: row.n, default=None)
    is_held_out = results.study.populations[population].role == "held_out" and any(one.learns for one in models)
    text = f"{plural(len(models), 'model')} scored in {results.population_label(population)}"
    text += (", held out from training" if is_held_out else "") + _DESIGNS.get(results.study.design, "")
    if fullest:
        text += f": {'up to ' if any(row.n != fullest.n for row in rows) else ''}{fullest.n:,.0f} records"
        text += f", {fullest.events:,.0f} with {results.outcome_within}" if isfinite(fullest.events) else ""
        text += (
            f" (observed risk {number(fullest.estimate, as_published(PERCENT, fullest))})"
            if isfinite(fullest.estimate)
            else ""
        )
    return f"{text}.{' Brackets hold 95% intervals.' if results.study.replicates else ''}"


class _Reader:
    def __init__(self, results: Results, population: str) -> None:
        self.results, self.population, self.ranking = results, population, results.ranking_metric
        self.models = results.models_in(population)
        self.risks = [model for model in self.models if model.is_risk]
        self.subgroups = groups_of(results, population, results.subgroupings)[1:]

    def row(self, model: ShownModel, metric: str, subgroup: str = EVERYONE) -> Any:
        return self.results.estimate(self.population, subgroup, model.name, metric)

    def value(self, model: ShownModel, metric: str, subgroup: str = EVERYONE) -> str:
        return str(estimate_cell(self.row(model, metric, subgroup), metric))

    def named(self, models: list[ShownModel], of: list[ShownModel]) -> str:
        if len(models) == len(of) > 2:
            return f"all {len(of)} models"
        return (
            listed(quoted(model.label) for model in models)
            if len(models) < 4
            else f"{len(models)} of the {len(of)} models"
        )

    def best(self) -> Iterator[str]:
        for metric, models, what in [(self.ranking, self.models, "ranking"), ("brier", self.risks, "overall accuracy")]:
            known = [model for model in models if isfinite(self.row(model, metric).estimate)]
            if len(known) > 1:
                yield self._leader(known, metric, what)
            elif known:
                hint = ", where 0.5 is chance and 1 is perfect" if metric == self.ranking else ""
                yield f"“{known[0].label}” had {metric_label(metric)} {self.value(known[0], metric)} for {what}{hint}."
            elif models:
                reason = self.row(models[0], metric).note or "nobody was scored"
                yield f"There is no estimate of {metric_label(metric)} ({reason[:1].lower()}{reason[1:]})."

    def _leader(self, models: list[ShownModel], metric: str, what: str) -> str:
        sign, extreme = (1, "highest") if METRICS[metric].better == "higher" else (-1, "lowest")
        top = max(models, key=lambda model: sign * self.row(model, metric).estimate)
        others = [model for model in models if model is not top]
        leads = {one: self.results.difference(self.population, EVERYONE, top.name, one.name, metric) for one in others}
        beaten = [one for one, lead in leads.items() if differs(lead) and sign * lead.estimate > 0]
        ahead = [one for one, lead in leads.items() if differs(lead) and one not in beaten]
        level = [one for one in others if one not in beaten + ahead]
        text = f"For {what}, the {extreme} {metric_label(metric)} was {self.value(top, metric)}, from “{top.label}”."
        if beaten:
            nearest = min(beaten, key=lambda one: abs(leads[one].estimate))
            rivals = "every other model" if len(beaten) == len(others) > 1 else self._some(beaten)
            rivals += ", the closest" if len(beaten) > 1 else ""
            text += f" It did better than {rivals} by {magnitude(leads[nearest], metric)}."
        if ahead:
            text += f" But among the people whom both scored, {self._some(ahead)} did better."
        if level:
            rivals = "any other model" if len(level) == len(others) > 1 else self._some(level)
            text += f" These data do not show that it is better than {rivals}."
        return text

    def _some(self, models: list[ShownModel]) -> str:
        return listed(quoted(model.label) for model in models) if len(models) < 4 else f"{len(models)} other models"

    def _gap_rows(self, metric: str, contrast: str = "gap") -> list[Any]:
        rows = self.results.rows("contrasts", population=self.population, contrast=contrast, metric=metric)
        return [row for row in rows if self.results.models.get(row.model) in self.models]

    def gaps(self) -> Iterator[str]:
        if not self.subgroups:
            return
        ranking, *calibration = (self._gaps_in(metric) for metric in (self.ranking, *_CLAIMS))
        found = [text for texts in zip_longest(ranking, *calibration) for text in texts if text]
        if not ranking:
            label = metric_label(self.ranking)
            if any(map(is_sound, self._gap_rows(self.ranking))):
                yield self._no_gap(f"No gap in {label}", [self.ranking])
            else:
                yield f"The groups could not be compared reliably on {label}."
        yield from found[:_MOST_SENTENCES]
        if found[_MOST_SENTENCES:]:
            yield f"contrasts.tsv has {len(found) - _MOST_SENTENCES:,} more such differences."
        if not any(calibration) and any(map(is_sound, self._gap_rows("oe_ratio"))):
            yield self._no_gap("No difference in calibration", list(_CLAIMS))

    def _no_gap(self, nothing: str, metrics: list[str]) -> str:
        """Gaps are from a reference group, so two other groups may still differ."""
        ranges = [row for metric in metrics for row in self._gap_rows(metric, "range") if is_gap(row)]
        if not ranges:
            return f"{nothing} between groups was detected, which does not show that there is none."
        row = min(ranges, key=lambda row: row.p_adjusted)
        lower, higher = map(self.results.subgroup_label, (row.lowest, row.highest))
        return (
            f"{nothing} from a reference group was detected. But with “{self.results.models[row.model].label}”, "
            f"{in_sentence(metric_label(row.metric))} has a range of {magnitude(row, row.metric)}, from “{lower}” to "
            f"“{higher}”: {p_phrase(row.p_adjusted)}."
        )

    def _gaps_in(self, metric: str) -> list[str]:
        """One sentence for each lower and higher group, the plainest and largest gaps first."""
        pairs = defaultdict(list)
        for row in filter(is_gap, self._gap_rows(metric)):
            pairs[(row.subgroup, row.versus_subgroup)[:: 1 if row.estimate < 0 else -1]].append(row)
        sentences = []
        for pair in sorted(
            pairs, key=lambda pair: (self._distance(*pair), -sum(abs(row.estimate) for row in pairs[pair]))
        ):
            rows = pairs[pair]
            largest = max(rows, key=lambda row: abs(row.estimate))
            model, (lower, higher) = self.results.models[largest.model], map(self.results.subgroup_label, pair)
            low, high = (number(self.row(model, metric, key).estimate, format_of(metric)) for key in pair)
            of = self.models if metric == self.ranking else self.risks
            models = self.named([self.results.models[row.model] for row in rows], of)
            claim = _CLAIMS.get(metric, "Ranking is worse")
            gap = f"The largest gap, with “{model.label}”," if len(rows) > 1 else "The gap"
            values = (f"{metric_label(metric)} " if metric == self.ranking else "") + f"{low} against {high}"
            sentences.append(
                f"{claim} for “{lower}” than for “{higher}” with {models}. {gap} is {magnitude(largest, metric)}: "
                f"{values}, adjusted {p_phrase(largest.p_adjusted)}."
            )
        return sentences

    def _distance(self, one: str, other: str) -> int:
        """In how many variables two subgroups differ."""
        levels = [self.results.study.subgroups[key].levels.items() for key in (one, other)]
        return len(levels[0] - levels[1])

    def miscalibration(self) -> Iterator[str]:
        overall = {model: misestimation(self.row(model, "oe_ratio")) for model in self.risks}
        for direction in ("over", "under"):
            if models := [model for model, found in overall.items() if found == direction]:
                worst = max(models, key=lambda model: abs(log(self.row(model, "oe_ratio").estimate)))
                example = f", most of all “{worst.label}”" if len(models) > 1 else ""
                who = self.named(models, self.risks)
                yield f"Overall, risk is {direction}estimated by {who}{example}: {self._ratio(worst, EVERYONE)}."
        if near := [model for model, found in overall.items() if not found and is_sound(self.row(model, "oe_ratio"))]:
            value = f": {self._ratio(near[0], EVERYONE)}" if len(near) == 1 else ""
            who = "any model" if len(near) == len(self.risks) > 1 else self.named(near, self.risks)
            yield f"No overall over- or underestimate was detected for {who}{value}."
        elif self.risks and not any(overall.values()):
            yield "There is no reliable interval for the ratio of observed to expected risk, so nothing is claimed."
        for model in self.risks:
            yield from self._misestimated_groups(model)

    def _misestimated_groups(self, model: ShownModel) -> Iterator[str]:
        ratios = {key: row for key in self.subgroups if is_sound(row := self.row(model, "oe_ratio", key))}
        tested = f"{len(ratios):,} subgroups" + (" with enough events" if len(ratios) < len(self.subgroups) else "")
        for direction in ("over", "under"):
            if keys := [key for key, ratio in ratios.items() if misestimation(ratio, len(ratios)) == direction]:
                worst = max(keys, key=lambda key: abs(log(ratios[key].estimate)))
                where = f"in {len(keys):,} of {tested}, most " if len(keys) > 1 else ""
                group = self.results.subgroup_label(worst)
                yield f"“{model.label}” {direction}estimates risk {where}for “{group}”: {self._ratio(model, worst)}."

    def _ratio(self, model: ShownModel, subgroup: str) -> str:
        expected, observed = (self.row(model, metric, subgroup) for metric in ("expected", "observed"))
        style = as_published(PERCENT if min(expected.estimate, observed.estimate) >= 0.01 else FINE_PERCENT, observed)
        ratio = self.value(model, "oe_ratio", subgroup)
        if isnan(expected.estimate + observed.estimate):
            return f"O/E {ratio}"
        return (
            f"{number(expected.estimate, style)} expected and {number(observed.estimate, style)} observed, O/E {ratio}"
        )

    def unknowns(self) -> Iterator[str]:
        label = metric_label(self.ranking)
        if not self.results.study.replicates:
            yield "No intervals were computed (bootstrap is 0), so no difference is claimed."
        rows = {
            key: [self.row(model, self.ranking, key) for model in self.models] for key in [EVERYONE, *self.subgroups]
        }
        kinds = {
            "Results are withheld, since they would reveal a small count, for": lambda row: (
                row.status == Status.WITHHELD
            ),
            "There are too few events, or too few without one, for reliable estimates for": is_unreliable,
            f"{label} could not be estimated for": lambda row: isnan(row.estimate),
        }
        for text, applies in kinds.items():
            if keys := [key for key, found in rows.items() if found and all(map(applies, found))]:
                yield f"{text} {listed((quoted(self.results.subgroup_label(key)) for key in keys), 4)}."
                rows = {key: found for key, found in rows.items() if key not in keys}
        if open_gap := widest(row for row in self._gap_rows(self.ranking) if not is_gap(row)):
            one, other = map(self.results.subgroup_label, (open_gap.subgroup, open_gap.versus_subgroup))
            model = f" with “{self.results.models[open_gap.model].label}”" if len(self.models) > 1 else ""
            size = number(max(-open_gap.lower, open_gap.upper), format_of(self.ranking))
            yield f"Undetected gaps in {label} could be as large as {size}, between “{one}” and “{other}”{model}."
        gaps = (row for metric in (self.ranking, *_CLAIMS) for row in self._gap_rows(metric))
        if any(is_gap(row) and row.p_adjusted > 0.01 for row in gaps):
            yield "P-values allow for the number of groups, not of models and measures. One near 0.05 may be chance."
        if count := len(self.results.study.departures):
            yield f"The analysis has {plural(count, 'departure')} from the sound defaults, listed at the end."
        known = self.results.models
        scoring = self.results.rows("scoring", population=self.population, subgroup=EVERYONE)
        if partial := [self.results.models[row.model] for row in scoring if row.unscored != 0 and row.model in known]:
            yield (
                f"Some people lack an input and were not scored by {self.named(partial, self.models)}, so results may "
                "not hold for them. Two models are compared on the people whom both scored."
            )
        yield "These results describe this sample. They do not show that using a model improves anyone's care."
