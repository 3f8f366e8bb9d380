import json
from pathlib import Path

from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.cohorts.sources import sha256_of, source_files
from cohortrisk.job import JobSettings, Output, run


def harmonize_cohort(settings: JobSettings, threads: int, table: Output, counts: Output, hashes: Output) -> None:
    """Turn a cohort's files into one row per person and exam."""
    mapping = Mapping.model_validate(settings["mapping"])
    folder = settings["folder"] and Path(settings["folder"])
    harmonized = harmonize(mapping, folder, threads)
    harmonized.table.to_parquet(table, index=False)
    harmonized.counts.to_parquet(counts, index=False)
    files = source_files(mapping, folder)
    known = settings["contents"] or [sha256_of(file) for file in files]
    hashes.write_text(json.dumps([{"file": f.name, "sha256": h} for f, h in zip(files, known, strict=True)]))


if __name__ == "__main__":
    run(harmonize_cohort)
