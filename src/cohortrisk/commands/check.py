"""`cohortrisk check`: every problem with a study's data, and who is in it, without fitting anything."""

from math import isnan
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from cohortrisk import columns
from cohortrisk.cohorts.concepts import names_of
from cohortrisk.cohorts.harmonize import Harmonized, PartlyHarmonized, harmonize
from cohortrisk.cohorts.problems import PassedOver, ProblemList
from cohortrisk.cohorts.sources import public_files
from cohortrisk.errors import InputError
from cohortrisk.groups import UNKNOWN, subgroup_key
from cohortrisk.metrics.observed import reverse_kaplan_meier
from cohortrisk.metrics.states import COMPETING, EVENT
from cohortrisk.phrases import SIMULATED_WARNING, listed, plural
from cohortrisk.simulate.write import write_standin
from cohortrisk.study.assemble import assemble
from cohortrisk.study.checks import check_can_be_imputed, check_models, scale_problems
from cohortrisk.study.schema import Study
from cohortrisk.study.variables import with_derived
from cohortrisk.target import PER_YEAR, Horizon
from cohortrisk.workflow import jobs
from cohortrisk.workflow.job_inputs import check_rules, with_checked_groups
from cohortrisk.workflow.job_settings import CheckJob
from cohortrisk.workflow.plan import Cohort, PlannedStudy, make_plan
from cohortrisk.workflow.terminal import aligned

_MOST_CONCEPTS_SHOWN = 10


def check(study: str, data: list[str]) -> None:
    if malformed := [entry for entry in data if "=" not in entry]:
        raise InputError(f"Write `--data {malformed[0]}` as COHORT=DIR.")
    folders = dict(entry.split("=", 1) for entry in data)
    # Nothing is fitted, so no class of the study's is loaded.
    (planned,) = make_plan({"studies": study, "data": folders, "allow_code": True}).studies.values()
    checks = jobs.check(planned.study)
    records, flow = _assemble(planned, checks)
    records = with_derived(records, checks.variables)

    findings = ProblemList()
    with findings.collecting():
        check_models(records, checks.models, checks.target, checks.sources)
    with findings.collecting():
        check_can_be_imputed(records, checks.models, checks.imputation, checks.variables, checks.sources, checks.places)
    with findings.collecting():
        check_rules(checks, records)
    with findings.collecting():
        grouped = with_checked_groups(checks, records)
        summary = _by_subgroup(
            grouped[grouped[columns.OUTCOME_IS] == 0] if columns.OUTCOME_IS in grouped else grouped, planned.study
        )
        print(*([SIMULATED_WARNING] if planned.is_simulated else []), flow, f"{summary}\n", sep="\n\n")
    findings.stop_if_any()
    verdict = "No problems found in the data. These counts are exact, so share results/ and not this text."
    print(*planned.study.cautions, verdict, sep="\n")


def _assemble(planned: PlannedStudy, checks: CheckJob) -> tuple[pd.DataFrame, str]:
    """The eligible records, and a text on what was changed or left out on the way."""
    findings = ProblemList()
    tables, changes = {}, []
    for name, cohort in planned.cohorts.items():
        with findings.collecting():
            passed_over: PassedOver = {}
            try:
                tables[name], counts = _harmonize(cohort, passed_over)
            except PartlyHarmonized as error:
                tables[name] = error.table
                raise
            counts = counts[~counts["variable"].isin(cohort.mapping.other_outcomes(planned.study.outcome))]
            totals = counts.groupby(["variable", "step"], sort=False)["count"].sum()
            changes += [
                f"{name}: {step} ({variable}): {count:,}" for variable, step, count in totals.reset_index().to_numpy()
            ]
            changes += _commonest_concepts(name, cohort, passed_over)
    if not findings.problems:
        with findings.collecting():
            # Deaths are not losses to follow-up, even where the study censors them.
            sample = jobs.selection(planned.study).model_copy(update={"competing_as_censoring": False})
            assembled = assemble(tables, sample)
    if findings.problems:
        for table in tables.values():
            findings.problems += scale_problems(table, checks.models, checks.sources)
    findings.stop_if_any()
    steps = assembled.flow.drop(columns="people")
    flow = aligned([list(steps.columns), *steps.to_numpy()])
    return assembled.records, "\n".join([*changes, "", flow]) if changes else flow


def _commonest_concepts(name: str, cohort: Cohort, passed_over: PassedOver) -> list[str]:
    """No concept set is complete, and someone who knows the site may see what one lacks."""
    index_table = cohort.mapping.baseline and cohort.mapping.baseline.table
    shown = {
        table: sorted(rows.items(), key=lambda item: (-item[1], item[0]))[:_MOST_CONCEPTS_SHOWN]
        for table, rows in passed_over.items()
        if rows and table != index_table
    }
    names = names_of({concept for found in shown.values() for concept, _ in found}, cohort.mapping, cohort.folder)
    lines = []
    for table, found in shown.items():
        lines.append(f"{name}: Commonest of the {len(passed_over[table]):,} concepts passed over in {table}:")
        lines += [
            f"  {concept:>10}  {plural(rows, 'row'):>16}  {' '.join(names.get(concept, '').split())}".rstrip()
            for concept, rows in found
        ]
    return [*lines, "If one belongs to a variable or an outcome, add it to that concept set."] if lines else []


def _harmonize(cohort: Cohort, passed_over: PassedOver) -> Harmonized:
    if cohort.standin:
        with TemporaryDirectory() as folder:
            write_standin(cohort.standin, Path(folder))
            return harmonize(cohort.mapping, Path(folder))
    if cohort.to_download:
        from cohortrisk.cohorts.download import download_to_cache

        return harmonize(cohort.mapping, download_to_cache(cohort.to_download, public_files(cohort.mapping)))
    return harmonize(cohort.mapping, cohort.folder, passed_over=passed_over)


def _by_subgroup(records: pd.DataFrame, study: Study) -> str:
    inputs = dict.fromkeys(name for model in study.usable_models.values() for name in model.inputs())
    is_missing = pd.DataFrame({name: records[name].isna() for name in inputs}, records.index)
    follow_up, horizon = records.filter([columns.PERSON, columns.TIME, columns.STATUS]), study.target.main_horizon
    timed = ["competing", f"median {_unit_for(horizon)}", "lost to follow-up"] if horizon else []
    lines = [
        ["subgroup", "people", "records", "events", *timed, "missing"],
        [columns.EVERYONE, *_follow_up(follow_up, horizon), _most_missing(is_missing)],
    ]
    small = [columns.EVERYONE] if _is_small(follow_up, horizon, study.min_cell) else []
    shown = ([[columns.POPULATION]] if len(study.population_names) > 1 else []) + study.subgroups
    fitted = (name for model in study.usable_models.values() if model.learns for name in model.inputs())
    predictors = [name for name in fitted if records[name].dtype == "category" and not records[name].hasnans]
    others = [[name] for name in (study.sites, study.monitor and columns.PERIOD, *predictors) if name]
    for names in dict.fromkeys(map(tuple, [*shown, *others])):
        for levels, rows in follow_up.groupby([records[name] for name in names], observed=True, dropna=False):
            known = (
                UNKNOWN if is_missing else str(level)
                for level, is_missing in zip(levels, pd.Index(levels).isna(), strict=True)
            )
            key = subgroup_key({name.lstrip("_"): level for name, level in zip(names, known, strict=True)})
            if list(names) in shown:
                lines.append([key, *_follow_up(rows, horizon), _most_missing(is_missing.loc[rows.index])])
            if _is_small(rows, horizon, study.min_cell):
                small.append(key)
    if not study.outcome:
        lines = [[*line[:3], *line[4:]] for line in lines]
    footnote = "Events and losses are by the main horizon. Follow-up is by reverse Kaplan-Meier. " if horizon else ""
    footnote += "Missing values are of models' inputs."
    if small:
        why = (
            "people have the event, or fewer are without it. So they will any coefficient of such a group, and its "
            "saved model"
        )
        footnote += (
            f"\n\nThe results will withhold {listed(small, 12)}, where fewer than {study.min_cell} "
            f"{why if study.outcome else 'people belong'}. "
            "Other counts are then rounded to 5, and estimates have fewer digits. Merge groups to keep them."
        )
    return f"{aligned(lines)}\n{footnote}"


def _is_small(rows: pd.DataFrame, horizon: Horizon, min_cell: int) -> bool:
    has_event = (rows[columns.STATUS] == EVENT) & (rows[columns.TIME] <= horizon if horizon else True)
    return any(0 < rows[columns.PERSON][side].nunique() < min_cell for side in (has_event, ~has_event))


def _follow_up(rows: pd.DataFrame, horizon: Horizon) -> list[str]:
    if horizon is None:
        return [*map(str, [rows[columns.PERSON].nunique(), len(rows), (rows[columns.STATUS] == EVENT).sum()])]
    time, status = rows[columns.TIME], rows[columns.STATUS]
    events = (((status == kind) & (time <= horizon)).sum() for kind in (EVENT, COMPETING))
    median, (lost,) = reverse_kaplan_meier(time, status, [horizon])
    per_year = PER_YEAR[_unit_for(horizon)]
    length = f"over {time.max() * per_year:.2f}" if isnan(median) else f"{median * per_year:.2f}"
    return [*map(str, [rows[columns.PERSON].nunique(), len(rows), *events]), length, f"{lost:.1%}"]


def _unit_for(horizon: float) -> str:
    return "years" if horizon >= 1 else "days"


def _most_missing(is_missing: pd.DataFrame) -> str:
    shares = is_missing.mean().loc[lambda share: share > 0].sort_values(ascending=False)
    most = [f"{name} {share:.1%}" for name, share in shares.head(3).items()]
    return ", ".join(most + ([f"and {len(shares) - 3} more"] if len(shares) > 3 else [])) or "none"
