"""`cohortrisk score`: add each row's risk to a table."""

from typing import Any

from cohortrisk.commands.options import values_by_input
from cohortrisk.errors import InputError
from cohortrisk.models.score import score_file

_SAID_BY_A_MAPPING = {"units": "--unit", "encoding": "--encoding", "sheet": "--sheet", "decimal": "--decimal"}


def score(values: list[str], study: str | None = None, cohort: str | None = None, **arguments: Any) -> None:
    by_input = values_by_input(values)
    if study:
        from cohortrisk.study.scoring import score_by_mapping

        if given := [option for name, option in _SAID_BY_A_MAPPING.items() if arguments.pop(name, None)]:
            raise InputError(f"With --study, its mapping says how the file is read. Leave out {given[0]}.")
        scored = score_by_mapping(study=study, cohort=cohort, values=by_input, **arguments)
    elif cohort:
        raise InputError("--cohort names one of a study's cohorts, so it needs --study.")
    else:
        scored = score_file(values=by_input, **arguments)
    print(*scored.messages, sep="\n")
