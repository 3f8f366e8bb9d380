"""Checks that the parts of a study file agree, which need no data."""

from collections.abc import Iterable, Iterator

from cohortrisk import columns, sql
from cohortrisk.columns import DEVELOPMENT, EVERYONE, HELD_OUT
from cohortrisk.errors import suggest
from cohortrisk.evaluate import rules
from cohortrisk.metrics.catalog import METRICS, WITHOUT_OUTCOME
from cohortrisk.study.explanations import supplied_risks
from cohortrisk.study.schema import Study
from cohortrisk.study.selection import FOLLOW_UP
from cohortrisk.study.usage import use_of
from cohortrisk.study.variables import with_sources
from cohortrisk.target import duration


def problems_in(study: Study) -> Iterator[str]:
    if problems := list(_lacking(study)):
        yield from problems
        return
    yield from _variable_problems(study)
    if problems := list(_population_problems(study)):
        yield from problems
        return  # Models cannot be checked against a target that is not sound.
    if problems := list(_needs_of_an_outcome(study)):
        yield from problems
        return
    yield from _design_problems(study)
    yield from _rule_problems(study)
    yield from _treatment_problems(study)
    yield from _model_problems(study)
    yield from _evaluation_problems(study)
    yield from _site_and_period_problems(study)
    yield from _marker_problems(study)
    yield from _case_mix_problems(study)
    yield from _repair_problems(study)


def _lacking(study: Study) -> Iterator[str]:
    """What the study reads, and the chosen cycles of a cohort cannot give."""
    if any(mapping.lacks for mapping in study.cohorts.values()):
        read = {study.outcome, *study.selection_variables, *study.subgroup_variables, *study.rule_variables}
        read |= {name for part in study.variables.values() for name in part.inputs}
        read |= {name for model in study.models.values() for name in model.inputs()}
        for cohort, mapping in study.cohorts.items():
            for name in (name for name in mapping.lacks if name in read and name not in study.variables):
                remedy = "Choose other `use_cycles`, or do without it."
                yield f"cohorts > {cohort}: It has no '{name}', since {mapping.lacks[name]}. {remedy}"


def _unknown(place: str, what: str, names: Iterable[str], known: Iterable[str]) -> Iterator[str]:
    known = list(known)
    return (f"{place}: Unknown {what} '{name}'. {suggest(name, known)}" for name in names if name not in known)


def _variable_problems(study: Study) -> Iterator[str]:
    known = [*columns.IDENTIFIERS, *study.mapped_variables]
    for name, derived in study.variables.items():
        yield from _unknown(f"variables > {name}", "variable", derived.inputs, known)
        if name.lower() in map(str.lower, known):
            yield f"variables: '{name}' is a variable already. Choose another name."
        known.append(name)
    for criterion in study.eligibility:
        yield from _unknown(
            "eligibility",
            "variable",
            sql.parse(criterion.keep).names,
            [*known, FOLLOW_UP] if study.target.is_timed else known,
        )
    for name, population in study.populations.items():
        yield from _unknown(f"populations > {name}", "variable", sql.parse(population.where).names, known)
    yield from _unknown("subgroups", "variable", study.subgroup_variables, known)
    yield from _unknown("imputation", "variable", study.imputation.inputs(), known)
    if later := study.describe_after_baseline:
        yield from _unknown("describe_after_baseline", "variable", later, study.mapped_variables)
        used = use_of(study.model_copy(update={"describe_after_baseline": []})).variables
        for name in (name for name in later if name in used):
            yield f"describe_after_baseline: '{name}' may only be described, but the study uses it elsewhere too."
    if study.censoring != "marginal":
        yield from _unknown("censoring: given", "variable", study.censoring.given, known)
    if columns.ID in with_sources(study.subgroup_variables, study.variables):
        yield "subgroups: `id` cannot define a subgroup, since results would then name people."
    for name, model in study.models.items():
        # An equation's inputs are not the user's to mistype, so the other models go on without it.
        if model.kind == "equation" and study.usable_models and not (study.case_mix or study.repairs):
            continue
        for variable in study.unmapped_inputs(model):
            yield (
                f"models > {name}: It needs the variable '{variable}', which no cohort's mapping gives. "
                f"Add it under the cohort's `variables`. {suggest(variable, known)}"
            )


def _population_problems(study: Study) -> Iterator[str]:
    for name, mapping in study.cohorts.items():
        yield from _unknown(f"cohorts > {name}", "outcome", filter(None, [study.outcome]), mapping.outcomes)
        is_timed = study.outcome in mapping.outcomes and name not in study.yes_no_cohorts
        if is_timed and not (study.horizon and min(study.horizon) > 0):
            yield f"horizon: It is required and must be above zero, since the outcome has follow-up in '{name}'."
    if study.yes_no_cohorts and len(study.target.years) > 1:
        yield f"horizon: Give at most one, since the outcome is a yes or no in the cohort '{study.yes_no_cohorts[0]}'."
    if not study.outcome and len(study.target.years) > 1:
        yield "horizon: Give at most one, since the study has no `outcome`."
    for criterion in study.eligibility:
        yield from _unknown("eligibility", "cohort", criterion.cohorts, study.cohorts)
    for name, population in study.populations.items():
        yield from _unknown(f"populations > {name}", "cohort", [population.cohort], study.cohorts)
        if name in study.cohorts:
            yield f"populations: '{name}' is a cohort's name already. Choose another."
    pools = {EVERYONE, HELD_OUT, *([DEVELOPMENT] if len(study.internally_validated) > 1 else [])}
    for name in pools & {*study.cohorts, *study.populations}:
        yield f"A cohort or population cannot be called '{name}', which results use for several together."


def _needs_of_an_outcome(study: Study) -> Iterator[str]:
    if study.outcome:
        return
    mapped = dict.fromkeys(name for mapping in study.cohorts.values() for name in mapping.outcomes)
    remedy = f"Add `outcome: {next(iter(mapped))}`" if mapped else "Map one under the cohort's `outcomes` and name it"
    places = [f"models > {name}" for name, model in study.models.items() if model.is_fitted]
    places += [key for key in ("case_mix", "repairs", "marker", "calibration_tests") if getattr(study, key)]
    places += ["design"] if study.design.trains else []
    places += ["imputation: multiple"] if study.imputation.method == "multiple" and not study.imputation.copies else []
    places += [f"extra_metrics: {name}" for name in study.extra_metrics if name not in WITHOUT_OUTCOME]
    yield from (
        f"{place}: It needs an `outcome`, and the study has none. {remedy}, or take this out." for place in places
    )


def _rule_problems(study: Study) -> Iterator[str]:
    yield from _unknown("treat_if", "model", study.treat_if, study.models)
    for name, rule in study.treat_if.items():
        yield from _unknown(f"treat_if > {name}", "variable", rules.variables_in([rule]), study.known_variables)
        if columns.ID in with_sources(rules.variables_in([rule]), study.variables):
            yield f"treat_if > {name}: A rule cannot read `id`, since results would then name people."
        if name in study.models and study.models[name].is_risk:
            yield from rules.percent_problems(name, rule)


def _treatment_problems(study: Study) -> Iterator[str]:
    if not (treatment := study.treatment):
        return
    if not study.outcome or study.yes_no_cohorts:
        yield "treatment: It needs an outcome with follow-up in every cohort. Give the outcome its `time` or `end`."
    for name, mapping in study.cohorts.items():
        yield from _unknown(
            f"treatment > started, in '{name}'", "mapped variable", [treatment.started], mapping.variable_names
        )
    yield from _unknown(
        "treatment", "variable", [*treatment.given, *treatment.baseline_variables], study.known_variables
    )
    readers = {f"models > {name}": model.inputs() for name, model in study.models.items()}
    for place, names in (readers | {"treatment": study.treatment_variables}).items():
        if treatment.started in with_sources(names, study.variables):
            yield f"{place}: It depends on '{treatment.started}', which is unknown at baseline. Take that variable out."
    if columns.UNTREATED in study.population_names:
        yield f"treatment: It adds the population '{columns.UNTREATED}', which the study has already. Rename that one."


def _design_problems(study: Study) -> Iterator[str]:
    design = study.design
    train, test = design.named
    yield from _unknown("design", "cohort or population", [*train, *test], [*study.cohorts, *study.populations])
    for name in study.populations_in(train):
        if name in study.populations_in(test):
            yield f"design: '{name}' is under both `train` and `test`. Take it out of one."
    if design.rotates and len(study.population_names) < 2 and not study.sites:
        yield "design: Leaving one cohort out needs at least two cohorts or populations, or `sites`."
    for name, model in study.models.items():
        if not design.trains and model.learns:
            usual = "leave_one_cohort_out" if study.sites else "cross_validation"
            yield (
                f"models > {name}: It must be fitted, but the design `as_is` has nobody to fit it to. "
                f"Choose a design such as `{{kind: {usual}}}` or `{{kind: split}}`."
            )


def _model_problems(study: Study) -> Iterator[str]:
    target = study.target
    for horizon in target.years if len(target.years) > 1 else []:
        if not any(horizon in model.horizons(target) for model in study.models.values()):
            yield f"horizon: No model gives a risk at {duration(horizon)}. Take it out, or add a model that does."
    for name, model in study.models.items():
        model = study.marker.applied_to(name, model) if study.marker else model
        yield from (f"models > {name}: {problem}" for problem in model.problems(target))
        inputs = with_sources(model.inputs(), study.variables)
        if columns.ID in inputs:
            yield f"models > {name}: `id` cannot be a predictor."
        for mapping in study.cohorts.values():
            for variable in sorted(inputs.intersection(mapping.variable_names)):
                if study.outcome in mapping.outcomes and mapping.restates_outcome(variable, str(study.outcome)):
                    yield (
                        f"models > {name}: The predictor '{variable}' ({mapping.source_of(variable)}) is, in every "
                        f"row, a part of the outcome '{study.outcome}', which is unknown at baseline. Remove it."
                    )


def _evaluation_problems(study: Study) -> Iterator[str]:
    yield from _unknown("reference_model", "model", filter(None, [study.reference_model]), study.models)
    yield from _unknown("main_model", "model", filter(None, [study.main_model]), study.models)
    yield from _unknown("reference_groups", "subgroup variable", study.reference_groups, study.subgroup_variables)
    yield from _unknown("extra_metrics", "metric", study.extra_metrics, METRICS)
    for pair in study.comparisons:
        yield from _unknown("comparisons", "model", pair.models, study.models)
        yield from _unknown("comparisons", "subgroup variable", filter(None, [pair.variable]), study.subgroup_variables)
    if any(not names or len(set(names)) < len(names) for names in study.subgroups):
        yield "subgroups: Each entry lists one or more different variables, as in [[race], [race, sex]]."
    if all(model.is_risk for model in study.models.values()):
        for threshold in study.thresholds:
            if not 0 < threshold < 1:
                yield f"thresholds: {threshold:g} is not between 0 and 1. Write a risk of 7.5% as 0.075."


def _site_and_period_problems(study: Study) -> Iterator[str]:
    known = study.known_variables
    for place, name in {"sites": study.sites, "monitor > date": study.monitor.date if study.monitor else None}.items():
        yield from _unknown(place, "variable", filter(None, [name]), known)
        if name and columns.ID in with_sources([name], study.variables):
            yield f"{place}: It cannot come from `id`, since results would then name people."
    if study.monitor and study.monitor.outcomes_until and (study.target.is_timed or not study.outcome):
        yield "monitor > outcomes_until: It is for a yes/no outcome. Follow-up times say the same themselves."
    if study.monitor and columns.PERIOD in known:
        yield f"monitor: It adds the variable '{columns.PERIOD}', which the study has already. Rename that one."
    if study.sites and study.outcome and not study.bootstrap:
        yield "sites: Pooling needs each site's standard errors, and `bootstrap: 0` gives none. Take that out."
    for name, model in study.all_models.items() if study.design.rotates else ():
        if model.learns and study.sites in model.inputs():
            yield (
                f"models > {name}: It reads '{study.sites}', but can learn nothing about a site that is held out. "
                "Take that variable out, or choose the design `cross_validation`."
            )


def _marker_problems(study: Study) -> Iterator[str]:
    marker, models = study.marker, study.models
    results = {name for model in models.values() for name in model.outcome_variables()}
    if marker:
        logistic = [name for name, model in models.items() if model.kind == "logistic"]
        if not logistic:
            yield "marker: It needs a model with `kind: logistic`."
        yield from _unknown(
            "marker", "logistic model", [*marker.examples, *filter(None, [marker.calculator])], logistic
        )
        results.add(marker.variable)
    yield from _unknown("marker", "variable", sorted(results), study.mapped_variables)
    if len(results) > 1:
        yield f"marker: The outcome is about one result, but the models name {' and '.join(sorted(results))}."
    for name, model in models.items():
        for result in results.intersection(model.inputs()):
            yield f"marker: The model '{name}' reads '{result}', which is the outcome. Take it out."


def _case_mix_problems(study: Study) -> Iterator[str]:
    if not (asked := study.case_mix):
        return
    yield from _unknown("case_mix", "model", asked.models, study.models)
    known = [columns.COHORT, columns.EXAM, *study.mapped_variables, *study.variables]
    yield from _unknown("case_mix", "variable", asked.variables, known)
    if not study.subgroups:
        yield "case_mix: It explains gaps between groups, but the study has no `subgroups`. Add some."
    for name, predictors in asked.predictors(study.models).items():
        if not predictors or supplied_risks(study.models[name]) & with_sources(asked.variables, study.variables):
            yield (
                f"case_mix: The risks of '{name}' come with the data, and cannot stand for case mix. List what "
                "they are calculated from, as in `case_mix: {variables: [age, sex, sbp]}`."
            )


def _repair_problems(study: Study) -> Iterator[str]:
    if not (asked := study.repairs):
        return
    yield from _unknown("repairs", "model", filter(None, [asked.model, asked.refit]), study.models)
    if asked.by and not asked.groups(study.subgroups):
        yield f"repairs: `by` must be an entry of `subgroups`. Add [{', '.join(asked.by)}] there."
    if not study.design.holds_out:
        yield (
            f"repairs: They are compared on held-out people, and the design `{study.design.kind}` has none. "
            "Choose a design such as `{kind: cross_validation}`."
        )
    if asked.refit in study.models and not study.models[asked.refit].is_risk:
        yield f"repairs: The refit must give risks, but '{asked.refit}' is a score. Name another model."
