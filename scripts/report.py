import gc
import sys
from pathlib import Path

from cohortrisk.files.delivery import Receipt, deliver
from cohortrisk.workflow.script import Output, run


def report(settings: Receipt | None, shareable: Path, folder: Output, results: Path) -> None:
    """Write the page, the workbook and the figures, and put them in `results/` together with the tables.

    An exact report has no receipt, and stays in `work/`.
    """
    from cohortrisk.report.build import write_report

    gc.freeze()  # Spares the collector these libraries too.
    write_report(shareable, folder)
    if settings:
        deliver([shareable, folder], results, settings)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # Libraries and tables are many small objects, and few of them are garbage.
    # Seaborn loads SciPy if it can, which doubles the time to start. No figure uses it.
    sys.modules["scipy"] = None  # type: ignore[assignment]
    run(report)
