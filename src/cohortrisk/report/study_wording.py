"""Put a study into a reader's words."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from cohortrisk import columns
from cohortrisk.columns import DEVELOPMENT, EVERYONE, HELD_OUT, UNTREATED
from cohortrisk.disclosure.groups import Auditor
from cohortrisk.disclosure.head_count import head_count
from cohortrisk.disclosure.identifiers import Identifiers
from cohortrisk.evaluate.people import People
from cohortrisk.evaluate.repairs import RepairStep
from cohortrisk.files.tsv import on_one_line
from cohortrisk.groups import MOST_DETAILED_GROUPS, range_key, subgroup_key, subgrouping_key
from cohortrisk.models.base import Model
from cohortrisk.models.predictors import likelihood_of
from cohortrisk.phrases import capitalized, in_sentence, listed
from cohortrisk.report import overview
from cohortrisk.report.labels import Labels
from cohortrisk.report.monitor_wording import monitor_info
from cohortrisk.study.schema import Study

_STEPS = {
    "none": "No repair",
    "level": "Level",
    "slope": "Level and slope",
    "level_by_group": "Level, by group",
    "slope_by_group": "Level and slope, by group",
}

_CORRECTIONS = {
    "harrell": (
        "Efron and Harrell's bootstrap correction was used for {}, whose curves, risk groups and counts are apparent."
    ),
    "out_of_bag": (
        "The leave-one-out bootstrap was used for {}: each person was scored by the fits "
        "that had not seen them, which errs on the low side."
    ),
}


def overview_of(
    name: str, study: Study, auditor: Auditor, identifiers: Identifiers, *, is_simulated: bool
) -> overview.Overview:
    people = auditor.people
    mappings, chart = study.cohorts.values(), study.risk_chart
    labels = Labels(study.labels, [name for name, derived in study.variables.items() if derived.cut])
    cohorts = {name: _label(study, name, mapping.label) for name, mapping in study.cohorts.items()}
    models = {name: _model(study, name) for name in study.models}
    departing: dict[str, list[str]] = {}
    for key, model in study.models.items():
        for sentence in dict.fromkeys(model.departures()):
            departing.setdefault(sentence, []).append(models[key].label)
    departures = [*study.departures.sentences(), *study.imputation.departures(), *_other_departures(study)]
    departures += [f"{'; '.join(names)}: {sentence}" for sentence, names in departing.items()]
    subgroupings, subgroups = _subgroups(auditor, identifiers, labels)
    given, has_fits = study.censoring_variables, any(model.learns for model in study.all_models.values())
    return overview.Overview(
        name=name,
        title=study.title or name,
        simulated=is_simulated,
        target=study.target,
        has_competing=study.has_competing,
        headline_population=study.headline_population,
        populations=_populations(study, cohorts, people) | _untreated(study, people),
        cohorts=cohorts,
        models=models,
        reference_model=study.first_model,
        comparisons=[overview.ModelPair(*pair.models, pair.variable) for pair in study.comparisons],
        main_model=study.main_model,
        design=study.applied_design.kind,
        design_phrase=study.design.phrase,
        design_description=" ".join([study.applied_design.describe(), *_corrections(study, models)]),
        optimism=study.design.optimism,
        imputation=study.imputation.describe(has_fits=has_fits)
        if _lacks_an_input(study, people)
        else "No predictor was missing.",
        imputes_for_fits=has_fits and study.imputation.is_drawn and _lacks_an_input(study, people),
        weights_given=given and [in_sentence(labels.variable(name.lstrip("_"))) for name in given],
        calibration_margin=study.calibration_margin,
        extra_metrics=study.extra_metrics,
        has_tests=study.calibration_tests,
        eligibility=[step.label or step.keep for step in study.eligibility],
        limited_steps={
            step.label or step.keep: [cohorts[name] for name in step.cohorts]
            for step in study.eligibility
            if step.cohorts
        },
        departures=list(dict.fromkeys(departures)),
        notes=study.cautions,
        authors_notes=study.notes,
        thresholds=study.thresholds,
        risk_categories=sorted(set(study.risk_categories)),
        risk_chart=chart and overview.ChartAxes(rows=list(chart.rows), columns=list(chart.columns), fixed=chart.fixed),
        marker=_marker(study),
        repairs=_repairs(study, models, subgroupings),
        replicates=_replicates(study),
        min_cell=study.min_cell,
        seed=study.seed,
        weighted=any(mapping.weight for mapping in mappings),
        clustered=any(mapping.cluster or mapping.stratum for mapping in mappings),
        variables=_variables(study, people, identifiers, labels),
        subgroupings=subgroupings,
        subgroups=subgroups,
        entry_years=_entry_years(people, study),
        is_landmark=study.is_landmark,
        sites=study.sites,
        treat_if=study.treat_if,
        treatment_given=[in_sentence(labels.variable(name)) for name in study.treatment_variables] or None,
        paper=study.published and study.published.citation,
        monitor=monitor_info(study, people),
    )


def _entry_years(people: People, study: Study) -> tuple[int, int] | None:
    everyone = people.groups.get((study.headline_population, columns.EVERYONE, columns.EVERYONE))
    if everyone is None or columns.ENTRY_YEAR not in people.records:
        return None
    rows = people.records[[columns.PERSON, columns.ENTRY_YEAR]].iloc[everyone.rows]
    counts = rows.drop_duplicates()[columns.ENTRY_YEAR].value_counts()
    years = counts.index[counts >= study.min_cell]
    return (int(years.min()), int(years.max())) if len(years) and rows[columns.ENTRY_YEAR].notna().all() else None


def _replicates(study: Study) -> int:
    """Under Harrell's method, every interval comes from the samples that the models were refitted to."""
    refits, is_refitted = study.design.refits, any(model.learns for model in study.all_models.values())
    return refits.replicates if refits and is_refitted and study.design.optimism == "harrell" else study.bootstrap


def _corrections(study: Study, models: dict[str, overview.ModelInfo]) -> Iterator[str]:
    """Which model had which correction for optimism."""
    for method, wording in _CORRECTIONS.items():
        names = [name for name in models if study.design.correction_of(study.all_models[name]) == method]
        if names:
            yield wording.format(listed((models[name].label for name in names), most=None))


def _lacks_an_input(study: Study, people: People) -> bool:
    inputs = {name for model in study.models.values() for name in model.inputs()}
    return any(name not in people.records or people.records[name].hasnans for name in inputs)


def _other_departures(study: Study) -> Iterator[str]:
    if study.censoring == "marginal" and study.target.is_timed:
        yield "Censoring was taken to be unrelated to risk within each group, which biases estimates if it is not."
    if study.design.optimism == "harrell" and any(model.can_memorise for model in study.all_models.values()):
        yield "Optimism was estimated by Harrell's bootstrap, which corrects a flexible learner too little."


def _label(study: Study, name: str, default: str | None = None) -> str:
    return study.labels.get(name) or default or capitalized(name.replace("_", " "))


def _populations(study: Study, cohorts: dict[str, str], people: People) -> dict[str, overview.PopulationInfo]:
    train, test = map(study.populations_in, study.design.named)
    roles: dict[str, Any] = dict.fromkeys(study.population_names, "scored") | dict.fromkeys(train, "training")
    held_out = study.population_names if study.design.rotates and not study.sites else test
    roles |= dict.fromkeys([*held_out, HELD_OUT], "held_out")
    defaults = cohorts | {HELD_OUT: "Held-out populations together", EVERYONE: "All populations together"}
    if len(study.internally_validated) > 1:
        defaults[DEVELOPMENT] = "Training populations together"
    if len(study.population_names) == 1:
        defaults[EVERYONE] = _label(study, study.population_names[0], defaults.get(study.population_names[0]))
    return {
        name: overview.PopulationInfo(
            label=_label(study, name, defaults.get(name)),
            role=roles.get(name, "pooled"),
            parts=parts,
            **head_count(people, name, study.min_cell)._asdict(),
        )
        for name, parts in study.reported_populations.items()
    }


def _untreated(study: Study, people: People) -> dict[str, overview.PopulationInfo]:
    if not study.treatment:
        return {}
    label, has_repeats = _label(study, UNTREATED, "As if untreated"), people.has_repeats
    return {
        UNTREATED: overview.PopulationInfo(
            label=label, role="untreated", parts=[], people=None, has_repeats=has_repeats
        )
    }


def _model(study: Study, name: str) -> overview.ModelInfo:
    model = study.models[name]
    equation = getattr(model, "equation", None)
    labels = [getattr(getattr(other, "equation", None), "label", None) for other in study.models.values()]
    own_label = equation.label if equation and labels.count(equation.label) == 1 else None
    return overview.ModelInfo(
        label=model.label or _label(study, name, own_label),
        kind=model.kind,
        description=_description(study, model),
        is_risk=model.is_risk,
        learns=model.learns,
        is_fitted=model.is_fitted,
        wraps=study.wraps.get(name),
        inputs=model.inputs(),
        kinds=[part.kind for part in model.parts()],
        selects=any(part.selects for part in model.parts()),
        correction=study.design.correction_of(model) if model.learns else None,
    )


def _description(study: Study, model: Model) -> str:
    text = model.in_words_of(study.labels).describe(study.target)
    if study.has_competing and any(part.is_cause_specific for part in model.parts()):
        text += " The regression is cause-specific: it is fitted to the event and to competing events in turn, and the"
        text += " two hazards are combined into absolute risk."
    return text


def _marker(study: Study) -> overview.MarkerInfo | None:
    models: dict[str, Any] = {name: model for name, model in study.all_models.items() if model.kind == "two_stage"}
    if not models:
        return None
    first = max(models.values(), key=lambda model: bool(model.update))
    published = {
        name: one.examples.published for name, one in models.items() if one.examples and one.examples.published
    }
    calculator = next((name for name, model in models.items() if model.calculator), None)
    return overview.MarkerInfo(
        variable=first.marker,
        risk_of=first.risk_of,
        relative_risks=first.update.relative_risks if first.update else [],
        years=first.update and first.update.years,
        verification={name: equation.verification for name, equation in published.items()},
        calculator=calculator,
        published_calculator=published[calculator].model_dump(exclude_defaults=True)
        if calculator in published
        else None,
    )


def _repairs(
    study: Study, models: dict[str, overview.ModelInfo], subgroupings: dict[str, overview.SubgroupingInfo]
) -> overview.RepairInfo | None:
    if not (repairs := study.repairs):
        return None
    refit = models[repairs.refit].label if repairs.refit else likelihood_of(study.target)
    steps = [RepairStep(step, _STEPS.get(step, f"Refit ({refit})"), name) for step, (name, _) in study.ladder.items()]
    groups = subgroupings[subgrouping_key(repairs.groups(study.subgroups))].subgroups
    return overview.RepairInfo(model=repairs.model, steps=steps, subgroups=groups)


def _subgroups(
    auditor: Auditor, identifiers: Identifiers, labels: Labels
) -> tuple[dict[str, overview.SubgroupingInfo], dict[str, overview.SubgroupInfo]]:
    """Those that have rows in some table."""
    people = auditor.people
    subgroupings: dict[str, overview.SubgroupingInfo] = {}
    subgroups = {}
    for group in (group for group in people.groups.values() if group.population == EVERYONE):
        if not auditor.has_rows(group.subgroup):
            continue
        name, levels = subgrouping_key(group.levels), identifiers.levels(group.levels)
        if (key := subgroup_key(levels)) not in subgroups:
            empty = overview.SubgroupingInfo(label=labels.subgrouping(levels), variables=list(levels), subgroups=[])
            subgroupings.setdefault(name, empty).subgroups.append(key)
            subgroups[key] = overview.SubgroupInfo(label=labels.subgroup(levels), subgrouping=name, levels=levels)
    uses = Counter(one.label for one in subgroups.values())
    for key, one in subgroups.items():
        if uses[one.label] > 1 and key != EVERYONE:  # Or a reader could take one group's results for the other's.
            one.label += f" ({key})"
    for names in people.axes.brief:
        subgroupings.pop(subgrouping_key(names), None)
    for name, subgrouping in list(subgroupings.items())[1:]:
        label = f"Range across groups: {subgrouping.label}"
        subgroups[range_key(name)] = overview.SubgroupInfo(label=label, subgrouping=name, levels={})
    return subgroupings, subgroups


def _variables(
    study: Study, people: People, identifiers: Identifiers, labels: Labels
) -> dict[str, overview.VariableInfo]:
    added = [columns.RECORDS, columns.WITH_EVENT]
    if study.target.is_timed:
        added = [columns.RECORDS, columns.YEARS_FOLLOWED, columns.WITH_EVENT, columns.WITH_COMPETING]
    added += [columns.TREATED] if study.treatment else []
    inputs = {name for model in study.models.values() for name in model.inputs()}
    variables = {}
    for name in [*people.variables, columns.EXAM, *added]:
        levels = people.coded[name].levels if name in people.coded else []
        # Text with very many values may be names or numbers of people, which nothing else in the results shows.
        is_shown = len(levels) <= MOST_DETAILED_GROUPS + 1 or name in {*inputs, *study.subgroup_variables}
        shown = [on_one_line(level) for level in levels if is_shown and level not in identifiers.rare[name]]
        variables[name] = labels.described(name, shown)
    if study.target.is_timed:
        variables[columns.YEARS_FOLLOWED].unit = study.target.time_unit
    return variables
