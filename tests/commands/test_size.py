"""The expected values are those that the tests of pmsampsize and pmvalsampsize hold."""

import numpy as np
import pytest
from scipy.special import expit

from cohortrisk.commands.cli import main
from cohortrisk.metrics.estimates import auc
from cohortrisk.metrics.sample_size import Binormal, to_develop


def size(arguments, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["cohortrisk", "size", *arguments.split()])
    main()
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("r2", "parameters", "risk", "people"),
    [
        (0.288, 24, 0.174, [623, 662, 221]),
        (0.55, 24, 0.174, [255, 532, 221]),
        (0.288, 36, 0.174, [934, 992, 221]),
        (0.288, 24, 0.25, [623, 590, 289]),
    ],
)
def test_development_of_a_yes_or_no(r2, parameters, risk, people):
    assert list(to_develop(parameters, r2, risk, is_timed=False).values()) == people


@pytest.mark.parametrize(
    ("arguments", "people"),
    [
        ("--r2 0.051 --parameters 25 --rate 0.065 --follow-up 2.07", ["4,286", "866"]),
        ("--r2 0.06 --parameters 40 --rate 0.08 --follow-up 5", ["5,798", "969"]),
        ("--r2 0.3 --parameters 80 --rate 0.03 --follow-up 5", ["1,974", "2,272"]),
    ],
)
def test_development_of_a_timed_outcome(arguments, people, monkeypatch, capsys):
    assert [line.split()[-2] for line in size(arguments, monkeypatch, capsys).splitlines()[2:4]] == people


def test_validation(monkeypatch, capsys):
    lines = size("--risk 0.018 --c 0.8 --widths 1 0.2 0.1", monkeypatch, capsys).splitlines()
    assert [lines[2].split()[-2], lines[4].split()[-2]] == ["905", "4,252"]


def test_the_assumed_model_has_the_precision_that_it_promises():
    model, random = Binormal(0.2, 0.75), np.random.default_rng(0)

    def draw(*shape):
        has_event = random.random(shape) < 0.2
        score = random.normal(size=shape) + model.separation * has_event
        return has_event, np.log(0.25) + model.separation * (score - model.separation / 2)

    has_event, log_odds = draw(400_000)
    gain = (has_event * log_odds - np.logaddexp(0, log_odds)).mean() - 0.2 * np.log(0.2) - 0.8 * np.log(0.8)
    assert (auc(has_event, log_odds), 1 - np.exp(-2 * gain)) == pytest.approx((0.75, model.r_squared()), abs=0.003)
    x = np.stack([np.ones(log_odds.size), log_odds])
    information = x * expit(log_odds) * expit(-log_odds) @ x.T / log_odds.size
    assert 3.92 * np.sqrt(np.linalg.inv(information)[1, 1] / model.for_slope(0.2)) == pytest.approx(0.2, rel=0.01)
    has_event, log_odds = draw(2000, model.for_net_benefit(0.2, 0.3))
    benefit = ((expit(log_odds) >= 0.3) * np.where(has_event, 1, -0.3 / 0.7)).sum(axis=1) / has_event.sum(axis=1)
    assert 3.92 * benefit.std() == pytest.approx(0.2, rel=0.06)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--risk 17 --c 0.8", "--risk must lie between 0 and 1"),
        ("--rate 0.1 --parameters 3", "both --rate and --follow-up"),
        ("--risk 0.02 --parameters 3 --r2 0.4", "Nagelkerke's is larger"),
        ("--risk 0.2", "Give --parameters"),
    ],
)
def test_what_cannot_be_meant_is_refused(arguments, message, monkeypatch, capsys):
    with pytest.raises(SystemExit, match=message):
        size(arguments, monkeypatch, capsys)
