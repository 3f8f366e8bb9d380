import shutil

import pooch
from cohortrisk.cohorts.download import download

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.job import JobSettings, Output, run


def download_cohort(settings: JobSettings, folder: Output) -> None:
    """Fetch a public cohort's files into the user's cache, and copy them to where cluster jobs can read."""
    mapping = Mapping.model_validate(settings["mapping"])
    cache = pooch.os_cache("cohortrisk") / str(mapping.download)
    download(mapping, cache)
    shutil.copytree(cache, folder)


if __name__ == "__main__":
    run(download_cohort)
