import shutil

from cohortrisk.cohorts.download import download_to_cache
from cohortrisk.workflow.job_settings import CohortJob
from cohortrisk.workflow.script import Output, run


def download(settings: CohortJob, folder: Output) -> None:
    """Fetch a public cohort's files into the user's cache, and copy them to where cluster jobs can read."""
    shutil.copytree(download_to_cache(settings.mapping), folder)


if __name__ == "__main__":
    run(download)
