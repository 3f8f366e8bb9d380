"""Made-up patients with the risks that `score` gives them, for testing a calculator where it is installed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.models.calculators.calculator import EXTRAPOLATE, Calculator, Entry
from cohortrisk.models.equations.format import Input
from cohortrisk.models.score.loaded import LoadedModel

_CANDIDATES, _SHOWN = 200, 8


def made_up_patients(calculator: Calculator, size: int) -> pd.DataFrame:
    """Within the validated ranges. Half lack each optional input."""
    random, columns = np.random.default_rng(1), {}
    for entry in (entry for entry in calculator.entries if entry.name != EXTRAPOLATE):
        values = pd.Series(_values(entry, calculator.equation.inputs.get(entry.name, Input()), random, size))
        columns[entry.name] = values.where(random.random(size) < 0.5) if entry.is_optional else values
    return pd.DataFrame(columns, index=range(size))


def with_expected_risks(calculator: Calculator, fixed: Mapping[str, float | str | None]) -> pd.DataFrame:
    """A few whose risks are spread out and not extreme, so that a slip shows, and last one who lacks an input."""
    patients = made_up_patients(calculator, _CANDIDATES)
    values = {name: value for name, value in fixed.items() if value is not None}
    # From the whole equation, so that no other pretest risk is chosen.
    risks = LoadedModel(calculator.equation).predict(patients, values=values)
    telling = risks[risks.between(0.001, 0.9)] if risks.between(0.001, 0.9).any() else risks.dropna()
    chosen = telling.sort_values().index[:: max(len(telling) // _SHOWN, 1)][:_SHOWN]
    patients = patients.assign(expected_risk=risks).loc[chosen]
    required = [entry.name for entry in calculator.entries if not entry.is_optional]
    lacking = patients.head(1).assign(**dict.fromkeys([*required[:1], "expected_risk"], np.nan))
    return pd.concat([patients.astype(object), lacking.astype(object)]) if required else patients


def _values(entry: Entry, given: Input, random: np.random.Generator, size: int) -> np.ndarray:
    if entry.type == "yes_no":
        low, high = given.range or (0, 1)
        return random.choice([float(low or 0), float(1 if high is None else high)], size)
    if entry.type == "category":  # A comment can hold no line break.
        return random.choice([one for one in given.levels or entry.levels if one.isprintable()] or ["text"], size)
    widest = given.fitted_range or getattr(vocabulary().get(entry.name), "plausible", None) or (0, 100)
    ends = zip(given.range or (None, None), widest, strict=True)
    low, high = (default if end is None else end for end, default in ends)
    # Possible values reach far above usual ones, so most are drawn near the low end.
    is_usual = given.fitted_range or given.highest is not None
    shares = random.random(size) if is_usual else 0.4 * random.random(size) ** 2
    digits = 1 - int(np.floor(np.log10(abs(high - low) or 1)))
    return np.clip(np.round(low + (high - low) * shares, max(digits, 0)), low, high)
