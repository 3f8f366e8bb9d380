from collections import defaultdict
from pathlib import Path

import pandas as pd

from cohortrisk.job import JobSettings, Output, run
from cohortrisk.models.calculator import write_calculator
from cohortrisk.study.fitting import Fitting
from cohortrisk.study.marker import Marker
from cohortrisk.study.marker_fits import fit_marker


def marker(settings: JobSettings, records: Path, folds: Path, folder: Output) -> None:
    """Fit both stages of a marker, and write their tables, the updates that they give and a calculator."""
    folder.mkdir()
    given, roles = Marker.model_validate(settings["marker"]), pd.read_parquet(folds)
    tables = defaultdict(list)
    for fitting in map(Fitting.model_validate, settings["fits"]):
        fit = fit_marker(given, fitting, records, roles)
        for name, table in fit.tables.items():
            table.insert(0, "model", fitting.name)
            tables[name].append(table)
        if fit.update:
            text = fit.update.model_dump_json(indent=1, exclude_defaults=True)
            (folder / f"{fitting.name}.update.json").write_text(text + "\n", encoding="utf-8")
        published = getattr(given.examples.get(fitting.name), "published", None)
        if fitting.name == given.calculator and (equation := published or fit.update):
            remark = "SIMULATED data: not for use on patients."
            if published:
                remark = "From a run on simulated data, which does not affect these published coefficients."
            write_calculator(equation, folder / "calculator.xlsx", remark * settings["simulated"])
    for name, parts in tables.items():
        pd.concat(parts, ignore_index=True).to_parquet(folder / f"marker_{name}.parquet", index=False)


if __name__ == "__main__":
    run(marker)
