"""Expressions as spreadsheet formulas. A missing value is an error such as #N/A, and a truth value is 1 or 0."""

from collections.abc import Mapping
from typing import Any

from cohortrisk import sql
from cohortrisk.errors import InputError
from cohortrisk.files.xml_text import for_xml

_OPERATORS = {"+": "+", "-": "-", "*": "*", "/": "/", "^": "^", "**": "^", "pow": "^", "power": "^", "concat": "&"}
_FUNCTIONS = {"abs": "ABS", "exp": "EXP", "greatest": "MAX", "least": "MIN", "ln": "LN", "sqrt": "SQRT"}
_COMPARISONS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
}


def quoted(text: str) -> str:
    return '"' + for_xml(text).replace('"', '""') + '"'


def formula_of(expression: str, cells: Mapping[str, str]) -> str:
    """Without the leading `=`. `cells` says where each variable's value is."""

    def written(node: sql.Node) -> str:
        parts = [written(child) for child in node.get("children", [])]
        match node["type"], node.get("function_name") or node.get("cast_type", {}).get("id"):
            case "COLUMN_REF", _:
                return cells[node["column_names"][0]]
            case "VALUE_CONSTANT", _:
                return _constant(node["value"])
            case "FUNCTION", name if name in _OPERATORS:
                return (
                    f"(0{name}{parts[0]})" if len(parts) == 1 and name in "+-" else f"({_OPERATORS[name].join(parts)})"
                )
            case "FUNCTION", name if name in _FUNCTIONS:
                return f"{_FUNCTIONS[name]}({','.join(parts)})"
            case "OPERATOR_CAST", "DOUBLE":
                return written(node["child"])
            case "OPERATOR_CAST", "INTEGER":
                return f"ROUND({written(node['child'])},0)"
            case "OPERATOR_CAST", "BOOLEAN" if node["child"].get("value", {}).get("value") in ("t", "f"):
                return str(int(node["child"]["value"]["value"] == "t"))
            case kind, _ if kind in _COMPARISONS:
                return f"(1*({written(node['left'])}{_COMPARISONS[kind]}{written(node['right'])}))"
            case "COMPARE_BETWEEN", _:
                value, lower, upper = (written(node[key]) for key in ("input", "lower", "upper"))
                return f"(({value}>={lower})*({value}<={upper}))"
            case "COMPARE_IN", _:
                return f"(1*OR({','.join(f'{parts[0]}={level}' for level in parts[1:])}))"
            case "CONJUNCTION_AND", _:
                return f"IF({'*'.join(f'IFERROR({part},1)' for part in parts)},1*AND({','.join(parts)}),0)"
            case "CONJUNCTION_OR", _:
                return f"IF(OR({','.join(f'IFERROR({part},0)' for part in parts)}),1,1*OR({','.join(parts)}))"
            case "OPERATOR_NOT", _:
                return f"(1*NOT({parts[0]}))"
            case "OPERATOR_IS_NULL", _:
                return f"(1*ISERROR({parts[0]}))"
            case "OPERATOR_IS_NOT_NULL", _:
                return f"(1-ISERROR({parts[0]}))"
            case "OPERATOR_COALESCE", _:
                return "".join(f"IFERROR({part}," for part in parts[:-1]) + parts[-1] + ")" * len(parts[:-1])
            case "CASE_EXPR", _:
                checks = node["case_checks"]
                branches = (f"IF(IFERROR({written(c['when_expr'])},0),{written(c['then_expr'])}," for c in checks)
                return "".join(branches) + written(node["else_expr"]) + ")" * len(checks)
        raise InputError(
            f"`{expression}` cannot be written as a spreadsheet formula. A calculator takes arithmetic, comparisons, "
            f"`case`, `coalesce`, `concat` and {', '.join(_FUNCTIONS)}."
        )

    return written(sql.syntax_tree(expression))


def _constant(constant: dict[str, Any]) -> str:
    if constant["is_null"]:
        return "NA()"
    value = constant["value"]
    if constant["type"]["id"] == "DECIMAL":
        digits = value["upper"] * 2**64 + value["lower"] if isinstance(value, dict) else value
        value = digits / 10 ** constant["type"]["type_info"]["scale"]
    return quoted(value) if isinstance(value, str) else f"({value})" if value < 0 else str(value)
