"""Judge a fitted model by the refits that did not see each person.

A refit to a bootstrap sample is noisier than the fit to everyone, so judging single refits would understate it. Two
steps take that extra noise out again, and neither reads an outcome: each person's out-of-bag risks are averaged, and
concordance is rescaled by how much more widely a refit spreads people than those averages do.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from cohortrisk.evaluate.cells import Cell, Estimates
from cohortrisk.evaluate.cross_validation import widen
from cohortrisk.evaluate.estimation import estimate_cell
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.specification import Specification, Subject
from cohortrisk.metrics.catalog import METRICS

# Risks of 0 and 1, which trees give, have no log odds.
_EXTREME_RISK = 1e-4
_MOST_NEVER_OUT = 0.01
_NO_SCATTER = 0.02
_TOO_FEW_REFITS = "too few refitted replicates give a risk for people whom they left out"


class _Sums:
    """Running sums of each record's risks from some of the refits."""

    def __init__(self, weight: np.ndarray) -> None:
        self.weight = weight
        self.count, self.total, self.squares = np.zeros((3, weight.size))

    def add(self, risk: np.ndarray, where: np.ndarray) -> None:
        own = np.where(where, risk, 0)
        self.count += where
        self.total += own
        self.squares += own**2

    @property
    def mean(self) -> np.ndarray:
        return self.total / np.maximum(self.count, 1)

    @property
    def scatter(self) -> float:
        """The variance of a person's risk from one refit to the next."""
        squares = self.weight @ (self.squares - self.total * self.mean)
        return float(squares / (self.weight @ np.maximum(self.count - 1, 0)))

    @property
    def share_in_mean(self) -> float:
        """How much of that variance a mean keeps."""
        return float(np.average(1 / np.maximum(self.count, 1), weights=self.weight))


class _Refitted:
    """One model's refits, for the people whom they saw and for those whom they did not."""

    def __init__(self, fitted: np.ndarray, weight: np.ndarray, *, is_risk: bool) -> None:
        self.fitted, self.weight, self.is_risk = fitted, weight * ~np.isnan(fitted), is_risk
        self.seen, self.unseen = _Sums(self.weight), _Sums(self.weight)
        self.first, self.first_replicate = np.zeros(fitted.size), np.full(fitted.size, np.inf)

    def add(self, replicate: int, risk: np.ndarray, is_out: np.ndarray) -> None:
        is_scored = ~np.isnan(risk + self.fitted)
        if self.is_risk and self.weight[is_scored].any():
            risk = self._at_fitted_level(risk, is_scored)
        self.seen.add(risk, is_scored & ~is_out)
        self.unseen.add(risk, is_scored & is_out)
        is_first = is_scored & is_out & (replicate < self.first_replicate)
        self.first[is_first], self.first_replicate[is_first] = risk[is_first], replicate

    def _at_fitted_level(self, risk: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A sample that lacks someone with the event has fewer events, which alone would lower that person's risk."""
        fitted, refitted = (logit(np.average(one[rows], weights=self.weight[rows])) for one in (self.fitted, risk))
        return expit(logit(risk) + fitted - refitted) if np.isfinite(fitted - refitted) else risk

    @property
    def is_usable(self) -> bool:
        is_lacking = self.unseen.count[~np.isnan(self.fitted)] == 0
        return bool(is_lacking.mean() <= _MOST_NEVER_OUT and self.weight[self.unseen.count > 1].any())

    def noise_share(self) -> float:
        """How much of the differences between people's risks is fitted noise."""
        return _share(self.unseen.scatter, _variance(self.unseen.mean, self.weight * (self.unseen.count > 0)))

    def instability(self) -> float:
        """How far the fit lies from the refits' mean, against how far a refit does: 0 for a regression, 1 for a tree.

        The fit saw each person once, so it is compared with the blend of seen and unseen means that is nearest.
        """
        seen, unseen = self.seen, self.unseen
        weight = self.weight * (seen.count > 0) * (unseen.count > 0)
        if not seen.scatter > _NO_SCATTER * unseen.scatter:
            return 1.0  # It repeats the outcomes that it saw, and shows nothing else of itself.
        memory, distance = seen.mean - unseen.mean, np.nan_to_num(self.fitted) - unseen.mean
        blend = _share(weight @ (memory * distance), weight @ memory**2)
        of_means = (
            blend**2 * seen.scatter * seen.share_in_mean + (1 - blend) ** 2 * unseen.scatter * unseen.share_in_mean
        )
        return _share(_variance(distance - blend * memory, weight) - of_means, seen.scatter)

    def risks(self) -> np.ndarray:
        """Means would flatter an unstable learner, so each keeps as much of one refit's scatter as the fit has."""
        mean, already, known = self.unseen.mean, self.unseen.share_in_mean, self.unseen.count > 0
        risk = mean + np.sqrt(_share(self.instability() - already, 1 - already)) * (self.first - mean)
        # The rare person who was in every sample gets a risk that says nothing about them.
        risk[~known] = np.average(risk[known], weights=self.weight[known])
        return np.where(np.isnan(self.fitted), np.nan, risk)


class OutOfBag:
    def __init__(self, cells: list[Cell], records: Records, spec: Specification, is_trained: np.ndarray) -> None:
        """`cells` are those that hold nobody but training people."""
        self.is_trained = is_trained
        self.cells, self.records, self.spec = cells, records, replace(spec, replicates=0)
        self.concordances = [name for name in spec.metrics if METRICS[name].is_concordance]
        self.count = 0
        self.models: dict[str, _Refitted] = {}
        # By replicate: the variance of the left-out people's scores, and then their concordances.
        self.rankings: dict[tuple[Cell, str], list[np.ndarray]] = defaultdict(list)
        self.apparent: dict[tuple[Cell, Subject], np.ndarray] = {}

    def add(self, replicate: int, refitted: dict[str, np.ndarray]) -> None:
        records = self.records
        is_out = records.resampler.counts(replicate) == 0
        self.count = max(self.count, replicate)
        for model, risk in refitted.items():
            if model not in self.models:
                fitted = np.where(self.is_trained, records.one_risk(model), np.nan)
                self.models[model] = _Refitted(fitted, records.weight, is_risk=model not in self.spec.scores)
            self.models[model].add(replicate, risk, is_out)
        for cell in self.cells if self.concordances else []:
            self._rank(cell, cell.rows[is_out[cell.rows]], refitted)

    def _rank(self, cell: Cell, left_out: np.ndarray, refitted: dict[str, np.ndarray]) -> None:
        """Pairs must be scored by one fit. Leaving out someone with the event lowers the risk of all who are like
        them, so among averaged risks they would rank below their peers."""
        parts: dict[bytes, Cell] = {}
        for model in (model for model in refitted if (model,) in cell.subjects):
            rows = left_out[~np.isnan(refitted[model][left_out])]
            parts.setdefault(rows.tobytes(), Cell(rows, cell.counts, cell.df)).want((model,), detailed=False)
        spec = replace(self.spec, metrics=self.concordances, thresholds=[])
        for part in parts.values():
            estimate_cell(part, self.records, spec, np.empty(0), refitted)
            for (model,), estimates in part.estimates.items():
                spread = self._spread(model, refitted[model], part.rows)
                self.rankings[cell, model].append(np.append(spread, estimates.draws[:, 0]))

    def _spread(self, model: str, risk: np.ndarray, rows: np.ndarray) -> float:
        is_risk = self.models[model].is_risk
        score = logit(risk[rows].clip(_EXTREME_RISK, 1 - _EXTREME_RISK)) if is_risk else risk[rows]
        return _variance(score, self.records.weight[rows])

    def risks_to_evaluate(self) -> dict[str, np.ndarray]:
        """Called while the records still hold the fitted risks, whose estimates are kept as the apparent ones."""
        for cell in self.cells:
            subjects = [subject for subject in cell.subjects if self.models.keys() & subject]
            singles = [(model,) for subject in subjects for model in subject]
            if subjects:
                fitted = Cell(cell.rows, cell.counts, cell.df, dict.fromkeys([*singles, *subjects], False))
                estimate_cell(fitted, self.records, self.spec, np.empty(0), self.records.risks)
                self.apparent |= {(cell, subject): fitted.estimates[subject].draws[:, 0] for subject in subjects}
        risks = {model: sums.risks() for model, sums in self.models.items() if sums.is_usable}
        for model in risks.keys() & self.records.copies.keys():
            # The refits scored the first imputed copy. The others lie as far from it as they do for the fit.
            fitted, left_out = (
                logit(one.clip(_EXTREME_RISK, 1 - _EXTREME_RISK)) for one in (self.records.copies[model], risks[model])
            )
            shifted = expit(left_out + fitted - fitted[0])
            self.records.copies[model] = np.where(self.is_trained, shifted, self.records.copies[model])
        fitted_risks = self.records.risks
        return fitted_risks | {model: np.where(self.is_trained, risks[model], fitted_risks[model]) for model in risks}

    def correct(self, cells: list[Cell]) -> None:
        usable = {model: sums for model, sums in self.models.items() if sums.is_usable}
        cells, of_training = [cell for cell in cells if self.is_trained[cell.rows].any()], set(self.cells)
        widen(cells, {model: sums.noise_share() for model, sums in usable.items()})
        for cell in cells:
            for subject, estimates in cell.estimates.items():
                if cell in of_training:
                    estimates.apparent = self.apparent.get((cell, subject), estimates.draws[:, 0].copy())
                if any(model in self.models and model not in usable for model in subject):
                    estimates.draws[:], estimates.limits = np.nan, {}
                    estimates.notes = [_TOO_FEW_REFITS] * len(estimates.keys)
                    cell.tables[subject] = []
                elif len(subject) == 1 and (cell, subject[0]) in self.rankings:
                    self._set_concordance(estimates, cell, subject[0])

    def _set_concordance(self, estimates: Estimates, cell: Cell, model: str) -> None:
        by_replicate = np.array(self.rankings[cell, model])
        spread, *of_refits = np.nansum(by_replicate, axis=0) / np.sum(~np.isnan(by_replicate), axis=0)
        # Noise dilutes a score's separation in proportion to its spread, and a refit has at most twice the variance.
        own_spread = self._spread(model, self.records.risks[model], cell.rows)
        dilution = np.sqrt(1 + _share(spread - own_spread, own_spread))
        rows = [row for row, (name, _) in enumerate(estimates.keys) if name in self.concordances]
        for row, of_refit in zip(rows, of_refits, strict=True):
            draws = estimates.draws[row]
            if np.isnan(of_refit) and not np.isnan(draws[0]):
                estimates.notes[row] = "no refitted replicate gives a value"
            draws[:] = np.clip(draws - draws[0] + ndtr(dilution * ndtri(of_refit)), 0, 1)


def _variance(values: np.ndarray, weight: np.ndarray) -> float:
    if not weight.any():
        return np.nan
    return float(np.average((values - np.average(values, weights=weight)) ** 2, weights=weight))


def _share(part: float, whole: float) -> float:
    """Between 0 and 1, even of a whole of zero."""
    return 0.0 if not part > 0 else 1.0 if part >= whole else part / whole
