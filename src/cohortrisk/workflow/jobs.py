"""From a study to each of its jobs' settings."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import metadata
from typing import Any

from pydantic import TypeAdapter

from cohortrisk import columns
from cohortrisk.cohorts.sources import public_files
from cohortrisk.columns import MAIN_FOLD
from cohortrisk.evaluate.specification import Specification, usual_metrics
from cohortrisk.files.delivery import Receipt
from cohortrisk.groups.axes import ROLES
from cohortrisk.models.base import Model
from cohortrisk.study.schema import Study
from cohortrisk.study.selection import Selection
from cohortrisk.study.variables import needed_for
from cohortrisk.workflow.cohort_job import CohortJob
from cohortrisk.workflow.fingerprint import SCRIPTS, code_digest, digest, file_hash, library_versions
from cohortrisk.workflow.job_settings import (
    AssembleJob,
    CaseMixJob,
    CheckJob,
    EvaluateJob,
    FitJob,
    ImputeJob,
    ModelsJob,
    PublishJob,
)
from cohortrisk.workflow.plan import Cohort, PlannedStudy
from cohortrisk.workflow.script import JobSettings

_SPECIFIED_AS_IN_THE_STUDY = (
    *(
        "subgroups",
        "reference_groups",
        "main_model",
        "reference_model",
        "wraps",
        "contrasts",
        "calibration_tests",
        "treat_if",
        "seed",
    ),
    *(role.setting for role in ROLES),
)
ALL_FOLDS = "all"
# Below this, starting a job for each fold would take longer than the fits.
_LARGE_STUDY_BYTES = 50_000_000
# Each job that shares an evaluation reads and sorts all the records, which pays only where the rest takes long.
_SCATTERED_STUDY_BYTES, _EVALUATION_JOBS = 500_000_000, 4


def settings_of(script: str, settings: object) -> JobSettings:
    text = TypeAdapter(Any).dump_json(settings).decode()
    return JobSettings(digest(text, code_digest(script)), text)


def cohort(cohort: Cohort) -> CohortJob:
    contents = [file_hash(file) for file in cohort.delivered_files()]
    return CohortJob(mapping=cohort.mapping, folder=cohort.folder, contents=contents)


def download(cohort: Cohort) -> CohortJob:
    assert cohort.to_download
    return CohortJob(mapping=cohort.to_download, folder=cohort.folder, contents=public_files(cohort.mapping))


def simulate(cohort: Cohort) -> str:
    assert cohort.standin
    return file_hash(cohort.standin)


def selection(study: Study) -> Selection:
    design, outcome = study.applied_design, study.outcome
    treated = study.treatment.baseline_variables if study.treatment else []
    monitor = study.monitor if outcome else None
    return Selection(
        outcome_sources={
            name: one.source_of(outcome, outcome=True) if outcome else "" for name, one in study.cohorts.items()
        },
        outcome=study.outcome,
        target=replace(study.target, label=outcome or ""),  # A new label must not cause a new assembly.
        yes_no_cohorts=study.yes_no_cohorts,
        eligibility=study.eligibility,
        populations=study.populations,
        design=design,
        seed=study.seed,
        competing_as_censoring=study.departures.competing_as_censoring,
        is_landmark=study.is_landmark,
        predictors_after_baseline=study.departures.predictors_after_baseline,
        describe_after_baseline=study.describe_after_baseline,
        monitor=monitor,
        keeps_unknown_outcomes=study.keeps_unknown_outcomes,
        treated_at_baseline=study.treatment and study.treatment.at_baseline,
        variables=needed_for(
            [*study.selection_variables, *design.variables, *treated, *([monitor.date] if monitor else [])],
            study.variables,
        ),
    )


def _models(study: Study, models: dict[str, Model], also: list[str]) -> ModelsJob:
    inputs = sorted({name for model in models.values() for name in model.inputs()})
    unmapped = {name for model in models.values() for name in study.unmapped_inputs(model)}
    sources = {name: study.source_of(name) for name in inputs if name not in unmapped}
    variables = needed_for([*inputs, *also], study.variables)
    return ModelsJob(models=models, target=study.target, variables=variables, sources=sources)


def _impute(study: Study, models: dict[str, Model], also: list[str]) -> ImputeJob:
    rule = study.imputation
    # Under `conditional`, a variable such as race reaches no model that does not name it.
    subgroups = study.subgroup_variables if rule.method == "multiple" else []
    needed = _models(study, models, [*rule.inputs(), *subgroups, *also])
    return ImputeJob(**dict(needed), imputation=rule, subgroups=subgroups, seed=study.seed)


def assemble(study: Study) -> AssembleJob:
    shared = None
    if study.imputation.method == "multiple" and not study.imputation.copies:
        usable = {name: model for name, model in study.all_models.items() if not study.unmapped_inputs(model)}
        shared = check(study), _impute(study, usable, [])
    return AssembleJob(selection=selection(study), shared_copies=shared)


def check(study: Study) -> CheckJob:
    read = [*study.subgroup_variables, *study.breakdown_variables, *study.imputation.inputs(), *study.rule_variables]
    needed = _models(study, study.usable_models, read)
    return CheckJob(
        **dict(needed),
        imputation=study.imputation,
        places=study.breakdown_variables,
        axes=study.axes,
        monitor=study.monitor,
        treat_if=study.treat_if,
        scored=_scored_populations(study),
    )


def _scored_populations(study: Study) -> list[str]:
    """Those in which some model is scored."""
    scores_everyone = study.design.refits or not all(model.learns for model in study.all_models.values())
    return study.population_names if scores_everyone else study.held_out_populations[study.headline_population]


def learners(study: Study) -> list[str]:
    """The models that get jobs of their own. The others take milliseconds, and are scored together."""
    return [name for name, model in study.all_models.items() if model.learns]


def fold_batches(planned: PlannedStudy) -> dict[str, list[str]]:
    """The folds that each of a model's jobs fits."""
    study = planned.study
    folds = list(dict.fromkeys([*study.applied_design.fold_names(study.population_names), MAIN_FOLD]))
    is_large = planned.delivered_bytes > _LARGE_STUDY_BYTES and not study.applied_design.variables
    return {fold: [fold] for fold in folds} if is_large or len(folds) == 1 else {ALL_FOLDS: folds}


def fit(planned: PlannedStudy, names: list[str], folds: list[str]) -> FitJob:
    study = planned.study
    data = "SIMULATED stand-in data: not for use on patients" if planned.is_simulated else "real data"
    models = {name: study.all_models[name] for name in names}
    censoring = study.censoring_variables if any(model.weighs_censoring for model in models.values()) else None
    return FitJob(
        **dict(_impute(study, models, censoring or [])),
        censoring=censoring,
        censoring_groups=study.censoring_groups if censoring else [],
        chart=study.risk_chart,
        source=f"Fitted by the cohortrisk study '{planned.name}' to {data}.",
        folds=folds,
        evaluated_folds=study.applied_design.fold_names(study.population_names),
    )


def collect(planned: PlannedStudy) -> FitJob:
    fixed = [name for name, model in planned.study.all_models.items() if not model.learns]
    return fit(planned, fixed, [fold for batch in fold_batches(planned).values() for fold in batch])


def refit(planned: PlannedStudy, name: str, batch: int) -> FitJob:
    refits = planned.study.design.refits
    assert refits
    return fit(planned, [name], []).model_copy(update={"replicates": [number + 1 for number in refits.batches[batch]]})


def specification(planned: PlannedStudy) -> Specification:
    study = planned.study
    models, steps = study.all_models, [name for name, _ in study.ladder.values()]
    cutoffs = [threshold for threshold in study.thresholds if threshold not in study.risk_thresholds]
    fitted_to_everyone = learners(study) if study.design.refits and not study.internally_validated else []
    is_clustered = any(mapping.cluster or mapping.stratum for mapping in study.cohorts.values())
    paper = study.published.rows(planned.path) if study.published else []
    usual = usual_metrics(asks_who_is_treated=not study.outcome or bool(study.treat_if))
    return Specification(
        **{name: getattr(study, name) for name in _SPECIFIED_AS_IN_THE_STUDY},
        models=list(models),
        horizons=study.target.horizons,
        time=columns.TIME if study.target.is_timed else None,
        status=columns.STATUS if study.outcome else None,
        person=columns.PERSON,
        weight=columns.WEIGHT if any(mapping.weight for mapping in study.cohorts.values()) else None,
        cluster=columns.CLUSTER if is_clustered else None,
        stratum=columns.STRATUM if is_clustered else None,
        fold=columns.FOLD if study.design.shares_training else None,
        imputed={name: columns.imputed_by(name) for name in models},
        censoring=None if study.censoring == "marginal" else study.censoring_variables or [],
        treatment=columns.TREATED_AT if study.treatment else None,
        treatment_given=study.treatment_variables,
        inputs=study.watched_inputs,
        headline=study.headline_population,
        comparisons=[pair.models for pair in study.comparisons],
        compared_with={name: steps[0] for name in steps if name not in study.models},
        repairs=steps,
        published=sorted({(row["model"], row["versus_model"]) for row in paper if row["versus_model"]}),
        published_subgroups=sorted({row["subgroup"] for row in paper}),
        pooled_populations=study.population_names if study.design.rotates else [],
        metrics=list(dict.fromkeys([*usual, *study.extra_metrics, *(["missed"] if steps else [])])),
        thresholds=study.risk_thresholds,
        categories=study.category_cuts,
        scores={name: cutoffs for name, model in models.items() if not model.is_risk},
        fitted_to_scored=list(models) if study.departures.fewer_degrees_of_freedom else fitted_to_everyone,
        recalibrated_here=[name for name, model in models.items() if model.reads_scored_outcomes],
        level_only=[
            name for name, model in models.items() if not any(part.fits_scored_slope for part in model.parts())
        ],
        learners=learners(study),
        optimism=study.design.optimism or "by_model",
        regressions=[name for name in learners(study) if not models[name].can_memorise],
        margin=study.calibration_margin,
        precision=dict(study.precision),
        replicates=study.bootstrap,
    )


def evaluate(planned: PlannedStudy, also: Sequence[str] = ()) -> EvaluateJob:
    study = planned.study
    read = [*study.subgroup_variables, *study.breakdown_variables, *(study.censoring_variables or []), *also]
    return EvaluateJob(
        specification=specification(planned),
        horizons={name: model.horizons(study.target) for name, model in study.all_models.items()},
        populations=study.reported_populations,
        variables=needed_for(
            [*read, *study.rule_variables, *study.treatment_variables, *study.watched_inputs], study.variables
        ),
        monitor=study.monitor,
        trained=study.internally_validated,
    )


def evaluation_jobs(planned: PlannedStudy, asked: int | None) -> int:
    if planned.study.design.refits:
        return 1  # Every job would have to go through all the refits, which is most of the work.
    return asked or (_EVALUATION_JOBS if planned.delivered_bytes > _SCATTERED_STUDY_BYTES else 1)


def case_mix(planned: PlannedStudy) -> CaseMixJob:
    study = planned.study
    assert study.case_mix
    predictors = study.case_mix.predictors(study.models)
    job = evaluate(planned, [name for names in predictors.values() for name in names])
    # Only ranks matter here, so every model may be a score.
    spec = replace(job.specification, scores=dict.fromkeys(predictors, ()), thresholds=(), categories=(), treat_if={})
    horizons = {name: job.horizons[name] for name in predictors}
    settings = dict(job) | {"specification": spec, "horizons": horizons, "populations": study.held_out_populations}
    return CaseMixJob(**settings, predictors=predictors, age=next(iter(study.age_variables), None))


def publish(planned: PlannedStudy, *, exact: bool = False) -> PublishJob:
    study = planned.study
    if exact:
        caution = "These are exact results, for use inside your institution. Share only the results folder."
        study = study.model_copy(update={"min_cell": 1, "notes": [caution, *study.notes]})
    return PublishJob(
        name=planned.name,
        study=study,
        file_id=planned.file_id,
        is_simulated=planned.is_simulated,
        is_exact=exact,
        paper=study.published.rows(planned.path) if study.published else [],
        code={"version": metadata.version("cohortrisk"), "digest": code_digest(*SCRIPTS)},
        libraries=library_versions(),
    )


def owner(planned: PlannedStudy) -> Receipt:
    return Receipt(planned.file_id, planned.is_simulated)
