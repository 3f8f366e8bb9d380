"""Where does a model fail, and what should a new site expect?"""

from cohortrisk.evaluate.cells import Division
from cohortrisk.evaluate.claims import Claims, Family
from cohortrisk.evaluate.faults import Side
from cohortrisk.evaluate.pooling import by_site, gap_pairs, pool_cohorts, pool_sites
from cohortrisk.evaluate.question import Question
from cohortrisk.files.tables import Tables
from cohortrisk.metrics.catalog import CALIBRATION, LEVEL


class Sites(Question):
    @property
    def is_raised(self) -> bool:
        return bool(self.spec.sites or self.spec.pooled_populations)

    def test(self, claims: Claims) -> None:
        """Sites that are also subgroups are tested as those."""
        whole, *divisions = self.evidence.of_headline
        for division in divisions:
            if division.subgrouping.is_brief and division.subgrouping.variables == (self.spec.sites,):
                for model in self.spec.rivals:
                    self._test(claims, model, whole, division)

    def _test(self, claims: Claims, model: str, whole: Division, sites: Division) -> None:
        overall, by_site = (self.spec.headline_metrics(model, is_brief=is_brief) for is_brief in (False, True))
        for of_whole, metric in zip(overall, by_site, strict=False):
            family = Family(f"{metric} by site", 3 if metric == LEVEL.name else 1, self.spec.is_main(model))
            for site in range(len(sites.subgrouping.rows)) if metric in CALIBRATION else ():
                sides = Side.of(sites, site, model, metric), Side.of(whole, 0, model, of_whole)
                self.faults(claims).in_group(family, *sides)

    def tables(self, made: Tables) -> Tables:
        if not self.spec.sites:
            return {"heterogeneity": pool_cohorts(made["metrics"], self.spec.pooled_populations)}
        levels = {}
        for subgrouping, *_ in self.evidence.of_headline:
            for key, named in zip(subgrouping.keys, subgrouping.levels, strict=True):
                levels[key] = dict(zip(subgrouping.variables, named, strict=True))
        metrics, contrasts = (
            made[name][made[name]["population"] == self.spec.headline] for name in ("metrics", "contrasts")
        )
        return {"pooled": pool_sites(by_site(metrics, self.spec.sites, levels), gap_pairs([contrasts]))}
