import shutil
import sys
from contextlib import redirect_stderr

from cohortrisk.cohorts.download import download_to_cache
from cohortrisk.workflow.cohort_job import CohortJob
from cohortrisk.workflow.script import Output, run


def download(settings: CohortJob, folder: Output) -> None:
    """Fetch a public cohort's files into the user's cache, and copy them to where cluster jobs can read."""
    with redirect_stderr(sys.stdout):  # Progress is for the terminal, and not for the log.
        cache = download_to_cache(settings.mapping, settings.contents)
    folder.mkdir()
    for file in settings.contents:
        shutil.copyfile(cache / file, folder / file)


if __name__ == "__main__":
    run(download)
