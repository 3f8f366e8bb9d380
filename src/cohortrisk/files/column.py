"""A column as its distinct values and a code per row, so that each value is read and checked once."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk import sql
from cohortrisk.config.vocabulary import TRUTH
from cohortrisk.errors import InputError
from cohortrisk.files import spelling
from cohortrisk.files.options import ValueType
from cohortrisk.files.spelling import Dates, Spelling

MAX_CATEGORIES = 20_000
AMBIGUOUS_NUMBER = "a number such as 1,234 or 1.234, which may be over a thousand or under two"
_MOST_VALUES_QUOTED = 12
_REAL_DAYS = np.array(["1901-01-02", "2099-01-01"], "datetime64[D]").astype(float)


def rows_have(count: int) -> str:
    return "1 row has" if count == 1 else f"{count:,} rows have"


def plain(array: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Any reader's column as text, floats or dates."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_timestamp(array.type):
        return sql.days_if_untimed(array.cast(pa.timestamp("ms", array.type.tz), safe=False))
    if pa.types.is_date(array.type):
        return array.cast(pa.date32(), safe=False)
    if pa.types.is_float64(array.type):
        return pc.if_else(pc.is_nan(array), None, array)
    if pa.types.is_decimal(array.type):  # So that the ID 1001.00 joins with 1001.
        return pc.replace_substring_regex(array.cast(pa.string()), r"^(0)E-\d+$|\.0+$", r"\1")
    return array.cast(pa.string())  # As text, long integers keep their digits and float32's 0.1 stays 0.1.


def as_text(array: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Whole numbers keep their digits: Arrow alone would write the ID 12345678901 as 1.2345678901e+10."""
    texts = array.cast(pa.string())
    if not pa.types.is_float64(array.type) or (pc.max(pc.abs(array)).as_py() or 0) < 1e9:
        return texts
    is_whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), 1e18))
    return pc.coalesce(pc.if_else(is_whole, array, None).cast(pa.int64()).cast(pa.string()), texts)


@dataclass(frozen=True, eq=False)
class Values:
    """Text, floats or dates, the last of them null, with each way of reading them."""

    array: pa.Array
    spelling: Spelling = field(default_factory=Spelling)
    are_ids: bool = False
    is_partly_timed: bool = False
    """Plain dates were put among times, so midnight stands for no time."""
    on_shared_clock: np.ndarray | None = None
    """The days of `dates`, where times had to be moved from another zone."""

    @property
    def is_text(self) -> bool:
        return pa.types.is_string(self.array.type)

    @property
    def is_dates(self) -> bool:
        """With or without times of day."""
        return pa.types.is_date(self.array.type) or pa.types.is_timestamp(self.array.type)

    @cached_property
    def texts(self) -> pa.Array:
        # Adding zero turns -0 into 0.
        return as_text(pc.add(self.array, 0.0) if pa.types.is_floating(self.array.type) else self.array)

    @cached_property
    def numbers(self) -> tuple[np.ndarray, np.ndarray]:
        if pa.types.is_floating(self.array.type):
            return self.array.to_numpy(zero_copy_only=False), np.zeros(len(self.array), bool)
        texts = pc.if_else(self.spelled_as(spelling.MISSING), None, self.texts)
        return spelling.read_numbers(texts, self.spelling)

    @cached_property
    def as_written(self) -> Dates:
        if not self.is_dates:
            return spelling.read_dates(self.texts, self.spelling.date_format)
        days = spelling.days_of(pc.local_timestamp(self.array) if self.may_have_offsets else self.array)
        offsets = days - spelling.days_of(self.array) if self.may_have_offsets else np.full(len(days), np.nan)
        return Dates(days, np.zeros(len(days), bool), spelling.to_the_millisecond(offsets))

    @property
    def dates(self) -> tuple[np.ndarray, np.ndarray]:
        """Days since 1970, and which of them are ambiguous."""
        days, is_ambiguous, _ = self.as_written
        return days if self.on_shared_clock is None else self.on_shared_clock, is_ambiguous

    @cached_property
    def may_have_offsets(self) -> bool:
        if self.is_text:
            return bool(spelling.matches(self.array, spelling.TIME_WITH_ZONE).any())
        return bool(getattr(self.array.type, "tz", None))

    @cached_property
    def has_time(self) -> np.ndarray:
        """Which values have a time of day. In a column that is all midnight none has, whatever its placeholders."""
        is_number = pa.types.is_floating(self.array.type) and self.spelling.date_format not in spelling.DAY_ZERO
        if is_number or pa.types.is_date(self.array.type):
            return np.zeros(len(self.array), bool)
        days = self.dates[0]
        is_past_midnight = days % 1 > 0
        if not (is_past_midnight & (days > _REAL_DAYS[0]) & (days < _REAL_DAYS[1])).any():
            return np.zeros(len(days), bool)
        return is_past_midnight if self.is_partly_timed else ~np.isnan(days)

    @cached_property
    def _lower_case(self) -> pa.Array:
        return pc.utf8_lower(self.texts)

    def spelled_as(self, words: Iterable[str]) -> np.ndarray:
        if pa.types.is_floating(self.array.type):
            return np.zeros(len(self.array), bool)
        wanted = pa.array([word.strip().lower() for word in words], pa.string())
        return pc.is_in(self._lower_case, wanted).to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Column:
    codes: np.ndarray
    values: Values
    source: str
    """Its file and name, for messages."""

    @classmethod
    def of(cls, array: pa.Array | pa.ChunkedArray, source: str, how: Spelling | None = None) -> Column:
        encoded = pa.chunked_array([plain(array)] if isinstance(array, pa.Array) else plain(array))
        encoded = encoded.dictionary_encode().combine_chunks()
        distinct, codes = encoded.dictionary, encoded.indices.fill_null(len(encoded.dictionary)).to_numpy()
        if pa.types.is_string(distinct.type):
            distinct = pc.utf8_trim_whitespace(distinct)
            distinct = pc.if_else(pc.equal(distinct, ""), None, distinct)
        values = Values(pa.concat_arrays([distinct, pa.nulls(1, distinct.type)]), how or Spelling())
        return cls(codes, values, source).without(values.array.is_null().to_numpy(zero_copy_only=False))

    @classmethod
    def of_numbers(cls, numbers: np.ndarray, source: str) -> Column:
        return cls.of(pa.array(numbers, from_pandas=True), source)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def null(self) -> int:
        """The code of every missing value."""
        return len(self.values.array) - 1

    @property
    def is_missing(self) -> np.ndarray:
        return self.codes == self.null

    @cached_property
    def counts(self) -> np.ndarray:
        """How many rows have each value; 0 for null."""
        return np.append(np.bincount(self.codes, minlength=self.null + 1)[:-1], 0)

    def take(self, rows: np.ndarray | None) -> Column:
        """These rows, where -1 gives a missing value; None is all of them."""
        if rows is None:
            return self
        codes = self.codes[rows] if len(self) else np.empty(len(rows), np.int32)
        codes[rows < 0] = self.null
        return replace(self, codes=codes)

    def without(self, is_dropped: np.ndarray) -> Column:
        """With some of the values made missing."""
        if not is_dropped[:-1].any():
            return self
        return replace(self, codes=np.where(is_dropped[self.codes], np.int32(self.null), self.codes))

    def without_blanks(self, spared: Collection[str] = (), *, dashes: bool = False) -> Column:
        """With the usual spellings of missing made missing, unless their keys are spared."""
        words = spelling.MISSING + spelling.MISSING_UNLESS_CATEGORY * dashes
        return self.without(self.values.spelled_as(word for word in words if word not in spared))

    def has_code(self, codes: Collection[str]) -> np.ndarray:
        """Which values are among the codes, by their text, number, date or label."""
        keys = {spelling.key(code) for code in codes}
        keys |= {code for code, label in self.values.spelling.labels.items() if spelling.key(label) in keys}
        numbers = [float(code) for code in keys if code.lstrip("-").replace(".", "", 1).isdecimal()]
        found = self.values.spelled_as(codes)
        dates = [code for code in codes if re.fullmatch(r"\d{4}-\d\d-\d\d", code)]
        may_be_dates = dates and (self.values.is_text or self.is_dates)
        if may_be_dates and (is_date := spelling.look_like_dates(self.values.texts)).any():
            days = np.floor(self.values.as_written.days)
            found = found | is_date & np.isin(days, spelling.read_dates(pa.array(dates), None).days)
        return found | np.isin(self.values.numbers[0], numbers) if numbers else found

    def replacing(self, new_values: pa.Array | np.ndarray) -> Column:
        """With a new value for each old one."""
        array = pa.array(new_values, from_pandas=True)
        is_null = array.is_null().to_numpy(zero_copy_only=False)
        return Column(self.codes, Values(array), self.source).without(is_null)

    def used_texts(self) -> dict[int, str]:
        """The text of each value that some row has, by code."""
        used = np.flatnonzero(self.counts)
        if len(used) > MAX_CATEGORIES:
            raise InputError(
                f"{self.source}: it has {len(used):,} different values, and a category may have "
                f"{MAX_CATEGORIES:,}. Check that it is the right column."
            )
        return dict(zip(used.tolist(), self.values.texts.take(used).to_pylist(), strict=True))

    def unpadded_texts(self) -> pa.Array:
        """pandas writes the code 1 as 1.0 throughout a column that has gaps. This undoes that."""
        texts = self.values.texts
        is_padded = spelling.matches(texts, r"^-?\d+\.0$")[self.counts > 0].all()
        return pc.replace_substring(texts, ".0", "") if is_padded else texts

    def label(self, text: str) -> str:
        return self.values.spelling.labels.get(spelling.key(text), text)

    def meanings(self, by_key: Mapping[str, Any]) -> list[Any]:
        """What each value stands for, by the key of its label or of its own text; None if neither is known."""
        meanings = [None] * (self.null + 1)
        for code, text in self.used_texts().items():
            meanings[code] = by_key.get(spelling.key(self.label(text)), by_key.get(spelling.key(text)))
        return meanings

    def refuse(self, is_wrong: np.ndarray, what: str, remedy: str, *, quote: bool = True) -> None:
        """Stop if any row has one of these values. Many different ones may be about people: not quoted."""
        wrong = np.flatnonzero(is_wrong & (self.counts > 0))
        if not len(wrong):
            return
        quoted = ""
        if quote and len(wrong) <= _MOST_VALUES_QUOTED and not self.values.are_ids:
            texts = self.values.texts.take(wrong)
            if not spelling.look_like_dates(texts).any() and pc.max(pc.utf8_length(texts)).as_py() <= 40:
                quoted = f" ({', '.join(sorted({repr(text) for text in texts.to_pylist()}))})"
        raise InputError(f"{self.source}: {rows_have(self.counts[wrong].sum())} {what}{quoted}. {remedy}")

    def guess_type(self) -> ValueType:
        """What most of the rows hold."""
        if self.is_dates:
            return "date"
        counts = self.without_blanks(dashes=True).counts
        used = np.flatnonzero(counts)
        if len(used) <= 50 and (self.values.spelling.labels or len(used) <= 20):
            keys = [spelling.key(text) for text in self.values.texts.take(used).to_pylist()]
            labels = [self.values.spelling.labels.get(key) for key in keys]
            if {spelling.key(label or key) for label, key in zip(labels, keys, strict=True)} <= {*TRUTH}:
                return "yes_no"
            if all(labels):
                return "category"
        if "%H" in (self.values.spelling.date_format or "") and self._are_times_in_digits(used):
            return "date"
        numbers, is_ambiguous = self.values.numbers
        is_last_day = numbers == 9999_12_31  # Like 0, it stands for no date among dates written as 20100131.
        counts = np.where(is_last_day, 0, counts)
        if 2 * counts[np.isfinite(numbers) | is_ambiguous].sum() >= counts.sum():
            used = used[(numbers[used] != 0) & ~is_last_day[used]]
            could_be_dates = len(used) and ((numbers[used] > 1850_00_00) & (numbers[used] < 2200_00_00)).all()
            return "date" if could_be_dates and np.isfinite(self.values.dates[0][used]).all() else "number"
        texts = self.values.texts.take(used)
        if 2 * counts[used][spelling.look_like_dates(texts)].sum() >= counts.sum():
            return "date"
        return "category"

    def _are_times_in_digits(self, used: np.ndarray) -> bool:
        """Such as 202306132045, which only `date_format` tells from a number."""
        is_long = spelling.matches(self.values.texts.take(used), r"^\d{10}")
        return bool(is_long.any() and np.isfinite(self.values.dates[0][used[is_long]]).any())

    def as_numbers(self) -> Column:
        column = self.without_blanks(dashes=True)
        numbers, is_ambiguous = self.values.numbers
        column.refuse(
            is_ambiguous,
            AMBIGUOUS_NUMBER,
            'Give the decimal mark, as `decimal: "."` or `decimal: ","`.',
            quote=False,
        )
        column.refuse(
            ~np.isfinite(numbers),
            "text where a number belongs",
            "Correct it, list it under `missing` or give it a number in `map`; for a category, say `type: category`.",
        )
        column.check_percent_signs()
        return column.replacing(numbers)

    def check_percent_signs(self) -> None:
        """12.5% is read as 12.5, which is safe only where nothing may be taken for a fraction."""
        if not self.values.is_text:
            return
        is_used = self.counts > 0
        has_sign = is_used & spelling.matches(self.values.texts, spelling.PERCENT_SIGN)
        if not has_sign.any():
            return
        sizes = np.abs(self.values.numbers[0])
        self.refuse(
            ~has_sign & (sizes > 0) & (sizes <= 1),
            "a number up to 1 among percentages, which may be a fraction or a percentage",
            "Write the whole column in one way: give all of its cells a percent sign or format, or none.",
            quote=False,
        )
        if 0 < np.nan_to_num(sizes[is_used]).max() <= 1:
            remedy = "Without the sign they would pass for fractions: save them as such, with 0.005 for 0.5%."
            self.refuse(has_sign, "a percentage, and none is above 1%", remedy, quote=False)

    def as_yes_no(self) -> Column:
        column = self.without_blanks(dashes=True)
        truth = np.array(column.meanings(TRUTH), dtype=float)
        remedy = "Say what each code means, as in `map: {1: yes, 2: no}`, or list it under `missing`."
        column.refuse(np.isnan(truth), "a value that is neither yes nor no", remedy)
        return column.replacing(truth)

    def as_dates(self) -> Column:
        """With their times of day, if they have any."""
        column = self if self.is_dates else self.without_blanks(dashes=True)
        days, is_ambiguous = self.values.dates
        remedy = 'Give `date_format`, such as "%d/%m/%Y" or "%m/%d/%y"'
        column.refuse(is_ambiguous, "a date whose day, month or century is unclear", f"{remedy}.", quote=False)
        column.refuse(
            np.isnan(days),
            "something that is not a date",
            f"Correct it, or list it under `missing`. {remedy}, or `sas` or `excel` for counts of days.",
            quote=False,
        )
        column.refuse(
            column._swapped_by_a_spreadsheet(),
            "a date whose day and month Excel has probably swapped: it converted the dates with a day of 12 or "
            "less, in its own order, and left the others as text",
            "No setting undoes that. Use the original export, without opening it in Excel.",
            quote=False,
        )
        convert = spelling.times_from_days if self.values.has_time.any() else spelling.dates_from_days
        return column.replacing(convert(days)).partly_timed(self.values.is_partly_timed)

    def partly_timed(self, is_so: bool = True) -> Column:
        return replace(self, values=replace(self.values, is_partly_timed=True)) if is_so else self

    def _swapped_by_a_spreadsheet(self) -> np.ndarray:
        """Which dates were converted, if days above 12 part the column's two spellings, but for a few edits."""
        none = np.zeros(self.null + 1, bool)
        if not self.values.is_text:
            return none
        is_typed = spelling.matches(self.values.texts, r"^\d\d?[-/.]\d\d?[-/.]\d")
        typed, converted = self.counts * is_typed, self.counts * ~is_typed
        if not typed.any() or not converted.any():
            return none
        dates = spelling.dates_from_days(self.values.dates[0])
        day, month = (part(dates).to_numpy(zero_copy_only=False) for part in (pc.day, pc.month))
        is_parted = min(np.average(day > 12, weights=typed), np.average(day <= 12, weights=converted)) > 0.9
        return ~is_typed & (day <= 12) & (day != month) & is_parted

    def as_moments(self) -> Column:
        """Dates if that is what it holds, and otherwise numbers on the cohort's own clock."""
        return self.as_dates() if self.holds_dates() else self.as_numbers()

    def holds_dates(self) -> bool:
        if self.is_dates or self.values.spelling.date_format in spelling.DAY_ZERO:
            return True
        # Where few people have an event, most cells may hold Excel's day zero.
        return self.without(self.values.spelled_as(["0", "00:00:00"])).guess_type() == "date"

    @property
    def is_dates(self) -> bool:
        return self.values.is_dates

    def floats(self) -> np.ndarray:
        """Per row, of a column of numbers or dates."""
        return (self.values.dates if self.is_dates else self.values.numbers)[0][self.codes]
