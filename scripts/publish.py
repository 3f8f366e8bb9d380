import json
from pathlib import Path

import pandas as pd

from cohortrisk.files.delivery import withdraw
from cohortrisk.files.tables import read_tables, write_tables
from cohortrisk.models.folds import read_saved
from cohortrisk.workflow.job_settings import PublishJob
from cohortrisk.workflow.publishing import Publication
from cohortrisk.workflow.script import Output, run
from cohortrisk.workflow.workspace import EXACT


def publish_results(
    settings: PublishJob,
    records: Path,
    flow: Path,
    counts: list[Path],
    hashes: list[Path],
    equations: Path,
    fits: list[Path],
    predictions: Path,
    evaluation: Path,
    case_mix: list[Path],
    shareable: Output,
    description: Output,
) -> None:
    """Describe the people, and write all that may be shared of a study."""
    names = list(settings.study.cohorts)
    changes = dict(zip(names, map(pd.read_parquet, counts), strict=True))
    inputs = {name: json.loads(file.read_text()) for name, file in zip(names, hashes, strict=True)}
    publication = Publication(settings, records, predictions, pd.read_parquet(flow))
    made, described = publication.exact_tables(read_tables([equations, *fits, evaluation, *case_mix]), changes)
    write_tables(described, description)
    publication.write(made | described, read_saved([equations, *fits]), inputs, shareable)
    if not settings.is_exact:
        withdraw(shareable.with_name(EXACT))  # It is of the earlier results.


if __name__ == "__main__":
    run(publish_results)
