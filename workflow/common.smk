import os
import re
import shlex
import sys
import time
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from cohortrisk.config.shipped import ROOT
from cohortrisk.errors import problems_as_messages
from cohortrisk.workflow import jobs, terminal, workspace
from cohortrisk.workflow.plan import make_plan

STARTED = time.time()

with problems_as_messages():
    PLAN = make_plan(config, workflow.overwrite_configfiles or [])
    workspace.prepare(PLAN)
    COHORTS = PLAN.cohorts
    DELIVERED = {key: cohort.delivered_files() for key, cohort in COHORTS.items()}

STUDIES = {name: planned.study for name, planned in PLAN.studies.items()}
MADE = {cohort.name: cohort for cohort in COHORTS.values() if cohort.is_made_by_the_run}

# Sums in BLAS depend on the number of threads, so it gets one and our own code uses the rest.
ENVIRONMENT = {"SCRIPTS": ROOT / "scripts", "OPENBLAS_NUM_THREADS": 1, "MKL_NUM_THREADS": 1}
if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    ENVIRONMENT["PYTHONPATH"] = workspace.library_for_conda()
else:
    ENVIRONMENT["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
EXPORTS = " ".join(f"{name}={shlex.quote(str(value))}" for name, value in ENVIRONMENT.items())
shell.prefix("set -euo pipefail; export {EXPORTS} NUMBA_NUM_THREADS=$OMP_NUM_THREADS; ")


wildcard_constraints:
    study="|".join(map(re.escape, STUDIES)),
    cohort="[^/]+",
    model="[^/]+",
    fold="[^/.]+",
    batch=r"\d+",


def study_settings(script):
    """A rule's parameter: the file of settings that the function of the same name in `jobs` makes."""
    return lambda wildcards: jobs.settings_file(script, getattr(jobs, script)(STUDIES[wildcards.study]))


def cohort_settings(script, cohorts):
    return lambda wildcards: jobs.settings_file(script, getattr(jobs, script)(cohorts[wildcards.cohort]))


def fit_settings(wildcards):
    return jobs.settings_file("fit", jobs.fit(PLAN.studies[wildcards.study], wildcards.model))


def refit_settings(wildcards):
    study = PLAN.studies[wildcards.study]
    return jobs.settings_file("refit", jobs.refit(study, wildcards.model, int(wildcards.batch)))


def cohort_files(wildcards):
    """Delivered files count by their content, which is in the job's settings, and not by their dates."""
    cohort = COHORTS[wildcards.cohort]
    if cohort.is_made_by_the_run:
        return str(cohort.folder)
    return [ancient(str(file)) for file in DELIVERED[wildcards.cohort]]


def of_each_cohort(pattern):
    return lambda wildcards: [
        pattern.format(cohort=cohort.key) for cohort in PLAN.studies[wildcards.study].cohorts.values()
    ]


def of_each_fit(pattern):
    """By model, and within a model by fold."""

    def paths(wildcards):
        fits = jobs.collect(STUDIES[wildcards.study])
        return expand(pattern, study=wildcards.study, model=fits["models"], fold=fits["folds"])

    return paths


def refitted_risks(wildcards):
    """By model, and within a model by batch. Only the optimism design has any."""
    settings = jobs.evaluate(STUDIES[wildcards.study])
    return expand(
        rules.refit_model.output.risks,
        study=wildcards.study,
        model=settings["learning_models"],
        batch=range(settings["batches"]),
    )


def passed_checks(wildcards):
    """No fit starts before the checks pass, but checking again is no reason to fit again."""
    if STUDIES[wildcards.study].fits_something:
        return [ancient(path) for path in expand(rules.check_records.output.passed, study=wildcards.study)]
    return []


def fit_threads(wildcards):
    return 8 if STUDIES[wildcards.study].model_named(wildcards.model).uses_threads else 1


def scaled(base, per_input_mb):
    """A resource that grows with the input, and doubles at each retry."""
    return lambda wildcards, input, attempt: int((base + per_input_mb * input.size_mb) * 2 ** (attempt - 1))
