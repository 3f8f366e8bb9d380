"""Follow-up as if nobody had been treated: it is censored where treatment starts (Keogh and van Geloven 2024).

`started` is the time from baseline to treatment, and NaN for those never treated. This module does not load Numba.
"""

from collections.abc import Iterable

import numpy as np

from cohortrisk.metrics.states import CENSORED

LEAST_UNTREATED = 0.05
"""Where a smaller share stays untreated to the horizon, no weight lets those few stand in for the rest."""
_RECORDS_IN_A_BAND, _FEWEST_BANDS, _MOST_BANDS = 100, 10, 40
"""Narrower bands would be emptied by chance, and wider ones would hide a bias of over 3% in O/E."""


def censored_at_treatment(time: np.ndarray, status: np.ndarray, started: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An event on the day of treatment counts, since the event is then the likelier cause."""
    is_cut = started < time
    return np.where(is_cut, np.maximum(started, 0), time), np.where(is_cut, CENSORED, status)


def nearly_all_treated(is_treated: np.ndarray, risks: Iterable[np.ndarray], groups: Iterable[np.ndarray]) -> np.ndarray:
    """Who is in a band of some model's risks, or in a group, that treatment all but empties. All are in time order."""
    bands = int(np.clip(is_treated.size // _RECORDS_IN_A_BAND, _FEWEST_BANDS, _MOST_BANDS))
    is_in_emptied = np.zeros(is_treated.size, dtype=bool)
    for codes in [*(_bands_of(risk, bands) for risk in risks), *groups]:
        order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
        at_risk = np.cumsum(sizes)[codes[order]] - np.arange(codes.size)
        # Nelson and Aalen's curve needs a dozen treated people to fall so low. Kaplan and Meier's needs one.
        untreated = np.exp(-np.bincount(codes[order], is_treated[order] / at_risk))
        is_in_emptied |= (untreated < LEAST_UNTREATED)[codes]
    return is_in_emptied


def _bands_of(risk: np.ndarray, bands: int) -> np.ndarray:
    """The unscored have a band of their own."""
    known = risk[~np.isnan(risk)]
    cuts = np.quantile(known, np.arange(1, bands) / bands) if known.size else known
    return np.where(np.isnan(risk), bands, np.searchsorted(cuts, risk))
