"""The methods in a journal's words. Each sentence is there only if this run did what it says."""

import json
from collections.abc import Iterator

from cohortrisk.metrics.catalog import FEW_EVENTS
from cohortrisk.models.hazards import CLEAR
from cohortrisk.phrases import in_sentence, listed, model_in_sentence, sentence, threshold_label
from cohortrisk.report.references import Bibliography, Source
from cohortrisk.report.results import Results


class Methods:
    """The paragraphs under each heading are made in order, so that the references are numbered in order."""

    MODELS, ANALYSIS = "Models", "Statistical analysis"

    def __init__(self, results: Results) -> None:
        self.results, self.study, self.target = results, results.study, results.study.target
        self.bibliography = Bibliography()
        self.cite = self.bibliography.cite
        self.has_risks = any(model.is_risk for model in results.models.values())
        headed = {
            "Participants and outcome" if self.target.has_outcome else "Participants": [self._sample],
            self.MODELS: [self._models, self._design],
            "Missing values": [self._missing],
            self.ANALYSIS: [
                self._measures,
                self._censoring,
                self._comparisons,
                self._pooling,
                self._uncertainty,
                self._software,
            ],
        }
        self.paragraphs = {
            heading: [text for part in parts if (text := " ".join(map(sentence, part())))]
            for heading, parts in headed.items()
        }

    def _sample(self) -> Iterator[str]:
        study, target = self.study, self.target
        stand_ins = "simulated stand-ins for " if study.simulated else ""
        aim = "evaluated predictions of" if target.has_outcome else "described each model's"
        yield f"We {aim} {target.within_each} in {stand_ins}{listed(study.cohorts.values(), most=None)}"
        if study.eligibility:
            yield f"Records were eligible if they met these criteria: {'; '.join(study.criteria)}"
        if study.is_landmark:
            yield (
                "This was a landmark analysis: we included those who were still followed and free of the event at the "
                "landmark, and counted follow-up from then"
            )
        if study.weighted:
            yield "Estimates use the sampling weights, and counts are unweighted"

    def _models(self) -> Iterator[str]:
        study, models = self.study, self.study.models.values()
        kinds = {kind for model in models for kind in model.kinds}
        if study.main_model and len(models) > 1:
            yield f"The main model was {model_in_sentence(study.models[study.main_model].label)}"
        if "fine_gray" in kinds and study.has_competing:
            yield f"Fine-Gray models describe the subdistribution hazard{self.cite(Source.FINE)}"
        if kinds & {"coxnet", "lasso_ridge"}:
            yield f"Penalised regressions were fitted by coordinate descent{self.cite(Source.SIMON)}"
        if "forest" in kinds and self.target.is_timed:
            yield f"Forests were random survival forests{self.cite(Source.ISHWARAN)}"
        if kinds & {"forest", "boosted"}:
            yield f"Trees were grown with XGBoost{self.cite(Source.CHEN)}"
        if any(model.selects for model in models):
            yield (
                f"Backward elimination used Wald statistics and Akaike's criterion{self.cite(Source.LAWLESS)}, and "
                "was repeated in every fold or resample"
            )
        if len(self.results.table("proportional_hazards")):
            yield (
                f"Proportional hazards were tested on Schoenfeld residuals{self.cite(Source.GRAMBSCH)}, and we report "
                f"terms with p < {CLEAR} after Bonferroni's correction"
            )

    def _design(self) -> Iterator[str]:
        study = self.study
        corrections = {model.correction for model in study.models.values()}
        sources = [
            Source.HARRELL if "harrell" in corrections else None,
            Source.EFRON if "out_of_bag" in corrections else None,
            Source.NADEAU if study.design == "cross_validation" else None,
        ]
        yield study.design_description.removesuffix(".") + self.cite(*sources)
        if len(self.results.table("stability")):
            yield f"The same refits showed how stable each person's predicted risk is{self.cite(Source.RILEY)}"

    def _missing(self) -> Iterator[str]:
        source = Source.BARTLETT if self.study.imputes_for_fits else None
        yield self.study.imputation.removesuffix(".") + self.cite(source)

    def _measures(self) -> Iterator[str]:
        results, study = self.results, self.study
        if not self.target.has_outcome:
            yield "We estimated mean risks, the shares in categories of risk, and who would be treated"
        elif self.target.is_timed:
            sources = self.cite(Source.UNO, Source.WOLBERS if study.has_competing else None)
            yield f"Discrimination was measured by Uno's C-index up to the horizon{sources}"
        else:
            yield "Discrimination was measured by the area under the receiver operating characteristic curve (AUC)"
        if self.target.has_outcome and self.has_risks:
            yield (
                "Calibration was measured by the ratio of observed to expected risk (O/E), the calibration slope and "
                f"a smooth curve{self.cite(Source.VAN_CALSTER)}, and overall accuracy by the Brier score"
                + self.cite(Source.GRAF if self.target.is_timed else None)
            )
            if not self.target.is_timed or study.weights_given is not None:
                yield "The slope and the curve are from logistic regression of the outcome on the logit of the risk"
            else:
                method = "pseudo-observations" if study.has_competing else "the time to the event (Cox's model)"
                yield f"The slope and the curve are from regression of {method} on the risk's complementary log-log"
            margin = study.calibration_margin
            yield f"We took an O/E and a slope from {1 / margin:.3g} to {margin:.3g} as adequate"
            yield f"Clinical usefulness was assessed by net benefit{self.cite(Source.VICKERS)}"
        if results.thresholds:
            thresholds = listed(map(threshold_label, results.thresholds), most=None)
            yield f"People at or above a threshold of {thresholds} counted as flagged"
        if self.has_risks and (cuts := study.risk_categories or [at for at in results.thresholds if at < 1]):
            yield f"Categories of risk were divided at {listed(map(threshold_label, sorted(cuts)), most=None)}"
        for name, rule in study.treat_if.items():
            model = model_in_sentence(results.models[name].label)
            yield f"Under {model}, people counted as treated if: {' '.join(rule.split())}"
        if study.has_tests:
            yield "Calibration was also tested in groups of predicted risk"

    def _censoring(self) -> Iterator[str]:
        study = self.study
        if not self.target.is_timed:
            return
        yield "Every measure allows for censoring" + ", and treats competing events as such" * study.has_competing
        if study.weights_given is None:
            estimator = "Aalen-Johansen" if study.has_competing else "Kaplan-Meier"
            yield f"Each group had one Kaplan-Meier curve of censoring, so observed risks are {estimator} estimates"
        else:
            given = listed([*dict.fromkeys(study.weights_given), "the models' risks"], most=None)
            yield (
                "Records were weighted by the inverse of their chance of staying under observation, estimated within "
                f"strata that could be formed from {given}"
            )
        if study.treatment_given is not None:
            given = listed([*dict.fromkeys(study.treatment_given), "the models' risks"], most=None)
            yield (
                "To assess the risks without treatment, we also left out people treated by baseline, censored the "
                "others when they started it, and weighted records by the inverse of their chance of staying untreated "
                f"and under observation, given {given}{self.cite(Source.KEOGH)}"
            )
            yield (
                "This assumes that starting treatment depended on nothing else that bears on the outcome, such as a "
                "later measurement, and that some people at every risk stayed untreated"
            )

    def _comparisons(self) -> Iterator[str]:
        results = self.results
        if len(results.models) > 1:
            yield "Models were compared in pairs on the people whom both scored"
        if results.subgroupings:
            subgroupings = "; by ".join(in_sentence(one.label) for one in results.subgroupings)
            yield f"Results are given overall and by {subgroupings}"
        if results.subgroupings and results.rows("metrics", metric="expected_auc"):
            yield (
                "To tell case mix from a fault of the model, each group's AUC was set beside the one expected if its "
                f"risks were true{self.cite(Source.VAN_KLAVEREN)}"
            )

    def _pooling(self) -> Iterator[str]:
        results, study = self.results, self.study
        pooled = {"sites": "pooled", "populations": "heterogeneity"}
        if units := [unit for unit, table in pooled.items() if len(results.table(table))]:
            yield (
                f"Estimates from the {listed(units)} were pooled by random-effects meta-analysis (restricted maximum "
                "likelihood), with discrimination on the logit scale and O/E on the log scale. We give Hartung-Knapp "
                f"intervals{self.cite(Source.HARTUNG)} and, where it can be estimated, a 95% prediction interval for a "
                f"new setting{self.cite(Source.HIGGINS)}"
            )
        if study.monitor:
            tested = ", and tested for a step and for a trend over time" * self.target.has_outcome
            yield f"Results were estimated for each {study.monitor.every}{tested * bool(study.replicates)}"
            if study.replicates:
                yield "The scores and missing inputs of the latest period were compared with those of the four before"

    def _uncertainty(self) -> Iterator[str]:
        study = self.study
        if study.optimism == "harrell":
            yield "The 95% confidence intervals (CI) are from the bootstrap, shifted by the estimated optimism"
        elif study.replicates:
            units = f"clusters within strata{self.cite(Source.RAO)}" if study.clustered else "people"
            yield f"The 95% confidence intervals (CI) are from {study.replicates:,} bootstrap replicates of {units}"
        if study.replicates and (self.target.has_outcome or study.monitor):
            yield (
                "Tests were adjusted so that the chance of any false finding, over all models, measures, subgroups "
                "and horizons together, was at most 5%. The intervals themselves are not adjusted"
            )
        counted = "events or non-events" if self.target.has_outcome else "records"
        yield f"Estimates from fewer than {FEW_EVENTS} {counted} are marked unreliable and were not tested"
        if study.min_cell > 1:
            yield (
                f"For privacy, counts of 1 to {study.min_cell - 1} people are withheld, counts marked "
                "\N{ALMOST EQUAL TO} are rounded to 5, and a rate has fewer digits, or bounds, where it would reveal a "
                "small count"
            )

    def _software(self) -> Iterator[str]:
        provenance = json.loads((self.results.folder / "provenance.json").read_text(encoding="utf-8"))
        yield f"Analyses used cohortrisk version {provenance['code']['version']}, in Python"
        if self.target.has_outcome:
            yield f"The supplement has a checklist of the TRIPOD+AI items{self.cite(Source.COLLINS)}"
