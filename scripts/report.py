from pathlib import Path

from cohortrisk.job import Output, run
from cohortrisk.report.build import write_report


def report(study: Path, page: Output, workbook: Output, figures: Output) -> None:
    """Write the page, the workbook and the figures from the published files beside `study`."""
    write_report(study.parent, page, workbook, figures)


if __name__ == "__main__":
    run(report)
