"""How results differed between subgroups, places and times, and after a repair."""

from collections.abc import Iterator
from math import isfinite

from cohortrisk.answers.answer import best_first
from cohortrisk.answers.wording import is_sound, main_threshold
from cohortrisk.columns import EVERYONE
from cohortrisk.metrics.catalog import LEVEL, SLOPE
from cohortrisk.phrases import in_sentence, listed, threshold_label
from cohortrisk.plots.numbers import format_of, number
from cohortrisk.report.paper.performance import FAULTS
from cohortrisk.report.paper.prose import Paragraph, Statement, Voice, bare, clauses, signed, with_limits
from cohortrisk.report.prediction_intervals import prediction_text

EN_DASH = "\N{EN DASH}"
_MOST_SUBGROUPINGS, _MOST_FINDINGS = 3, 3
_GAP_REASONS = {"model": ", which case mix did not explain", "case_mix": ", which case mix could explain"}


def subgroups(voice: Voice) -> Iterator[Paragraph]:
    results = voice.results
    ranges = [
        statement
        for name, label in list(results.context.subgroupings.items())[:_MOST_SUBGROUPINGS]
        for statement in _ranges(voice, results.groups_by(name), label)
    ]
    if ranges:
        yield [ranges[0]._replace(exhibits=("subgroups",), is_key=True), *ranges[1:]]
        groups = [key for name in results.context.subgroupings for key in results.groups_by(name)]
        yield [*_findings(voice, groups), *_other_models(voice, groups)] if results.study.replicates else []


def _ranges(voice: Voice, groups: list[str], label: str) -> Iterator[Statement]:
    spans: list[str] = []
    for metric in (voice.ranking, LEVEL.name):
        rows = {key: row for key in groups if is_sound(row := voice.results.value(voice.model, metric, key))}
        if len(rows) > 1:
            lowest, *_, highest = sorted(rows, key=lambda key: rows[key].estimate)
            ends = (f"{bare(rows[key], metric)} ({voice.results.subgroup_label(key)})" for key in (lowest, highest))
            subject = (
                voice.measure(metric) if spans else f"the {voice.measure(metric)} of {voice.name(voice.model)} ranged"
            )
            spans.append(f"{subject} from {' to '.join(ends)}")
    if spans:
        yield Statement(f"By {in_sentence(label)}, {', and '.join(spans)}")


def _findings(voice: Voice, groups: list[str]) -> Iterator[Statement]:
    results, name = voice.results, voice.name(voice.model)
    faults, gaps = (
        [row for row in results.rows("findings", kind=kind, model=voice.model) if row.subgroup in groups]
        for kind in ("miscalibration", "gap")
    )
    if not (faults or gaps):
        yield Statement(
            f"After adjustment for multiple comparisons, none of the subgroup tests was significant for {name}, "
            "though the intervals may include differences that matter"
        )
    for fault in dict.fromkeys(row.reason for row in faults):
        own = [row for row in faults if row.reason == fault]
        places = [
            f"{voice.group(row.subgroup)}, with {voice.measure(row.metric)} "
            + (with_limits(row, row.metric) or "withheld")
            for row in own[:_MOST_FINDINGS]
        ]
        more = [f"{len(own) - len(places)} more"] * (len(own) > len(places))
        yield Statement(
            f"{name} {FAULTS[fault]} in the subgroup{'s' * (len(own) > 1)} {listed([*places, *more], None)}"
        )
    for row in gaps[:_MOST_FINDINGS]:
        style = format_of(row.metric, row)
        sides = (
            f"{number(value, style)} in {voice.group(key)}"
            for value, key in [(row.subgroup_estimate, row.subgroup), (row.versus_estimate, row.versus_subgroup)]
        )
        if size := signed(row, row.metric):
            subject = voice.the(row.metric)
            yield Statement(
                f"{subject} was {' against '.join(sides)}, a difference of {size}{_GAP_REASONS.get(row.reason, '')}"
            )
    if len(gaps) > _MOST_FINDINGS:
        yield Statement(f"These are {_MOST_FINDINGS} of the {len(gaps)} differences that were significant")


def _other_models(voice: Voice, groups: list[str]) -> Iterator[Statement]:
    results = voice.results
    others = [model for model in results.models if model != voice.model]
    rows = [row for row in results.rows("findings") if row.model in others and row.subgroup in groups]
    counts = {
        "were miscalibrated in at least one subgroup": {row.model for row in rows if row.kind == "miscalibration"},
        "discriminated significantly worse in one subgroup than in another": {
            row.model for row in rows if row.kind == "gap" and row.metric == voice.ranking
        },
    }
    for words, models in counts.items():
        if len(models) > 2:
            who = (
                f"All {len(others)} other models"
                if len(models) == len(others)
                else f"Of the other {len(others)} models, {len(models)}"
            )
            yield Statement(f"{who} {words}")
        elif models:
            named = voice.names(model for model in others if model in models)
            yield Statement(f"{named} {words if len(models) > 1 else words.replace('were ', 'was ')}")


def places(voice: Voice) -> Iterator[Paragraph]:
    results = voice.results
    for table, unit, count, figure in [
        ("pooled", "site", "sites", "sites"),
        ("heterogeneity", "population", "cohorts", "travel"),
    ]:
        rows = {
            row.metric: row
            for row in results.rows(table, subgroup=EVERYONE, model=voice.model)
            if isfinite(row.estimate)
        }
        if not (rows := {metric: rows[metric] for metric in (voice.ranking, LEVEL.name, SLOPE.name) if metric in rows}):
            continue
        means = clauses(
            {f"the pooled {voice.measure(metric)}": with_limits(row, metric) for metric, row in rows.items()}
        )
        size = max(getattr(row, count) for row in rows.values())
        statements = [
            Statement(f"Over {size:.0f} {unit}s, for {voice.name(voice.model)}, {means}", (figure,), table == "pooled")
        ]
        spans = [
            f"{prediction_text(row).replace(EN_DASH, ' to ')} for {voice.the(metric)}"
            for metric, row in rows.items()
            if prediction_text(row)
        ]
        text = f"The 95% prediction intervals for a new {unit} were {listed(spans)}"
        statements.append(
            Statement(text if spans else f"The {unit}s were too few or too small for a prediction interval")
        )
        if table == "pooled":
            sites = results.groups_by(results.study.sites)
            off = {
                row.subgroup
                for row in results.rows("findings", kind="miscalibration", model=voice.model)
                if row.subgroup in sites
            }
            statements.append(Statement(f"Miscalibration was significant at {len(off) or 'none'} of the sites"))
        yield statements


def periods(voice: Voice) -> Iterator[Paragraph]:
    results = voice.results
    if not (results.study.monitor and results.study.replicates):
        return
    drifts = sorted(
        results.rows("findings", kind="drift"), key=lambda row: (row.model != voice.model, row.subgroup != EVERYONE)
    )
    statements = []
    for row in drifts[:_MOST_FINDINGS]:
        style, where = format_of(row.metric, row), f" in {voice.group(row.subgroup)}" * (row.subgroup != EVERYONE)
        before, after = (number(value, style) for value in (row.versus_estimate, row.subgroup_estimate))
        change = signed(row, row.metric)
        statements.append(
            f"For {voice.name(row.model)}{where}, {voice.the(row.metric)} went from {before} in "
            f"{row.versus_period} to {after} in {row.period}" + f", a change of {change}" * bool(change)
        )
    untested = results.rows("findings", reason="too_few_periods")
    if not statements and results.study.target.has_outcome:
        no_drift = "No change in performance over time was significant"
        statements = ["Too few periods had enough events to test for a change" if untested else no_drift]
    early = [*results.rows("findings", kind="shift")[:_MOST_FINDINGS], *results.rows("findings", reason="awaited")]
    statements += [row.text.rstrip(".") for row in early]
    if not statements:
        return
    first, *others = statements
    yield [Statement(first, ("monitoring",), is_key=True), *map(Statement, others)]


def repairs(voice: Voice) -> Iterator[Paragraph]:
    results = voice.results
    if not (ladder := results.study.repairs):
        return
    steps = {step.model: step.label for step in ladder.steps if step.model != ladder.model}
    if not (known := [model for model in best_first(results, steps) if voice.value(LEVEL.name, model)]):
        return
    best, base = known[0], ladder.model
    before, after = (
        clauses({"O/E": voice.value(LEVEL.name, model), "the calibration slope": voice.value(SLOPE.name, model)})
        for model in (base, best)
    )
    statements = [
        Statement(f"Before any update of {voice.name(base)}, {before or 'its calibration could not be estimated'}"),
        Statement(
            f"After the best calibrated of {len(steps)} updates ({in_sentence(steps[best])}), {after}",
            ("repairs_calibration",),
        ),
    ]
    if (at := main_threshold(results, best, base)) is not None:
        rates = [
            [results.value(model, metric, EVERYONE, at) for model in (base, best)] for metric in ("flagged", "fnr")
        ]
        if all(isfinite(row.estimate) for pair in rates for row in pair):
            flagged, missed = (" to ".join(bare(row, "flagged") for row in pair) for pair in rates)
            text = f"At a threshold of {threshold_label(at)}, the share flagged went from {flagged}"
            statements.append(Statement(f"{text}, and the share of cases missed from {missed}"))
    yield statements
