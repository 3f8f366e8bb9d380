"""One way to fit and to read the estimators of lifelines, scikit-survival and scikit-learn's kind."""

import inspect
import sys
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.errors import InputError, suggest
from cohortrisk.models.estimator_class import EstimatorClass
from cohortrisk.models.fitting.sample import Sample, TimedSample
from cohortrisk.models.task import CannotFit

_ROWS_AT_ONCE = 2000  # A survival curve may have a value for every training time.
_LONGEST_REASON = 300
_LOGISTIC = ("binary:logistic", "reg:logistic")
_FORESTS = ("sksurv.ensemble.forest.RandomSurvivalForest", "sksurv.ensemble.forest.ExtraSurvivalTrees")
# They take `sample_weight`, but leave it out of their risk sets and their baseline.
_BOOSTING = (
    "sksurv.ensemble.boosting.GradientBoostingSurvivalAnalysis",
    "sksurv.ensemble.boosting.ComponentwiseGradientBoostingSurvivalAnalysis",
)
_PROPORTIONAL_HAZARDS = ("sksurv.linear_model.coxph.CoxPHSurvivalAnalysis", *_BOOSTING)
_COX = "lifelines.fitters.coxph_fitter.CoxPHFitter"
_AALEN = "lifelines.fitters.aalen_additive_fitter.AalenAdditiveFitter"

# From predictors and times to the chance of no event, as rows by times.
EventFree = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Adapter:
    name: str
    definition: type
    parameters: Mapping[str, Any]
    seed: int

    @classmethod
    def of(cls, named: EstimatorClass, parameters: Mapping[str, Any], seed: int) -> "Adapter":
        definition = _load(named)
        if named.library and not _is_an_estimator(definition):
            raise InputError(f"{named.name} is not one of that library's estimators.")
        return cls(named.name, definition, parameters, seed)

    @property
    def gives_curves(self) -> bool:
        # lifelines' Cox model has the method only once it is fitted.
        return _derives_from(self.definition, _COX) or hasattr(self.definition, "predict_survival_function")

    @property
    def _is_lifelines(self) -> bool:
        return _derives_from(self.definition, "lifelines.fitters.RegressionFitter")

    def fit(self, sample: Sample, tuned: Mapping[str, Any]) -> EventFree:
        """A classifier gets the sample's events as they stand, and ignores the times that it is asked about."""
        estimator = self._built({**self.parameters, **tuned})
        try:
            event_free = self._fit(estimator, sample)
            event_free(sample.x[:1], np.ones(1))  # Some say only now that they give no risks.
        except (InputError, MemoryError):
            raise
        except Exception as error:
            if isinstance(error, ArithmeticError | np.linalg.LinAlgError) or type(error).__name__ == "ConvergenceError":
                raise CannotFit(f"{self.name} does not converge") from error
            raise InputError(f"{self.name} could not be fitted: {_reason(error)}") from error
        return partial(self._predict, event_free)

    def _predict(self, event_free: EventFree, x: np.ndarray, times: np.ndarray) -> np.ndarray:
        try:
            return event_free(x, times)
        except ValueError as error:
            raise InputError(f"{self.name} could not score everyone: {_reason(error)}") from error

    def _fit(self, estimator: Any, sample: Sample) -> EventFree:
        weight = sample.weight / sample.weight.mean() if np.ptp(sample.weight) else None
        if self.gives_curves and not isinstance(sample, TimedSample):
            raise InputError(f"{self.name} needs follow-up times. For a yes or no outcome, name a classifier.")
        if self._is_lifelines:
            return _fit_lifelines(estimator, sample, weight)
        weighted = {} if weight is None else {"sample_weight": weight}
        if weighted and "sample_weight" not in inspect.signature(estimator.fit).parameters:
            raise InputError(
                f"{self.name} takes no `sample_weight`, which sampling weights need, and so does a classifier "
                "where people are censored before the horizon. Choose an estimator that does."
            )
        if weighted and _derives_from(self.definition, *_BOOSTING):
            raise InputError(
                f"{self.name} mostly ignores sampling weights, so its risks would be wrong. "
                "Choose `kind: boosted`, `kind: forest` or xgboost.XGBClassifier, which use them."
            )
        if self.gives_curves:
            return _fit_curves(estimator, sample, weighted)
        return _fit_classifier(estimator, sample, weighted)

    def _built(self, parameters: Mapping[str, Any]) -> Any:
        try:
            # XGBoost takes any argument, and would ignore one that is mistyped.
            takes = dict(inspect.signature(self.definition).parameters)
            known = self.definition().get_params() if self.name.startswith("xgboost.") else takes
            is_open = known is takes and any(one.kind is one.VAR_KEYWORD for one in takes.values())
            if not is_open and (unknown := [name for name in parameters if name not in known]):
                raise InputError(f"{self.name} has no parameter '{unknown[0]}'. {suggest(unknown[0], known)}")
            ours = {name: value for name, value in {"random_state": self.seed, "n_jobs": 1}.items() if name in known}
            estimator = self.definition(**ours | dict(parameters))
        except InputError:
            raise
        except (TypeError, ValueError, AssertionError) as error:
            raise InputError(f"{self.name} does not take these parameters: {error}") from error
        method = "predict_survival_function" if self.gives_curves else "predict_proba"
        if not (_derives_from(self.definition, _COX) or hasattr(estimator, method)):
            raise InputError(
                f"{self.name} gives no risks as it is set up. It needs `predict_survival_function` or `predict_proba`."
            )
        self._check_settings(estimator)
        return estimator

    def _check_settings(self, estimator: Any) -> None:
        """Refuse those that give numbers which look like risks, and are not."""
        if self._is_lifelines and getattr(estimator, "strata", None) is not None:
            raise InputError(f"{self.name} cannot take `strata` here. Give them to `kind: cox`, or use `stratified`.")
        if _derives_from(self.definition, "xgboost.sklearn.XGBModel") and estimator.objective not in _LOGISTIC:
            raise InputError(
                f"{self.name} gives no risks with the objective {estimator.objective}. Use {_LOGISTIC[0]}."
            )
        if _derives_from(self.definition, "sklearn.base.DensityMixin"):
            raise InputError(f"{self.name} gives the chance of being in a cluster, not a risk. Name a classifier.")


def _reason(error: Exception) -> str:
    return textwrap.shorten(str(error).strip().partition("\n")[0], _LONGEST_REASON) or type(error).__name__


def _load(named: EstimatorClass) -> type:
    where, _, name = named.name.rpartition(":" if named.file else ".")
    try:
        if named.file:
            specification = spec_from_file_location(f"_own_{named.file.stem}", named.file)
            assert specification and specification.loader
            module = sys.modules[specification.name] = module_from_spec(specification)
            specification.loader.exec_module(module)
        else:
            module = import_module(where)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"{where} cannot be imported: {error}") from error
    if not isinstance(found := getattr(module, name, None), type):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f"{where} has no class '{name}'. {suggest(name, classes)}")
    return found


def _is_an_estimator(definition: type) -> bool:
    return _derives_from(definition, "sklearn.base.BaseEstimator", "lifelines.fitters.RegressionFitter")


def _derives_from(definition: type, *names: str) -> bool:
    """By name, so that no other library has to be imported."""
    return any(f"{base.__module__}.{base.__name__}" in names for base in definition.__mro__)


def _fit_classifier(estimator: Any, sample: Sample, weighted: dict[str, np.ndarray]) -> EventFree:
    estimator.fit(sample.x, sample.event.astype(int), **weighted)

    def event_free(x: np.ndarray, _: np.ndarray) -> np.ndarray:
        risk = np.asarray(estimator.predict_proba(x), dtype=float)[:, [1]]
        if (np.abs(risk - 0.5) > 0.5 + 1e-6).any():
            raise ValueError("its `predict_proba` gives numbers outside 0 to 1.")
        return 1 - risk

    return event_free


def _fit_lifelines(estimator: Any, sample: Sample, weight: np.ndarray | None) -> EventFree:
    assert isinstance(sample, TimedSample)

    def table(x: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(x).add_prefix("x")

    # Parametric models take the logarithm of time.
    time = np.maximum(sample.time, sample.time[sample.time > 0].min() / 2)
    rows = table(sample.x).assign(time=time, event=sample.event, **({} if weight is None else {"weight": weight}))
    baseline, is_aalen = getattr(estimator, "baseline_estimation_method", ""), _derives_from(type(estimator), _AALEN)
    steps = np.append(0, np.unique(time[sample.event]))

    def last_step_by(times: np.ndarray) -> np.ndarray:
        return steps[np.searchsorted(steps, times, "right") - 1]

    if is_aalen:
        # lifelines takes a censored row out of the risk set only if it ends at an event's time.
        rows = rows.assign(time=last_step_by(time))[time >= steps[1]]
    options = {"initial_point": _constant_hazard(sample, estimator.n_baseline_knots)} if baseline == "spline" else {}
    estimator.fit(rows, "time", "event", weights_col=None if weight is None else "weight", **options)

    def of_rows(x: np.ndarray, times: np.ndarray) -> np.ndarray:
        curves = estimator.predict_survival_function(table(x), times=times)
        # Aalen's model ignores `times`, and gives every event's.
        return curves.reindex(times, method="ffill", fill_value=1).to_numpy().T

    def event_free(x: np.ndarray, times: np.ndarray) -> np.ndarray:
        # lifelines would draw a line between the steps of Breslow's curve.
        distinct, place = np.unique(last_step_by(times) if baseline == "breslow" else times, return_inverse=True)
        curves = _in_batches(of_rows, x, distinct) if is_aalen else of_rows(x, distinct)
        return np.where(distinct > 0, curves, 1)[:, place]

    return event_free


def _constant_hazard(sample: TimedSample, knots: int | None) -> dict[str, np.ndarray]:
    """Where to start a spline baseline. From lifelines' own start, the search often ends at a negative hazard."""
    if not knots:
        raise ValueError("a spline baseline needs `n_baseline_knots` or `knots`.")
    log_rate = np.log(sample.weight @ sample.event / (sample.weight @ sample.time))
    slopes = {f"phi{number}_": np.array([float(number == 1)]) for number in range(1, knots + 1)}
    return {"beta_": np.append(np.zeros(sample.x.shape[1]), log_rate), **slopes}


def _in_batches(of_rows: EventFree, x: np.ndarray, times: np.ndarray) -> np.ndarray:
    batches = (x[first : first + _ROWS_AT_ONCE] for first in range(0, len(x), _ROWS_AT_ONCE))
    return np.concatenate([of_rows(batch, times) for batch in batches])


def _fit_curves(estimator: Any, sample: Sample, weighted: dict[str, np.ndarray]) -> EventFree:
    assert isinstance(sample, TimedSample)
    estimator.fit(
        sample.x,
        np.asarray(pd.DataFrame({"event": sample.event, "time": sample.time}).to_records(index=False)),
        **weighted,
    )
    name = f"{type(estimator).__module__}.{type(estimator).__name__}"
    if name in _FORESTS:
        estimator.predict_survival_function(sample.x[:1])  # Refuses a forest that kept no curves.
        return partial(_from_leaves, estimator)

    def of_rows(x: np.ndarray, times: np.ndarray) -> np.ndarray:
        curves = estimator.predict_survival_function(x)
        return np.array([np.append(1, one.a * one.y + one.b)[np.searchsorted(one.x, times, "right")] for one in curves])

    def from_one_curve(x: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Everyone's curve is a power of the typical person's."""
        score = estimator.predict(x)
        typical = np.argsort(score)[len(x) // 2]
        return of_rows(x[[typical]], times)[0] ** np.exp(score - score[typical])[:, None]

    return from_one_curve if name in _PROPORTIONAL_HAZARDS else partial(_in_batches, of_rows)


def _from_leaves(forest: Any, x: np.ndarray, times: np.ndarray) -> np.ndarray:
    """What `predict_survival_function` gives, without adding up every tree's curve at every training time."""
    step, x = np.searchsorted(forest.unique_times_, times, "right") - 1, x.astype(np.float32)
    total = sum(tree.tree_.value[:, step, 1][tree.apply(x)] for tree in forest.estimators_)
    return np.where(step < 0, 1, total / len(forest.estimators_))
