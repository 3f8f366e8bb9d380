from pathlib import Path

from cohortrisk.files.delivery import Receipt, deliver, is_delivered
from cohortrisk.workflow.script import run


def deliver_tables(settings: Receipt, shareable: Path, results: Path) -> None:
    """Put a study's tables in `results/` without a report. One made from other tables is removed."""
    if not is_delivered([shareable], results):
        deliver([shareable], results, settings)


if __name__ == "__main__":
    run(deliver_tables)
