"""The base of every schema, and validation errors turned into sentences."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from cohortrisk import sql
from cohortrisk.config.misreadings import misreadings
from cohortrisk.config.yaml_files import read_yaml
from cohortrisk.errors import InputError, suggest
from cohortrisk.target import PER_YEAR

TO_FILL_IN = "FILL_IN"
"""Marks a choice that a drafted study leaves to its user."""


_UNSUPPORTED = {
    "Delayed entry is not supported. Follow-up must start when the predictors are measured.": (
        "entry entry_time entry_date delayed_entry left_truncation truncation time0 tstart"
    ),
    "Predictors that change during follow-up are not supported. Give each exam its own row, as a new baseline.": (
        "time_varying time_dependent tstop"
    ),
    "Interval censoring is not supported. Give one time for each person.": "interval_censored interval_censoring",
    "Random effects are not supported. A survey's `cluster` widens the intervals.": "frailty random_effects",
    "Offsets are not supported. Use `kind: recalibrated` or `kind: boosted` to build on a model.": "offset",
}


def _unknown_key(key: object, known: list[str]) -> str:
    """A feature that we lack must not be taken for a slip of the keyboard."""
    reasons = (reason for reason, keys in _UNSUPPORTED.items() if str(key).lower() in keys.split())
    return f"Unknown key '{key}'. {next(reasons, None) or suggest(key, known)}"


class Settings(BaseModel):
    """Unknown keys are refused. A docstring under a field becomes its entry in the reference page."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
        defer_build=True,
    )

    bare_key: ClassVar[str | None] = None
    """The key whose value may be typed alone, in place of all the settings."""

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, given: Any) -> Any:
        if cls.bare_key and isinstance(given, str | int):
            return {cls.bare_key: given}
        if isinstance(given, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            if unknown := [key for key in given if key not in known]:
                raise InputError(*(_unknown_key(key, known) for key in unknown))
        return given


def folder_of(info: ValidationInfo) -> Path:
    """The folder of the file being validated, which its paths are relative to."""
    return info.context["folder"] if info.context else Path.cwd()


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w-]{0,63}", name):
        raise InputError(
            f"'{name}' cannot be a name. Use up to 64 letters, digits, underscores and hyphens, "
            "starting with a letter or digit; put the text for readers in `label`."
        )
    return name


def _check_expression(text: str, info: ValidationInfo) -> str:
    try:
        sql.parse(text)
    except InputError:
        if not text.isidentifier():
            raise
        return sql.identifier(text)  # A variable named as a word of SQL's own, such as `select` or `group`.
    if info.context and info.context.get("is_hand_written") and (problems := misreadings(text)):
        raise InputError(*problems)
    return text


def _in_years(given: Any) -> Any:
    if isinstance(given, dict) and len(given) == 1:
        given = " ".join(f"{amount} {unit}" for unit, amount in given.items())
    if not isinstance(given, str):
        return given
    if match := re.fullmatch(
        r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) *(?:(hour|day|week|month|year)s?)?", given.strip().lower()
    ):
        return float(match[1]) / PER_YEAR[f"{match[2] or 'year'}s"]
    raise InputError(
        f"'{given}' is not a length of time. Write years as a number, or `6 months`, `30 days` or `24 hours`."
    )


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


T = TypeVar("T")
S = TypeVar("S", bound=BaseModel)

Name = Annotated[str, AfterValidator(_check_name)]
"""Safe in a file name, a command and a subgroup's key."""
Sql = Annotated[str, AfterValidator(_check_expression)]
Years = Annotated[float, BeforeValidator(_in_years)]
OneOrMore = Annotated[list[T], BeforeValidator(_as_list)]


def validate(schema: type[S], content: Any, source: Path, *, is_hand_written: bool = True) -> S:
    """Check what the file `source` holds, reporting every problem with its key."""
    context = {"folder": source.resolve().parent, "is_hand_written": is_hand_written}
    try:
        return schema.model_validate(content, context=context)
    except ValidationError as error:
        problems = (
            ": ".join(filter(None, [str(source), _key_path(detail["loc"], content), sentence]))
            for detail in error.errors()
            for sentence in _sentences(detail)
        )
        raise InputError(*dict.fromkeys(problems)) from None


def load(schema: type[S], path: Path) -> S:
    return validate(schema, read_yaml(path), path)


def _key_path(location: tuple[int | str, ...], content: Any) -> str:
    """The keys that the user typed, without the names that pydantic gives to the arms of a union."""
    keys = []
    for key in location:
        is_item = isinstance(content, list) and isinstance(key, int) and key < len(content)
        if is_item or (isinstance(content, dict) and key in content):
            keys.append(f"item {int(key) + 1}" if is_item else str(key))
            content = content[key]
    return " > ".join(keys)


def _sentences(detail: Any) -> tuple[str, ...]:
    context = detail.get("ctx", {})
    match detail["type"]:
        case "value_error":
            return getattr(context["error"], "problems", (str(context["error"]),))
        case "missing":
            return (f"The key '{detail['loc'][-1]}' is required.",)
        case "literal_error" | "union_tag_invalid":
            given = context.get("tag", detail["input"])
            known = re.findall(r"'([^']*)'", context.get("expected") or context["expected_tags"])
            if known:
                return (f"Unknown value '{given}'. {suggest(given, known)}",)
        case "union_tag_not_found":
            return (f"The key {context['discriminator']} is required.",)
        case "model_type" | "dict_type" | "model_attributes_type":
            return ("Expected settings written as `key: value`.",)
    is_scalar = isinstance(detail["input"], str | int | float)
    message = detail["msg"].replace("Input should", "It should")
    return (f"{message}, not {detail['input']!r}." if is_scalar else f"{message}.",)


TRUE_OR_SETTINGS = BeforeValidator(lambda given: ({} if given else None) if isinstance(given, bool) else given)
"""For a key that `true` turns on with its default settings."""
