"""A structured abstract of the results' own key sentences, and the limitations that the run knows of."""

from collections.abc import Iterator, Sequence

from cohortrisk.answers.answer import verdicts
from cohortrisk.metrics.catalog import LEVEL, SLOPE, is_within_margin
from cohortrisk.phrases import listed, sentence, threshold_label
from cohortrisk.report.paper.participants import NO_SUMMARY, included
from cohortrisk.report.paper.performance import FAULTS
from cohortrisk.report.paper.prose import Statement, Voice

_DESIGNS = {
    "as_is": "Validation of existing models",
    "external": "Model development with external validation",
    "split": "Model development with split-sample validation",
    "cross_validation": "Model development with cross-validation",
    "optimism": "Model development with bootstrap internal validation",
    "leave_one_cohort_out": "Model development with internal-external cross-validation",
    "leave_one_site_out": "Model development with internal-external cross-validation",
}
_INTERNAL = ("split", "cross_validation", "optimism")
_CONCLUSIONS = {
    "fit": "{model} was adequately calibrated in this population",
    "probably_fit": "{model} was probably adequately calibrated in this population",
    "outranked": "{model} was adequately calibrated, but {versus} was too, and discriminated better",
    "circular": "{model} was recalibrated in these same people, so its calibration needs testing in others",
    "cannot_tell": "These data were too imprecise to show whether {model} performs adequately in this population",
    "ranks_only": "{model} discriminated adequately. It is a score, so its calibration was not assessed",
    "uneven": "{model} was not adequately calibrated in every group or at every level of risk",
    "probably_miscalibrated": "{model} probably {fault} in this population",
    "miscalibrated": "{model} {fault} in this population, and would need recalibration before use",
    "drifted": "The performance of {model} worsened over time, and it would need updating before further use",
    "harmful": "At a threshold of {threshold}, {model} had less net benefit than treating everyone or nobody",
    "no_ranking": "{model} discriminated poorly in this population",
    "unscored": "{model} could not be assessed in this population",
}
_LIMITATIONS = ("unassessed", "heavy_weights", "thin_groups", "too_recent", "remedy", "other_outcome")
"""The cautions whose words suit a paper. The others are in the results already, or are advice to the analyst."""


def abstract(voice: Voice, key_results: Sequence[Statement]) -> dict[str, str]:
    results, study = voice.results, voice.results.study
    is_developed = any(model.learns for model in results.models.values())
    what = voice.names(results.models) if len(results.models) <= 2 else f"{len(results.models)} models"
    cohorts = f"{'simulated stand-ins for ' * study.simulated}{listed(study.cohorts.values())}"
    if study.target.has_outcome:
        fitted = sum(model.learns for model in results.models.values())
        verb = "develop and evaluate" if fitted == len(results.models) else "evaluate"
        what += f", {fitted} of them fitted or updated here," * (0 < fitted < len(results.models))
        aim = f"To {verb} {what} for predicting {results.outcome_within}"
        design = _DESIGNS[study.design if is_developed else "as_is"]
        measures = f"Discrimination ({voice.measure(voice.ranking)})"
        if any(model.is_risk for model in results.models.values()):
            measures += ", calibration (the ratio of observed to expected risk, O/E, and the slope) and net benefit"
    else:
        aim, design = f"To describe the risks that {what} would give, and who would be treated", "Cross-sectional study"
        measures = "Mean predicted risk, and the share of people who would be treated"
    parts = {
        "Objective": [aim + ", overall and in subgroups" * bool(results.subgroupings)],
        "Design": [f"{design}{', from a landmark,' * study.is_landmark} in {cohorts}"],
        "Participants": [one.text for one in included(results) if one.text != NO_SUMMARY],
        "Main measures": [measures],
        "Results": [one.text for one in key_results],
        "Conclusions": list(_conclusions(voice)),
    }
    return {heading: " ".join(map(sentence, texts)) for heading, texts in parts.items() if texts}


def _conclusions(voice: Voice) -> Iterator[str]:
    results, study = voice.results, voice.results.study
    if study.simulated:
        yield "The data are simulated, so these results support no conclusion about patients"
    elif not study.target.has_outcome:
        yield "These estimates show whom each model would treat. Only outcomes could show whether its risks are right"
    elif row := verdicts(results).get(voice.model):
        yield _CONCLUSIONS[row.reason].format(
            model=voice.name(voice.model),
            versus=voice.name(row.versus_model),
            fault=_fault(voice),
            threshold=threshold_label(row.threshold),
        )
        if results.models[voice.model].learns and study.design in _INTERNAL:
            yield "It has not been validated externally"


def _fault(voice: Voice) -> str:
    """By the measure that is outside the margin, or else the one that is further from 1."""
    estimates = {metric: voice.results.value(voice.model, metric.name).estimate for metric in (LEVEL, SLOPE)}
    is_level = not is_within_margin(estimates[LEVEL], estimates[LEVEL], voice.results.study.calibration_margin)
    distances = {
        metric: max(value, 1 / value) if value > 0 else float(value <= 0) * 1e9 for metric, value in estimates.items()
    }
    metric = LEVEL if is_level else max(distances, key=lambda one: distances[one])
    assert metric.faults
    return FAULTS[metric.faults[estimates[metric] > 1]]


def limitations(voice: Voice) -> list[str]:
    results, study = voice.results, voice.results.study
    cautions = [
        row.text
        for row in results.rows("findings", kind="caution")
        if row.reason in _LIMITATIONS and row.model in ("", voice.model)
    ]
    texts = [*study.authors_notes, *cautions]
    if results.models[voice.model].learns and study.design in _INTERNAL:
        texts.append("Validation was internal, so performance in other settings is unknown")
    return list(dict.fromkeys(map(sentence, texts)))
