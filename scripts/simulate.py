from pathlib import Path

from cohortrisk.job import Output, run
from cohortrisk.simulate.write import write_standin


def simulate(definition: Path, folder: Output) -> None:
    """Write a stand-in cohort in its native layout."""
    write_standin(definition, folder)


if __name__ == "__main__":
    run(simulate)
