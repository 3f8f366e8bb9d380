from pathlib import Path

from cohortrisk.delivery import Receipt, deliver
from cohortrisk.job import JobSettings, Output, run
from cohortrisk.report.build import write_report


def report(settings: JobSettings, shareable: Path, folder: Output, results: Path) -> None:
    """Write the page, the workbook and the figures, and put them in `results/` together with the tables."""
    folder.mkdir()
    write_report(shareable, folder / "report.html", folder / "tables.xlsx", folder / "figures")
    deliver([shareable, folder], results, Receipt(**settings))


if __name__ == "__main__":
    run(report)
