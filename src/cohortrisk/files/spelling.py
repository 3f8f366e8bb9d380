"""Numbers, dates and missing values, as people and programs write them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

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
MILLISECONDS_PER_DAY = 86_400_000
TIME_WITH_ZONE = r"(?i)(:\d\d([.,]\d+)?|\d{6}|[ap]m) ?(z|utc|gmt|[-+]\d\d(:?\d\d)?)$"

_NUMBER = (
    r"^[-+]?((\d+|[1-9]\d{{0,2}}([{group} '\x{{a0}}\x{{202f}}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    r"([eE][-+]?\d+)?$"
)
_PLAINLY_DECIMAL = re.compile(r"\s*-?(?:\d+([.,])(?:\d{1,2}|\d{4,})|0([.,])\d+)\s*%?\s*")
_CLOCK = r"(?i)[ T:,]+\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:[ \x{202f}]?[ap]m)? ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)?$"
_CLOCK_PARTS = r"(?i)(?P<h>\d+):(?P<m>\d\d):?(?P<s>[\d.]*)[ \x{202f}]?(?P<half>[ap]?)"
_OFFSET_PARTS = r"(?i)(?:z|utc|gmt|(?P<sign>[-+])(?P<h>\d\d):?(?P<m>\d*))$"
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


class Dates(NamedTuple):
    """For each of a column's values."""

    days: np.ndarray
    """Since 1970, with the time of day as a fraction; NaN for what is not a date."""
    is_ambiguous: np.ndarray
    """It could be either of two dates."""
    offsets: np.ndarray
    """From UTC, in days; NaN where none is given."""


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


def read_dates(texts: pa.Array, date_format: str | None) -> Dates:
    """As the texts' own clocks show them."""
    if date_format and date_format not in DAY_ZERO and re.search("%[HI]", date_format):
        offsets = _offsets(texts) if "%z" in date_format else np.full(len(texts), np.nan)
        days = _days(texts.to_pandas(), date_format) + np.nan_to_num(offsets)
        return Dates(to_the_millisecond(days), np.zeros(len(texts), bool), offsets)
    without_clock = pc.replace_substring_regex(texts, _CLOCK, "")
    days, is_ambiguous = _calendar_days(without_clock, date_format)
    clocks = _ends_of(texts, pc.binary_length(without_clock)).dictionary_encode(null_encoding="encode")
    places = clocks.indices.to_numpy()
    days = to_the_millisecond(days + _times_of_day(clocks.dictionary)[places])
    return Dates(days, is_ambiguous, np.where(np.isnan(days), np.nan, _offsets(clocks.dictionary)[places]))


def _ends_of(texts: pa.Array, starts: pa.Array) -> pa.Array:
    """Each text from a byte of its own. Several times as fast as a second regular expression."""
    ends = pa.nulls(len(texts), pa.string())
    starts = pc.if_else(pc.less(starts, pc.binary_length(texts)), starts, None)
    for start in pc.unique(starts).drop_null().to_pylist():
        own = pc.equal(starts, start).fill_null(False)
        cut = pc.binary_slice(texts.filter(own).cast(pa.binary()), start, 2**31 - 1)
        ends = pc.replace_with_mask(ends, own, cut.cast(pa.string()))
    return ends


def _parts(texts: pa.Array, pattern: str) -> dict[str, pa.Array]:
    found = pc.extract_regex(texts, pattern)
    return {part.name: values for part, values in zip(found.type, found.flatten(), strict=True)}


def _floats(digits: pa.Array) -> np.ndarray:
    """0 for an empty text, and NaN for none."""
    return pc.utf8_lpad(digits, 1, "0").cast(pa.float64()).to_numpy(zero_copy_only=False)


def _times_of_day(clocks: pa.Array) -> np.ndarray:
    """In days: 0 where there is no clock, and NaN for one such as 25:61."""
    parts = _parts(pc.replace_substring(clocks, ",", "."), _CLOCK_PARTS)
    hours, minutes, seconds = (np.nan_to_num(_floats(parts[name])) for name in "hms")
    is_pm = matches(parts["half"], "(?i)p")
    hours = np.where(matches(parts["half"], ".") & (hours <= 12), hours % 12 + 12 * is_pm, hours)
    days = np.floor((hours * 3600 + minutes * 60 + seconds) * 1000 + 1e-4) / MILLISECONDS_PER_DAY
    return np.where((days <= 1) & (minutes < 60) & (seconds < 61), days, np.nan)


def _offsets(texts: pa.Array) -> np.ndarray:
    parts = _parts(texts, _OFFSET_PARTS)
    return np.where(matches(parts["sign"], "-"), -1, 1) * (_floats(parts["h"]) * 60 + _floats(parts["m"])) / 1440


def _calendar_days(texts: pa.Array, date_format: str | None) -> tuple[np.ndarray, np.ndarray]:
    encoded = texts.dictionary_encode(null_encoding="encode")
    typed = encoded.dictionary.to_pandas().fillna("")
    words = typed.str.replace(r"[-/.,\s]+", " ", regex=True)
    days = np.full(len(typed), np.nan)
    if date_format in DAY_ZERO:
        # A fraction of a day is seldom written with the digits for more than seconds.
        days = np.round(pd.to_numeric(typed, errors="coerce").to_numpy(float) * 86_400) / 86_400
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
    return pa.array(np.floor(days), from_pandas=True).cast(pa.int32()).cast(pa.date32())


def times_from_days(days: np.ndarray) -> pa.Array:
    return pa.array(np.round(days * MILLISECONDS_PER_DAY), from_pandas=True).cast(pa.int64()).cast(pa.timestamp("ms"))


def days_of(dates: pa.Array) -> np.ndarray:
    """Since 1970; in UTC for timestamps that have a zone."""
    return dates.cast(pa.timestamp("ms")).cast(pa.int64()).to_numpy(zero_copy_only=False) / MILLISECONDS_PER_DAY


def to_the_millisecond(days: np.ndarray | float) -> np.ndarray:
    """So that equal times are equal numbers, however they were worked out."""
    return np.round(np.multiply(days, MILLISECONDS_PER_DAY)) / MILLISECONDS_PER_DAY


def _days(texts: pd.Series, date_format: str) -> np.ndarray:
    dates = pd.to_datetime(texts, format=date_format, errors="coerce", utc=True).dt.tz_localize(None)
    return np.where(
        dates.isna(), np.nan, dates.to_numpy().astype("datetime64[ms]").astype(float) / MILLISECONDS_PER_DAY
    )
