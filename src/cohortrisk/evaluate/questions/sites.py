"""Where does a model fail, and what should a new site expect?"""

from cohortrisk.evaluate.pooling import by_site, gap_pairs, pool_cohorts, pool_sites
from cohortrisk.evaluate.question import Question
from cohortrisk.files.tables import Tables


class Sites(Question):
    @property
    def is_raised(self) -> bool:
        return bool(self.spec.sites or self.spec.pooled_populations)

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
