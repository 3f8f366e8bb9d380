"""From a study to each of its jobs' settings."""

from dataclasses import replace
from importlib import metadata
from typing import Any

from pydantic import TypeAdapter

from cohortrisk.columns import MAIN_FOLD
from cohortrisk.files.delivery import Receipt
from cohortrisk.metrics.catalog import DEFAULT_METRICS
from cohortrisk.models.base import Model
from cohortrisk.study.designs import CrossValidation, LeaveOneSiteOut
from cohortrisk.study.paper import read_paper
from cohortrisk.study.schema import Study
from cohortrisk.study.selection import Selection
from cohortrisk.study.variables import needed_for
from cohortrisk.workflow.fingerprint import LAST_STEPS, code_digest, digest, file_hash, library_versions, write_whole
from cohortrisk.workflow.job_settings import (
    CaseMixJob,
    CheckJob,
    CohortJob,
    EvaluateJob,
    FitJob,
    ImputeJob,
    ModelsJob,
    PublishJob,
    ScoredJob,
)
from cohortrisk.workflow.plan import Cohort, PlannedStudy
from cohortrisk.workflow.workspace import SETTINGS

ENVIRONMENT = {
    # Sums in BLAS depend on its number of threads, so it gets one, and our own code uses the rest.
    **dict.fromkeys(["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"], "1"),
    # Pydantic would otherwise search every installed package for plugins.
    "PYDANTIC_DISABLE_PLUGINS": "1",
}
ALL_FOLDS = "all"
# Below this, starting a job for each fold would take longer than the fits.
_LARGE_STUDY_BYTES = 50_000_000
# Each job that shares an evaluation reads and sorts all the records, which pays only where the rest takes long.
_SCATTERED_STUDY_BYTES, _EVALUATION_JOBS = 500_000_000, 4


def settings_file(script: str, settings: object) -> str:
    """Write a job's settings under a name that changes with them and with the code.

    As a rule's parameter, that name decides reruns, and it keeps users' text out of shell commands.
    """
    text = TypeAdapter(Any).dump_json(settings, indent=1).decode()
    file = SETTINGS / f"{script}-{digest(text, code_digest(with_last_stages=script in LAST_STEPS))}.json"
    if not file.exists():
        write_whole(file, text)
    return str(file)


def cohort(cohort: Cohort) -> CohortJob:
    contents = [file_hash(file, SETTINGS) for file in cohort.delivered_files()]
    return CohortJob(mapping=cohort.mapping, folder=cohort.folder, contents=contents)


def download(cohort: Cohort) -> CohortJob:
    assert cohort.to_download
    return CohortJob(mapping=cohort.to_download, folder=cohort.folder, contents=[])


def simulate(cohort: Cohort) -> str:
    assert cohort.standin
    return file_hash(cohort.standin, SETTINGS)


def assemble(study: Study) -> Selection:
    design = study.applied_design
    read = study.selection_variables
    read += [design.sites] if isinstance(design, LeaveOneSiteOut) else []
    return Selection(
        outcome_sources={name: one.source_of(study.outcome, outcome=True) for name, one in study.cohorts.items()},
        outcome=study.outcome,
        target=replace(study.target, label=study.outcome),  # A new label must not cause a new assembly.
        yes_no_cohorts=study.yes_no_cohorts,
        eligibility=study.eligibility,
        populations=study.populations,
        design=design,
        seed=study.seed,
        competing_as_censoring=study.departures.competing_as_censoring,
        predictors_after_baseline=study.departures.predictors_after_baseline,
        describe_after_baseline=study.describe_after_baseline,
        variables=needed_for(read, study.variables),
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


def check(study: Study) -> CheckJob:
    shared = None
    if study.imputation.method == "multiple" and not study.imputation.copies:
        usable = {name: model for name, model in study.all_models.items() if not study.unmapped_inputs(model)}
        shared = _impute(study, usable, [])
    needed = _models(
        study, study.usable_models, [*study.subgroup_variables, *study.breakdown_variables, *study.imputation.inputs()]
    )
    return CheckJob(
        **dict(needed),
        imputation=study.imputation,
        places=study.breakdown_variables,
        subgroups=study.subgroups,
        sites=study.sites,
        monitor=study.monitor,
        shared_copies=shared,
    )


def learners(study: Study) -> list[str]:
    """The models that get jobs of their own. The others take milliseconds, and are scored together."""
    return [name for name, model in study.all_models.items() if model.learns]


def fold_batches(planned: PlannedStudy) -> dict[str, list[str]]:
    """The folds that each of a model's jobs fits."""
    study = planned.study
    folds = list(dict.fromkeys([*study.applied_design.fold_names(study.population_names), MAIN_FOLD]))
    is_large = planned.delivered_bytes > _LARGE_STUDY_BYTES and not isinstance(study.applied_design, LeaveOneSiteOut)
    return {fold: [fold] for fold in folds} if is_large or len(folds) == 1 else {ALL_FOLDS: folds}


def fit(planned: PlannedStudy, names: list[str], folds: list[str]) -> FitJob:
    study = planned.study
    data = "SIMULATED stand-in data: not for use on patients" if planned.is_simulated else "real data"
    models = {name: study.all_models[name] for name in names}
    censoring = study.censoring_variables if any(model.weighs_censoring for model in models.values()) else None
    return FitJob(
        **dict(_impute(study, models, censoring or [])),
        censoring=censoring,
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


def _scored(study: Study, models: list[str], populations: dict[str, list[str]], also: list[str]) -> ScoredJob:
    read = [*study.subgroup_variables, *study.breakdown_variables, *(study.censoring_variables or []), *also]
    return ScoredJob(
        horizons={name: study.all_models[name].horizons(study.target) for name in models},
        target=study.target,
        populations=populations,
        subgroups=study.subgroups,
        sites=study.sites,
        reference_groups=study.reference_groups,
        censoring=study.censoring_variables,
        variables=needed_for(read, study.variables),
        replicates=study.bootstrap,
        seed=study.seed,
    )


def evaluate(study: Study) -> EvaluateJob:
    models, refitted = study.all_models, learners(study) if study.design.refits else []
    fitted_to_everyone = [] if study.internally_validated else refitted
    cutoffs = [threshold for threshold in study.thresholds if threshold not in study.risk_thresholds]
    steps = [name for name, _ in study.ladder.values()]
    return EvaluateJob(
        **dict(_scored(study, list(models), study.reported_populations, [])),
        monitor=study.monitor,
        metrics=list(dict.fromkeys([*DEFAULT_METRICS, *study.extra_metrics, *(["missed"] if steps else [])])),
        thresholds=study.risk_thresholds,
        categories=study.category_cuts,
        reference_model=study.reference_model,
        compared_with={name: steps[0] for name in steps if name not in study.models},
        scores={name: cutoffs for name, model in models.items() if not model.is_risk},
        fitted_to_scored=list(models) if study.departures.fewer_degrees_of_freedom else fitted_to_everyone,
        recalibrated_here=[name for name, model in models.items() if model.reads_scored_outcomes],
        within_folds=isinstance(study.design, CrossValidation),
        learners=learners(study),
        headline=study.headline_population,
        margin=study.calibration_margin,
        calibration_tests=study.calibration_tests,
        optimism=study.design.optimism or "out_of_bag",
        trained=study.internally_validated,
        refitted=refitted,
    )


def evaluation_jobs(planned: PlannedStudy, asked: int | None) -> int:
    if planned.study.design.refits:
        return 1  # Every job would have to go through all the refits, which is most of the work.
    return asked or (_EVALUATION_JOBS if planned.delivered_bytes > _SCATTERED_STUDY_BYTES else 1)


def case_mix(study: Study) -> CaseMixJob:
    assert study.case_mix
    predictors = study.case_mix.predictors(study.models)
    inputs = [name for names in predictors.values() for name in names]
    scored = _scored(study, list(predictors), study.held_out_populations, inputs)
    return CaseMixJob(**dict(scored), predictors=predictors, age="age" if "age" in study.mapped_variables else None)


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
        paper=read_paper(study.published, planned.path) if study.published else [],
        code={"version": metadata.version("cohortrisk"), "digest": code_digest(with_last_stages=True)},
        libraries=library_versions(),
    )


def owner(planned: PlannedStudy) -> Receipt:
    return Receipt(planned.file_id, planned.is_simulated)
