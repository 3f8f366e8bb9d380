from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter

from cohortrisk.job import JobSettings, Output, run
from cohortrisk.models.registry import AnyModel
from cohortrisk.study.checks import check_models
from cohortrisk.study.subgroups import with_levels
from cohortrisk.study.variables import with_derived


def check(settings: JobSettings, records: Path, passed: Output) -> None:
    """Stop the run before any fit if a model or a subgroup does not suit the records."""
    rows = with_derived(pd.read_parquet(records), settings["variables"])
    models = TypeAdapter(dict[str, AnyModel]).validate_python(settings["models"])
    check_models(rows, models, settings["horizon"], settings["sources"])
    with_levels(rows, settings["subgroups"])
    passed.touch()


if __name__ == "__main__":
    run(check)
