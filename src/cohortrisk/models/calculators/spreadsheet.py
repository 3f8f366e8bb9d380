"""Operations as spreadsheet formulas. A missing value is an error such as #N/A."""

from collections.abc import Mapping

from cohortrisk.files.xml_text import for_xml
from cohortrisk.models.calculators.expressions import COMPARISONS, Operand, Operation, Slot, is_text

_FUNCTIONS = {"abs": "ABS", "exp": "EXP", "floor": "INT", "greatest": "MAX", "least": "MIN", "ln": "LN", "sqrt": "SQRT"}
_LONGEST_TEXT = 250
"""Excel takes 255 characters between quotation marks."""


def quoted(text: str) -> str:
    pieces = (for_xml(text[start : start + _LONGEST_TEXT]) for start in range(0, len(text) or 1, _LONGEST_TEXT))
    return "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces)


def formula_of(value: Operand, cells: Mapping[str, str]) -> str:
    """Without the leading `=`. `cells` says where each slot's value is."""
    if isinstance(value, Slot):
        return cells[value.key]
    if isinstance(value, str):
        return quoted(value)
    if not isinstance(value, Operation):
        return "NA()" if value is None else f"({value!r})" if value < 0 else repr(value).removesuffix(".0")
    parts = [formula_of(operand, cells) for operand in value.operands]
    match value.name:
        case "=" | "<>" if any(map(is_text, value.operands)):  # A spreadsheet's own sign ignores letter case.
            return f"({'1*' if value.name == '=' else '1-'}EXACT({parts[0]},{parts[1]}))"
        case sign if sign in COMPARISONS.values():
            return f"(1*({sign.join(parts)}))"
        case "and":
            return f"IF(AND({','.join(f'IFERROR({part},1)' for part in parts)}),1*AND({','.join(parts)}),0)"
        case "or":
            return f"IF(OR({','.join(f'IFERROR({part},0)' for part in parts)}),1,1*OR({','.join(parts)}))"
        case "not":
            return f"(1*NOT({parts[0]}))"
        case "is_null":
            return f"(1*ISERROR({parts[0]}))"
        case "coalesce":
            return "".join(f"IFERROR({part}," for part in parts[:-1]) + parts[-1] + ")" * len(parts[:-1])
        case "case":
            branches = [f"IF(IFERROR({when},0),{then}," for when, then in zip(parts[:-1:2], parts[1::2], strict=True)]
            return "".join(branches) + parts[-1] + ")" * len(branches)
        case "exp":  # LibreOffice gives an error for a result too small to hold.
            return f"EXP(MAX({parts[0]},-700))"
        case name if name in _FUNCTIONS:
            return f"{_FUNCTIONS[name]}({','.join(parts)})"
    return f"({('&' if value.name == 'concat' else value.name).join(parts)})"
