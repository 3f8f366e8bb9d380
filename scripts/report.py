import gc
import sys
from pathlib import Path

from cohortrisk.workflow.script import Output, run


def report(shareable: Path, folder: Output) -> None:
    """Write the page, the manuscript, the workbook and the figures."""
    from cohortrisk.report.build import write_report

    gc.freeze()  # Spares the collector these libraries too.
    write_report(shareable, folder)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # Libraries and tables are many small objects, and few of them are garbage.
    # Seaborn loads SciPy if it can, which doubles the time to start. No figure uses it.
    sys.modules["scipy"] = None  # type: ignore[assignment]
    run(report)
