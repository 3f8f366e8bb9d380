import gc
import logging
import re
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from snakemake.io import is_flagged

from cohortrisk.errors import print_in_utf8, problems_as_messages
from cohortrisk.models.predictors import Learner
from cohortrisk.phrases import SIMULATED_WARNING
from cohortrisk.workflow import jobs, terminal, workspace
from cohortrisk.workflow.plan import make_plan

STARTED = time.time()
print_in_utf8()
gc.freeze()  # Spares the collector the libraries' objects, above all at exit.
# On a full disk, each line that Snakemake fails to log would print a traceback.
logging.raiseExceptions = False

with problems_as_messages():
    PLAN = make_plan(config, workflow.overwrite_configfiles or [])
    if workflow.is_main_process:
        workspace.inspect(PLAN)
    COHORTS = PLAN.cohorts
    DELIVERED = {key: cohort.delivered_files() for key, cohort in COHORTS.items()}
    PUBLISHING = {name: jobs.publish(planned) for name, planned in PLAN.studies.items()}

STUDIES = {name: planned.study for name, planned in PLAN.studies.items()}
MADE = {cohort.folder.name: cohort for cohort in COHORTS.values() if cohort.is_made_by_the_run}


wildcard_constraints:
    study="|".join(map(re.escape, STUDIES)),
    cohort="[^/]+",
    model="[^/]+",
    fold="[^/.]+",
    batch=r"\d+",
    number=r"\d+",
    jobs=r"\d+",


def study_settings(script, make):
    """A rule's parameter: a script's settings for a study."""
    return lambda wildcards: jobs.settings_of(script, make(PLAN.studies[wildcards.study]))


def cohort_settings(script, make, cohorts):
    return lambda wildcards: jobs.settings_of(script, make(cohorts[wildcards.cohort]))


def fit_settings(wildcards):
    planned = PLAN.studies[wildcards.study]
    return jobs.settings_of("fit", jobs.fit(planned, [wildcards.model], jobs.fold_batches(planned)[wildcards.fold]))


def refit_settings(wildcards):
    study = PLAN.studies[wildcards.study]
    return jobs.settings_of("refit", jobs.refit(study, wildcards.model, int(wildcards.batch)))


def cohort_files(wildcards):
    """Delivered files count by their content, which is in the job's settings, and not by their dates."""
    cohort = COHORTS[wildcards.cohort]
    if cohort.is_made_by_the_run:
        return cohort.folder.as_posix()
    # Snakemake would take braces in a path for a wildcard.
    return [ancient(path) for path in map(str, DELIVERED[wildcards.cohort]) if "{" not in path]


def of_each_cohort(pattern):
    return lambda wildcards: [
        pattern.format(cohort=cohort.key) for cohort in PLAN.studies[wildcards.study].cohorts.values()
    ]


def each_fit(wildcards):
    planned = PLAN.studies[wildcards.study]
    models, batches = jobs.learners(planned.study), list(jobs.fold_batches(planned))
    return expand(rules.fit_model.output.folder, study=wildcards.study, model=models, fold=batches)


def case_mix_if_asked(wildcards):
    return expand(rules.split_gaps.output.tables, study=wildcards.study) if STUDIES[wildcards.study].case_mix else []


def refitted_risks(wildcards):
    """By model, and within a model by batch."""
    study = STUDIES[wildcards.study]
    batches = range(len(study.design.refits.batches)) if study.design.refits else []
    return expand(rules.refit_model.output.risks, study=wildcards.study, model=jobs.learners(study), batch=batches)


def evaluation_shares(wildcards):
    """None where one job does it all."""
    count = jobs.evaluation_jobs(PLAN.studies[wildcards.study], PLAN.evaluation_jobs)
    numbers = range(1, count + 1) if count > 1 else []
    return expand(rules.evaluate_share.output.share, study=wildcards.study, number=numbers, jobs=count)


def outputs_of_every_step(study):
    """Each output of each job behind a study's report."""
    wildcards = SimpleNamespace(study=study)
    once = [
        rules.assemble_study,
        rules.check_study,
        rules.collect_predictions,
        rules.evaluate_models,
        rules.publish_results,
    ]
    once += (
        [rules.write_exact_tables, rules.write_exact_report, rules.deliver_exact_report] if PLAN.exact_report else []
    )
    paths = expand([path for rule in once for path in rule.output if not is_flagged(path, "temp")], study=study)
    for pattern in rules.harmonize_cohort.output:
        paths += of_each_cohort(pattern)(wildcards)
    cohorts = PLAN.studies[study].cohorts.values()
    made = [cohort.folder.as_posix() for cohort in cohorts if cohort.is_made_by_the_run]
    return [*paths, *made, *each_fit(wildcards), *refitted_risks(wildcards), *case_mix_if_asked(wildcards)]


def simulated_warning(wildcards):
    return SIMULATED_WARNING if PLAN.studies[wildcards.study].is_simulated else ""


def fit_threads(wildcards, input):
    """A small forest spends most of its job on imports, while a second core could fit another model."""
    records = Path(input.records)  # Snakemake asks again once it exists.
    is_parallel = STUDIES[wildcards.study].all_models[wildcards.model].uses_threads and records.exists()
    return min(1 + records.stat().st_size // 2_000_000, 8) if is_parallel else 1


def fit_priority(wildcards):
    """Slow fits start first, and quick ones fill the other cores."""
    return sum(isinstance(part, Learner) for part in STUDIES[wildcards.study].all_models[wildcards.model].parts())


def scaled(base, per_input_mb):
    """A resource that grows with the input, and doubles at each retry."""
    return lambda wildcards, input, attempt: int((base + per_input_mb * input.size_mb) * 2 ** (attempt - 1))


def harmonizing_memory(wildcards, input, attempt):
    """Long tables are filtered as they are read, so beyond some size the files say little about the need."""
    return min(scaled(2000, 12)(wildcards, input, 1), 16_000) * 2 ** (attempt - 1)
