"""The variables that divide people into groups. A role is declared, and never guessed from a name or a value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class AxisRole(NamedTuple):
    """A variable whose levels each get the main metrics, alone and by subgroup."""

    setting: str
    """The attribute of a study, and of an evaluation's specification, that names the variable."""
    most_levels: int
    is_staggered: bool = False
    """Whether its later levels have less follow-up as a matter of course, which tells nothing of who leaves."""


SITES = AxisRole("sites", most_levels=1000)
PERIODS = AxisRole("periods", most_levels=240, is_staggered=True)
ROLES = (SITES, PERIODS)


@dataclass(frozen=True)
class Axes:
    subgroups: Sequence[Sequence[str]] = ()
    """Each lists variables that are crossed."""
    with_roles: Sequence[tuple[str, AxisRole]] = ()

    @classmethod
    def declared_in(cls, settings: Any) -> "Axes":
        return cls(settings.subgroups, [(name, role) for role in ROLES if (name := getattr(settings, role.setting))])

    @property
    def subgroupings(self) -> list[tuple[str, ...]]:
        """Everyone together, and then the study's own."""
        return list(dict.fromkeys(map(tuple, [(), *self.subgroups])))

    def breakdowns(self, variable: str) -> list[tuple[str, ...]]:
        """A variable alone, and then before each subgrouping."""
        return [(variable, *names) for names in self.subgroupings if variable not in names]

    @property
    def brief(self) -> list[tuple[str, ...]]:
        """The subgroupings that only the roles add."""
        added = [names for variable, _ in self.with_roles for names in self.breakdowns(variable)]
        return [names for names in added if names not in self.subgroupings]

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(name for names in [*self.subgroups, *self.brief] for name in names))

    @property
    def staggered(self) -> list[str]:
        return [name for name, role in self.with_roles if role.is_staggered]

    @property
    def censoring_groups(self) -> list[str]:
        """The variables whose groups may be censored differently."""
        return [name for name in self.variables if name not in self.staggered]
