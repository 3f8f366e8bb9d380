"""`cohortrisk size`: how many people a study needs, before there are data."""

from math import ceil, expm1

from cohortrisk.errors import InputError
from cohortrisk.metrics.sample_size import CAUTIOUS_SHARE, SHRINKAGE, Binormal, largest_r_squared, to_develop
from cohortrisk.workflow.terminal import aligned

_NET_BENEFIT_WIDTH = 0.2


def size(
    risk: float | None,
    rate: float | None,
    follow_up: float | None,
    horizon: float | None,
    parameters: int | None,
    r2: float | None,
    c: float | None,
    threshold: float | None,
    widths: list[float],
) -> None:
    limits = {"risk": (risk, 0, 1), "r2": (r2, 0, 1), "c": (c, 0.5, 1), "threshold": (threshold, 0, 1)}
    limits |= {"rate": (rate, 0, 1000), "follow-up": (follow_up, 0, 120), "horizon": (horizon, 0, 120)}
    limits |= {"parameters": (parameters, 0, 1_000_000), "widths": (min(widths), 0.001, 10)}
    if problems := [
        f"--{name} must lie between {low:g} and {high:g}, not at {value:g}."
        for name, (value, low, high) in limits.items()
        if value is not None and not low < value < high
    ]:
        raise InputError(*problems)
    if (risk is None) == (rate is None) or (rate is None) != (follow_up is None):
        raise InputError("Give --risk for a yes or no outcome, or else both --rate and --follow-up for a timed one.")
    if not (parameters or c):
        raise InputError("Give --parameters to develop a model, --c to validate one, or both.")
    per_person = risk or ceil(round((rate or 0) * (follow_up or 0) * 1e4, 6)) / 1e4
    if per_person >= 1:
        raise InputError("--rate times --follow-up must be below 1, since each person has one event at most.")
    if c and rate and not horizon:
        raise InputError("To validate a model of a timed outcome, give its --horizon.")
    if parameters:
        print(_development(parameters, r2, c, per_person, is_timed=risk is None), end="\n\n")
    if c:
        print(_validation(Binormal(risk or -expm1(-(rate or 0) * (horizon or 0)), c), widths, threshold))
        if rate:
            print("These assume that everyone is followed to the horizon. Censoring calls for more.")


def _development(parameters: int, r2: float | None, c: float | None, per_person: float, *, is_timed: bool) -> str:
    largest, source = largest_r_squared(per_person, is_timed=is_timed), "as given"
    if r2 is None and c and not is_timed:
        r2, source = Binormal(per_person, c).r_squared(), "from C"
    elif r2 is None:
        r2, source = CAUTIOUS_SHARE * largest, f"a cautious {CAUTIOUS_SHARE:.0%} of the largest possible"
    if r2 >= min(largest, SHRINKAGE):
        raise InputError(
            f"--r2 is Cox and Snell's, which is below {min(largest, SHRINKAGE):.3f} here. Nagelkerke's is larger."
        )
    needed = to_develop(parameters, r2, per_person, is_timed=is_timed)
    title = f"To develop a model of {parameters:,} parameters, with a Cox-Snell R squared of {r2:.3f} ({source})"
    return _table(title, "so that", needed, per_person)


def _validation(model: Binormal, widths: list[float], threshold: float | None) -> str:
    ratio, slope, c = widths
    needed = {f"O/E, {ratio:g} wide": model.for_ratio(ratio), f"slope, {slope:g} wide": model.for_slope(slope)}
    needed[f"C, {c:g} wide"] = model.for_c(c)
    if threshold:
        needed[f"standardized net benefit, {_NET_BENEFIT_WIDTH} wide"] = model.for_net_benefit(
            _NET_BENEFIT_WIDTH, threshold
        )
    return _table(
        f"To validate a calibrated model with a C of {model.c:g}", "for the 95% interval of", needed, model.risk
    )


def _table(title: str, heading: str, needed: dict[str, int], per_person: float) -> str:
    rows = [[name, f"{people:,}", f"{ceil(people * per_person):,}"] for name, people in needed.items()]
    most = max(needed.values())
    table = aligned([[heading, "people", "events"], *rows])
    return f"{title}: {most:,} people, with {ceil(most * per_person):,} events.\n{table}"
