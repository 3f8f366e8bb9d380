from pathlib import Path

import pandas as pd

from cohortrisk.job import Output, run


def report(metrics: Path, page: Output) -> None:
    """Write the page that says what the study found."""
    table = pd.read_csv(metrics, sep="\t").query("subgroup == 'all'")
    page.write_text("<!doctype html><meta charset=utf-8>" + table.to_html(index=False, na_rep=""), encoding="utf-8")


if __name__ == "__main__":
    run(report)
