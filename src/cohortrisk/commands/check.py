"""`cohortrisk check`: every problem with a study's data, and who is in it, without fitting anything."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from cohortrisk import columns
from cohortrisk.cohorts.download import download_to_cache
from cohortrisk.cohorts.harmonize import Harmonized, PartlyHarmonized, harmonize
from cohortrisk.errors import InputError
from cohortrisk.publish.notes import SIMULATED_WARNING
from cohortrisk.simulate.write import write_standin
from cohortrisk.study.assemble import Assembled, assemble
from cohortrisk.study.checks import check_models, scale_problems
from cohortrisk.study.schema import Study
from cohortrisk.study.subgroups import with_levels
from cohortrisk.study.variables import with_derived
from cohortrisk.workflow import jobs
from cohortrisk.workflow.plan import Cohort, make_plan
from cohortrisk.workflow.terminal import aligned


def check(study: str, data: list[str]) -> None:
    if malformed := [entry for entry in data if "=" not in entry]:
        raise InputError(f"Write `--data {malformed[0]}` as COHORT=DIR.")
    folders = dict(entry.split("=", 1) for entry in data)
    (planned,) = make_plan({"studies": study, "data": folders}).studies.values()
    settings = jobs.check(planned.study)
    problems: list[str] = []

    @contextmanager
    def noting_problems() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            problems.extend(error.problems)
            if isinstance(error, PartlyHarmonized):
                problems.extend(scale_problems(error.table, settings["models"], settings["sources"]))

    harmonized = {}
    for name, cohort in planned.cohorts.items():
        with noting_problems():
            harmonized[name] = _harmonize(cohort)
    tables = {name: result.table for name, result in harmonized.items()}
    assembled = None
    if not problems:
        with noting_problems():
            # Deaths are not losses to follow-up, even where the study censors them.
            sample = jobs.sample_of(planned.study).model_copy(update={"competing_as_censoring": False})
            assembled = assemble(tables, sample)
    if assembled is None:
        for table in tables.values():
            problems.extend(scale_problems(table, settings["models"], settings["sources"]))
        raise InputError(*dict.fromkeys(problems))

    records = with_derived(assembled.records, settings["variables"])
    with noting_problems():
        check_models(records, settings["models"], planned.study.horizon, settings["sources"])
    with noting_problems():
        grouped = with_levels(records, planned.study.subgroups)
        print(*[SIMULATED_WARNING] * planned.is_simulated, _flow(harmonized, assembled), sep="\n\n")
        print(f"\n{_by_subgroup(grouped, planned.study)}\n")
    if problems:
        raise InputError(*problems)
    verdict = "No problems found in the data. These counts are not suppressed, so share results/ and not this text."
    print(*planned.study.cautions, verdict, sep="\n")


def _harmonize(cohort: Cohort) -> Harmonized:
    if cohort.standin:
        with TemporaryDirectory() as folder:
            write_standin(cohort.standin, Path(folder))
            return harmonize(cohort.mapping, Path(folder))
    return harmonize(cohort.mapping, download_to_cache(cohort.mapping) if cohort.is_downloaded else cohort.folder)


def _flow(harmonized: dict[str, Harmonized], assembled: Assembled) -> str:
    changes = [
        f"{cohort}: {step} ({variable}): {count:,}"
        for cohort, result in harmonized.items()
        for (variable, step), count in result.counts.groupby(["variable", "step"], sort=False)["count"].sum().items()
    ]
    return "\n".join([*changes, *[""] * bool(changes), aligned([assembled.flow.columns, *assembled.flow.to_numpy()])])


def _by_subgroup(records: pd.DataFrame, study: Study) -> str:
    inputs = list(dict.fromkeys(name for model in study.usable_models.values() for name in model.inputs()))
    groupings = [[columns.POPULATION]] * (len(study.population_names) > 1) + study.subgroups
    needed = {columns.PERSON, columns.TIME, columns.STATUS, *inputs}.union(*groupings)
    records = records[list(needed)]
    groups = [("all", records)]
    for names in groupings:
        for levels, rows in records.groupby(names, observed=True, dropna=False):
            named = (f"{n.lstrip('_')}={'unknown' if pd.isna(v) else v}" for n, v in zip(names, levels, strict=True))
            groups.append((",".join(named), rows))
    header = ["subgroup", "people", "records", "events", "competing", "median years", "lost to follow-up", "missing"]
    table = aligned([header, *([name, *_summary(rows, inputs, study.horizon)] for name, rows in groups)])
    return f"{table}\nEvents, and losses to follow-up, are those by the horizon. Missing values are of models' inputs."


def _summary(rows: pd.DataFrame, inputs: list[str], horizon: float) -> list[str]:
    time, status = rows[columns.TIME], rows[columns.STATUS]
    by_horizon = status[time <= horizon]
    counts = [
        rows[columns.PERSON].nunique(),
        len(rows),
        *(by_horizon.eq(c).sum() for c in (columns.EVENT, columns.COMPETING)),
    ]
    lost = ((status == columns.CENSORED) & (time < horizon)).mean()
    missing = rows[inputs].isna().mean().loc[lambda share: share > 0].sort_values(ascending=False)
    most_missing = ", ".join(f"{name} {share:.1%}" for name, share in missing.head(3).items())
    others = f", and {len(missing) - 3} more" if len(missing) > 3 else ""
    return [*map(str, counts), f"{time.median():.2f}", f"{lost:.1%}", most_missing + others or "none"]
