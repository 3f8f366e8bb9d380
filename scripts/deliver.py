from pathlib import Path

from cohortrisk.files.delivery import Receipt, deliver, is_delivered
from cohortrisk.workflow.script import run


def deliver_results(settings: Receipt, sources: list[Path], results: Path) -> None:
    """Put a study's finished files among its results. Any of ours that they outdate are removed."""
    if not is_delivered(sources, results):
        deliver(sources, results, settings)


if __name__ == "__main__":
    run(deliver_results)
