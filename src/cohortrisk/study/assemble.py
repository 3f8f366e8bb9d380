"""Stack a study's cohorts, keep those eligible, and number the people."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk import columns, sql
from cohortrisk.cohorts.spellings import shared_spellings
from cohortrisk.columns import Role
from cohortrisk.errors import InputError
from cohortrisk.evaluate.awaited import OutcomeIs
from cohortrisk.files.tables import categorical
from cohortrisk.metrics.states import CENSORED, COMPETING, snapped
from cohortrisk.models.missing.copies import count_copies
from cohortrisk.study.designs import make_folds
from cohortrisk.study.monitor import states_of_outcomes
from cohortrisk.study.overlap import check_nobody_is_on_both_sides
from cohortrisk.study.selection import FOLLOW_UP, Selection, population_names
from cohortrisk.study.variables import with_derived
from cohortrisk.target import duration

_OUTCOME_COLUMNS = (columns.TIME, columns.STATUS, columns.EVENT_TYPE, columns.ENTRY_YEAR, columns.TREATED_AT)


@dataclass(frozen=True)
class Assembled:
    records: pd.DataFrame
    folds: pd.DataFrame
    flow: pd.DataFrame
    """By cohort and step, in order: the records `excluded` and `remaining`, and the `people` excluded."""


def assemble(harmonized: dict[str, pd.DataFrame], selection: Selection) -> Assembled:
    _check_as_many_copies(harmonized)
    records = _stack([_for_study(name, table, selection) for name, table in harmonized.items()])
    readable = with_derived(records, selection.variables)
    if selection.target.is_timed and FOLLOW_UP not in readable:
        readable[FOLLOW_UP] = records[columns.TIME]
    if selection.treated_at_baseline:
        records[columns.TREATED_AT] = records[columns.TREATED_AT].mask(
            _holds(readable, selection.treated_at_baseline), 0
        )
    records[columns.POPULATION] = _population(readable, selection)
    eligible, flow, outcome_is = _apply_eligibility(readable, records[columns.POPULATION], selection)
    _check_something_is_left(records.filter([columns.POPULATION, columns.TIME])[eligible], flow, selection)
    if selection.keeps_unknown_outcomes and outcome_is.any():
        eligible |= outcome_is > 0
        records[columns.OUTCOME_IS] = outcome_is
        for name in records.filter([columns.TIME, columns.STATUS]):  # As if they were never followed.
            records[name] = records[name].mask(outcome_is > 0, 0)
    records = _number_people(_only(records, eligible))
    design = selection.design
    by_site = {name: readable[name][eligible].array for name in design.variables}
    folds = make_folds(design, records.assign(**by_site) if by_site else records, selection.seed)
    if columns.OUTCOME_IS in records:
        folds.loc[records[columns.OUTCOME_IS].to_numpy() > 0] &= int(Role.SCORED | Role.REPORTED)
    if design.checks_overlap is not None:
        for _, roles in folds.filter(design.fold_names(list(records[columns.POPULATION].cat.categories))).items():
            check_nobody_is_on_both_sides(
                records[Role.TRAIN.among(roles)],
                records[Role.SCORED.among(roles) & ~Role.TRAIN.among(roles)],
                across_cohorts=design.checks_overlap,
            )
    return Assembled(records, folds, flow)


def _check_as_many_copies(harmonized: dict[str, pd.DataFrame]) -> None:
    counts = {name: count for name, table in harmonized.items() if (count := count_copies(table)) > 1}
    if len(set(counts.values())) > 1:
        found = ", ".join(f"{count} in '{name}'" for name, count in counts.items())
        raise InputError(f"imputation > copies: There are {found}. Give every cohort the same number of copies.")


def _for_study(cohort: str, table: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    """One cohort's variables and the study's outcome."""
    outcome = selection.outcome
    kept = {columns.of_outcome(column, outcome): column for column in _OUTCOME_COLUMNS} if outcome else {}
    kept |= {name: name for name in table.columns if not columns.is_added(name) or name in columns.SURVEY_DESIGN}
    chosen: dict[str, Any] = {new: table[old] for old, new in kept.items() if old in table}
    for name in chosen if selection.predictors_after_baseline else selection.describe_after_baseline:
        if (later := columns.after_baseline(name)) in table:
            chosen[name] = chosen[name].fillna(table[later])
    if not outcome:  # Estimators count no event then, and no result shows that count.
        chosen[columns.STATUS] = pd.Series(CENSORED, table.index)
    time, status, target = chosen.pop(columns.TIME, None), chosen[columns.STATUS], selection.target
    if target.is_timed:
        # Beside cohorts with follow-up, a yes or no is the status at the one horizon.
        is_yes_no = cohort in selection.yes_no_cohorts
        chosen[columns.TIME] = pd.Series(target.years[0] if is_yes_no else snapped(time, *target.years), table.index)
    if selection.competing_as_censoring:
        chosen[columns.STATUS] = status.replace(COMPETING, CENSORED)
    chosen.setdefault(columns.WEIGHT, 1.0)
    in_cohort = categorical(np.zeros(len(table), dtype=np.int8), [cohort])
    return pd.DataFrame({columns.COHORT: in_cohort, **chosen}, copy=False)


def _stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate, keeping categories and their order; a variable that a cohort lacks is missing there."""
    if len(tables) == 1:
        return tables[0]
    for name in dict.fromkeys(name for table in tables for name in table):
        informative = [table for table in tables if name in table and table[name].notna().any()]
        cohort_by_kind = {_kind_of(table[name]): table[columns.COHORT].iloc[0] for table in informative}
        if len(cohort_by_kind) > 1:
            (kind, cohort), (other_kind, other), *_ = sorted(cohort_by_kind.items(), reverse=True)
            raise InputError(
                f"The variable '{name}' is {kind} in the cohort '{cohort}' and {other_kind} in '{other}'. "
                "Give it a `map` or a `type` in one of them, so that they agree."
            )
        if "text" in cohort_by_kind:
            spelled = shared_spellings([table[name].cat.categories for table in informative])
            for table in informative:
                table[name] = table[name].cat.rename_categories(spelled)
            levels = dict.fromkeys(level for table in informative for level in table[name].cat.categories)
            shared = pd.CategoricalDtype(list(levels))
            for table in tables:
                table[name] = pd.Series(table.get(name), index=table.index).astype(shared)
        elif informative:
            for table in tables:
                if name in table and table[name].isna().all():  # An empty column's type says nothing.
                    del table[name]
    return pd.concat(tables, ignore_index=True)


def _kind_of(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "text"
    return "a date" if pd.api.types.is_datetime64_dtype(column) else "a number"


def _holds(records: pd.DataFrame, condition: str) -> np.ndarray:
    result = sql.calculate(records, {"holds": condition}, strict=False)["holds"]
    if not result.dropna().isin([0, 1]).all():
        raise InputError(f"`{condition}` must be a condition that is true or false, such as `age >= 45`.")
    return (result == 1).to_numpy()


def _population(records: pd.DataFrame, selection: Selection) -> pd.Categorical:
    names = population_names(selection.cohorts, selection.populations)
    codes = np.full(len(records), -1, dtype=np.int16)
    for code, name in enumerate(names):
        part = selection.populations.get(name)
        belongs = (records[columns.COHORT] == (part.cohort if part else name)).to_numpy()
        if part:
            belongs = belongs & _holds(records, part.where)
        if (taken := codes[belongs & (codes >= 0)]).size:
            raise InputError(
                f"The populations '{names[taken[0]]}' and '{name}' share {taken.size:,} records. "
                "Change their `where`, so that each record is in one."
            )
        codes[belongs] = code
    return categorical(codes, names)


def _apply_eligibility(
    records: pd.DataFrame, population: pd.Series, selection: Selection
) -> tuple[np.ndarray, pd.DataFrame, np.ndarray]:
    """Who is eligible, the flow, and under `monitor` the `OutcomeIs` of those who lack nothing but an outcome."""
    cohorts = selection.cohorts
    steps = [
        (criterion.label or criterion.keep, _holds(records, criterion.keep), criterion.cohorts or cohorts)
        for criterion in selection.eligibility
    ]
    # These are listed only where they exclude someone.
    known = "Follow-up and outcome known" if selection.target.is_timed else "Outcome known"
    known = "Followed beyond the landmark without an event" if selection.is_landmark else known
    implied = {
        known: records.filter([columns.TIME, columns.STATUS]).notna().all(axis=1),
        "Sampling weight above zero": records[columns.WEIGHT] > 0,
        "In one of the study's populations": population.notna(),
    }
    outcome_is = np.zeros(len(records), dtype=np.int8)
    if selection.monitor:
        others = [keeps | ~records[columns.COHORT].isin(applies_to) for _, keeps, applies_to in steps]
        is_eligible = np.all([*others, *(keeps for label, keeps in implied.items() if label != known)], axis=0)
        if is_eligible.any():
            dated = records.loc[is_eligible, [selection.monitor.date, columns.STATUS]]
            is_unknown = ~implied[known].to_numpy()[is_eligible]
            outcome_is[is_eligible] = states_of_outcomes(dated, is_unknown, selection.monitor, selection.target)
        implied = {"In a period whose outcomes are in": pd.Series(outcome_is != OutcomeIs.AWAITED)} | implied
    steps += [(label, keeps.to_numpy(), cohorts) for label, keeps in implied.items()]

    eligible = np.zeros(len(records), dtype=bool)
    flow = []
    for cohort in cohorts:
        remaining = (records[columns.COHORT] == cohort).to_numpy()
        flow.append((cohort, "Records in the cohort", 0, remaining.sum(), 0))
        for label, keeps, applies_to in steps:
            excluded = remaining & ~keeps
            if cohort in applies_to and (excluded.any() or label not in implied):
                remaining = remaining & keeps
                flow.append((cohort, label, excluded.sum(), remaining.sum(), records[columns.ID][excluded].nunique()))
        eligible |= remaining
    return eligible, pd.DataFrame(flow, columns=["cohort", "step", "excluded", "remaining", "people"]), outcome_is


def _only(records: pd.DataFrame, is_kept: np.ndarray) -> pd.DataFrame:
    """Column by column, since pandas would hold up to three copies while it merges them into blocks."""
    kept = slice(None) if is_kept.all() else is_kept
    return pd.DataFrame({name: column.array[kept] for name, column in records.items()}, copy=False)


def _number_people(records: pd.DataFrame) -> pd.DataFrame:
    """Harmonized tables are sorted by ID, so a person's number does not depend on the files' order."""
    identity = [records[columns.COHORT].cat.codes, records[columns.ID]]
    is_new_person = np.logical_or(*(part.ne(part.shift()).fillna(True).to_numpy(bool) for part in identity))
    records[columns.PERSON] = is_new_person.cumsum() - 1
    records[columns.STATUS] = records[columns.STATUS].astype("int8")
    # Each cohort has strata and clusters of its own; where it names none, a person is a cluster.
    if columns.CLUSTER in records or columns.STRATUM in records:
        stratum, cluster = (_codes(records, name) for name in (columns.STRATUM, columns.CLUSTER))
        cluster = np.where(cluster < 0, -1 - records[columns.PERSON], cluster)
        keys = pd.DataFrame({"cohort": identity[0], "stratum": stratum, "cluster": cluster})
        records[columns.STRATUM] = keys.groupby(["cohort", "stratum"]).ngroup()
        records[columns.CLUSTER] = keys.groupby(list(keys)).ngroup()
    return records


def _codes(records: pd.DataFrame, name: str) -> np.ndarray:
    return pd.factorize(records[name], sort=True)[0] if name in records else np.full(len(records), -1)


def _check_something_is_left(records: pd.DataFrame, flow: pd.DataFrame, selection: Selection) -> None:
    problems = [
        f"Nobody in the cohort '{step.cohort}' is left after the eligibility step '{step.step}'. "
        "Check that step, and the variables that it reads."
        for step in flow[flow["remaining"] == 0].drop_duplicates("cohort").itertuples()
    ]
    sizes = records[columns.POPULATION].value_counts()
    problems = problems or [
        f"Nobody eligible is in the population '{name}'. Check its `where`." for name in sizes.index[sizes == 0]
    ]
    horizon = max(selection.target.years, default=0)
    if selection.target.is_timed and (longest := records[columns.TIME].max()) < horizon:
        sources = "; ".join(selection.outcome_sources.values())
        problems.append(
            f"The horizon of {duration(horizon)} is beyond the follow-up of all {len(records):,} rows, "
            f"of which the longest is {longest:.4g} years ({sources}). Choose a shorter `horizon`, which is "
            "in years unless it says `months`, `days` or `hours`, or correct the outcome's `unit`."
        )
    if problems:
        raise InputError(*problems)
