import numpy as np
import pytest
from metrics_helpers import fit_cox, simulate

from cohortrisk.metrics.cox import baseline_hazard
from cohortrisk.metrics.weights import in_common_unit

RECORDS = simulate(300, rate=0.08, step=2)
X, TIME, EVENT = RECORDS[["true", "noisy"]].to_numpy(), RECORDS.time.to_numpy(), RECORDS.status.to_numpy()


def test_hand_worked_efron_fit():
    # Therneau's first test data set: the score is zero at the root of -r^3 + 23r + 30.
    fit = fit_cox([[1], [1], [1], [0], [0], [0]], [1, 1, 6, 6, 8, 9], [1, 0, 1, 1, 0, 1])
    assert np.exp(fit.coefficients[0]) == pytest.approx(np.roots([-1, 0, 23, 30]).real.max())


def test_whole_weights_are_repeated_rows_at_any_scale():
    copies = np.random.default_rng(0).integers(2, 5, len(X))
    repeated = fit_cox(*(column.repeat(copies, axis=0) for column in (X, TIME, EVENT)))
    for scale in (1, 0.013, 700):
        weighted = fit_cox(X, TIME, EVENT, copies * scale)
        assert weighted.coefficients == pytest.approx(repeated.coefficients)
        assert weighted.covariance == pytest.approx(repeated.covariance)
        assert weighted.baseline()[1] == pytest.approx(repeated.baseline()[1])


def test_common_unit():
    assert in_common_unit([0.2, 0.3, 0, 0.7]).tolist() == [2, 3, 0, 7]
    assert in_common_unit([1, np.pi]).mean() == pytest.approx(1)


def test_constant_and_repeated_columns_are_dropped():
    fit = fit_cox(np.column_stack([np.full(len(X), 0.1), X, 2 * X[:, 0]]), TIME, EVENT)
    assert fit.kept.tolist() == [False, True, True, False]
    assert fit.coefficients == pytest.approx([0, *fit_cox(X, TIME, EVENT).coefficients, 0])
    assert fit.converged


def test_a_level_without_events_does_not_converge():
    assert not fit_cox(np.column_stack([X, (EVENT == 0) & (X[:, 0] > 0.5)]), TIME, EVENT).converged


def test_baselines():
    assert baseline_hazard([0, 0, 0], [1, 2, 3], [1, 1, 1], efron=False)[1][1] == pytest.approx(1 / 3 + 1 / 2)
    assert baseline_hazard([0, 0, 0], [1, 1, 3], [1, 1, 0], efron=False)[1] == pytest.approx([2 / 3])
    assert baseline_hazard([0, 0, 0], [1, 1, 3], [1, 1, 0])[1] == pytest.approx([1 / 3 + 1 / 2])


def test_influence_predicts_a_change_of_weight():
    def summary(weight):
        fit = fit_cox(X, TIME, EVENT, weight)
        at_mean = np.log(fit.baseline()[1][-1]) + (X.mean(axis=0) - fit.means) @ fit.coefficients
        return np.append(at_mean, fit.coefficients)

    change = np.random.default_rng(0).normal(0, 1e-4, len(X))
    predicted = change @ fit_cox(X, TIME, EVENT).influence()
    assert predicted == pytest.approx(summary(1 + change) - summary(None), rel=0.01)
