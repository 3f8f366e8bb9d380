"""`cohortrisk check`: every problem with a study's data, and who is in it, without fitting anything."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from cohortrisk import columns
from cohortrisk.cohorts.findings import Findings
from cohortrisk.cohorts.harmonize import Harmonized, PartlyHarmonized, harmonize
from cohortrisk.errors import InputError
from cohortrisk.groups import UNKNOWN, subgroup_key
from cohortrisk.publish.notes import SIMULATED_WARNING
from cohortrisk.simulate.write import write_standin
from cohortrisk.study.assemble import assemble
from cohortrisk.study.checks import Checks, check_models, scale_problems
from cohortrisk.study.schema import Study
from cohortrisk.study.subgroups import with_levels
from cohortrisk.study.variables import with_derived
from cohortrisk.workflow import jobs
from cohortrisk.workflow.plan import Cohort, PlannedStudy, make_plan
from cohortrisk.workflow.publishing import other_outcomes
from cohortrisk.workflow.terminal import aligned


def check(study: str, data: list[str]) -> None:
    if malformed := [entry for entry in data if "=" not in entry]:
        raise InputError(f"Write `--data {malformed[0]}` as COHORT=DIR.")
    folders = dict(entry.split("=", 1) for entry in data)
    (planned,) = make_plan({"studies": study, "data": folders}).studies.values()
    checks = Checks.model_validate(jobs.check(planned.study))
    records, flow = _assemble(planned, checks)
    records = with_derived(records, checks.variables)

    findings = Findings()
    with findings.collecting():
        check_models(records, checks.models, checks.horizon, checks.sources)
    with findings.collecting():
        summary = _by_subgroup(with_levels(records, checks.subgroups), planned.study)
        print(*[SIMULATED_WARNING] * planned.is_simulated, flow, f"{summary}\n", sep="\n\n")
    findings.stop_if_any()
    verdict = "No problems found in the data. These counts are not suppressed, so share results/ and not this text."
    print(*planned.study.cautions, verdict, sep="\n")


def _assemble(planned: PlannedStudy, checks: Checks) -> tuple[pd.DataFrame, str]:
    """The eligible records, and a text on what was changed or left out on the way."""
    findings = Findings()
    tables, changes = {}, []
    for name, cohort in planned.cohorts.items():
        with findings.collecting():
            try:
                tables[name], counts = _harmonize(cohort)
            except PartlyHarmonized as error:
                tables[name] = error.table
                raise
            counts = counts[~counts["variable"].isin(other_outcomes(cohort.mapping, planned.study.outcome))]
            totals = counts.groupby(["variable", "step"], sort=False)["count"].sum()
            changes += [f"{name}: {step} ({variable}): {count:,}" for (variable, step), count in totals.items()]
    if not findings.problems:
        with findings.collecting():
            # Deaths are not losses to follow-up, even where the study censors them.
            sample = jobs.sample_of(planned.study).model_copy(update={"competing_as_censoring": False})
            assembled = assemble(tables, sample)
    if findings.problems:
        for table in tables.values():
            findings.problems += scale_problems(table, checks.models, checks.sources)
    findings.stop_if_any()
    flow = aligned([assembled.flow.columns, *assembled.flow.to_numpy()])
    return assembled.records, "\n".join([*changes, "", flow]) if changes else flow


def _harmonize(cohort: Cohort) -> Harmonized:
    if cohort.standin:
        with TemporaryDirectory() as folder:
            write_standin(cohort.standin, Path(folder))
            return harmonize(cohort.mapping, Path(folder))
    if cohort.is_downloaded:
        from cohortrisk.cohorts.download import download_to_cache

        return harmonize(cohort.mapping, download_to_cache(cohort.mapping))
    return harmonize(cohort.mapping, cohort.folder)


def _by_subgroup(records: pd.DataFrame, study: Study) -> str:
    inputs = dict.fromkeys(name for model in study.usable_models.values() for name in model.inputs())
    is_missing = pd.DataFrame({name: records[name].isna() for name in inputs}, records.index)
    follow_up = records[[columns.PERSON, columns.TIME, columns.STATUS]]
    lines = [
        ["subgroup", "people", "records", "events", "competing", "median years", "lost to follow-up", "missing"],
        [columns.EVERYONE, *_follow_up(follow_up, study.horizon), _most_missing(is_missing)],
    ]
    for names in [[columns.POPULATION]] * (len(study.population_names) > 1) + study.subgroups:
        for levels, rows in follow_up.groupby([records[name] for name in names], observed=True, dropna=False):
            known = (UNKNOWN if pd.isna(level) else level for level in levels)
            key = subgroup_key({name.lstrip("_"): level for name, level in zip(names, known, strict=True)})
            lines.append([key, *_follow_up(rows, study.horizon), _most_missing(is_missing.loc[rows.index])])
    footnote = "Events, and losses to follow-up, are those by the horizon. Missing values are of models' inputs."
    return f"{aligned(lines)}\n{footnote}"


def _follow_up(rows: pd.DataFrame, horizon: float) -> list[str]:
    time, status = rows[columns.TIME], rows[columns.STATUS]
    events = (((status == kind) & (time <= horizon)).sum() for kind in (columns.EVENT, columns.COMPETING))
    lost = ((status == columns.CENSORED) & (time < horizon)).mean()
    return [*map(str, [rows[columns.PERSON].nunique(), len(rows), *events]), f"{time.median():.2f}", f"{lost:.1%}"]


def _most_missing(is_missing: pd.DataFrame) -> str:
    shares = is_missing.mean().loc[lambda share: share > 0].sort_values(ascending=False)
    listed = [f"{name} {share:.1%}" for name, share in shares.head(3).items()]
    return ", ".join(listed + [f"and {len(shares) - 3} more"] * (len(shares) > 3)) or "none"
