"""`evaluate`, for notebooks. The workflow gives the evaluator the same specification."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cohortrisk.answers.readout import Context, ModelPair
from cohortrisk.answers.results import StudyResults
from cohortrisk.answers.sentences import with_text
from cohortrisk.columns import EVERYONE, UNTREATED
from cohortrisk.errors import InputError, suggest
from cohortrisk.evaluate.awaited import OutcomeIs, first_short_of_events, outcome_states
from cohortrisk.evaluate.evaluator import AtHorizon, Progress, evaluate_horizons
from cohortrisk.evaluate.optimism import Refits
from cohortrisk.evaluate.records import RiskColumns, checked_mask
from cohortrisk.evaluate.rules import percent_problems
from cohortrisk.evaluate.settings import Comparison, Precision
from cohortrisk.evaluate.specification import Specification, usual_metrics
from cohortrisk.evaluate.untreated import records_for
from cohortrisk.groups import calendar_periods, subgrouping_key
from cohortrisk.groups.levels import Coded
from cohortrisk.metrics.states import EVENT
from cohortrisk.target import Horizon

_Columns = str | Sequence[str]
_STUDY_NAMES = {"bootstrap": "replicates", "calibration_margin": "margin", "risk_categories": "categories"}


def evaluate(
    records: pd.DataFrame,
    models: Sequence[str] | Mapping[str, _Columns | Mapping[float, _Columns]],
    horizon: float | Sequence[float] | None = None,
    *,
    populations: Mapping[str, ArrayLike] | None = None,
    refits: Refits | Mapping[Horizon, Refits] | None = None,
    trained: ArrayLike | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> StudyResults:
    """Evaluate risk models in every population and subgroup, and return tidy tables and the answers.

    The tables are exact: small counts are shown. `docs/library.md` lists their columns.

    Args:
        records: One row per person, or per person and exam.
        models: Columns of risks, or a mapping from model to column. NaN is unscored. A single column is for the
            first horizon; for more, map the model to a column for each, as in `{"ours": {10: "r10", 5: "r5"}}`.
            In place of a column, a list of them holds the risks in each imputed copy, pooled by Rubin's rules.
        horizon: One or several, in the unit of `time`. A yes or no outcome needs none.
        time: The column of follow-up times; None for a yes or no outcome.
        status: The column holding 0 (censored), 1 (event) or 2 (competing event). None where there is no outcome,
            which gives all that needs none: mean risks, who is flagged, and who differently by two models.
        person: The column that says whose record it is. Needed where people have several.
        weight: The column of sampling weights. Their scale matters to totals alone.
        cluster: The column of a survey's sampling units, nested in strata.
        stratum: The column of a survey's strata.
        fold: The column of cross-validation folds, which adds concordance within folds.
        populations: Names, each with a true or false for every record. Everyone is `all` by default.
        subgroups: Lists of columns to cross, such as `[["race"], ["race", "sex"]]`.
        sites: The column of sites. Each gets the main metrics, also by subgroup, in the `headline` population.
        periods: The column of calendar periods, such as `2019-Q1`, which get the same and are tested for drift.
            The latest is tested for a shift, which needs no outcome, so a `status` may then be missing.
        inputs: With `periods`, the columns whose share missing is tested for a shift.
        thresholds: Risks at or above which someone is flagged.
        treat_if: For some models, their own rule for treatment, such as `{"ours": "diabetes or risk >= 0.075"}`.
        categories: The cut points between risk categories; the thresholds by default.
        metrics: Names from `cohortrisk.metrics.catalog.METRICS`; `DEFAULT_METRICS` by default.
        replicates: Bootstrap replicates; 0 for no intervals.
        seed: Fixes the replicates. Neither row order nor threads change any result.
        threads: The most to use.
        reference_groups: Each variable's reference level; its largest by default.
        main_model: The model that the study is about.
        comparisons: Pairs to compare in every group, such as `[{"model": "ours", "versus": "theirs"}]`.
        contrasts: `"all"` for every pair of models in every group. By default, only what the questions need.
        reference_model: The model that others are compared with first.
        compared_with: Models that are compared with just one other, each with that one.
        scores: Models that give a score and not a risk, each with its cut-offs.
        fitted_to_scored: Models fitted to these people, whose calibration tests lose a degree of freedom.
        recalibrated_here: Models recalibrated on these people, whose calibration in them earns no verdict.
        refits: For a correction for optimism: each replicate's number, from 1, with the risks for all
            records from the models refitted to `Resampler(seed, person).counts(number)` copies of them.
            With several horizons, a mapping from each to its refits.
        optimism: How `refits` correct the estimates. By default `regressions` get Efron and Harrell's correction,
            and other models are judged out of bag. `"harrell"` or `"out_of_bag"` gives all of them that one.
        regressions: The refitted models that cannot memorise their training people.
        trained: A true or false for each record: whether the refitted models learned from it. The others are held
            out, and keep their risks. All are true by default.
        censoring: More columns that censoring may depend on, besides the subgroup variables, the risks, and any
            columns named `cohort` and `age`. `"marginal"` uses one Kaplan-Meier curve in each group instead.
        treatment: The column of times from baseline to treatment: 0 or less if by baseline, and NaN if never. It adds
            the population `untreated`, which is the `headline` one as if nobody had started treatment.
        treatment_given: More columns that starting treatment may depend on, besides those of `censoring`.
        imputed: For each model, the column that is true where some of its inputs were imputed.
        learners: The models that were fitted within the folds; all by default.
        headline: The population that `findings` are about; `all`, or else the last, by default.
        margin: A model is calibrated if its intervals for O/E and the slope lie between 1 / this and this.
        calibration_tests: Whether to make the grouped tests of calibration.
        detail: Whether to make curves and binned tables.
        progress: Called with the work done so far and the total.

    A study file's names do too: `bootstrap`, `calibration_margin`, `risk_categories` and `extra_metrics`.

    Raises:
        InputError: A column or setting is not valid.
    """
    given = dict(models) if isinstance(models, Mapping) else {name: name for name in _as_list(models)}
    if horizon is None and {"time", "status"}.isdisjoint([*settings, *records.columns]):
        settings["status"] = None
    spec = _specification(list(given), horizon, list(populations or [EVERYONE]), settings)
    if refits is not None and spec.person is None:
        raise InputError("`refits` needs `person`, so that resamples are the ones that the models saw.")
    if not isinstance(refits, Mapping) and refits is not None and len(spec.horizons) > 1:
        raise InputError("With several horizons, `refits` must map each to its refits.")
    columns = _columns_by_horizon(given, spec.horizons)

    outcome_is, known, known_populations = _outcome_states(records, spec), records, populations
    if outcome_is.any():
        if refits is not None:
            raise InputError(
                "With `refits`, every outcome must be known. Leave out the records that still wait for theirs."
            )
        known = records[outcome_is == OutcomeIs.KNOWN]
        known_populations = populations and {
            name: checked_mask(mask, len(records), f"Population '{name}'")[outcome_is == OutcomeIs.KNOWN]
            for name, mask in populations.items()
        }
    if spec.treatment and refits is not None:  # They are read twice.
        refits = {at: list(own) for at, own in refits.items()} if isinstance(refits, Mapping) else list(refits)

    def load(view: Specification, at: Horizon) -> AtHorizon:
        if view.is_beside_outcomes:
            return AtHorizon(
                records_for(records, view, columns[at], populations, at), is_awaited=outcome_is == OutcomeIs.AWAITED
            )
        refitted = refits.get(at) if isinstance(refits, Mapping) else refits
        return AtHorizon(records_for(known, view, columns[at], known_populations, at), refitted, trained)

    tables = evaluate_horizons(spec, load, progress=progress)
    context = Context(
        models={model: model for model in spec.rivals},
        steps={model: model for model in spec.compared_with},
        horizons=spec.horizons,
        population=spec.headline,
        thresholds=spec.thresholds,
        replicates=spec.replicates,
        margin=spec.margin,
        ranking=spec.ranking,
        subgroupings={subgrouping_key(names): " and ".join(names) for names in spec.subgroups},
        main_model=spec.main_model,
        comparisons=[ModelPair(*pair) for pair in spec.comparisons],
        sites=spec.sites,
        monitored=spec.periods,
        has_outcome=spec.has_outcome,
        has_treatment=bool(spec.treatment),
        scores=list(spec.scores),
        rules=spec.treat_if,
        pairs=spec.comparisons or spec.pairs(every=False),
        is_weighted=bool(spec.weight),
        wraps={**spec.wraps, **spec.compared_with},
    )
    return StudyResults(tables | {"findings": with_text(tables["findings"], context)}, context)


def _outcome_states(records: pd.DataFrame, spec: Specification) -> np.ndarray:
    """With `periods`, a missing status is an outcome that is not in. Without, it is a mistake."""
    if not (spec.periods in records and spec.status in records and len(records)):
        return np.zeros(len(records), dtype=np.int8)
    codes, levels = Coded.of(records[spec.periods])
    period = np.where(codes < len(calendar_periods(levels, str(spec.periods))), codes, -1)
    is_unknown, has_event = records[spec.status].isna().to_numpy(), records[spec.status].isin([EVENT]).to_numpy()
    awaited_from = np.inf if spec.time else first_short_of_events(period[~is_unknown], has_event[~is_unknown], None)
    return outcome_states(period, is_unknown, has_event, awaited_from)


def _as_list(names: Any) -> list[Any]:
    return [names] if np.isscalar(names) else list(names)


def _specification(models: list[str], horizon: Any, populations: list[str], given: dict[str, Any]) -> Specification:
    known = {field.name for field in fields(Specification)} - {
        "models",
        "horizons",
        "untreated_part_of",
        "is_beside_outcomes",
    } | {
        *_STUDY_NAMES,
        "extra_metrics",
    }
    if unknown := [name for name in given if name not in known]:
        raise InputError(*(f"`evaluate` has no setting '{name}'. {suggest(name, known)}" for name in unknown))
    settings = {
        _STUDY_NAMES.get(name, name): value
        for name, value in given.items()
        if value is not None or name in ("time", "status")
    }
    if not (has_outcome := bool(settings.get("status", "status"))):
        settings["time"] = None
    settings["horizons"] = _horizons(horizon) if settings.get("time", "time") else [None]
    settings["subgroups"] = [_as_list(names) for names in _as_list(settings.get("subgroups", []))]
    usual = usual_metrics(asks_who_is_treated=not has_outcome or "treat_if" in settings)
    settings["metrics"] = [*settings.get("metrics", usual), *_as_list(settings.pop("extra_metrics", []))]
    settings["thresholds"] = _as_list(settings.get("thresholds", []))
    settings["categories"] = list(settings.get("categories", settings["thresholds"]))
    if isinstance(settings.get("treatment"), Mapping):  # As a study file has it.
        settings |= {
            "treatment": settings["treatment"].get("started"),
            "treatment_given": settings["treatment"].get("given", []),
        }
    settings["inputs"] = _as_list(settings.get("inputs", []))
    settings["treatment_given"] = _as_list(settings.get("treatment_given", []))
    censoring = _as_list(settings.get("censoring", []))
    settings["censoring"] = None if censoring == ["marginal"] else censoring
    settings["comparisons"] = [Comparison.model_validate(pair).models for pair in settings.get("comparisons", [])]
    settings["precision"] = dict(Precision.model_validate(settings.get("precision", {})))
    settings.setdefault("learners", models)
    headline = settings.setdefault("headline", EVERYONE if EVERYONE in populations else populations[-1])
    if headline not in populations:
        raise InputError(f"`headline` names no population '{headline}'. {suggest(headline, populations)}")
    if "treatment" in settings and UNTREATED in populations:
        raise InputError(f"`treatment` adds the population '{UNTREATED}'. Rename yours.")
    spec = Specification(models=models, **settings)
    spec.check()
    of_risks = [pair for pair in spec.treat_if.items() if pair[0] not in spec.scores]
    if problems := [problem for pair in of_risks for problem in percent_problems(*pair)]:
        raise InputError(*problems)
    return spec


def _horizons(horizon: float | Sequence[float] | None) -> list[float]:
    if horizon is None or not np.size(horizon):
        raise InputError("Give a `horizon`, `time=None` for a yes or no outcome, or `status=None` for none.")
    horizons = list(dict.fromkeys(np.ravel(horizon).astype(float).tolist()))
    if wrong := [at for at in horizons if not 0 < at < np.inf]:
        raise InputError(f"The horizon must be above zero, not {wrong[0]:g}.")
    return horizons


def _columns_by_horizon(models: Mapping[str, Any], horizons: Sequence[Horizon]) -> dict[Horizon, RiskColumns]:
    columns: dict[Horizon, Any] = {horizon: {} for horizon in horizons}
    for model, given in models.items():
        by_horizon = given if isinstance(given, Mapping) else {horizons[0]: given}
        if not by_horizon.keys() & columns.keys():
            raise InputError(f"The model '{model}' has no column for any of the horizons.")
        for horizon in by_horizon.keys() & columns.keys():
            columns[horizon][model] = _as_list(by_horizon[horizon])
    if empty := [horizon for horizon in horizons if not columns[horizon]]:
        raise InputError(f"No model has risks for the horizon {empty[0]:g}. Map each model to a column for each.")
    return columns
