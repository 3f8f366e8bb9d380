"""One way to fit and to read the estimators of lifelines, scikit-survival and scikit-learn's kind."""

import inspect
import sys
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
_FORESTS = ("sksurv.ensemble.forest.RandomSurvivalForest", "sksurv.ensemble.forest.ExtraSurvivalTrees")
_PROPORTIONAL_HAZARDS = (
    "sksurv.linear_model.coxph.CoxPHSurvivalAnalysis",
    "sksurv.ensemble.boosting.GradientBoostingSurvivalAnalysis",
    "sksurv.ensemble.boosting.ComponentwiseGradientBoostingSurvivalAnalysis",
)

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
        return self._is_lifelines or hasattr(self.definition, "predict_survival_function")

    @property
    def _is_lifelines(self) -> bool:
        return _derives_from(self.definition, "lifelines.fitters.RegressionFitter")

    def fit(self, sample: Sample, tuned: Mapping[str, Any]) -> EventFree:
        """A classifier gets the sample's events as they stand, and ignores the times that it is asked about."""
        estimator = self._built({**self.parameters, **tuned})
        try:
            event_free = self._fit(estimator, sample)
            event_free(sample.x[:1], np.ones(1))  # Some say only now that they give no risks.
            return event_free
        except InputError:
            raise
        except (ArithmeticError, np.linalg.LinAlgError) as error:
            raise CannotFit(f"{self.name} found no fit") from error
        except (TypeError, ValueError, NotImplementedError) as error:
            if type(error).__name__ == "ConvergenceError":
                raise CannotFit(f"{self.name} does not converge") from error
            reason = str(error).strip().partition("\n")[0] or type(error).__name__
            raise InputError(f"{self.name} could not be fitted: {reason}") from error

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
        if self.gives_curves:
            return _fit_curves(estimator, sample, weighted)
        estimator.fit(sample.x, sample.event.astype(int), **weighted)
        return lambda x, _: 1 - estimator.predict_proba(x)[:, 1:]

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
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name} does not take these parameters: {error}") from error
        if not self._is_lifelines and not hasattr(
            estimator, "predict_survival_function" if self.gives_curves else "predict_proba"
        ):
            raise InputError(
                f"{self.name} gives no risks as it is set up. It needs `predict_survival_function` or `predict_proba`."
            )
        return estimator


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


def _fit_lifelines(estimator: Any, sample: Sample, weight: np.ndarray | None) -> EventFree:
    assert isinstance(sample, TimedSample)

    def table(x: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(x).add_prefix("x")

    # Parametric models take the logarithm of time.
    time = np.maximum(sample.time, sample.time[sample.time > 0].min() / 2)
    rows = table(sample.x).assign(time=time, event=sample.event, **({} if weight is None else {"weight": weight}))
    estimator.fit(rows, "time", "event", weights_col=None if weight is None else "weight")
    steps = np.unique(time)

    def event_free(x: np.ndarray, times: np.ndarray) -> np.ndarray:
        if getattr(estimator, "baseline_estimation_method", "") == "breslow":
            # lifelines would draw a line between the steps of Breslow's curve.
            times = np.append(0, steps)[np.searchsorted(steps, times, "right")]
        distinct, place = np.unique(times, return_inverse=True)
        curves = estimator.predict_survival_function(table(x), times=distinct).to_numpy().T
        return np.where(distinct > 0, curves, 1)[:, place]

    return event_free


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

    def of_rows(x: np.ndarray, times: np.ndarray) -> list[np.ndarray]:
        return [
            np.append(1, curve.a * curve.y + curve.b)[np.searchsorted(curve.x, times, "right")]
            for curve in estimator.predict_survival_function(x)
        ]

    def from_one_curve(x: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Everyone's curve is a power of the typical person's."""
        score = estimator.predict(x)
        typical = np.argsort(score)[len(x) // 2]
        return of_rows(x[[typical]], times)[0] ** np.exp(score - score[typical])[:, None]

    def event_free(x: np.ndarray, times: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [of_rows(x[first : first + _ROWS_AT_ONCE], times) for first in range(0, len(x), _ROWS_AT_ONCE)]
        )

    return from_one_curve if name in _PROPORTIONAL_HAZARDS else event_free


def _from_leaves(forest: Any, x: np.ndarray, times: np.ndarray) -> np.ndarray:
    """What `predict_survival_function` gives, without adding up every tree's curve at every training time."""
    step, x = np.searchsorted(forest.unique_times_, times, "right") - 1, x.astype(np.float32)
    total = sum(tree.tree_.value[:, step, 1][tree.apply(x)] for tree in forest.estimators_)
    return np.where(step < 0, 1, total / len(forest.estimators_))
