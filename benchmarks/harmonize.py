"""Harmonizing a hospital's long tables, and a small export, each beside pandas merely reading the files."""

import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Comparison, measure, measure_python

ROWS_PER_PERSON = 20
TESTS = {"sbp": 130, "total_cholesterol": 200, "hdl": 50, "bmi": 28, "creatinine": 1}
SEARCHES = "".join(
    f"  {name}: {{table: labs, where: test = '{name}' and date < baseline, take: last, from: value}}\n"
    for name in TESTS
)
HOSPITAL = f"""\
id: id
tables:
  patients: patients.csv
  labs: {{file: labs.csv, rows: many, date: date}}
  diagnoses: {{file: diagnoses.csv, rows: many}}
baseline: {{value: 2007-01-01}}
variables:
  age: age
  sex: sex
{SEARCHES}
  egfr: {{formula: ckd_epi_2021}}
  diabetes: {{table: diagnoses, where: code like 'E11%' and date < baseline, take: any}}
  prior_mi: {{table: diagnoses, where: code like 'I21%' and date < baseline, take: any}}
outcomes:
  mi:
    end: last_contact
    event_at: {{table: diagnoses, where: code like 'I21%' and date >= baseline, take: min, from: date}}
"""
EXPORT = """\
file: patients.csv
id: id
variables: {age: age, sex: sex}
outcomes: {mi: {start: {value: 2007-01-01}, end: last_contact, status: event}}
"""


def write_files(folder: Path, people: int, long_rows: int) -> None:
    import numpy as np
    import pyarrow as pa
    from pyarrow.csv import write_csv

    random = np.random.default_rng(1)
    ids = pa.array([f"MRN{number:08}" for number in range(people)])

    def any_of(values: pa.Array, size: int) -> pa.Array:
        return values.take(random.integers(len(values), size=size))

    def dates(first: str, last: str, size: int) -> pa.Array:
        return any_of(pa.array(np.arange(first, last, dtype="datetime64[D]")), size)

    patients = {"id": ids, "age": random.integers(40, 80, people), "event": random.integers(2, size=people)}
    patients |= {"sex": any_of(pa.array(["female", "male"]), people), "last_contact": dates("2008", "2017", people)}
    write_csv(pa.table(patients), folder / "patients.csv")
    (folder / "mapping.yaml").write_text(HOSPITAL if long_rows else EXPORT)
    if not long_rows:
        return
    size = long_rows * 7 // 10
    test = random.integers(len(TESTS), size=size)
    values = np.round(np.array(list(TESTS.values()))[test] * random.uniform(0.6, 1.5, size), 2)
    labs = {"id": any_of(ids, size), "date": dates("1997", "2017", size), "test": pa.array(TESTS).take(test)}
    write_csv(pa.table(labs | {"value": values}), folder / "labs.csv")
    size = long_rows - size
    codes = pa.array([f"{letter}{number / 10:04.1f}" for letter in "EIJK" for number in range(1000)])
    diagnoses = {"id": any_of(ids, size), "date": dates("1997", "2017", size), "code": any_of(codes, size)}
    write_csv(pa.table(diagnoses), folder / "diagnoses.csv")


def harmonize_files(folder: Path) -> None:
    from cohortrisk.cohorts.harmonize import harmonize
    from cohortrisk.cohorts.mapping import Mapping
    from cohortrisk.config.settings import load

    harmonize(load(Mapping, folder / "mapping.yaml")).table.to_parquet(folder / "harmonized.parquet")


def compare(work: str, people: int, long_rows: int) -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        measure_python("harmonize", folder, people, long_rows)  # Apart, so that its memory is not counted.
        read = "import sys, pandas; tables = [pandas.read_csv(path) for path in sys.argv[1:]]"
        theirs = measure(sys.executable, "-c", read, *Path(folder).glob("*.csv"))
        return Comparison(work, "pandas, only reading the files", measure_python("harmonize", folder), theirs)


def run(quick: bool) -> list[Comparison]:
    sizes = [200_000] if quick else [2_000_000, 20_000_000]
    long_tables = [compare(f"harmonize {rows:,} long rows", rows // ROWS_PER_PERSON, rows) for rows in sizes]
    return [compare("harmonize 500 rows", 500, 0), *long_tables]


if __name__ == "__main__":
    if sys.argv[2:]:
        write_files(Path(sys.argv[1]), *map(int, sys.argv[2:]))
    else:
        harmonize_files(Path(sys.argv[1]))
