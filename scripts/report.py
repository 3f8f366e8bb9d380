from pathlib import Path

from cohortrisk.files.delivery import Receipt, deliver
from cohortrisk.report.build import write_report
from cohortrisk.report.pictures import collect_seldom
from cohortrisk.workflow.script import Output, run


def report(settings: Receipt | None, shareable: Path, folder: Output, results: Path) -> None:
    """Write the page, the workbook and the figures, and put them in `results/` together with the tables.

    An exact report has no receipt, and stays in `work/`.
    """
    collect_seldom()
    write_report(shareable, folder)
    if settings:
        deliver([shareable, folder], results, settings)


if __name__ == "__main__":
    run(report)
