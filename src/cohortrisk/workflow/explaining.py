"""Settings of the jobs that run only for a study with `case_mix` or `repairs`, and for publishing what explains."""

from typing import Any

from cohortrisk.job import JobSettings
from cohortrisk.study.designs import External, LeaveOneCohortOut
from cohortrisk.study.schema import Study
from cohortrisk.study.variables import needed_for
from cohortrisk.workflow import jobs

# Suppression rebuilds the rates at a threshold from `observed`, `fnr` and `fpr`.
REPAIR_METRICS = [
    *("uno_c", "observed", "oe_ratio", "calibration_slope", "ici"),
    *("flagged", "fnr", "fpr", "missed", "net_benefit"),
]


def _held_out(study: Study) -> dict[str, list[str]]:
    reported = jobs.reported_populations(study)
    if not isinstance(study.design, External):
        return reported
    tested = set(study.populations_in(study.design.test))
    return {name: parts for name, parts in reported.items() if tested.issuperset(parts)}


def case_mix(study: Study) -> JobSettings:
    assert study.case_mix
    predictors = study.case_mix.predictors(study.models)
    age = "age" if "age" in study.mapped_variables else None
    inputs = sorted(set(filter(None, [age])).union(*predictors.values()))
    shared = jobs.evaluate(study)["options"]
    options = {key: shared[key] for key in ("horizon", "subgroups", "reference_groups", "replicates", "seed")}
    return {
        "models": list(predictors),
        "populations": _held_out(study),
        "inputs": inputs,
        "variables": needed_for([*inputs, *study.subgroup_variables], study.variables),
        "options": options | {"predictors": predictors, "age": age},
    }


def collect_repairs(study: Study) -> JobSettings:
    return jobs.collect(study) | {"models": list(dict.fromkeys(name for name, _ in study.ladder.values()))}


def evaluate_repairs(study: Study) -> JobSettings:
    """Apart from the study's own models, so that these are compared in few metrics and with each other alone."""
    assert study.repairs
    settings, by = jobs.evaluate(study), study.repairs.groups(study.subgroups)
    options = {key: settings["options"][key] for key in ("horizon", "thresholds", "replicates", "seed")}
    return settings | {
        "models": collect_repairs(study)["models"],
        "populations": _held_out(study),
        "options": options | {"subgroups": [by] if by else [], "metrics": REPAIR_METRICS, "detail": False},
    }


def publish(study: Study, models: dict[str, dict[str, Any]]) -> JobSettings:
    repairs = study.repairs
    refit = repairs and repairs.refit and models[repairs.refit]["label"]
    labels = {
        "none": "No repair",
        "level": "Level",
        "slope": "Level and slope",
        "level_by_group": "Level, by group",
        "slope_by_group": "Level and slope, by group",
        "refit": f"Refit ({refit or 'Cox'})",
    }
    return {
        "precision": study.precision,
        "cohorts": study.population_names if isinstance(study.design, LeaveOneCohortOut) else [],
        "by": repairs.groups(study.subgroups) if repairs else [],
        "repaired": repairs and repairs.model,
        "steps": [{"model": name, "step": step, "label": labels[step]} for step, (name, _) in study.ladder.items()],
    }
