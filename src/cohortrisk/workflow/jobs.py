"""Each job's own settings. A job reruns when they or its code change, so they hold nothing else."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic import TypeAdapter

from cohortrisk import sql
from cohortrisk.columns import EVERYONE, HELD_OUT
from cohortrisk.config.shipped import ROOT
from cohortrisk.job import JobSettings
from cohortrisk.metrics.catalog import DEFAULT_METRICS
from cohortrisk.study.designs import CrossValidation, External, Optimism
from cohortrisk.study.sample import CohortInSample, Sample
from cohortrisk.study.schema import Study
from cohortrisk.study.variables import needed_for
from cohortrisk.workflow.fingerprint import code_digest, digest, file_hash, write_whole
from cohortrisk.workflow.plan import Cohort, PlannedStudy
from cohortrisk.workflow.workspace import SETTINGS

ENVIRONMENT = {
    # Sums in BLAS depend on its number of threads, so it gets one, and our own code uses the rest.
    **dict.fromkeys(["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"], "1"),
    # Pydantic would otherwise search every installed package for plugins.
    "PYDANTIC_DISABLE_PLUGINS": "1",
}
_ANYTHING: TypeAdapter[Any] = TypeAdapter(Any)


def settings_file(script: str, settings: JobSettings) -> str:
    """Write a job's settings under a name that changes with them and with the script's code.

    As a rule's parameter, that name decides reruns, and it keeps users' text out of shell commands.
    """
    text = json.dumps(_ANYTHING.dump_python(settings, mode="json"), indent=1)
    file = SETTINGS / f"{script}-{digest(text, code_digest(ROOT / 'scripts' / f'{script}.py'))}.json"
    if not file.exists():
        write_whole(file, text)
    return str(file)


def _derived(study: Study, names: Iterable[str]) -> JobSettings:
    return {"variables": needed_for(names, study.variables)}


def simulate(cohort: Cohort) -> JobSettings:
    assert cohort.standin
    return {"definition": file_hash(cohort.standin, SETTINGS)}


def owner(planned: PlannedStudy) -> JobSettings:
    return {"study_file_id": planned.file_id, "simulated": planned.is_simulated}


def download(cohort: Cohort) -> JobSettings:
    return {"mapping": cohort.mapping}


def harmonize(cohort: Cohort) -> JobSettings:
    hashes = [file_hash(file, SETTINGS) for file in cohort.delivered_files()]
    return {"mapping": cohort.mapping, "folder": cohort.folder, "contents": hashes}


def sample_of(study: Study) -> Sample:
    conditions = [step.keep for step in study.eligibility] + [part.where for part in study.populations.values()]
    cohorts = {
        name: CohortInSample(
            outcome_source=mapping.source_of(study.outcome, outcome=True),
            is_yes_no=mapping.outcomes[study.outcome].is_yes_no,
        )
        for name, mapping in study.cohorts.items()
    }
    return Sample(
        cohorts=cohorts,
        outcome=study.outcome,
        horizon=study.horizon,
        eligibility=study.eligibility,
        populations=study.populations,
        design=study.design,
        seed=study.seed,
        competing_as_censoring=study.departures.competing_as_censoring,
        predictors_after_baseline=study.departures.predictors_after_baseline,
        **_derived(study, (name for condition in conditions for name in sql.parse(condition).names)),
    )


def assemble(study: Study) -> JobSettings:
    return {"sample": sample_of(study)}


def check(study: Study) -> JobSettings:
    inputs = [name for model in study.usable_models.values() for name in model.inputs()]
    return {
        "models": study.usable_models,
        "horizon": study.horizon,
        "subgroups": study.subgroups,
        "sources": {name: study.source_of(name) for name in sorted(inputs)},
        **_derived(study, [*inputs, *study.subgroup_variables]),
    }


def fit(planned: PlannedStudy, name: str) -> JobSettings:
    study = planned.study
    model = study.model_named(name)
    data = "SIMULATED stand-in data: not for use on patients" if planned.is_simulated else "real data"
    return {
        "name": name,
        "model": model,
        "unmapped": study.unmapped_inputs(model),
        "chart": study.risk_chart,
        "imputation": study.imputation,
        "horizon": study.horizon,
        "seed": study.seed,
        "min_cell": study.min_cell,
        "outcome": study.outcome_label,
        "source": f"Fitted by the cohortrisk study '{planned.name}' to {data}.",
        "sources": {variable: study.source_of(variable) for variable in sorted(model.inputs())},
        **_derived(study, [*model.inputs(), *study.imputation.inputs()]),
    }


def refit(planned: PlannedStudy, name: str, batch: int) -> JobSettings:
    design = planned.study.design
    assert isinstance(design, Optimism)
    return fit(planned, name) | {"replicates": [number + 1 for number in design.batches[batch]]}


def marker(planned: PlannedStudy) -> JobSettings:
    fits = [fit(planned, name) for name, model in planned.study.models.items() if model.kind == "logistic"]
    return {"marker": planned.study.marker, "fits": fits, "simulated": planned.is_simulated}


def collect(study: Study) -> JobSettings:
    return {"models": list(study.models), "folds": study.design.fold_names(study.population_names)}


def reported_populations(study: Study) -> dict[str, list[str]]:
    """Each population of the results, with the cohorts or parts of cohorts that it is made of."""
    reported = {name: [name] for name in study.population_names}
    if isinstance(study.design, External) and len(tested := study.populations_in(study.design.test)) > 1:
        reported[HELD_OUT] = tested
    return reported | {EVERYONE: study.population_names}


def evaluate(study: Study) -> JobSettings:
    fewer_degrees = study.departures.fewer_degrees_of_freedom
    risk_thresholds = [threshold for threshold in study.thresholds if 0 < threshold < 1]
    cutoffs = [threshold for threshold in study.thresholds if threshold not in risk_thresholds]
    fitted_to_all = isinstance(study.design, Optimism)
    return {
        "models": list(study.models),
        "populations": reported_populations(study),
        "within_folds": isinstance(study.design, CrossValidation),
        "batches": len(study.design.batches) if isinstance(study.design, Optimism) else 0,
        "learning_models": [name for name, model in study.models.items() if model.learns],
        "options": {
            "horizon": study.horizon,
            "subgroups": study.subgroups,
            "metrics": list(dict.fromkeys([*DEFAULT_METRICS, *study.extra_metrics])),
            "thresholds": risk_thresholds,
            "categories": sorted(set(study.risk_categories)) or None,
            "replicates": study.bootstrap,
            "seed": study.seed,
            "reference_groups": study.reference_groups,
            "reference_model": study.reference_model,
            "scores": {name: cutoffs for name, model in study.models.items() if not model.is_risk},
            "fitted_to_scored": [
                name for name, model in study.models.items() if fewer_degrees or (fitted_to_all and model.learns)
            ],
        },
        **_derived(study, study.subgroup_variables),
    }
