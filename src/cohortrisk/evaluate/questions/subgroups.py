"""For whom does a model work worse?"""

from collections.abc import Iterator

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.cells import OUTCOMES, Division
from cohortrisk.evaluate.claims import Claims, Family
from cohortrisk.evaluate.contrasts import Contrast
from cohortrisk.evaluate.faults import Side
from cohortrisk.evaluate.question import Question
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.groups import UNKNOWN
from cohortrisk.groups.membership import Subgrouping
from cohortrisk.metrics.catalog import CALIBRATION, HEADLINE, LEVEL, METRICS

_RANGES = [name for name, metric in METRICS.items() if metric.target is not None and metric.contrasted]
_RANGES += [*HEADLINE, "fpr", "fnr", "ppv", "npv", "standardized_net_benefit"]


class Subgroups(Question):
    def contrasts(self, subgrouping: Subgrouping) -> Iterator[Contrast]:
        is_headline = subgrouping.population == self.spec.headline
        for model in self.spec.rivals:
            yield Contrast(
                "gap", (model,), [*HEADLINE, "expected_auc", "flagged", "fpr", "fnr"] if is_headline else HEADLINE
            )
            yield Contrast("range", (model,), _RANGES if is_headline else ())

    def test(self, claims: Claims) -> None:
        whole, *divisions = self.evidence.of_headline
        for division in (division for division in divisions if not division.subgrouping.is_brief):
            for model in self.spec.models:
                for metric in self.spec.headline_metrics(model):
                    self._test(claims, Side.of(whole, 0, model, metric), division)

    def _test(self, claims: Claims, whole: Side, division: Division) -> None:
        subgrouping, faults = division.subgrouping, self.faults(claims)
        is_main = subgrouping.variables in (tuple(self.spec.subgroups[0]), (self.spec.sites,))
        is_primary = is_main and self.spec.is_main(whole.model)
        # A wrong level is the commonest fault, and the one that changes most decisions.
        weight = 2 if whole.metric == LEVEL.name else 1
        family = Family(f"{whole.metric} by {subgrouping.name}", weight, is_primary)
        sides = [whole._replace(division=division, group=group) for group in range(len(subgrouping.rows))]
        for side in sides if whole.metric in CALIBRATION else ():
            faults.in_group(family, side, whole)
        for group, versus in subgrouping.gaps() if whole.model in self.spec.rivals else ():
            faults.gap(family, sides[group], sides[versus])

    def cautions(self) -> Iterator[Rows]:
        """So that finding nothing is not taken for a clean result."""
        for subgrouping, layout, _ in self.evidence.of_headline[1:]:
            known = (
                cell for cell, levels in zip(layout[OUTCOMES], subgrouping.levels, strict=True) if UNKNOWN not in levels
            )
            if not subgrouping.is_brief and any(cell.is_thin and cell.rows.size for cell in known):
                yield {"reason": "thin_groups", "subgroup": EVERYONE, "subgrouping": subgrouping.name}
