from pathlib import Path

from cohortrisk.delivery import Receipt, deliver, is_delivered
from cohortrisk.job import JobSettings, run


def deliver_tables(settings: JobSettings, shareable: Path, results: Path) -> None:
    """Put a study's tables in `results/` without a report. One made from other tables is removed."""
    if not is_delivered([shareable], results):
        deliver([shareable], results, Receipt(**settings))


if __name__ == "__main__":
    run(deliver_tables)
