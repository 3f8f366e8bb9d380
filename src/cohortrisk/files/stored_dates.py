"""SAS, Stata and SPSS store dates as numbers, and only a variable's display format says what they count.

pyreadstat converts some of those formats and leaves the others as numbers, so all are converted here.
"""

import re

import numpy as np
import pyarrow as pa

from cohortrisk.errors import InputError
from cohortrisk.files.spelling import DAY_ZERO, dates_from_days

_SAS_UNITS = {
    "days": r"(DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|JULIAN|(WORD|WEEK)DAT[EX]|WEEK[UVW]"
    r"|NLDATE[A-Z]*|EURDF(DD|DE|MY|WDX|WKX)|(B|E|IS)8601DA)[\d.]*",
    "seconds": r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|EURDFDT"
    r"|(B|E|IS)8601D[NTXZ])[\d.]*",
    "clock": r"(TIME|TIMEAMPM|HHMM|TOD|(B|E|IS)8601TM)[\d.]*",
}
_SPSS_UNITS = {
    "days in seconds": r"([AEJS]?DATE|MOYR|QYR|WKYR)[\d.]*",
    "seconds": r"(DATETIME|YMDHMS)[\d.]*",
    "clock": r"[DM]?TIME[\d.]*",
}
# A minus aligns left, and whatever follows the unit's letter only changes the display.
_STATA_UNITS = {
    "days": "%-?t?d.*",
    "milliseconds": "%-?tc.*",
    "milliseconds with leaps": "%-?tC.*",
    "weeks": "%-?tw.*",
    "months": "%-?tm.*",
    "quarters": "%-?tq.*",
    "half-years": "%-?th.*",
    "years": "%-?ty.*",
    "business days": "%-?tb.*",
}
_UNITS = {"sas7bdat": _SAS_UNITS, "xport": _SAS_UNITS, "sav": _SPSS_UNITS, "dta": _STATA_UNITS}
_MONTHS_IN = {"months": 1, "quarters": 3, "half-years": 6}
_DAY = 86_400
_SPSS_DAY_ZERO = np.datetime64("1582-10-14")
_CALENDAR = np.array(["0001-01-01", "9999-12-31"], "datetime64[D]").astype(int)
_MONTHS_AFTER_LEAP_SECONDS = np.array(
    [f"{year}-01" for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)]
    + [f"{year}-07" for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)],
    "datetime64[s]",
)


def stored_dates(column: pa.Array, kind: str, display_format: str) -> pa.Array | None:
    """The dates or times that a column of numbers means, if any. A period stands for its first day."""
    spelled = display_format if kind == "dta" else display_format.upper()
    unit = next((unit for unit, pattern in _UNITS[kind].items() if re.fullmatch(pattern, spelled)), None)
    if unit is None or pa.types.is_string(column.type):
        return None
    if unit == "business days":
        raise InputError("it counts the days of a business calendar. In Stata, convert it with dofb() and format %td.")
    numbers = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if unit == "clock":
        return _times_of_day(numbers)
    if unit == "milliseconds" and re.match("%-?tc[Hh][Hh]", spelled) and (times := _times_of_day(numbers / 1000)):
        return times
    seconds = _seconds_since_1970(numbers, unit, _SPSS_DAY_ZERO if kind == "sav" else DAY_ZERO["sas"])
    days = np.floor(seconds / _DAY)
    if ((days < _CALENDAR[0]) | (days > _CALENDAR[1])).any():
        raise InputError(
            f"its format, {display_format}, puts some values outside the years 1 to 9999. "
            "Correct the format, or set such codes to missing, and export it again."
        )
    if unit.startswith(("seconds", "milliseconds")):
        return _microseconds(seconds).cast(pa.timestamp("us"))
    return dates_from_days(days)


def _seconds_since_1970(numbers: np.ndarray, unit: str, day_zero: np.datetime64) -> np.ndarray:
    whole = np.floor(numbers)
    if unit in _MONTHS_IN:
        return _first_days(whole * _MONTHS_IN[unit]) * _DAY
    if unit == "years":
        return _first_days((whole - 1960) * 12) * _DAY
    if unit == "weeks":  # Every year has 52, starting on 1 January; the last is longer.
        return (_first_days(whole // 52 * 12) + whole % 52 * 7) * _DAY
    seconds = whole * _DAY if unit == "days" else numbers / 1000 if unit.startswith("milli") else numbers
    seconds = seconds + day_zero.astype(int) * _DAY
    if unit == "milliseconds with leaps":
        midnights = np.sort(_MONTHS_AFTER_LEAP_SECONDS).astype(np.int64)
        return seconds - np.searchsorted(midnights + np.arange(len(midnights)), seconds, side="right")
    return seconds


def _first_days(months_since_1960: np.ndarray) -> np.ndarray:
    months = np.nan_to_num(months_since_1960).clip(-1e9, 1e9).astype(np.int64)
    days = (np.datetime64("1960-01") + months).astype("datetime64[D]").astype(float)
    return np.where(np.isnan(months_since_1960), np.nan, days)


def _times_of_day(seconds: np.ndarray) -> pa.Array | None:
    is_duration = ((seconds < 0) | (seconds >= _DAY)).any()
    return None if is_duration else _microseconds(seconds).cast(pa.time64("us"))


def _microseconds(seconds: np.ndarray) -> pa.Array:
    return pa.array(np.round(seconds * 1e6), from_pandas=True).cast(pa.int64(), safe=False)
