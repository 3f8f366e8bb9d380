"""Who was studied, for how long, and with how many events."""

from collections.abc import Iterator
from math import isfinite
from typing import Any

from cohortrisk.columns import EVERYONE, HELD_OUT, RECORDS, WITH_COMPETING, WITH_EVENT
from cohortrisk.phrases import count_text, listed
from cohortrisk.plots.numbers import significant
from cohortrisk.report.paper.prose import Paragraph, Statement, Voice, share, with_limits
from cohortrisk.report.results import Results
from cohortrisk.report.wording import count_of
from cohortrisk.target import PER_YEAR

NO_SUMMARY = "Their characteristics at baseline are tabulated"


def participants(voice: Voice) -> Iterator[Paragraph]:
    results = voice.results
    yield [*included(results), *_training(results), *_follow_up(voice), *_missing(voice)]


def unit_of(results: Results, population: str = EVERYONE) -> str:
    return "records" if results.study.populations[population].has_repeats else "participants"


def _described(results: Results, population: str, variable: str) -> Any:
    keys = {"population": population, "exam": EVERYONE, "subgroup": EVERYONE, "variable": variable}
    return next((row for row in results.rows("characteristics", **keys) if isfinite(row.count)), None)


def included(results: Results) -> Iterator[Statement]:
    study = results.study
    if everyone := _described(results, EVERYONE, RECORDS):
        steps = results.rows("flow", stage="eligibility")
        is_chosen = len(study.cohorts) == 1 and steps and steps[0].remaining > steps[-1].remaining
        whole = f" of the {count_of(steps[0], 'remaining')}" if is_chosen else ""
        text = f"We included {count_of(everyone, 'count')}{whole} {unit_of(results)}"
        if people := study.populations[EVERYONE].people:
            text += f", from {count_text(people, is_rounded=study.min_cell > 1)} people"
        yield Statement(text, ("flow_diagram",))
    weighted, parts = "weighted " * study.weighted, []
    for row in results.rows("by_outcome", outcome=EVERYONE, variable="age", level=""):
        if isfinite(row.q1 + row.q3):
            median, low, high = map(significant, (row.median, row.q1, row.q3))
            parts.append(f"the {weighted}median age was {median} years (interquartile range {low} to {high})")
    for row in results.rows("by_outcome", outcome=EVERYONE, variable="sex", level="female"):
        parts += [f"{share(row, row.share)} were women"] if isfinite(row.share) else []
    tables = ("characteristics", "characteristics_by_cohort")
    yield Statement(", and ".join(parts) or NO_SUMMARY, tables)


def _training(results: Results) -> Iterator[Statement]:
    """Where models were fitted to some people and judged in others."""
    study, unit = results.study, unit_of(results)
    if not any(model.learns for model in results.models.values()):
        return
    sizes = []
    for key, population in study.populations.items():
        if population.role == "training" and key != results.main_population:
            size, events = (_described(results, key, name) for name in (RECORDS, WITH_EVENT))
            counts = [f"{count_of(size, 'count')} {unit}"] if size else []
            counts += [f"{count_of(events, 'count')} events"] if events else []
            sizes.append(population.label + (f" ({', '.join(counts)})" if counts else ""))
    if sizes:
        main = study.populations[results.main_population].label
        yield Statement(f"Models were developed in {listed(sizes)}, and validated in {main}", is_key=True)


def _follow_up(voice: Voice) -> Iterator[Statement]:
    results, study = voice.results, voice.results.study
    if not study.target.has_outcome:
        return
    main = results.main_population
    rows = (results.value(model, "observed") for model in [voice.model, *results.models])
    if not (fullest := max((row for row in rows if isfinite(row.n)), key=lambda row: row.n, default=None)):
        return
    is_part = (
        any(row.stage != "files" and row.stage != "eligibility" for row in results.rows("flow")) or main != EVERYONE
    )
    text = f"Of the {count_of(fullest, 'n')} {unit_of(results, main)}{' used for assessment' * is_part}, "
    events = count_of(fullest, "events") if isfinite(fullest.events) else "few"
    text += f"{events} had the outcome ({results.outcome_within})"
    if risk := with_limits(fullest, "observed"):
        kind = "cumulative incidence" if study.target.is_timed else "risk"
        text += f", a {'weighted ' * study.weighted}{kind} of {risk}"
    yield Statement(text, is_key=True)
    described = HELD_OUT if main == EVERYONE and results.rows("flow", stage="design") else main
    unit = study.target.time_unit
    for row in results.rows("follow_up", population=described, subgroup=EVERYONE):
        parts = []
        if isfinite(row.median):
            parts.append(
                f"median follow-up, by reverse Kaplan-Meier, was {significant(row.median * PER_YEAR[unit], 2)} {unit}"
            )
        if isfinite(row.lost):
            parts.append(f"follow-up ended before the horizon for an estimated {share(row, row.lost)}")
        yield from [Statement(", and ".join(parts))] if parts else []
    if competing := _described(results, described, WITH_COMPETING):
        yield Statement(f"By the horizon, {count_of(competing, 'count')} had a competing event")
    if study.entry_years:
        yield Statement(f"Follow-up began in {' to '.join(dict.fromkeys(map(str, study.entry_years)))}")


def _missing(voice: Voice) -> Iterator[Statement]:
    results = voice.results
    for row in results.rows("scoring", population=results.main_population, subgroup=EVERYONE, model=voice.model):
        unit = unit_of(results, results.main_population)
        kinds = {
            "imputed": "had at least one predictor imputed",
            "unscored": "could not be given a risk",
            "out_of_range": "lay outside the range for which it was made",
        }
        if counts := [
            f"{count_of(row, name)} {unit} {words}" for name, words in kinds.items() if getattr(row, name) > 0
        ]:
            yield Statement(f"For {voice.name(voice.model)}, {listed(counts)}")
