"""A paper's values, as a TSV in the format of `config/published/`."""

import csv
import math
from pathlib import Path

from pydantic import Field

from cohortrisk.columns import EVERYONE
from cohortrisk.config import shipped
from cohortrisk.config.settings import Settings
from cohortrisk.errors import InputError, suggest

KEYS = ("population", "exam", "subgroup", "model", "versus_model", "metric", "variable", "level", "threshold")
COLUMNS = ("table", *KEYS, "estimate", "lower", "upper", "tolerance", "note")
_NUMBERS = ("threshold", "estimate", "lower", "upper", "tolerance")


class Published(Settings):
    """A paper's values to put beside ours. Text alone is short for `{values: text}`."""

    values: str
    """A shipped study's name, or a file's path."""
    citation: str | None = None
    """The paper, as readers should see it named."""
    headline: dict[str, dict[str, str]] = Field({}, max_length=20)
    """The few values that the report leads with: each one's words, and the columns that pick its row."""

    bare_key = "values"

    def rows(self, study_file: Path) -> list[dict[str, str]]:
        rows = [row | {"headline": ""} for row in read_paper(self.values, study_file)]
        for words, keys in self.headline.items():
            if not (fitting := [row for row in rows if keys.items() <= row.items()]):
                raise InputError(
                    f"{study_file}: published > headline: No row of {self.values} fits '{words}'. Check its keys."
                )
            fitting[0]["headline"] = words
        return rows


def read_paper(name_or_path: str, study_file: Path) -> list[dict[str, str]]:
    """Numbers stay text, since their printed digits say how exact they are."""
    known = {path.stem: path for path in (shipped.CONFIG / "published").glob("*.tsv")}
    path = known.get(name_or_path, study_file.parent / Path(name_or_path).expanduser())
    if not path.is_file():
        raise InputError(
            f"{study_file}: published: {path} is no file, nor a shipped name. {suggest(name_or_path, known)}"
        )
    try:
        reader = csv.DictReader(path.read_text("utf-8-sig").splitlines(), delimiter="\t", restval="")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not text in UTF-8. Save it with that encoding.") from None
    names = reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or []]
    if not {"metric", "estimate"} <= set(names):
        raise InputError(f"{path} must have columns separated by tabs, among them `metric` and `estimate`.")
    problems = [f"{path}: Unknown column '{name}'. {suggest(name, COLUMNS)}" for name in names if name not in COLUMNS]
    rows = []
    for given in reader:
        row = {name: given.get(name, "").strip() for name in COLUMNS}
        problems += [
            f"{path}, line {reader.line_num}: `{name}` is '{row[name]}'. Write a number, with 7.5% as 0.075."
            for name in _NUMBERS
            if row[name] and not _is_number(row[name])
        ]
        if row["tolerance"] and not row["note"]:
            problems.append(f"{path}, line {reader.line_num}: give the reason for `tolerance` in `note`.")
        if any(row.values()):
            rows.append(row | {name: row[name] or EVERYONE for name in ("population", "subgroup")})
    if problems:
        raise InputError(*problems)
    return rows


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
