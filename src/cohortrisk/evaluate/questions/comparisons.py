"""Does this model do better than that one, by how much and in whom?"""

from collections.abc import Iterator
from itertools import combinations

from cohortrisk.evaluate.claims import Claims, Family
from cohortrisk.evaluate.contrasts import KINDS, Contrast
from cohortrisk.evaluate.faults import Side
from cohortrisk.evaluate.question import Question
from cohortrisk.groups import range_key
from cohortrisk.groups.membership import Subgrouping
from cohortrisk.metrics.catalog import HEADLINE, METRICS

_USUAL = [*HEADLINE, "brier", "expected", "flagged", "fnr", "net_benefit"]
_CHANGES_IN_GAPS = [*_USUAL, "ici", "fpr"]


class Comparisons(Question):
    def contrasts(self, subgrouping: Subgrouping) -> Iterator[Contrast]:
        spec, is_whole = self.spec, not subgrouping.variables
        is_headline = subgrouping.population == spec.headline
        if spec.contrasts == "all":
            yield from (Contrast(kind, (model,), METRICS) for model in spec.models for kind in ("gap", "range"))
            yield from (Contrast(kind, pair, METRICS) for pair in spec.pairs(every=True) for kind in KINDS)
        if is_headline and is_whole:
            yield from (Contrast("model", pair, METRICS) for pair in combinations(spec.rivals, 2))
        # Groups by three variables or more are many and small.
        is_coarse = len(subgrouping.variables) <= max(2, min(map(len, spec.subgroups), default=0))
        for pair in spec.comparisons if is_headline else ():
            yield Contrast("model", pair, METRICS if is_coarse else _USUAL)
            yield from (Contrast(kind, pair, _CHANGES_IN_GAPS) for kind in ("gap", "range") if is_coarse)
        if is_whole or (is_headline and is_coarse and subgrouping.is_detailed):
            for model in spec.rivals:
                yield Contrast("model", (model, spec.wraps.get(model, spec.rivals[0])), _USUAL)
        for pair in [*spec.published, *spec.compared_with.items(), *((step, spec.repairs[0]) for step in spec.repairs)]:
            yield Contrast("model", pair, METRICS)
        if range_key(subgrouping.name) in spec.published_subgroups:
            yield from (Contrast("range", (model,), METRICS) for model in spec.models)

    def test(self, claims: Claims) -> None:
        whole, ranking = self.evidence.of_headline[0], self.spec.ranking
        for pair in whole.layout:
            if len(pair) == 2 and set(pair) <= set(self.spec.rivals) and ranking in self.spec.metrics:
                family = Family("better model", 1, is_primary=set(pair) in map(set, self.spec.comparisons))
                self.faults(claims).better_model(family, *(Side(whole, 0, pair, model, ranking) for model in pair))
