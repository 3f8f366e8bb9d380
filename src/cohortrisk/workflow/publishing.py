"""The publishing job's settings, with all that the results say about the study itself."""

from importlib import metadata
from pathlib import Path
from typing import Any

from cohortrisk import columns, sql
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.columns import EVERYONE, HELD_OUT
from cohortrisk.config import shipped
from cohortrisk.errors import InputError
from cohortrisk.job import JobSettings
from cohortrisk.phrases import capitalized
from cohortrisk.publish import notes
from cohortrisk.publish.paper import read_paper
from cohortrisk.publish.redaction import about_ids, redacted
from cohortrisk.study.designs import External, LeaveOneCohortOut
from cohortrisk.study.schema import Study
from cohortrisk.study.variables import Derived, needed_for
from cohortrisk.workflow import explaining
from cohortrisk.workflow.fingerprint import code_digest, digest, library_versions
from cohortrisk.workflow.jobs import reported_populations
from cohortrisk.workflow.plan import PlannedStudy


def publish(planned: PlannedStudy) -> JobSettings:
    study = planned.study
    paper = read_paper(study.published, planned.path) if study.published else []
    inputs = [name for model in study.models.values() for name in model.inputs()]
    in_paper = [row["variable"] for row in paper if not row["model"]]
    # A paper may describe a model's term, such as ln(cac + 1).
    terms = {text: Derived(sql=text) for text in in_paper if text not in study.variables and _is_term(text, inputs)}
    derived = needed_for([*inputs, *study.subgroup_variables, *in_paper], study.variables | terms)
    private = about_ids(study.model_dump(), _id_columns(study))
    wording = redacted(_wording(planned), private)
    return {
        "study": wording,
        "explanations": explaining.publish(study, wording["models"]),
        "provenance": redacted(_provenance(planned), private),
        "about_ids": private,
        "subgroups": study.subgroups,
        "labels": study.labels,
        "variables": derived,
        "described": [*study.mapped_variables, *derived],
        "published": paper,
        "exams": {cohort: mapping.exam_names for cohort, mapping in study.cohorts.items()},
        "other_outcomes": {cohort: other_outcomes(mapping, study.outcome) for cohort, mapping in study.cohorts.items()},
        "sources": {
            cohort: {name: mapping.source_of(name) for name in mapping.variable_names}
            | {columns.STATUS: mapping.source_of(study.outcome, outcome=True)}
            for cohort, mapping in study.cohorts.items()
        },
    }


def headline_population(study: Study) -> str:
    """Where every model is scored."""
    if not isinstance(study.design, External):
        return EVERYONE
    tested = study.populations_in(study.design.test)
    return tested[0] if len(tested) == 1 else HELD_OUT


def _is_term(text: str, inputs: list[str]) -> bool:
    try:
        return text not in inputs and set(sql.parse(text).names) <= set(inputs)
    except InputError:
        return False


def other_outcomes(mapping: Mapping, outcome: str) -> list[str]:
    """The flow leaves out their counts. Under a name that a table or variable shares, it cannot tell whose they are."""
    return sorted(mapping.outcomes.keys() - {outcome, *mapping.all_tables, *mapping.variable_names})


def _id_columns(study: Study) -> list[str]:
    parts = [part for mapping in study.cohorts.values() for part in (mapping, *mapping.all_tables.values())]
    return sorted({columns.ID, *(name for part in parts for name in part.id)})


def _provenance(planned: PlannedStudy) -> dict[str, Any]:
    resolved = planned.study.model_dump()
    resolved |= {key: Path(resolved[key]) for key in ("extends", "published") if resolved[key]}
    scripts = sorted((shipped.ROOT / "scripts").glob("*.py"))
    return {
        "study_file_id": planned.file_id,
        "simulated": planned.is_simulated,
        "note": notes.SIMULATED * planned.is_simulated,
        "seed": planned.study.seed,
        "code": {"version": metadata.version("cohortrisk"), "digest": digest(*map(code_digest, scripts))},
        "libraries": library_versions(),
        "study": resolved,
    }


def _wording(planned: PlannedStudy) -> dict[str, Any]:
    study = planned.study
    mappings = study.cohorts.values()
    outcomes = [mapping.outcomes[study.outcome] for mapping in mappings]
    cohorts = {name: _label(study, name, mapping.label) for name, mapping in study.cohorts.items()}
    models = {name: _model(study, name) for name in study.models}
    departing: dict[str, list[str]] = {}
    for name, model in study.models.items():
        for sentence in dict.fromkeys(model.departures()):
            departing.setdefault(sentence, []).append(models[name]["label"])
    departures = [*study.departures.sentences(), *study.imputation.departures()]
    departures += [f"{'; '.join(labels)}: {sentence}" for sentence, labels in departing.items()]
    return {
        "name": planned.name,
        "title": study.title or planned.name,
        "simulated": planned.is_simulated,
        "outcome": {
            "name": study.outcome,
            "label": study.outcome_label,
            "has_competing": any(outcome.has_competing for outcome in outcomes)
            and not study.departures.competing_as_censoring,
            "is_yes_no": study.is_yes_no,
        },
        "horizon": study.horizon,
        "horizon_label": _duration(study.horizon),
        "headline_population": headline_population(study),
        "populations": _populations(study, cohorts),
        "cohorts": cohorts,
        "models": models,
        "reference_model": study.first_model,
        "comparisons": [pair.model_dump() for pair in study.comparisons],
        "reference_groups": study.reference_groups,
        "design": {"kind": study.design.kind, "description": study.design.describe()},
        "imputation": study.imputation.describe(),
        "eligibility": [step.label or step.keep for step in study.eligibility],
        "departures": list(dict.fromkeys(departures)),
        "notes": study.cautions,
        "thresholds": study.thresholds,
        "risk_categories": sorted(set(study.risk_categories)),
        "risk_chart": study.risk_chart and study.risk_chart.model_dump(),
        "marker": study.marker and study.marker.wording(),
        "replicates": study.bootstrap,
        "min_cell": study.min_cell,
        "seed": study.seed,
        "weighted": any(mapping.weight for mapping in mappings),
        "clustered": any(mapping.cluster or mapping.stratum for mapping in mappings),
        "published": study.published and Path(study.published).stem,
    }


def _label(study: Study, name: str, default: str | None = None) -> str:
    return study.labels.get(name) or default or capitalized(name.replace("_", " "))


def _duration(years: float) -> str:
    """In the largest unit that makes it a whole number."""
    if not years:
        return ""
    amounts = {"year": years, "month": years * 12, "day": years * columns.DAYS_PER_YEAR}
    whole = (unit for unit, amount in amounts.items() if abs(amount - round(amount)) < 1e-6 and amount > 0.5)
    unit = next(whole, "year")
    amount = f"{amounts[unit]:.4g}"
    return f"{amount} {unit}{'s' * (amount != '1')}"


def _populations(study: Study, cohorts: dict[str, str]) -> dict[str, dict[str, Any]]:
    design = study.design
    roles = dict.fromkeys(study.population_names, "held_out" if isinstance(design, LeaveOneCohortOut) else "scored")
    if isinstance(design, External):
        roles |= dict.fromkeys(study.populations_in(design.train), "training")
        roles |= dict.fromkeys([*study.populations_in(design.test), HELD_OUT], "held_out")
    defaults = cohorts | {HELD_OUT: "Held-out populations together", EVERYONE: "All populations together"}
    if len(study.population_names) == 1:
        defaults[EVERYONE] = _label(study, study.population_names[0], defaults.get(study.population_names[0]))
    return {
        name: {"label": _label(study, name, defaults.get(name)), "role": roles.get(name, "pooled"), "parts": parts}
        for name, parts in reported_populations(study).items()
    }


def _model(study: Study, name: str) -> dict[str, Any]:
    model = study.models[name]
    equation = getattr(model, "equation", None)
    labels = [getattr(getattr(other, "equation", None), "label", None) for other in study.models.values()]
    own_label = equation.label if equation and labels.count(equation.label) == 1 else None
    return {
        "label": model.label or _label(study, name, own_label),
        "kind": model.kind,
        "description": model.describe(),
        "is_risk": model.is_risk,
        "learns": model.learns,
        "wraps": next(
            (key for part in model.parts()[1:] for key, other in study.models.items() if other == part), None
        ),
        "inputs": model.inputs(),
    }
