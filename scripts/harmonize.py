import json

from cohortrisk.cohorts.concepts import release_of
from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.cohorts.sources import source_files
from cohortrisk.files.unchanged import unchanged
from cohortrisk.workflow.cohort_job import CohortJob
from cohortrisk.workflow.script import Output, run


def harmonize_cohort(settings: CohortJob, threads: int, table: Output, counts: Output, hashes: Output) -> None:
    """Turn a cohort's files into one row per person and exam."""
    mapping, folder = settings.mapping, settings.folder
    files = source_files(mapping, folder)
    with unchanged(files, settings.contents) as read:
        harmonized = harmonize(mapping, folder, threads)
        releases = release_of(mapping, folder)
    harmonized.table.to_parquet(table, index=False)
    harmonized.counts.to_parquet(counts, index=False)
    entries = {file: {"file": file.name, "sha256": sha256} for file, sha256 in read.items()}
    for file, release in releases.items():
        entries[file]["vocabulary_version"] = release
    hashes.write_text(json.dumps(list(entries.values())))


if __name__ == "__main__":
    run(harmonize_cohort)
