"""The observed risk of people whose predicted risk is the threshold, as a multiple of it."""

import numpy as np

from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.measures.smooth_calibration import Curve, coefficients_in
from cohortrisk.metrics.scored import Measure, Scored

WHY_EMPTY = {"curve_ratio": "few risks are near the threshold"}


def prepare(scored: Scored) -> Measure:
    curve, thresholds = scored.once(Curve), scored.thresholds
    low, high = scored.quantiles(np.array([0.01, 0.99]))
    predicted = np.where((low <= thresholds) & (thresholds <= high), thresholds, np.nan)
    linked = curve.link.of_risk(predicted)

    def measure(block: Block) -> dict[str, np.ndarray]:
        return {"curve_ratio": curve.at(linked, block.once(coefficients_in, curve)) / predicted[:, None]}

    return measure
