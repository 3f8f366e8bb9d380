import json
import shutil
from pathlib import Path

import pandas as pd

from cohortrisk.job import JobSettings, Output, run
from cohortrisk.publish.people import read_people
from cohortrisk.publish.results import Work, publish
from cohortrisk.publish.tsv import file_of, write_tsv


def tables_in(folders: list[Path]) -> dict[str, pd.DataFrame]:
    return {file.stem: pd.read_parquet(file) for folder in folders for file in sorted(folder.glob("*.parquet"))}


def publish_results(
    settings: JobSettings,
    records: Path,
    flow: Path,
    counts: list[Path],
    hashes: list[Path],
    fits: list[Path],
    predictions: Path,
    stages: list[Path],
    marker: list[Path],
    ladder: list[Path],
    ladder_fits: list[Path],
    shareable: Output,
    description: Output,
) -> None:
    """Write all that may be shared of a study, with small counts suppressed."""
    cohorts = list(settings["study"]["cohorts"])
    work = Work(
        people=read_people(settings, records, predictions),
        flow=pd.read_parquet(flow),
        counts=dict(zip(cohorts, map(pd.read_parquet, counts), strict=True)),
        fits=[json.loads(file.read_text()) for file in fits],
        tables=tables_in([*stages, *marker]),
        ladder=tables_in(ladder),
        ladder_fits=[json.loads(file.read_text()) for file in ladder_fits],
    )
    results = publish(work, settings)

    models = shareable / "models"
    for folder in (shareable, shareable / "tables", models, description):
        folder.mkdir()
    for name, table in results.tables.items():
        write_tsv(table, shareable / file_of(name))
    for name, table in results.unsuppressed.items():
        table.to_parquet(description / f"{name}.parquet", index=False)
    inputs = {cohort: json.loads(file.read_text()) for cohort, file in zip(cohorts, hashes, strict=True)}
    documents = {shareable / "provenance.json": settings["provenance"] | {"inputs": inputs}}
    documents[shareable / "study.json"] = results.study
    documents |= {models / f"{name}.json": saved for name, saved in results.models.items()}
    for path, content in documents.items():
        path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    for file in (file for folder in marker for file in folder.glob("[!.]*") if file.suffix in (".json", ".xlsx")):
        shutil.copyfile(file, models / file.name)


if __name__ == "__main__":
    run(publish_results)
