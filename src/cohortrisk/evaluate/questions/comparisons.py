"""Does this model do better than that one, by how much and in whom?"""

from collections.abc import Iterator
from itertools import combinations

from cohortrisk.evaluate.claims import Claims, Side, Tier
from cohortrisk.evaluate.contrasts import KINDS, Contrast
from cohortrisk.evaluate.question import Question
from cohortrisk.groups.membership import Subgrouping
from cohortrisk.metrics.catalog import HEADLINE, METRICS

_USUAL = [*HEADLINE, "brier", "expected", "flagged", "net_benefit"]


class Comparisons(Question):
    def contrasts(self, subgrouping: Subgrouping) -> Iterator[Contrast]:
        spec, is_whole = self.spec, not subgrouping.variables
        is_headline = subgrouping.population == spec.headline
        if spec.contrasts == "all":
            yield from (Contrast(kind, (model,), METRICS) for model in spec.models for kind in ("gap", "range"))
            yield from (Contrast(kind, pair, METRICS) for pair in spec.pairs(every=True) for kind in KINDS)
        if is_headline:
            yield from (Contrast(kind, pair, METRICS) for pair in spec.comparisons for kind in KINDS)
        if is_headline and is_whole:
            yield from (Contrast("model", pair, METRICS) for pair in combinations(spec.rivals, 2))
        # Groups by three variables or more are many and small.
        is_coarse = len(subgrouping.variables) <= max(2, min(map(len, spec.subgroups), default=0))
        if is_whole or (is_headline and is_coarse and subgrouping.is_detailed):
            for model in spec.rivals:
                yield Contrast("model", (model, spec.wraps.get(model, spec.rivals[0])), _USUAL)
        for pair in [*spec.published, *spec.compared_with.items(), *((step, spec.repairs[0]) for step in spec.repairs)]:
            yield Contrast("model", pair, METRICS)

    def test(self, claims: Claims) -> None:
        whole, ranking = self.evidence.of_headline[0], self.spec.ranking
        for pair in whole.layout:
            if len(pair) == 2 and set(pair) <= set(self.spec.rivals) and ranking in self.spec.metrics:
                sides = [Side(pair, model, 0) for model in pair]
                claims.test(Tier.BETTER_MODEL, ranking, sides, whole, self.evidence.place)
