"""Harmonizing OMOP tables for PREVENT. Every measurement is of a concept that it reads, which takes the most memory."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Comparison, measure_python

MEASUREMENTS_PER_PERSON = 100
GOAL_MB = 8000
STUDY = """\
cohorts: {hospital: {omop: ., index: 2010-01-01}}
outcome: ascvd
horizon: 10
models: {prevent: {kind: equation, equation: prevent_ascvd}}
"""
# Each table's rows for a person, and its other columns. `pick(n, salt)` is a whole number below n.
TABLES = {
    "person": (1, "[8507, 8532][1 + pick(2, 1)] gender_concept_id, 1935 + pick(40, 2) year_of_birth"),
    "observation_period": (
        1,
        """date '2000-01-01' observation_period_start_date,
        date '2011-01-01' + pick(4000, 1) observation_period_end_date""",
    ),
    "measurement": (
        MEASUREMENTS_PER_PERSON,
        """[3004249, 3027114, 3007070, 3016723, 3019900][1 + i % 5] measurement_concept_id, any_day() measurement_date,
        round([130, 200, 50, 1, 5.2][1 + i % 5] * (0.7 + pick(6000, 2) / 10000), 2)::double value_as_number,
        [8876, 8840, 8840, 8840, 8753][1 + i % 5] unit_concept_id""",
    ),
    "observation": (
        5,
        """43054909 observation_concept_id, any_day() observation_date,
        [45881517, 45883458, 45879404][1 + pick(3, 2)] value_as_concept_id""",
    ),
    "drug_exposure": (
        10,
        """1 + pick(1000, 2) drug_concept_id, any_day() drug_exposure_start_date,
        any_day() + 90 drug_exposure_end_date""",
    ),
    "condition_occurrence": (10, "1001 + pick(1000, 2) condition_concept_id, any_day() condition_start_date"),
    "death": (0.1, "any_day() + 3700 death_date, 0 cause_concept_id"),
}
DESCENDANTS = {1539403: (1, 100), 1308216: (100, 300), 201820: (1001, 1030), 4329847: (1030, 1040)}


def write_files(folder: Path, people: int) -> None:
    import duckdb

    connection = duckdb.connect(config={"threads": 1})
    for name, (rows, columns) in TABLES.items():
        columns = columns.replace("any_day()", "(date '2000-01-01' + pick(7300, 9))").replace("pick(", "pick(i, ")
        # Long tables are in no order, and IDs take all of 64 bits.
        person = "i" if rows <= 1 else f"pick(i, {people}, 0)"
        connection.execute("create or replace macro pick(i, n, salt) as (hash(i * 16 + salt) % n)::int")
        query = f"select {2**62} + {person} person_id, {columns} from range({int(people * rows)}) rows(i)"
        connection.sql(query).to_parquet(str(folder / f"{name}.parquet"))
    pairs = (
        f"select {ancestor} ancestor_concept_id, range descendant_concept_id from range{below}"
        for ancestor, below in DESCENDANTS.items()
    )
    connection.sql(" union all ".join(pairs)).to_parquet(str(folder / "concept_ancestor.parquet"))
    (folder / "study.yaml").write_text(STUDY)


def harmonize_files(folder: Path) -> None:
    from cohortrisk.cohorts.harmonize import harmonize
    from cohortrisk.workflow.plan import make_plan

    (cohort,) = make_plan({"studies": str(folder / "study.yaml")}).cohorts.values()
    table = harmonize(cohort.mapping).table
    table.to_parquet(folder / "harmonized.parquet")
    print(json.dumps({"with_sbp": int(table["sbp"].count())}))


def run(quick: bool) -> list[Comparison]:
    people = 10_000 if quick else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        measure_python("omop", folder, people)  # Apart, so that its memory is not counted.
        ours = measure_python("omop", folder)
    work = f"harmonize OMOP Parquet: {people:,} people, {people * MEASUREMENTS_PER_PERSON:,} measurements"
    memory = f"{'within' if ours.peak_mb <= GOAL_MB else '**over**'} the goal of {GOAL_MB:,} MB"
    return [Comparison(work, "", ours, None, accuracy=f"{ours.reported['with_sbp']:,} have a pressure; {memory}")]


if __name__ == "__main__":
    if sys.argv[2:]:
        write_files(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        harmonize_files(Path(sys.argv[1]))
