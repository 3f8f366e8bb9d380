"""For whom does a model work worse?"""

from collections.abc import Iterator

from cohortrisk.evaluate.claims import Claims, Side, Tier
from cohortrisk.evaluate.contrasts import Contrast
from cohortrisk.evaluate.precision import detectable_gaps
from cohortrisk.evaluate.question import Question
from cohortrisk.files.tables import Tables
from cohortrisk.groups.membership import Subgrouping
from cohortrisk.metrics.catalog import CALIBRATION, HEADLINE, METRICS

_RANGES = [name for name, metric in METRICS.items() if metric.target is not None]
_RANGES += [*HEADLINE, "fpr", "fnr", "ppv", "npv", "standardized_net_benefit"]


class Subgroups(Question):
    def contrasts(self, subgrouping: Subgrouping) -> Iterator[Contrast]:
        is_headline = subgrouping.population == self.spec.headline
        for model in self.spec.rivals:
            yield Contrast("gap", (model,), [*HEADLINE, "fpr", "fnr"] if is_headline else HEADLINE)
            yield Contrast("range", (model,), _RANGES if is_headline else ())

    def test(self, claims: Claims) -> None:
        for division in self.evidence.of_headline[1:]:
            subgrouping = division.subgrouping
            gap = Tier.GAP if subgrouping.is_detailed else Tier.GAP_AMONG_MANY
            for model in () if subgrouping.is_brief else self.spec.models:
                sides = [Side((model,), model, group) for group in range(len(subgrouping.rows))]
                for metric in self.spec.headline_metrics(model):
                    for side in sides if metric in CALIBRATION else ():
                        claims.test(Tier.SUBGROUP_CALIBRATION, metric, [side], division, self.evidence.place)
                    for group, versus in subgrouping.gaps() if model in self.spec.rivals else ():
                        claims.test(gap, metric, [sides[group], sides[versus]], division, self.evidence.place)

    def tables(self, made: Tables) -> Tables:
        return {"detectable_gaps": detectable_gaps(made["contrasts"], list(self.spec.precision))}
