"""Find people who are both in training and held out, although unrelated cohorts may reuse IDs."""

import numpy as np
import pandas as pd

from cohortrisk import columns
from cohortrisk.errors import InputError

# How often unrelated cohorts may be taken, by chance alone, to share a person.
_FALSE_ALARM_RATE = 1e-4
_FEWEST_IDS_TO_CORRELATE = 10


def check_nobody_is_on_both_sides(training: pd.DataFrame, scored: pd.DataFrame, *, across_cohorts: bool) -> None:
    in_both = training[columns.PERSON].isin(scored[columns.PERSON])
    if in_both.any():
        raise InputError(
            f"{training.loc[in_both, columns.PERSON].nunique():,} people of the cohort "
            f"'{training.loc[in_both, columns.COHORT].iloc[0]}' have exams both in a training population and "
            "in a held-out one. Divide the cohort by something that is the same at all of a person's exams."
        )
    if not across_cohorts:
        return
    for trained_name, trained in training.groupby(columns.COHORT, observed=True):
        for scored_name, held_out in scored.groupby(columns.COHORT, observed=True):
            if trained_name != scored_name and (count := _people_in_common(trained, held_out)):
                raise InputError(
                    f"{count:,} people are both in the training cohort '{trained_name}' and in the test cohort "
                    f"'{scored_name}': their `id` is the same, and their other values agree beyond chance. "
                    "Remove them from one of the files. If they are in fact different people, set "
                    "`unrelated_cohorts: true` in the design."
                )


def _people_in_common(first: pd.DataFrame, second: pd.DataFrame) -> int:
    compared = [
        name
        for name in first.columns
        if (name == columns.TIME or not name.startswith("_"))
        and name not in columns.IDENTIFIERS
        and first[name].notna().any()
        and second[name].notna().any()
    ]
    left, right = (table.drop_duplicates(columns.ID).set_index(columns.ID)[compared] for table in (first, second))
    pooled = pd.concat([left, right])
    left, right = left.align(right, join="inner", axis=0)
    if _are_later_exams(left, right):
        return len(left)
    # Copies of a record count if their values are too rare to have met under one ID by chance.
    copies = left[((left == right) | (left.isna() & right.isna())).all(axis=1)]
    chance = np.full(len(copies), float(len(left)))
    for name in compared:
        frequency = pooled[name].value_counts(normalize=True)
        chance *= frequency.reindex(copies[name]).fillna(1).to_numpy()
    return len(copies) if (chance < _FALSE_ALARM_RATE).any() else 0


def _are_later_exams(left: pd.DataFrame, right: pd.DataFrame) -> bool:
    """The same people, seen at another time, keep their sex and their order by age."""
    if len(left) < _FEWEST_IDS_TO_CORRELATE or "age" not in left:
        return False
    if min(left["age"].nunique(), right["age"].nunique()) < 2 or not left["age"].corr(right["age"]) > 0.9:
        return False
    return "sex" not in left or (left["sex"] == right["sex"]).mean() > 0.9
