"""The part of a fit that differs between horizons."""

from collections.abc import Callable, Iterable

from cohortrisk.files.tables import stacked
from cohortrisk.models.task import CannotFit, Fit
from cohortrisk.target import Horizon, duration


def at_each(horizons: Iterable[Horizon], fit_at: Callable[[Horizon], Fit]) -> Fit:
    """One fit from those at each horizon. One that cannot be made leaves a note, unless none can."""
    fits, failures = {}, {}
    for horizon in horizons:
        try:
            fits[horizon] = fit_at(horizon)
        except CannotFit as reason:
            failures[horizon] = reason
    if not fits:
        raise next(iter(failures.values()), CannotFit("it has no risk at these horizons"))

    notes = [f"There is no risk at {duration(at)}, because {reason}." for at, reason in failures.items() if at]
    for horizon, fit in fits.items():
        for note in fit.notes:
            is_shared = all(note in other.notes for other in fits.values())
            notes.append(f"At {duration(horizon)}: {note}" if horizon and not is_shared else note)
    tables = stacked(
        {name: table.assign(horizon=horizon) if horizon else table for name, table in fit.tables.items()}
        for horizon, fit in fits.items()
    )
    formulas = {horizon: fit.formulas[horizon] for horizon, fit in fits.items()}
    remedies = frozenset(remedy for fit in fits.values() for remedy in fit.remedies)
    return Fit(formulas, tables, list(dict.fromkeys(notes)), remedies, next(iter(fits.values())).update)
