"""Numbers, dates and missing values, as people and programs write them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

SAS_MISSING = [".", "._", *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")]
EXCEL_MISSING = ["#n/a", "#null!"]
EXCEL_ERRORS = ["#div/0!", "#value!", "#ref!", "#name?", "#num!", "#spill!", "#calc!"]
MISSING = ["na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "\\n", *EXCEL_MISSING, *SAS_MISSING]
MISSING += ["missing", "unknown", "?"]
# These are no number, date or truth value, but they can be a category's level.
MISSING_UNLESS_CATEGORY = ["-", "--", "\N{EN DASH}", "\N{EM DASH}"]
EITHER_MARK = ".,"
PERCENT_SIGN = r"[ \x{a0}\x{202f}]?[%\x{ff05}]$"
DAY_ZERO = {"sas": np.datetime64("1960-01-01"), "excel": np.datetime64("1899-12-30")}

_NUMBER = (
    r"^[-+]?((\d+|[1-9]\d{{0,2}}([{group} '\x{{a0}}\x{{202f}}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    r"([eE][-+]?\d+)?$"
)
_PLAINLY_DECIMAL = re.compile(r"\s*-?(?:\d+([.,])(?:\d{1,2}|\d{4,})|0([.,])\d+)\s*%?\s*")
_CLOCK = r"(?i)[ T:]+\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m|z|utc|[-+]\d\d:?\d\d)?$"
_DATE_SHAPE = r"(?i)^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|(\d{1,2}\W*[a-z]{3,9}|[a-z]{3,9}\W+\d{1,2}\W)\W*\d{2,4})\b"
# By the mark seen in a file: those that leave a column of 1.234 or 1,234 in doubt.
_DOUBTFUL_MARKS = {".": "", ",": ".", None: ",", EITHER_MARK: ".,"}
_PLAIN_FORMATS = ["%Y %m %d", "%Y%m%d", "%d%b%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"]


@dataclass(frozen=True)
class Spelling:
    """What is known of how a column is written."""

    decimal: str | None = None
    date_format: str | None = None
    decimal_seen: str | None = None
    """The decimal mark that the first rows of its file use, or EITHER_MARK where a comma is only likely."""
    labels: dict[str, str] = field(default_factory=dict)
    """Stata's or SPSS's label for the `key` of each code."""


def key(text: str) -> str:
    """What different spellings of one code have in common."""
    text = unicodedata.normalize("NFKC", text).strip()
    if re.fullmatch(r"[-+]?\d{1,15}(\.\d*|,(?!\d{3}$)\d*)?", text):  # 1,000 may not be 1.
        return f"{float(text.replace(',', '.')):.15g}"
    return re.sub(r"\s+|(?<=[^\W\d])-(?=[^\W\d])", "_", text.casefold())


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def decimal_mark_in(cells: Iterable[str]) -> str | None:
    """The mark of those cells that cannot be whole thousands. A comma wins, since 410.1 may be a code."""
    return min((found[1] or found[2] for found in map(_PLAINLY_DECIMAL.fullmatch, cells) if found), default=None)


def read_numbers(texts: pa.Array, spelling: Spelling) -> tuple[np.ndarray, np.ndarray]:
    """Each text's number or NaN, and which of the texts could be either of two numbers."""
    is_ambiguous = np.zeros(len(texts), bool)
    if (spelling.decimal or spelling.decimal_seen or ".") == ".":
        try:
            return texts.cast(pa.float64()).to_numpy(zero_copy_only=False), is_ambiguous
        except pa.ArrowInvalid:
            pass
    texts = pc.replace_substring_regex(pc.replace_substring(texts, "\N{MINUS SIGN}", "-"), PERCENT_SIGN, "")
    with_point = matches(texts, _NUMBER.format(mark=".", group=","))
    with_comma = matches(texts, _NUMBER.format(mark=",", group="."))
    decimal = spelling.decimal
    if decimal is None and (with_point != with_comma).any():
        decimal = "," if with_comma.sum() > with_point.sum() else "."
    elif decimal is None:
        decimal = "," if spelling.decimal_seen == "," else "."
        if doubtful := _DOUBTFUL_MARKS[spelling.decimal_seen]:
            is_ambiguous = with_point & matches(texts, f"[{doubtful}]")
    readable = pc.if_else((with_comma if decimal == "," else with_point) & ~is_ambiguous, texts, None)
    plain = pc.replace_substring(pc.replace_substring_regex(readable, rf"[^-+\deE{decimal}]", ""), ",", ".")
    return plain.cast(pa.float64()).to_numpy(zero_copy_only=False), is_ambiguous


def look_like_dates(texts: pa.Array) -> np.ndarray:
    return matches(pc.replace_substring_regex(texts, _CLOCK, ""), _DATE_SHAPE + "$")


def read_dates(texts: pa.Array, date_format: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Each text's days since 1970 or NaN, and which of the texts could be either of two dates."""
    if date_format and date_format not in DAY_ZERO and re.search("%[HI]", date_format):
        return _days(texts.to_pandas(), date_format), np.zeros(len(texts), bool)
    encoded = pc.replace_substring_regex(texts, _CLOCK, "").dictionary_encode(null_encoding="encode")
    typed = encoded.dictionary.to_pandas().fillna("")
    words = typed.str.replace(r"[-/.,\s]+", " ", regex=True)
    days = np.full(len(typed), np.nan)
    if date_format in DAY_ZERO:
        days = np.floor(pd.to_numeric(typed, errors="coerce").to_numpy(float))
        days = np.where(np.abs(days) < 100_000, days + DAY_ZERO[date_format].astype(int), np.nan)
    elif date_format:
        days = _days(typed, date_format)
    has_full_year = words.str.contains(r"(?:^|\D)\d{4}(?:\D|$)|^\d{8}$").to_numpy(bool)
    has_full_year &= ~words.str.isdigit().to_numpy(bool) | (words.str.len() == 8).to_numpy()
    for plain_format in _PLAIN_FORMATS:
        unread = np.isnan(days) & has_full_year
        days[unread] = _days(words[unread], plain_format)

    is_ambiguous = np.zeros(len(typed), bool)
    unread = np.isnan(days) & look_like_dates(encoded.dictionary)
    if unread.any() and (date_format is None or date_format in DAY_ZERO):
        day_first, month_first = (_days(words.where(unread), order) for order in ("%d %m %Y", "%m %d %Y"))
        needs_day_first = (np.isnan(month_first) & ~np.isnan(day_first)).any()
        needs_month_first = (np.isnan(day_first) & ~np.isnan(month_first)).any()
        if needs_day_first == needs_month_first:
            is_ambiguous = unread & (day_first != month_first) & ~np.isnan(np.fmin(day_first, month_first))
        is_ambiguous |= unread & ~has_full_year
        days = np.where(unread & ~is_ambiguous, day_first if needs_day_first else month_first, days)
    positions = encoded.indices.to_numpy()
    return days[positions], is_ambiguous[positions]


def dates_from_days(days: np.ndarray) -> pa.Array:
    return pa.array(days, from_pandas=True).cast(pa.int32()).cast(pa.date32())


def _days(texts: pd.Series, date_format: str) -> np.ndarray:
    dates = pd.to_datetime(texts, format=date_format, errors="coerce", utc=True).dt.tz_localize(None)
    return np.where(dates.isna(), np.nan, dates.to_numpy().astype("datetime64[D]").astype(float))
