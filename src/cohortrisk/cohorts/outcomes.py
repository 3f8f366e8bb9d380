"""Work out each record's follow-up and how it ended."""

from dataclasses import dataclass

import numpy as np

from cohortrisk.cohorts.definitions import Outcome, Value
from cohortrisk.cohorts.moments import SAME_DAY, Moments, check_same_clock
from cohortrisk.cohorts.recode import translate
from cohortrisk.cohorts.records import MappedRecords
from cohortrisk.cohorts.references import BASELINE
from cohortrisk.columns import DAYS_PER_YEAR
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column, rows_have
from cohortrisk.metrics.states import CENSORED, COMPETING, EVENT
from cohortrisk.target import PER_YEAR

LONGEST_FOLLOW_UP = 100
_LANDMARK = "In a landmark study, say `exclude: before_landmark`."
OLDEST_AGE = 125
_FEWEST_LOST = 5
_RECORDS_WITH = {EVENT: "an event", COMPETING: "a competing event", CENSORED: "no event"}


@dataclass
class FollowUp:
    years: np.ndarray
    status: np.ndarray
    start: Moments
    """On the cohort's clock, which has `per_year` steps in a year. The two place a record among exams.
    It has a time only where the end of follow-up has one too."""
    per_year: float
    is_calendar: bool = False

    @property
    def entry_year(self) -> np.ndarray:
        days = np.floor(np.nan_to_num(self.start.days)).astype(int).astype("datetime64[D]")
        return np.where(np.isnan(self.start.days), np.nan, days.astype("datetime64[Y]").astype(int) + 1970).astype(
            np.float32
        )

    @classmethod
    def stacked(cls, parts: list["FollowUp"]) -> "FollowUp":
        years, status, *start = map(np.concatenate, zip(*((p.years, p.status, *p.start) for p in parts), strict=True))
        return cls(years, status, Moments(*start), parts[0].per_year, all(part.is_calendar for part in parts))


def follow_up(name: str, outcome: Outcome, records: MappedRecords) -> FollowUp:
    unknown = np.full(len(records.rows), np.nan)
    status, start = unknown, Moments(unknown, np.zeros(len(unknown), bool))
    unit: str
    is_calendar = False
    with records.findings.collecting():  # So that the times are checked too.
        if outcome.status:
            status = _status(records.evaluate(outcome.status, name, "code"), outcome)
    if outcome.time:
        time = records.evaluate(outcome.time, name, "duration")
        length, source, unit = time.floats(), time.source, outcome.unit or "years"
        if not outcome.unit and (named := unit_in_name(outcome.time.column or "")) not in (None, "years"):
            raise InputError(f"{source}: follow-up is in years unless you say otherwise. Say `unit: {named}`.")
    elif outcome.end:
        start, end, status, source, is_calendar = _between(name, outcome, outcome.end, status, records)
        unit = "days" if is_calendar else outcome.unit or "days"
        length = end.since(start)
        is_by_day = (start.has_time != end.has_time) & ~np.isnan(length)
        records.findings.count(records.exam, name, "Followed in whole days: only one end has a time", is_by_day.sum())
        start = start.replaced(is_by_day, Moments(np.floor(start.days), np.zeros(len(length), bool)))
    else:
        return FollowUp(unknown, status, start, 1)

    if not outcome.may_exclude_most:
        _check_missing_follow_up(length, status, source, records)
    length = _without_excluded(name, outcome, length, status, source, records)
    years = length / PER_YEAR[unit]
    _check_unit(years, unit, source, records)
    is_known = ~np.isnan(years + status)
    return FollowUp(
        np.where(is_known, years, np.nan), np.where(is_known, status, np.nan), start, PER_YEAR[unit], is_calendar
    )


def years_to_treatment(name: str, outcome: Outcome, treated_at: Value, records: MappedRecords) -> np.ndarray:
    """From the start of follow-up. A number is on the clock of the outcome's `end`, or is like its `time`."""
    started = records.evaluate(treated_at, name, "moment")
    if started.counts.any() and not started.is_dates and np.isin(started.floats()[~started.is_missing], [0, 1]).all():
        raise InputError(f"{started.source}: treatment > started is a yes or no. Give the date or time of the start.")
    if outcome.time and not started.is_dates:
        years = started.floats() / PER_YEAR[outcome.unit or "years"]
        if (years > LONGEST_FOLLOW_UP).any():
            raise InputError(
                f"{started.source}: treatment starts after over {LONGEST_FOLLOW_UP} years. Give it in the unit of the "
                "outcome's `time`, and list any code for never treated under `missing`."
            )
        return years
    if not (outcome.start or BASELINE in records.names.values):
        raise InputError(f"{started.source}: treatment starts on a date, so the mapping needs `baseline`, a date too.")
    start = records.evaluate(outcome.start, name, "moment") if outcome.start else records.variable(BASELINE)
    unit = "days" if check_same_clock(start, started) else outcome.unit or "days"
    return Moments.of(started).since(Moments.of(start)) / PER_YEAR[unit]


def _without_excluded(
    name: str, outcome: Outcome, length: np.ndarray, status: np.ndarray, source: str, records: MappedRecords
) -> np.ndarray:
    rule = outcome.exclude or "negative"
    is_excluded = length < 0 if rule == "negative" else length <= 0
    if not is_excluded.any():
        return length
    if rule == "before_landmark":
        records.findings.count(records.exam, name, "Follow-up ended by the landmark", is_excluded.sum())
        return np.where(is_excluded, np.nan, length)
    words = rule.replace("_", " ")
    found = f"{source}: {rows_have(is_excluded.sum())} {words} follow-up."
    status = np.where(np.isnan(length), np.nan, status)
    loss = _most_lost(is_excluded, status)
    # A placeholder for an event's date turns everyone without the event into someone with it.
    if outcome.event_at and is_excluded.sum() >= _FEWEST_LOST and not (status[~is_excluded] == CENSORED).any():
        loss = loss or "everyone who may have had no event"
    if loss and not outcome.may_exclude_most:
        records.findings.problems.append(
            f"{found} Leaving them out would remove {loss}, and bias every risk. Look for swapped columns, and for "
            "a code or date that stands for no event: list that under `missing`. Only if their follow-up really "
            f"ended before it began, say `exclude: {rule}` with `may_exclude_most: true`. {_LANDMARK}"
        )
    elif not outcome.exclude:
        records.findings.problems.append(f"{found} Correct it, or say `exclude: negative`. {_LANDMARK}")
    records.findings.count(records.exam, name, f"Outcome unknown: follow-up is {words}", is_excluded.sum())
    return np.where(is_excluded, np.nan, length)


def _check_missing_follow_up(length: np.ndarray, status: np.ndarray, source: str, records: MappedRecords) -> None:
    """Follow-up that is missing for one kind of ending, and not for the others, would bias every risk."""
    is_missing = np.isnan(length)
    if not (loss := _most_lost(is_missing, status)):
        return
    shares = [is_missing[status == kind].mean() for kind in _RECORDS_WITH if (status == kind).any()]
    if max(shares) > 2 * min(shares):
        records.findings.problems.append(
            f"{source}: follow-up is missing for {loss}. Leaving them out would bias every risk. Give them their "
            "last contact, as with `sql: coalesce(...)` or `if_missing`. Only if they are not part of the cohort, "
            "say `may_exclude_most: true`."
        )


def _most_lost(is_lost: np.ndarray, status: np.ndarray) -> str | None:
    """In words, the kind of ending that would lose most of its records."""
    for kind, words in _RECORDS_WITH.items():
        lost = is_lost[status == kind]
        if lost.sum() >= _FEWEST_LOST and lost.mean() > 0.5:
            return f"{lost.sum():,} of the {len(lost):,} records with {words}"
    return None


def unit_in_name(column: str) -> str | None:
    """The one unit of time that a column's name mentions."""
    units = [unit for unit in PER_YEAR if unit in column.lower()]
    return units[0] if len(units) == 1 else None


def _status(column: Column, outcome: Outcome) -> np.ndarray:
    label = column.label("1")
    if outcome.event == ["1"] and label.lower().startswith("censor"):
        raise InputError(
            f"{column.source}: the code 1 is taken for the event, but is labelled '{label}'. "
            "Give the codes or labels under `event` and `censored`."
        )
    lists = {CENSORED: outcome.censored, EVENT: outcome.event, COMPETING: outcome.competing}
    meanings: dict[str, str | None] = {code: str(status) for status, codes in lists.items() for code in codes}
    remedy = "List it under `event`, `competing` or `censored`, or under the status's `missing`."
    return translate(column, meanings, "a status that the outcome does not name", remedy).floats()


def _between(
    name: str, outcome: Outcome, last: Value, status: np.ndarray, records: MappedRecords
) -> tuple[Moments, Moments, np.ndarray, str, bool]:
    """Start, end and status where follow-up is given by dates or days; their source, and whether they are dates."""
    start = records.evaluate(outcome.start, name, "moment") if outcome.start else records.variable(BASELINE)
    end, *endings = (records.evaluate(v, name, "moment") for v in [last, *outcome.competing_at, *outcome.event_at])
    are_dates = check_same_clock(start, end, *endings)

    stop = last_seen = Moments.of(end)
    if outcome.event_at:
        status = np.full(len(end), float(CENSORED))
        kinds = [COMPETING] * len(outcome.competing_at) + [EVENT] * len(outcome.event_at)
        moments = [Moments.of(ending) for ending in endings]
        for what, kind in {"Competing events": COMPETING, "Events": EVENT}.items():
            own = [moment for moment, its_kind in zip(moments, kinds, strict=True) if its_kind == kind]
            is_late = np.any([moment.since(last_seen) > 0 for moment in own], axis=0)
            records.findings.count(records.exam, name, f"{what} left out: after the end of follow-up", is_late.sum())
        for kind, moment in zip(kinds, moments, strict=True):  # Events come last, so they win ties.
            later_by = moment.since(stop)
            adds_nothing = (later_by == 0) & (status == kind) & ~moment.has_time
            is_earlier = ~np.isnan(moment.days) & ~(later_by > 0) & ~adds_nothing
            stop, status = stop.replaced(is_earlier, moment), np.where(is_earlier, kind, status)
        step = f"Events on the last day of follow-up, with {SAME_DAY}"
        records.findings.count(records.exam, name, step, (stop.is_unordered_with(last_seen) & (status == EVENT)).sum())
    return Moments.of(start), stop, status, f"{start.source} to {end.source}", are_dates


def _check_unit(years: np.ndarray, unit: str, source: str, records: MappedRecords) -> None:
    is_too_long = years > LONGEST_FOLLOW_UP
    with records.findings.collecting():
        if "age" in records.names.values and not is_too_long.any():
            is_too_long = records.variable("age").floats() + years > OLDEST_AGE
    if is_too_long.any():
        remedy = "Correct it" if unit == "days" else "If it is not, give its `unit` (hours, days, weeks, months)"
        raise InputError(
            f"{source}: {rows_have(is_too_long.sum())} follow-up that outlasts a human life when read as "
            f"{unit}. {remedy}, or list codes under `missing`."
        )


def cut_at_next_exam(follow: FollowUp, person: np.ndarray, window: np.ndarray) -> int:
    """Censor records at the person's next exam, or after `window` days if sooner. Returns how many."""
    order = np.lexsort((follow.start.days, person))
    has_next = person[order][1:] == person[order][:-1]
    limit = window / DAYS_PER_YEAR
    earlier, later = order[:-1][has_next], order[1:][has_next]
    start, next_start = (Moments(*(part[rows] for part in follow.start)) for rows in (earlier, later))
    limit[earlier] = np.fmin(limit[earlier], next_start.since(start) / follow.per_year)
    is_cut = follow.years > limit
    follow.years[is_cut], follow.status[is_cut] = limit[is_cut], CENSORED
    return int(is_cut.sum())
