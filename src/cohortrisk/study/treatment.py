"""The study key `treatment`."""

from pydantic import Field

from cohortrisk import sql
from cohortrisk.cohorts.definitions import Value
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.cohorts.narrowing import with_only
from cohortrisk.config.settings import Name, OneOrMore, Settings, Sql


class Treatment(Settings):
    """Treatment that starts during follow-up, and lowers the risk that the models are meant to give."""

    started: Name
    """A mapped variable: the date of the first treatment, or its time on the outcome's own clock and in its unit.
    It is missing for those never treated."""
    at_baseline: Sql | None = None
    """Who was treated already, where `started` does not say so, as in `statin = 1`."""
    given: OneOrMore[Name] = Field([], max_length=20)
    """More variables that bear on both treatment and the outcome, besides those that censoring may depend on."""

    bare_key = "started"

    @property
    def baseline_variables(self) -> list[str]:
        return list(sql.parse(self.at_baseline).names) if self.at_baseline else []

    def applied_to(self, mapping: Mapping, outcome: str) -> Mapping:
        """With the outcome told of the treatment, so that both are timed from one start and by one clock."""
        timed = mapping.outcomes[outcome].model_copy(update={"treated_at": Value(sql=sql.identifier(self.started))})
        return with_only(mapping, mapping.variable_names, mapping.outcomes | {outcome: timed})
