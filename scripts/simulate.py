from pathlib import Path

from cohortrisk.simulate.write import write_standin
from cohortrisk.workflow.script import Output, run


def simulate(definition: Path, folder: Output) -> None:
    """Write a stand-in cohort in its native layout."""
    write_standin(definition, folder)


if __name__ == "__main__":
    run(simulate)
