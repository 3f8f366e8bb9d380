"""The methods in words, the departures from the defaults, and where the results came from."""

import json
from collections.abc import Iterator

from cohortrisk.metrics.catalog import FEW_EVENTS, LEAST_USEFUL_C
from cohortrisk.phrases import in_sentence, listed, sentence, threshold_label
from cohortrisk.plots.numbers import metric_label
from cohortrisk.report.blocks import Exhibit, Part, ReportTable, Row, TableColumn, Text
from cohortrisk.report.results import Results

ORDER, TITLE = 95, "Methods and provenance"
SUITS_ANY_HORIZON = True
NEEDS_OUTCOME = False


def blocks(results: Results) -> Iterator[Exhibit]:
    paragraphs = [
        " ".join(map(sentence, part))
        for part in (_sample(results), _censoring(results), _analysis(results), _claims(results))
    ]
    yield Text("methods", "Methods", list(filter(None, paragraphs)), part=Part.METHODS)
    rows = [Row([model.label, sentence(model.description)], model.name) for model in results.models.values()]
    yield ReportTable(
        "models", "The models", ["Model", TableColumn("What it is", is_text=True)], rows, part=Part.METHODS
    )
    departures = [sentence(text) for text in results.study.departures]
    yield Text(
        "departures",
        "Departures from the defaults",
        departures or ["None."],
        is_list=bool(departures),
        part=Part.METHODS,
    )
    yield _provenance(results)


def _sample(results: Results) -> Iterator[str]:
    study = results.study
    stand_ins = "simulated stand-ins for " if results.is_simulated else ""
    cohorts = listed(study.cohorts.values(), most=None)
    aim = "evaluated predictions of" if study.target.has_outcome else "described each model's"
    yield f"We {aim} {study.target.within_each} in {stand_ins}{cohorts}"
    if study.eligibility:
        yield f"Records were eligible if they met these criteria: {'; '.join(study.criteria)}"
    yield from filter(None, [study.design_description, study.imputation])


def _censoring(results: Results) -> Iterator[str]:
    study = results.study
    if not study.target.is_timed:
        return
    yield "Every measure allows for censoring" + (
        ", and treats competing events as such" if study.has_competing else ""
    )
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
            "To assess the risks without treatment, we also left out people treated by baseline, censored the others "
            "when they started it, and weighted records by the inverse of their chance of staying untreated and under "
            f"observation, given {given} (Keogh and van Geloven 2024)"
        )
        yield (
            "This assumes that starting treatment depended on nothing else that bears on the outcome, such as a later "
            "measurement, and that some people at every risk stayed untreated"
        )


def _analysis(results: Results) -> Iterator[str]:
    study = results.study
    if not study.target.has_outcome:
        yield "We estimated mean risks, the shares in categories of risk, and who would be treated"
    else:
        yield f"Discrimination was measured by {metric_label(results.ranking_metric)}"
    if study.target.has_outcome and any(model.is_risk for model in results.models.values()):
        yield (
            "Accuracy was measured by the Brier score, calibration by the ratio of observed to expected risk, the "
            "calibration slope and a smooth curve, and clinical usefulness by net benefit"
        )
    if results.thresholds:
        yield f"People at or above {listed(map(threshold_label, results.thresholds), most=None)} counted as flagged"
    for name, rule in study.treat_if.items():
        yield f"Under {results.models[name].label}, people counted as treated if: {' '.join(rule.split())}"
    if results.subgroupings:
        yield f"Results are given overall and by {'; by '.join(in_sentence(one.label) for one in results.subgroupings)}"
    if study.weighted:
        yield "Estimates use the sampling weights, and counts are unweighted"
    if study.optimism == "harrell":
        yield "The 95% intervals are from the bootstrap, shifted by the estimated optimism"
    elif study.replicates:
        units = "clusters within strata (Rao-Wu)" if study.clustered else "people"
        yield f"The 95% intervals are from {study.replicates:,} bootstrap replicates of {units}"
    if study.has_tests:
        yield "Calibration was also tested in groups of predicted risk"


def _claims(results: Results) -> Iterator[str]:
    study, margin = results.study, results.study.calibration_margin
    if study.replicates and len(results.models) > 1:
        yield "Models were compared in pairs on the people whom both scored"
    if study.replicates and (study.target.has_outcome or study.monitor):
        yield (
            "Findings were tested so that the chance of any false one, over all models, measures, subgroups and "
            "horizons together, is at most 5%. The intervals themselves are not adjusted"
        )
    if study.replicates and study.target.has_outcome and any(model.is_risk for model in results.models.values()):
        yield (
            "A model was called calibrated if its intervals for the ratio of observed to expected risk and for the "
            f"slope lay within {1 / margin:.3g} to {margin:.3g}, and fit to use if the interval for its C-index was "
            f"also at or above {LEAST_USEFUL_C}. Otherwise it was called miscalibrated if either differed from 1 under "
            "that error rate. A fit model was passed over if another fit one ranked people better"
        )
    counted = "events or non-events" if study.target.has_outcome else "records"
    yield f"Estimates from fewer than {FEW_EVENTS} {counted} are marked unreliable and support no claim"
    if study.min_cell > 1:
        yield (
            f"Counts of 1 to {study.min_cell - 1} people are withheld, and others are rounded to 5, but for a "
            "population's own totals. A rate has fewer digits, or bounds, where it would reveal a small count"
        )


def _provenance(results: Results) -> ReportTable:
    provenance = json.loads((results.folder / "provenance.json").read_text(encoding="utf-8"))
    code = provenance["code"]
    facts = {
        "Study": results.study.name,
        "Data": "Simulated stand-ins" if results.is_simulated else "The files below",
        "Seed": str(provenance["seed"]),
        "Code": f"cohortrisk {code['version']}, digest {code['digest']}",
        "Libraries": ", ".join(f"{name} {version}" for name, version in provenance["libraries"].items()),
    }
    rows = [Row(fact) for fact in facts.items()]
    for cohort, files in provenance["inputs"].items():
        rows.append(Row([f"{results.study.cohorts.get(cohort, cohort)}: files and their SHA-256"]))
        rows += [Row([file["file"], file["sha256"]]) for file in files]
    caption = "provenance.json also holds the resolved study file."
    return ReportTable(
        "provenance", "Provenance", ["Item", TableColumn("Value", is_text=True)], rows, caption=caption, folded=True
    )
