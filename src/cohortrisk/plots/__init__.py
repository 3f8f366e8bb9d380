"""Figures from the tables that `evaluate` returns, or from a study's published ones."""

from cohortrisk.plots.decisions import decision_curve
from cohortrisk.plots.estimates import performance
from cohortrisk.plots.observed import calibration
from cohortrisk.plots.ranking import risk_distribution, roc
from cohortrisk.plots.refits import stability
from cohortrisk.plots.risk_strata import incidence, score_points
from cohortrisk.plots.style import mark_simulated, theme

__all__ = [
    "calibration",
    "decision_curve",
    "incidence",
    "mark_simulated",
    "performance",
    "risk_distribution",
    "roc",
    "score_points",
    "stability",
    "theme",
]
