import shutil

from cohortrisk.cohorts.download import download_to_cache
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.job import JobSettings, Output, run


def download(settings: JobSettings, folder: Output) -> None:
    """Fetch a public cohort's files into the user's cache, and copy them to where cluster jobs can read."""
    shutil.copytree(download_to_cache(Mapping.model_validate(settings["mapping"])), folder)


if __name__ == "__main__":
    run(download)
