"""A formula as steps, each of which reads the inputs and earlier steps. `equations/risks.py` is its twin on arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log
from typing import NamedTuple

from cohortrisk.models.calculators.expressions import Operand, Operation, Slot, is_text, operation, reduced, template
from cohortrisk.models.equations import formulas
from cohortrisk.models.equations.categories import category_labels
from cohortrisk.models.equations.formulas import BASE_CLOGLOG, BASE_RISK, PRETEST, Form, Score, Split, Updated

Scope = Mapping[str, Operand]
"""The value of each name that a formula may read."""

_STRATA_AT_ONCE = 25
"""Excel nests at most 64 functions."""
# Hart's (1968) approximation of the normal tail, from memory; a test holds it to SciPy's. SQL has no such function.
_NORMAL_TAIL = """exp(-z * z / 2)
    * ((((((0.0352624965998911 * z + 0.700383064443688) * z + 6.37396220353165) * z + 33.912866078383) * z
        + 112.079291497871) * z + 221.213596169931) * z + 220.206867912376)
    / (((((((0.0883883476483184 * z + 1.75566716318264) * z + 16.064177579207) * z + 86.7807322029461) * z
        + 296.564248779674) * z + 637.333633378831) * z + 793.826512519948) * z + 440.413735824752)"""


class Addend(NamedTuple):
    label: str
    coefficient: float
    value: Operand


@dataclass(frozen=True)
class WeightedSum:
    addends: tuple[Addend, ...]


class WorkingStep(NamedTuple):
    key: str
    label: str
    value: Operand | WeightedSum


class ByCategory(NamedTuple):
    probabilities: list[Operand]
    risks: list[Operand]
    own_risk: Operand


class Workings:
    """Each method adds steps, and returns what holds its result. A step that was taken before is not taken again."""

    def __init__(self) -> None:
        self.steps: list[WorkingStep] = []
        self._taken: dict[Operand | WeightedSum, Slot] = {}

    def step(self, name: str, value: Operand | WeightedSum, label: str = "") -> Operand:
        if not isinstance(value, Operation | WeightedSum):
            return value
        if value not in self._taken:
            key = f"_{len(self.steps) + 1}_{name}"
            self.steps.append(WorkingStep(key, label or name.replace("_", " ").capitalize(), value))
            self._taken[value] = Slot(key, isinstance(value, Operation) and is_text(value))
        return self._taken[value]

    def risk(self, formula: Form, scope: Scope) -> Operand:
        return self._first_that_applies([formula], scope)

    def _first_that_applies(self, strata: Sequence[Form], scope: Scope) -> Operand:
        branches, otherwise = [], None
        for form in strata:
            applies = self.step("applies", reduced(form.where, scope), f"Where {form.where}") if form.where else None
            defined = dict(scope)
            for name, text in form.define.items():
                defined[name] = self.step(name, reduced(text, defined), f"{name} = {text}")
            risk = self._risk(form, defined)
            if not form.where:
                otherwise = risk
                break
            # Someone who may or may not belong here must not fall through to a later stratum.
            branches.append((applies, risk, operation("is_null", applies), None))
        for start in reversed(range(0, len(branches), _STRATA_AT_ONCE)):
            operands = [part for branch in branches[start : start + _STRATA_AT_ONCE] for part in branch]
            operands = operands[:-2] if otherwise is None else operands
            otherwise = self.step(
                "risk", operation("case", *operands, otherwise), "Risk, from the formula that applies"
            )
        return otherwise

    def _risk(self, form: Form, scope: Scope) -> Operand:
        match form:
            case formulas.Expression():
                return self.step("risk", reduced(form.risk, scope), f"Risk = {form.risk}")
            case formulas.ProportionalHazards():
                risk = template("1 - exp(h * r)", h=log(form.baseline_survival), r=self._ratio(form, scope))
                return self.step("risk", risk, f"Risk = 1 - {form.baseline_survival} ^ exp(score)")
            case formulas.Logistic():
                risk = template("odds / (1 + odds)", odds=self._ratio(form, scope, form.intercept))
                return self.step("risk", risk, "Probability = exp(score) / (1 + exp(score))")
            case formulas.CauseSpecific():
                return self._absolute_risk(form, scope)
            case formulas.Strata():
                return self._first_that_applies(form.strata, scope)
            case formulas.Adjusted():
                base = self.risk(form.base, scope)
                inside = self.step("base_risk", template("least(greatest(p, 1e-9), 1 - 1e-9)", p=base))
                cloglog = self.step("base_cloglog", template("ln(-ln(1 - p))", p=inside), "ln(-ln(1 - base risk))")
                adjusted = self.risk(form.adjustment, {**scope, BASE_RISK: base, BASE_CLOGLOG: cloglog})
                return self.step("adjusted_risk", template("case when p is not null then a end", p=base, a=adjusted))
        assert isinstance(form, Updated)
        pretest = self.risk(form.pretest, scope) if form.pretest else scope[PRETEST]
        return self.by_category(form, pretest, scope).own_risk

    def _score(self, score: Score, scope: Scope, intercept: float) -> Operand:
        addends = [Addend("Constant", intercept - score.mean, 1.0)]
        addends += [Addend(term, weight, reduced(term, scope)) for term, weight in score.coefficients.items()]
        compared = {term: self.step("term", reduced(term, scope), term) for term in score.tree_terms()}

        def leaf(node: Split | float) -> Operand:
            if not isinstance(node, Split):
                return float(node)
            return operation("case", operation("<", compared[node.term], node.below), leaf(node.yes), leaf(node.no))

        # A tree would send a missing value down one branch. Times zero, it leaves the sum missing.
        addends += [Addend(term, 0.0, value) for term, value in compared.items()]
        addends += [Addend(f"Tree {number}", 1.0, leaf(tree)) for number, tree in enumerate(score.trees, 1)]
        return self.step("score", WeightedSum(tuple(addends)), "Score: the sum of value times coefficient")

    def _ratio(self, score: Score, scope: Scope, intercept: float = 0) -> Operand:
        ratio = template("exp(least(score, 200))", score=self._score(score, scope, intercept))
        return self.step("ratio", ratio, "exp(score)")

    def _absolute_risk(self, form: formulas.CauseSpecific, scope: Scope) -> Operand:
        ratios = {"a": self._ratio(form.event, scope), "b": self._ratio(form.competing, scope)}
        addends, before = [], 0.0
        for number, step in enumerate(form.steps, 1):
            hazards = {"h0": -before, "h1": -step.event, "g": -step.competing}
            share = template("(exp(h0 * a) - exp(h1 * a)) * exp(g * b)", **ratios, **hazards)
            addends.append(Addend(f"Chance of the event in step {number}, before any competing one", 1.0, share))
            before = step.event
        return self.step("risk", WeightedSum(tuple(addends)), "Risk: the sum over the steps")

    def normal_below(self, z: Operand) -> Operand:
        z = self.step("z", z, "Standard normal deviate")
        tail = self.step("tail", template(_NORMAL_TAIL, z=self.step("distance", operation("abs", z))), "Normal tail")
        return template("case when z > 0 then 1 - tail else tail end", z=z, tail=tail)

    def by_category(self, update: Updated, pretest: Operand, scope: Scope) -> ByCategory:
        """As in `equations/categories.py`."""
        scope, labels = {**scope, PRETEST: pretest}, category_labels(update.cut_points).values()
        above_zero, extent = self.risk(update.presence, scope), update.extent
        mean, exceeds = self._score(extent, scope, extent.intercept), [1.0, above_zero]
        for cut in update.cut_points:
            share = self.normal_below(template("(m - c) / sd", m=mean, c=log(cut), sd=extent.residual_sd))
            exceeds.append(self.step("above", operation("*", above_zero, share), f"Probability above {cut:g}"))
        probabilities = [
            self.step("probability", operation("-", more, less), f"Probability of {label}")
            for label, more, less in zip(labels, exceeds, [*exceeds[1:], 0.0], strict=True)
        ]
        weighted = tuple(map(Addend, labels, update.relative_risks, probabilities))
        known = {
            "usual": self.step("mean_relative_risk", WeightedSum(weighted)),
            "annual": self.step("annual_pretest_risk", template("1 - (1 - p)^(1 / y)", p=pretest, y=update.years)),
            "years": update.years,
        }
        post_test = "1 - (1 - least(1, annual * ratio / usual))^years"
        risks = [
            self.step("risk", template(post_test, ratio=ratio, **known), f"Post-test risk after {label}")
            for label, ratio in zip(labels, update.relative_risks, strict=True)
        ]
        result = scope[update.marker]
        edges = [operation(">=", result, 0.0), *(operation(">", result, edge) for edge in [0.0, *update.cut_points])]
        choices = [part for pair in reversed(list(zip(edges, risks, strict=True))) for part in pair]
        own_risk = self.step("risk", operation("case", *choices, None), "In the result's category")
        return ByCategory(probabilities, risks, own_risk)
