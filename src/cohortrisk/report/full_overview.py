"""What `study.json` holds besides, about a study's sites and periods."""

from pydantic import BaseModel

from cohortrisk.report.overview import Overview


class MonitorWords(BaseModel):
    date: str
    every: str
    periods: list[str]
    """In order, with any empty ones."""
    protected_inputs: dict[str, dict[str, bool | None]]
    """For each model, whether it reads race, sex and age; None if unknown, since its risks came with the data."""


class FullOverview(Overview):
    """The groups by site and period are in `subgroups`, but only their own sections list them."""

    sites: str | None = None
    monitor: MonitorWords | None = None

    def levels_of(self, variable: str) -> dict[str, str]:
        """The key of each group that this variable alone defines, by its level."""
        return {one.levels[variable]: key for key, one in self.subgroups.items() if list(one.levels) == [variable]}
