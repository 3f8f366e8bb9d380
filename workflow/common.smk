import gc
import logging
import re
import shlex
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from snakemake.settings.types import DeploymentMethod

from cohortrisk.config.shipped import ROOT
from cohortrisk.errors import problems_as_messages
from cohortrisk.models.predictors import Learner
from cohortrisk.study.designs import MAIN_FOLD
from cohortrisk.workflow import explaining, jobs, launch, preloader, preloading, publishing, terminal, workspace
from cohortrisk.workflow.plan import make_plan

STARTED = time.time()
gc.freeze()  # Spares the collector the libraries' objects, above all at exit.
# On a full disk, each line that Snakemake fails to log would print a traceback.
logging.raiseExceptions = False

with problems_as_messages():
    PLAN = make_plan(config, workflow.overwrite_configfiles or [])
    if workflow.is_main_process:
        workspace.prepare(PLAN)
    COHORTS = PLAN.cohorts
    DELIVERED = {key: cohort.delivered_files() for key, cohort in COHORTS.items()}
    PUBLISHING = {name: publishing.publish(planned) for name, planned in PLAN.studies.items()}

STUDIES = {name: planned.study for name, planned in PLAN.studies.items()}
MADE = {cohort.name: cohort for cohort in COHORTS.values() if cohort.is_made_by_the_run}

# Jobs run in their conda environment if there is one, and else in Snakemake's own, active or not.
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
if USES_CONDA:
    INTERPRETER = f"PYTHONPATH={shlex.quote(str(workspace.library_for_conda()))}"
else:
    INTERPRETER = f"PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH"
VARIABLES = " ".join(f"{name}={value}" for name, value in jobs.ENVIRONMENT.items())
LAUNCH, SCRIPTS = launch.__file__, ROOT / "scripts"
shell.prefix(
    "set -euo pipefail; export {INTERPRETER} {VARIABLES}; "
    'launch() {{ python -IS {LAUNCH:q} {SCRIPTS:q}/"$1".py "${{@:2}}"; }}; '
)


wildcard_constraints:
    study="|".join(map(re.escape, STUDIES)),
    cohort="[^/]+",
    model="[^/]+",
    fold="[^/.]+",
    batch=r"\d+",


def start_preloader():
    """Only where jobs share Snakemake's machine and environment, and where forking is safe."""
    if workflow.local_exec and not USES_CONDA and sys.platform == "linux":
        to_run = [
            job for level in workflow.dag.toposorted() for job in level if job.is_shell and workflow.dag.needrun(job)
        ]
        fits = [job.wildcards for job in to_run if job.wildcards.get("model")]
        scripts = [job.rule.shellcmd.split()[1] for job in to_run]
        models = [STUDIES[fit.study].model_named(fit.model) for fit in fits]
        preloader.start(preloading.module_groups(scripts, models), jobs.ENVIRONMENT)


def study_settings(script, settings_of):
    """A rule's parameter: the file that holds a script's settings for a study."""
    return lambda wildcards: jobs.settings_file(script, settings_of(STUDIES[wildcards.study]))


def cohort_settings(script, settings_of, cohorts):
    return lambda wildcards: jobs.settings_file(script, settings_of(cohorts[wildcards.cohort]))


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
    # Snakemake would take braces in a path for a wildcard.
    return [ancient(path) for path in map(str, DELIVERED[wildcards.cohort]) if "{" not in path]


def of_each_cohort(pattern):
    return lambda wildcards: [
        pattern.format(cohort=cohort.key) for cohort in PLAN.studies[wildcards.study].cohorts.values()
    ]


def of_each_fit(pattern, fits_of=jobs.collect, also=()):
    """By model, and within a model by fold: those that are evaluated, and those in `also`."""

    def paths(wildcards):
        fits = fits_of(STUDIES[wildcards.study])
        folds = list(dict.fromkeys([*fits["folds"], *also]))
        return expand(pattern, study=wildcards.study, model=fits["models"], fold=folds)

    return paths


def if_asked(key, pattern):
    """An input only for a study that has this key."""
    return lambda wildcards: expand(pattern, study=wildcards.study) if getattr(STUDIES[wildcards.study], key) else []


def refitted_risks(wildcards):
    """By model, and within a model by batch. Only the optimism design has any."""
    settings = jobs.evaluate(STUDIES[wildcards.study])
    return expand(
        rules.refit_model.output.risks,
        study=wildcards.study,
        model=settings["learning_models"],
        batch=range(settings["batches"]),
    )


def outputs_of_every_step(study):
    """Each output of each job behind a study's report."""
    wildcards = SimpleNamespace(study=study)
    once = [rules.assemble_study, rules.collect_predictions, rules.evaluate_models, rules.publish_results]
    paths = expand([path for rule in once for path in rule.output], study=study)
    for pattern in rules.harmonize_cohort.output:
        paths += of_each_cohort(pattern)(wildcards)
    for pattern in rules.fit_model.output:
        paths += of_each_fit(pattern, also=[MAIN_FOLD])(wildcards)
    made = [str(cohort.folder) for cohort in PLAN.studies[study].cohorts.values() if cohort.is_made_by_the_run]
    return [*paths, *made, *refitted_risks(wildcards)]


def check_settings(wildcards, input):
    """Assembly checks every model against the records, so that bad data stops a run before any fit.

    A changed model checks itself, and must not cause the others to be refitted. Snakemake does not rerun a job for
    a parameter that takes `input`.
    """
    return jobs.settings_file("assemble", jobs.check(STUDIES[wildcards.study]))


def fit_threads(wildcards, input):
    """A small forest spends most of its job on imports, while a second core could fit another model."""
    records = Path(input.records)  # Snakemake asks again once it exists.
    is_parallel = STUDIES[wildcards.study].model_named(wildcards.model).uses_threads and records.exists()
    return min(1 + records.stat().st_size // 2_000_000, 8) if is_parallel else 1


def fit_priority(wildcards):
    """Slow fits start first, and quick ones fill the other cores."""
    return sum(isinstance(part, Learner) for part in STUDIES[wildcards.study].model_named(wildcards.model).parts())


def scaled(base, per_input_mb):
    """A resource that grows with the input, and doubles at each retry."""
    return lambda wildcards, input, attempt: int((base + per_input_mb * input.size_mb) * 2 ** (attempt - 1))
