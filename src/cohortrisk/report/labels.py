"""Readers' words for variables, their levels and subgroups."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from cohortrisk.columns import RECORDS, TREATED, WITH_COMPETING, WITH_EVENT, YEARS_FOLLOWED
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.groups import UNKNOWN
from cohortrisk.phrases import capitalized, in_sentence
from cohortrisk.report.overview import VariableInfo

_OWN = {RECORDS: "Records", YEARS_FOLLOWED: "Follow-up", WITH_EVENT: "Events", WITH_COMPETING: "Competing events"}
_OWN[TREATED] = "Treated"


@dataclass(frozen=True)
class Labels:
    given: Mapping[str, str]
    """The study's `labels`, which come before the vocabulary's."""
    ranges: Collection[str] = ()
    """The variables that it cuts from a number."""

    def variable(self, name: str) -> str:
        known = vocabulary().get(name)
        default = known.label if known else _OWN.get(name) or capitalized(name.replace("_", " "))
        return self.given.get(name, default)

    def level(self, name: str, level: str) -> str:
        known = vocabulary().get(name)
        default = known.levels[level] if known and level in known.levels else capitalized(level.replace("_", " "))
        return self.given.get(f"{name}={level}", default)

    def described(self, name: str, levels: Iterable[str]) -> VariableInfo:
        known = vocabulary().get(name)
        unit = known and known.unit
        return VariableInfo(label=self.variable(name), unit=unit, levels={one: self.level(name, one) for one in levels})

    def subgrouping(self, names: Iterable[str]) -> str:
        return capitalized(" and ".join(in_sentence(self.variable(name)) for name in names)) or "Everyone"

    def subgroup(self, levels: Mapping[str, str]) -> str:
        """Such as "Black women", "White, 60 and over" or "No diabetes"."""
        phrases = {name: self._phrase(name, level, is_alone=len(levels) == 1) for name, level in levels.items()}
        if levels.get("race", "other") not in ("other", UNKNOWN) and levels.get("sex", UNKNOWN) != UNKNOWN:
            phrases["race"] += " " + in_sentence(phrases.pop("sex"))
        return capitalized(", ".join(phrases.values())) or "Everyone"

    def _phrase(self, name: str, level: str, *, is_alone: bool) -> str:
        """A level in words that say which variable it belongs to, where the level alone does not."""
        variable, words = in_sentence(self.variable(name)), self.level(name, level)
        if f"{name}={level}" in self.given:
            return words
        if level in ("yes", "no", UNKNOWN):
            return {"yes": variable, "no": f"no {variable}", UNKNOWN: f"{variable} unknown"}[level]
        if name in ("race", "sex"):
            return words if name == "race" else in_sentence(words)
        if name in self.ranges:
            return level if variable == "age" and not is_alone else f"{variable} {level}"
        return f"{variable}: {words}"
