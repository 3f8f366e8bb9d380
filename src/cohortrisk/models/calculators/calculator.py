"""What any calculator asks, checks, works out and shows. Its rules are those of `cohortrisk score`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.models.calculators.expressions import Operand, Slot, all_of, any_of, operation, template
from cohortrisk.models.calculators.steps import Scope, Workings, WorkingStep
from cohortrisk.models.equations.applicable import applicable
from cohortrisk.models.equations.categories import category_labels
from cohortrisk.models.equations.format import Equation, Input, load_equation, risk_column
from cohortrisk.models.equations.formulas import PRETEST, Updated
from cohortrisk.models.equations.pretest import update_of, with_pretest
from cohortrisk.phrases import capitalized, listed
from cohortrisk.target import duration

EXTRAPOLATE = "_extrapolate"
_LARGEST = 1e30


class EntryCheck(NamedTuple):
    fails: Operand
    message: str
    is_only_a_note: bool = False


@dataclass
class Entry:
    """An input. Its slot has its name, and is missing if it is blank or cannot be read as its type."""

    name: str
    label: str
    type: str
    unit: str = ""
    levels: dict[str, str] = field(default_factory=dict)
    """A category's, with their labels. Without any, it takes any text."""
    allowed: str = ""
    """Its range, in words."""
    is_optional: bool = False
    checks: list[EntryCheck] = field(default_factory=list)
    """The first that fails is shown. Unless it is only a note, there is then no result."""

    @property
    def slot(self) -> Slot:
        return Slot(self.name, self.type == "category")


class ShownResult(NamedTuple):
    column: str
    """Its name in the output of `score`."""
    label: str
    value: Operand


@dataclass
class Calculator:
    equation: Equation
    """With any pretest equation inside it."""
    title: str
    entries: list[Entry]
    steps: list[WorkingStep]
    results: list[ShownResult]
    """The first is missing only for someone whom the model does not cover."""
    categories: list[tuple[ShownResult, ShownResult]]
    """For an update: the probability of each category of the test's result, and the risk after it."""
    sources: list[str]

    @property
    def warning(self) -> str:
        return "Fitted to SIMULATED data: not for use on patients." if self.equation.simulated else ""

    @property
    def summary(self) -> str:
        periods = listed(duration(at) for at in self.equation.formulas if at)
        return f"{capitalized(self.equation.outcome)}: {f'risk within {periods}' if periods else 'probability'}."

    @property
    def marker_label(self) -> str:
        return self.equation.label_of(update_of(self.equation).marker)

    @property
    def all_results(self) -> list[ShownResult]:
        return [*self.results, *(result for column in zip(*self.categories, strict=True) for result in column)]


def calculator_of(
    equation: Equation,
    *,
    pretest: str | None = None,
    fixed: Mapping[str, float | str | None] | None = None,
    extrapolate: bool | None = None,
) -> Calculator:
    """With `extrapolate` None, a person fills it in, who may choose to extrapolate and may type a pretest risk.

    `pretest` names an equation, or is `pretest_risk` for an input. `fixed` has values that everyone gets, and None
    for an optional input that nobody has.
    """
    whole, sources = _with_pretest(equation, pretest)
    update = whole.formula if isinstance(whole.formula, Updated) else None
    may_type_pretest = extrapolate is None and whole is not equation
    values = {name: _fixed_value(whole, name, value) for name, value in (fixed or {}).items()}
    names = sorted((name for name in whole.inputs if name not in values), key=lambda name: whole.inputs[name].optional)
    if update and update.marker in names:
        names = [*(name for name in names if name != update.marker), *[PRETEST] * may_type_pretest, update.marker]
    entries = [_entry(name, whole) for name in names]
    scope: dict[str, Operand] = {
        one.name: Slot(one.name, one.slot.is_text, may_be_missing=one.is_optional) for one in entries
    }
    scope |= values

    is_strict = template("coalesce(x, 0) = 0", x=Slot(EXTRAPOLATE)) if extrapolate is None else float(not extrapolate)
    for entry in entries:
        entry.checks = list(_checks(entry, whole, scope, is_strict))
        if may_type_pretest and entry.name != PRETEST:
            # The pretest equation's inputs and ranges matter only while no pretest risk is typed in.
            entry.checks = [
                check._replace(fails=all_of(operation("is_null", Slot(PRETEST)), check.fails)) for check in entry.checks
            ] + list(_checks(entry, equation, scope, is_strict) if entry.name in equation.inputs else [])
    if extrapolate is None and any(
        whole.inputs[name].range or _other_levels(name, whole) for name in names if name in whole.inputs
    ):
        entries.append(Entry(EXTRAPOLATE, "Extrapolate outside the validated ranges", "yes_no", is_optional=True))

    workings = Workings()
    results, categories = _of_update(update, workings, scope) if update else (_risks(whole, workings, scope), [])
    sources += [
        f"{whole.label_of(name)} is {'left out' if value is None else f'set to {value}'} for everyone."
        for name, value in values.items()
    ]
    sources += [f"Source: {equation.citation}", f"Verification: {equation.verification}"]
    return Calculator(whole, equation.label, entries, workings.steps, results, categories, sources)


def _with_pretest(equation: Equation, name: str | None) -> tuple[Equation, list[str]]:
    if name or isinstance(equation.formula, Updated):
        update = update_of(equation)
        name = name or (None if update.pretest else update.usual_pretest)
    if name in (None, PRETEST):
        return equation, []
    pretest = load_equation(str(name))
    return with_pretest(equation, pretest), [f"Pretest risk: the {pretest.label} ({pretest.citation})."]


def _fixed_value(equation: Equation, name: str, value: float | str | None) -> float | str | None:
    is_left_out = value is None and name in equation.inputs and equation.inputs[name].optional
    return None if is_left_out else equation.fixed_value(name, "" if value is None else value)


def _other_levels(name: str, equation: Equation) -> list[str]:
    """Those of the vocabulary that the equation was not validated for."""
    return [level for level in getattr(vocabulary().get(name), "levels", ()) if level not in equation.levels_of(name)]


def _entry(name: str, equation: Equation) -> Entry:
    given, known = equation.inputs.get(name, Input(optional=True)), vocabulary().get(name)
    kind, unit = equation.type_of(name), equation.unit_of(name)
    levels = list(known.levels) if known and known.levels else given.levels or []
    allowed = given.range or given.fitted_range or (known and known.plausible)
    words = "Validated for" if given.range else "Fitted to about" if given.fitted_range else "Possible:"
    is_result = isinstance(equation.formula, Updated) and name == equation.formula.marker
    return Entry(
        name,
        equation.label_of(name),
        kind,
        unit,
        {level: equation.label_of_level(name, level) for level in levels},
        f"{words} {Input(range=allowed).validated_for()}" if allowed and kind == "number" and name != PRETEST else "",
        given.optional or is_result,
    )


def _checks(entry: Entry, equation: Equation, scope: Scope, is_strict: Operand) -> Iterator[EntryCheck]:
    name, value, given = entry.name, entry.slot, equation.inputs.get(entry.name, Input())
    if not entry.is_optional:
        yield EntryCheck(operation("is_null", value), "Enter a value")
    if entry.type == "number":
        if plausible := getattr(vocabulary().get(name), "plausible", None):
            possible = "0% to 100%" if name == PRETEST else Input(range=plausible).validated_for()
            yield EntryCheck(_is_outside(value, *plausible), f"Must be {possible}; check the unit")
        else:  # A database's NaN ranks above every number.
            yield EntryCheck(_is_outside(value, -_LARGEST, _LARGEST), "Enter a number")
            if isinstance(equation.formula, Updated) and name == equation.formula.marker:
                yield EntryCheck(_is_outside(value, 0, None), "Must be 0 or more")
    for rule in equation.impossibilities():
        if rule.name == name:
            fails = template("a >= b + gap" if rule.gap else "a >= b", a=value, b=scope[rule.other], gap=rule.gap)
            yield EntryCheck(fails, f"Impossible beside {equation.label_of(rule.other).lower()}")
    if given.range:
        is_outside = _is_outside(value, given.range[0], given.highest)
        yield EntryCheck(all_of(is_strict, is_outside), f"Validated only for {given.validated_for()}")
        yield EntryCheck(is_outside, f"Extrapolated: validated for {given.validated_for()}", is_only_a_note=True)
    elif others := _other_levels(name, equation):
        is_outside = any_of(*(operation("=", value, level) for level in others))
        validated = listed((entry.levels.get(level, level) for level in given.levels or []), most=None)
        yield EntryCheck(all_of(is_strict, is_outside), f"Validated only for {validated}")
        yield EntryCheck(is_outside, f"Extrapolated: validated for {validated}", is_only_a_note=True)
    if given.fitted_range:
        note = f"Extrapolated: fitted to about {given.fitted_to()}"
        yield EntryCheck(_is_outside(value, *given.fitted_range), note, is_only_a_note=True)


def _is_outside(value: Operand, low: float | None, high: float | None) -> Operand:
    return any_of(*(operation(sign, value, float(end)) for sign, end in (("<", low), (">", high)) if end is not None))


def _risks(equation: Equation, workings: Workings, scope: Scope) -> list[ShownResult]:
    results: list[ShownResult] = []
    for years, formula in equation.formulas.items():
        risk = template("case when p between 0 and 1 then p end", p=workings.risk(applicable(formula), scope))
        label = f"Risk within {duration(years)}" if years else "Probability"
        column = risk_column(years) if years and results else "risk"
        results.append(ShownResult(column, label, workings.step("risk", risk, label)))
    return results


def _of_update(
    update: Updated, workings: Workings, scope: Scope
) -> tuple[list[ShownResult], list[tuple[ShownResult, ShownResult]]]:
    pretest = workings.risk(applicable(update.pretest), scope) if update.pretest else scope[PRETEST]
    if update.pretest and PRETEST in scope:
        either = operation("coalesce", scope[PRETEST], pretest)
        pretest = workings.step(PRETEST, either, "Pretest risk, as typed or else as calculated")
    probabilities, risks, own_risk = workings.by_category(update, pretest, scope)
    categories = [
        (ShownResult(f"probability_{key}", label, probability), ShownResult(f"risk_if_{key}", label, risk))
        for (key, label), probability, risk in zip(
            category_labels(update.cut_points).items(), probabilities, risks, strict=True
        )
    ]
    covered = workings.step(PRETEST, template("case when r is not null then p end", r=risks[0], p=pretest))
    before, after = (PRETEST, "Risk before the test", covered), ("risk", "Risk after this result", own_risk)
    return [ShownResult(*before), ShownResult(*after)], categories
