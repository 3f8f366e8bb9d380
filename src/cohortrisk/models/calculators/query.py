"""A calculator as one SELECT on the table `patients`.

Databases differ on integer division, on truth values as numbers, on GREATEST with a null, and on whether ln(0) stops
a query. So every number is a double, and CASE does the rest. It is written for PostgreSQL, and sqlglot translates it.
"""

import re
from itertools import count
from math import isnan
from pathlib import Path
from textwrap import wrap

import pandas as pd
import sqlglot
from sqlglot import exp

from cohortrisk.config.vocabulary import TRUTH
from cohortrisk.files.tables import dicts_of
from cohortrisk.models.calculators.calculator import Calculator, Entry
from cohortrisk.models.calculators.dialects import Dialect
from cohortrisk.models.calculators.expressions import CONDITIONS, Operand, Operation, Slot, is_text, results_of
from cohortrisk.models.calculators.steps import WeightedSum
from cohortrisk.models.equations.formulas import PRETEST
from cohortrisk.sql import identifier, literal

_LONGEST_REPEATED = 150
"""A longer operand that is needed twice gets a column of its own."""
_ADDENDS_AT_ONCE = 100
"""Databases limit how deep an expression may be."""
_SMALLEST_EXPONENT, _LARGEST_EXPONENT = -200, 709
"""PostgreSQL stops a query at a product that is too small to hold, and all stop at one too large."""


def write_query(calculator: Calculator, file: Path, dialect: Dialect, test_patients: pd.DataFrame) -> None:
    """`test_patients` have the inputs and `expected_risk`."""
    comments = [*_introduction(calculator, dialect), "", *_test_lines(test_patients, calculator, dialect)]
    header = "".join(f"-- {' '.join(line.splitlines())}".rstrip() + "\n" for line in comments)
    file.write_bytes(f"{header}{query_of(calculator, dialect)}\n".encode(errors="replace"))


def query_of(calculator: Calculator, dialect: Dialect) -> str:
    columns = _QueryColumns()
    faults = [columns.read(entry) for entry in calculator.entries]
    checks = (check for entry in calculator.entries for check in entry.checks if not check.is_only_a_note)
    faults = [*filter(None, faults), *(columns.condition(check.fails) for check in checks)]
    usable = columns.add("_usable", f"CASE WHEN {' OR '.join(faults) or '1 = 0'} THEN 0 ELSE 1 END")
    for step in calculator.steps:
        columns.take(step.key, step.value)
    is_input = {entry.name for entry in calculator.entries} & {PRETEST}
    results = ", ".join(
        f"CASE WHEN {usable} = 1 THEN {columns.value(result.value)} END AS {identifier(result.column)}"
        for result in calculator.all_results
        if result.column not in is_input
    )
    layers = [", ".join(f"{text} AS {name}" for name, text in layer.items()) for layer in columns.layers]
    if dialect.drops_columns:
        tables = ["patients", *(f"step_{number}" for number in range(1, len(layers) + 1))]
        steps = (f"{tables[at + 1]} AS (SELECT *, {layer} FROM {tables[at]})" for at, layer in enumerate(layers))
        added = ", ".join(name for layer in columns.layers for name in layer)
        return _translated(f"WITH {', '.join(steps)} SELECT * EXCEPT ({added}), {results} FROM {tables[-1]}", dialect)
    # Without OFFSET 0, PostgreSQL would copy each step into every later one that reads it.
    fence = " OFFSET 0" if dialect.sqlglot == "postgres" else ""
    joins = (f"CROSS JOIN LATERAL (SELECT {layer}{fence}) AS step_{at}" for at, layer in enumerate(layers, 1))
    return _translated(f"SELECT patients.*, {results} FROM patients {' '.join(joins)}", dialect)


def _translated(query: str, dialect: Dialect, *, pretty: bool = True) -> str:
    tree = sqlglot.parse_one(query, read="postgres")
    if dialect.sqlglot == "tsql":
        for lateral in list(tree.find_all(exp.Lateral)):
            lateral.set("cross_apply", True)
            lateral.find_ancestor(exp.Join).set("kind", None)  # type: ignore[union-attr]
        for text in [one for one in tree.find_all(exp.Literal) if one.is_string and not one.name.isascii()]:
            text.replace(exp.National(this=text.name))
        for kind in [one for one in tree.find_all(exp.DataType) if one.is_type("text")]:
            kind.replace(exp.DataType.build("NVARCHAR(4000)"))
    if dialect.sqlglot == "snowflake":  # It keeps unquoted names in capitals.
        for name in tree.find_all(exp.Identifier):
            name.set("this", name.name.upper())
    return tree.sql(dialect.sqlglot, pretty=pretty, max_text_width=110, unsupported_level=sqlglot.ErrorLevel.RAISE)


class _QueryColumns:
    """Each is in the first layer that comes after all those it reads."""

    def __init__(self) -> None:
        self.layers: list[dict[str, str]] = []
        self._layer_of: dict[str, int] = {}
        self._slots: dict[str, str] = {}
        self._numbers = count(1)

    def add(self, key: str, text: str) -> str:
        name = identifier(key[:60])
        read = re.findall(r'"_[^"]*"', re.sub(r"'[^']*'", "", text))
        layer = self._layer_of[name] = 1 + max((self._layer_of[one] for one in read), default=-1)
        self.layers += [{}] * (layer == len(self.layers))
        self.layers[layer][name] = text
        return name

    def read(self, entry: Entry) -> str:
        """Add an input's column. For an optional one, return the condition that it is given but cannot be read."""
        column = identifier(entry.name)
        text = f"TRIM(CAST({column} AS TEXT))"
        if entry.type == "number":
            value = _as_double(column)
        elif entry.type == "yes_no":  # As text, a boolean, a bit and a number can all be read.
            spellings = TRUTH | {f"{truth:.{digits}f}": truth for truth in (0.0, 1.0) for digits in (1, 2)}
            yes, no = (", ".join(literal(one) for one in spellings if spellings[one] == truth) for truth in (1, 0))
            value = _as_double(f"CASE WHEN LOWER({text}) IN ({yes}) THEN 1 WHEN LOWER({text}) IN ({no}) THEN 0 END")
        elif entry.levels:
            levels = (f"WHEN LOWER({literal(level.strip())}) THEN {literal(level)}" for level in entry.levels)
            value = f"CASE LOWER({text}) {' '.join(levels)} END"
        else:
            value = f"NULLIF({text}, '')"
        slot = self._slots[entry.name] = self.add(f"_in{len(self._slots) + 1}_{entry.name}", value)
        return f"({slot} IS NULL AND {text} <> '')" if entry.is_optional and entry.type != "number" else ""

    def take(self, key: str, value: Operand | WeightedSum) -> None:
        if isinstance(value, WeightedSum):
            addends = [self._product(coefficient, one) for _, coefficient, one in value.addends]
            while len(addends) > _ADDENDS_AT_ONCE:
                parts = (addends[at : at + _ADDENDS_AT_ONCE] for at in range(0, len(addends), _ADDENDS_AT_ONCE))
                addends = [self.add(f"_part{next(self._numbers)}", " + ".join(part)) for part in parts]
            self._slots[key] = self.add(key, " + ".join(addends))
        else:
            self._slots[key] = self.add(key, self.value(value) if is_text(value) else self._double(value))

    def _product(self, coefficient: float, value: Operand) -> str:
        if value == 1.0 or coefficient == 1:
            return self._double(coefficient if value == 1.0 else value)
        return f"{self.value(coefficient)} * {self._double(value)}"

    def condition(self, value: Operand) -> str:
        if not (isinstance(value, Operation) and value.name in CONDITIONS):
            return f"{self.value(value)} <> 0"
        match value.name:
            case "and" | "or":
                return f"({f' {value.name} '.join(map(self.condition, value.operands))})"
            case "not":
                return f"NOT ({self.condition(value.operands[0])})"
            case "is_null":
                return f"{self.value(value.operands[0])} IS NULL"
        return f" {value.name} ".join(map(self.value, value.operands))

    def value(self, value: Operand) -> str:
        if isinstance(value, Slot):
            return self._slots[value.key]
        if isinstance(value, str):
            return literal(value)
        if not isinstance(value, Operation):
            return _as_double("NULL") if value is None else repr(float(value)).removesuffix(".0")
        if value.name in CONDITIONS:
            holds = self.condition(value)
            return self._repeatable(f"CASE WHEN {holds} THEN 1 WHEN NOT ({holds}) THEN 0 END")
        if choices := results_of(value):
            return self._choice(value, ["NULL" if one is None else self.value(one) for one in choices])
        if value.name == "concat":
            return f"({' || '.join(map(self.value, value.operands))})"
        return self._arithmetic(value.name, *value.operands)

    def _choice(self, choice: Operation, results: list[str]) -> str:
        if {*results} == {"NULL"}:
            return self.value(None)
        if choice.name == "coalesce":
            return f"COALESCE({', '.join(results)})" if len(results) > 1 else results[0]
        conditions = map(self.condition, choice.operands[:-1:2])
        branches = " ".join(f"WHEN {when} THEN {then}" for when, then in zip(conditions, results, strict=False))
        otherwise = "" if results[-1] == "NULL" else f" ELSE {results[-1]}"
        return f"CASE {branches}{otherwise} END"

    def _arithmetic(self, name: str, first: Operand, second: Operand = None) -> str:
        if name in ("+", "-", "*", "/"):
            a, b = self.value(first) if _is_double(second) else self._double(first), self.value(second)
            is_safe = name != "/" or (isinstance(second, float) and second != 0)
            return f"({a} {name} {b if is_safe else f'NULLIF({b}, 0)'})"
        if name in ("abs", "floor"):
            return f"{name.upper()}({self._double(first)})"
        if name in ("least", "greatest") and isinstance(first, float):
            first, second = second, first
        a, b = self._repeatable(self._double(first)), self._repeatable(self.value(second))
        match name:
            case "ln" | "sqrt":
                return f"{name.upper()}(CASE WHEN {a} {'>' if name == 'ln' else '>='} 0 THEN {a} END)"
            case "exp":
                low, high = _SMALLEST_EXPONENT, _LARGEST_EXPONENT
                return f"EXP(CASE WHEN {a} < {low} THEN {low} WHEN {a} <= {high} THEN {a} END)"
            case "^" if isinstance(second, float) and second.is_integer() and second >= 0:
                return f"POWER({a}, {b})"
            case "^":
                has_answer = f"{a} > 0 OR ({a} = 0 AND {b} >= 0) OR ({a} < 0 AND {b} = FLOOR({b}))"
                return f"POWER(CASE WHEN {has_answer} THEN {a} END, {b})"
        sign = ">" if name == "least" else "<"
        otherwise = "ELSE" if isinstance(second, float) else f"WHEN {b} IS NOT NULL THEN"
        return f"CASE WHEN {a} {sign} {b} THEN {b} {otherwise} {a} END"

    def _repeatable(self, text: str) -> str:
        return self.add(f"_part{next(self._numbers)}", text) if len(text) > _LONGEST_REPEATED else text

    def _double(self, value: Operand) -> str:
        return self.value(value) if _is_double(value) else _as_double(self.value(value))


def _is_double(value: Operand) -> bool:
    if not isinstance(value, Operation):
        return isinstance(value, Slot) or value is None
    if choices := results_of(value):
        return any(_is_double(one) for one in choices if one is not None)
    return value.name not in CONDITIONS


def _as_double(text: str) -> str:
    return f"CAST({text} AS DOUBLE PRECISION)"


def _introduction(calculator: Calculator, dialect: Dialect) -> list[str]:
    tested = f"This dialect {'is run' if dialect.is_tested else 'was NOT RUN'} by cohortrisk's tests."
    paragraphs = [calculator.warning, calculator.title, calculator.summary, *calculator.sources]
    paragraphs += [
        f"For {dialect.label}. {tested} Try the test patients below before you rely on it.",
        "It returns the columns of the table `patients` with `risk`, a fraction. `risk` is null where an input is "
        "missing, impossible or not allowed, or the model does not cover the person. The table needs these columns:",
    ]
    lines = [line for text in paragraphs for line in wrap(text, 110)]
    for entry in calculator.entries:
        values = "1 or 0, or a boolean" if entry.type == "yes_no" else ", ".join(entry.levels)
        details = [entry.label, entry.unit, values, entry.allowed, "May be null" * entry.is_optional]
        lines += wrap(
            f"{entry.name}: {'; '.join(filter(None, details))}", 110, initial_indent="  ", subsequent_indent="    "
        )
    return lines


def _test_lines(patients: pd.DataFrame, calculator: Calculator, dialect: Dialect) -> list[str]:
    def typed(name: str, value: float | str | None) -> str:
        if isinstance(value, str):
            return literal(value)
        is_missing = value is None or isnan(value)
        is_category = any(entry.name == name and entry.type == "category" for entry in calculator.entries)
        return ("CAST(NULL AS TEXT)" if is_category else _as_double("NULL")) if is_missing else f"{value:.10g}"

    lines = ["Made-up test patients. With these as `patients`, in a schema for testing, `risk` is `expected_risk`."]
    for position, patient in enumerate(dicts_of(patients)):
        values = ", ".join(f"{typed(name, value)} AS {identifier(name)}" for name, value in patient.items())
        lines.append(f"  {'UNION ALL ' * bool(position)}{_translated(f'SELECT {values}', dialect, pretty=False)}")
    return lines
