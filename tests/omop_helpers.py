"""Made-up people, as one flat file and as OMOP tables full of rows that must not count."""

import duckdb
import numpy as np
import pandas as pd
import yaml

from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.workflow.plan import make_plan

INDEX = pd.Timestamp("2010-01-01")
SIMVASTATIN_10, LISINOPRIL_10, AMOXICILLIN = 1539463, 19080128, 19073183
TYPE_2, GESTATIONAL, ACUTE_MI, OLD_MI, INFARCT_OF_BRAIN, SINUSITIS = 201826, 4024659, 312327, 314666, 4110192, 257012
SBP, CHOLESTEROL, MMHG = 3004249, 3027114, 8876
HIERARCHY = {
    1539403: [SIMVASTATIN_10],
    1308216: [LISINOPRIL_10],
    201820: [TYPE_2, 4058243, GESTATIONAL],
    4058243: [GESTATIONAL],
    4329847: [ACUTE_MI, OLD_MI],
    443454: [INFARCT_OF_BRAIN],
    316139: [319835],
}
COLUMNS = {
    "person": "gender_concept_id year_of_birth month_of_birth day_of_birth race_concept_id ethnicity_concept_id",
    "observation_period": "observation_period_start_date observation_period_end_date",
    "measurement": "measurement_concept_id measurement_date value_as_number unit_concept_id",
    "observation": "observation_concept_id observation_date value_as_concept_id",
    "drug_exposure": "drug_concept_id drug_exposure_start_date drug_exposure_end_date",
    "condition_occurrence": "condition_concept_id condition_start_date",
    "death": "death_date cause_concept_id",
}


def day(offset):
    return (INDEX + pd.Timedelta(days=int(offset))).date()


def flat_people(size=1200):
    """IDs are neighbours among 64-bit numbers, which a float would merge."""
    random = np.random.default_rng(3)
    age = random.integers(41, 79, size)
    ends = [
        random.uniform(2, 25, size),
        random.exponential(1 / (0.015 * np.exp(0.05 * (age - 60)))),
        random.exponential(80, size),
    ]
    answers = {"bp_treatment": 0.3, "statin": 0.2, "smoker": 0.2, "diabetes": 0.15, "prior_cvd": 0.05}
    return pd.DataFrame(
        {
            "person": (2**62 + np.arange(size)) * random.choice([-1, 1], size),
            "age": age,
            "sex": random.choice(["female", "male"], size),
            "race": random.choice(["white", "black", "hispanic"], size),
            "sbp": random.integers(100, 180, size),
            "total_cholesterol": random.uniform(4, 7, size).round(1) * 38.67,
            "hdl": random.integers(30, 90, size),
            "creatinine": random.uniform(0.6, 1.4, size).round(2),
            **{name: (random.random(size) < share).astype(int) for name, share in answers.items()},
            "days": np.ceil(np.min(ends, axis=0) * 365.25).astype(int),
            "status": np.argmin(ends, axis=0),
        }
    )


def omop_tables(people):
    rows = {table: [] for table in COLUMNS}
    for number, one in enumerate(people.itertuples()):
        for table, *values in [*_background(one, number), *_measurements(one, number), *_follow_up(one, number)]:
            rows[table].append([one.person, *values])
    # One is between periods on the index date, and one has been observed for too short a time.
    for person, start, end in [(1, -900, -1), (1, 5, 4000), (2, -364, 4000)]:
        rows["observation_period"].append([person, day(start), day(end)])
    rows["person"] += [[person, 8507, 1950, 1, 1, 8527, 0] for person in (1, 2)]
    rows["condition_occurrence"] += [[person, ACUTE_MI, day(100)] for person in (1, 2)]
    return {name: table.sample(frac=1, random_state=0) for name, table in as_tables(**rows).items()}


def as_tables(**rows):
    tables = {name: pd.DataFrame(rows.get(name, []), columns=["person_id", *COLUMNS[name].split()]) for name in COLUMNS}
    pairs = [(ancestor, below) for ancestor, found in HIERARCHY.items() for below in [ancestor, *found]]
    return tables | {"concept_ancestor": pd.DataFrame(pairs, columns=["ancestor_concept_id", "descendant_concept_id"])}


def _background(one, number):
    birthday = [2010 - one.age, 1, 1] if number % 2 else [2009 - one.age, 1, 2]
    race = {"white": [8527, 38003564], "black": [38003599 if number % 2 else 8516, 0], "hispanic": [0, 38003563]}
    yield "person", 8532 if one.sex == "female" else 8507, *birthday, *race[one.race]
    for is_taken, drug in [(one.statin, SIMVASTATIN_10), (one.bp_treatment, LISINOPRIL_10)]:
        yield "drug_exposure", drug if is_taken else AMOXICILLIN, day(-800 if number % 2 else -30), day(-10)
        yield "drug_exposure", drug, day(-900), day(-400)
        yield "drug_exposure", drug, day(1), day(300)
    yield "condition_occurrence", TYPE_2 if one.diabetes else GESTATIONAL, day(-700)
    yield "condition_occurrence", TYPE_2, day(1)
    yield "condition_occurrence", [OLD_MI, INFARCT_OF_BRAIN][number % 2] if one.prior_cvd else SINUSITIS, day(0)
    now, at_other_times = (45881517, 45883458) if one.smoker else (45879404, 45881517)
    for answer, offset in [(at_other_times, -600), (now, -50), (45885135, -20), (at_other_times, 1)]:
        yield "observation", 43054909, day(offset), answer


def _measurements(one, number):
    molar = number % 3 == 0
    for concept, value, unit in [
        (3004249, one.sbp, 8876),
        (3019900, one.total_cholesterol / 38.67, 8753) if molar else (3027114, one.total_cholesterol, 8840),
        (3007070, one.hdl, 8840),
        (3016723, one.creatinine / 0.011312217, 8749) if molar else (3016723, one.creatinine, 8840),
    ]:
        for factor, offset in [(0.9, -500), (1, -(number % 200) - 2), (1.2, 1)]:
            yield "measurement", concept, day(offset), value * factor, unit
        yield "measurement", concept, day(-1), None, unit
    yield "measurement", 4153323, day(0), 120, 8876
    if number % 10 == 0:
        yield "measurement", 3007070, day(0), 55, 8713


def _follow_up(one, number):
    end = one.days + 200 * (one.status == 1)
    for start, stop in [(-3000, -2000), (-1000, 0), (1, end)] if number % 2 else [(-365, end), (end + 50, end + 900)]:
        yield "observation_period", day(start), day(stop)
    yield "condition_occurrence", OLD_MI, day(1)
    if one.status == 0:
        yield "condition_occurrence", ACUTE_MI, day(end + 60)
        yield "death", day(end + 70), 0
    elif one.status == 2:
        yield "death", day(one.days), 0
    elif number % 5 == 0:
        yield "death", day(one.days), ACUTE_MI
    else:
        yield "condition_occurrence", ACUTE_MI if number % 2 else INFARCT_OF_BRAIN, day(one.days)
        yield "death", day(one.days + 100), 0


def save(tables, folder, kind="csv"):
    """Gives what `omop` should name."""
    folder.mkdir(parents=True, exist_ok=True)
    if kind == "duckdb":
        with duckdb.connect(folder / "cdm.duckdb") as database:
            database.execute("create schema cdm")
            for name, table in tables.items():
                database.register("given", table).execute(f"create table cdm.cdm.{name.upper()} as from given")
        return folder / "cdm.duckdb"
    for name, table in tables.items():
        if kind == "csv":
            table.to_csv(folder / f"{name}.csv", index=False)
        elif kind == "capitals":
            table.rename(columns=str.upper).to_csv(folder / f"{name.upper()}.CSV.gz", index=False, sep="\t")
        elif kind == "sql_server":
            stamped = table.assign(**{column: pd.to_datetime(table[column]) for column in table.filter(like="_date")})
            how = {"sep": ";", "decimal": ",", "na_rep": "NULL", "date_format": "%Y-%m-%d %H:%M:%S.000"}
            stamped.to_csv(folder / f"{name}.txt", index=False, encoding="utf-8-sig", lineterminator="\r\n", **how)
        elif kind == "parquet":
            table.to_parquet(folder / f"{name}.parquet", index=False)
        else:
            (folder / f"{name}.parquet").mkdir()
            for part in range(2):
                table.iloc[part::2].to_parquet(folder / f"{name}.parquet" / f"part-{part}.parquet", index=False)
    return folder


def mapping_for(source, uses, outcome="death", **keys):
    """The mapping as a study that uses these variables has it."""
    study = {
        "cohorts": {"hospital": {"omop": str(source), "index": "2010-01-01"} | keys},
        "outcome": outcome,
        "horizon": 1,
        "models": {"age": {"kind": "column", "column": "age", "scale": "score"}},
        "subgroups": uses,
    }
    file = source.parent / "study.yaml"
    file.write_text(yaml.safe_dump(study, sort_keys=False))
    (cohort,) = make_plan({"studies": str(file)}).cohorts.values()
    return cohort.mapping


def people(count=2, **rows):
    """People numbered from 1, born in 1950 and observed for 1000 days on either side of the index date.

    The first dies long after that.
    """
    numbers = range(1, count + 1)
    usual = {
        "person": [[number, 8507, 1950, 1, 1, 8527, 0] for number in numbers],
        "observation_period": [[number, day(-1000), day(1000)] for number in numbers],
        "death": [[1, day(5000), 0]],
    }
    return as_tables(**usual | rows)


def read(folder, tables, /, uses=(), outcome="death", kind="csv", **keys):
    return harmonize(mapping_for(save(tables, folder / "cdm", kind), list(uses), outcome, **keys))
