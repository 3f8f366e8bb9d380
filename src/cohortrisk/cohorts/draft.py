"""Draft a study file from a user's table, leaving each doubtful choice for them to fill in."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from cohortrisk.cohorts import plausibility
from cohortrisk.cohorts.candidates import Candidates, few_values, is_fraction, is_plain_yes_no, survey
from cohortrisk.cohorts.outcomes import unit_in_name
from cohortrisk.cohorts.recode import scale_of
from cohortrisk.cohorts.table_settings import ROW_NUMBER
from cohortrisk.cohorts.usual_names import is_not_cardiovascular, usual_levels
from cohortrisk.config.settings import TO_FILL_IN
from cohortrisk.config.shipped import shipped_files
from cohortrisk.config.vocabulary import TRUTH, Scale, Variable, vocabulary
from cohortrisk.config.yaml_files import read_yaml
from cohortrisk.files.column import Column
from cohortrisk.files.options import split_name
from cohortrisk.files.paths import path_from
from cohortrisk.files.readers import reading_options
from cohortrisk.files.spelling import key

_MOST_WITHOUT_FOLLOW_UP = 0.1

_STUDY = """\
# Drafted from the names and values in the file. Replace each {marker}, check the rest, and run
# `cohortrisk check` on this file. Paths are relative to it.
cohorts:
  {name}:
{cohort}
    outcomes:
      event:
{outcome}
outcome: event
{horizon}
design: {{kind: as_is}} # Score the models as they stand; `cross_validation` also fits new ones.
models:
{models}
subgroups: [{subgroups}] # Everyone together is always included.
thresholds: {thresholds}
bootstrap: 1000
min_cell: 11 # No smaller count is shown.
seed: 1
"""


def draft_study(file: Path, study_folder: Path, encoding: str | None = None, sheet_name: str | None = None) -> str:
    """The text of a study file to be saved in `study_folder`."""
    options = {"encoding": encoding, "sheet": sheet_name}
    header, found, scores, doubtful_scores, flags = survey(file, reading_options(file, **options))
    variables = [name for name in vocabulary() if name in found]
    score_names = {title: _as_name(title) for title in scores | doubtful_scores}

    statuses = found.get("status", {})
    is_timed = not is_plain_yes_no(statuses or flags, found)
    no_time = "# No follow-up was found, so this is a plain yes or no. If it is timed, add `time` and `unit`."
    outcome = [*(_follow_up(found) if is_timed else [no_time]), *_status(statuses, flags, is_timed=is_timed)]
    is_cardiovascular = is_timed and "total_cholesterol" in variables and not any(map(is_not_cardiovascular, statuses))
    models = [*_score_models(scores, doubtful_scores, score_names)]
    lacking = [name for name in read_yaml(shipped_files("equations")["pce"])["inputs"] if name not in variables]
    has_guideline = is_cardiovascular and not lacking
    if has_guideline:
        models.append("guideline: {kind: equation, equation: pce} # The Pooled Cohort Equations: ASCVD in 10 years.")
    elif not models:
        models.append(f"model: {TO_FILL_IN} # Such as {{kind: column, column: VARIABLE}} for a risk in your file.")
    if is_cardiovascular and lacking:
        models.append(f"# guideline: {{kind: equation, equation: pce}} # It also needs {', '.join(lacking)}.")

    cohort = [f"file: {_quoted(path_from(study_folder.resolve(), file.resolve()), tidy=False)}"]
    cohort += [f"{option}: {_quoted(given, tidy=False)}" for option, given in options.items() if given]
    cohort += _identity(found)
    if any(_has_unclear_dates(column) for role in ("start", "end") for column in found.get(role, {}).values()):
        cohort.append(f'date_format: {TO_FILL_IN} # Such as "%d/%m/%Y" or "%m/%d/%y".')
    lines = [line for name in variables for line in _variable(name, vocabulary()[name], found[name])]
    lines += [f"{name}: {_quoted(title)}" for title, name in score_names.items()]
    cohort += ["variables:" if lines else "variables: {}", *_indented(lines, 2)]
    placed = {title for role, columns in found.items() if not role.startswith("maybe_") for title in columns}
    if others := [title for title in header if title.strip() and title not in {*placed, *score_names}]:
        cohort += ["  # Other columns, which you may add under a name of your own:"]
        cohort += [f"  #   {_listed(others[start : start + 6])}" for start in range(0, len(others), 6)]
    return _STUDY.format(
        marker=TO_FILL_IN,
        name=_quoted(_as_name(split_name(file)[0])),
        cohort="\n".join(_indented(cohort, 4)),
        outcome="\n".join(_indented(outcome, 8)),
        horizon=(
            f"horizon: {TO_FILL_IN} # Years over which risk is predicted, or a list of them."
            if is_timed
            else "# A timed outcome also needs `horizon`, the years over which risk is predicted."
        ),
        models="\n".join(_indented(models, 2)),
        thresholds=f"{'[0.075]' if has_guideline else TO_FILL_IN} # Risks at which you would act, as in [0.1], or [].",
        subgroups=", ".join(f"[{name}]" for name in ("race", "sex") if name in variables),
    )


def _indented(lines: Iterable[str], spaces: int) -> list[str]:
    return [" " * spaces + line for line in lines]


def _quoted(text: str, *, tidy: bool = True) -> str:
    """As YAML reads it back, on one line."""
    text = " ".join(text.split()) if tidy else text
    is_plain = re.fullmatch(r"[^\W\d][\w./]*|0|[1-9]\d*", text) and text.lower() not in ("true", "false", "null")
    return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(map(_quoted, texts))


def _as_name(text: str) -> str:
    return re.sub(r"\W+", "_", text.lower()).strip("_")[:50] or "cohort"


def _choice(likely: Candidates, what: str, doubtful: Candidates | None = None) -> str:
    """The only candidate if it is a likely one, or else a marker with what there is to choose from."""
    if len(likely) == 1 and not doubtful:
        return _listed(likely)
    candidates = likely | (doubtful or {})
    return f"{TO_FILL_IN} # The column of {what}{f': {_listed(candidates)}?' if candidates else '.'}"


def _identity(found: dict[str, Candidates]) -> Iterator[str]:
    candidates = found.get("id", {})
    if candidates:
        yield f"id: {_choice(candidates, 'IDs')}"
    elif "maybe_id" in found:
        yield f"id: {_choice({}, 'IDs', found['maybe_id'])} Or {ROW_NUMBER}, if each row is another person."
    else:
        yield "# No column of IDs was found, so each row is another person. If not, add `id: COLUMN`."
    if len(candidates) == 1 and next(iter(candidates.values())).counts.max() > 1:
        yield f"exam: {TO_FILL_IN} # IDs repeat. Name the column that tells exams apart, or remove the repeats."


def _has_unclear_dates(column: Column) -> bool:
    return bool(column.values.dates[1].any())


def _variable(name: str, known: Variable, candidates: Candidates) -> list[str]:
    source = _choice(candidates, known.label.lower())
    column, *others = candidates.values()
    keys = [] if others else list(_number_keys(column, known) if known.type == "number" else _map(name, column, known))
    return [f"{name}:", *_indented([f"from: {source}", *keys], 2)] if keys else [f"{name}: {source}"]


def _number_keys(column: Column, known: Variable) -> Iterator[str]:
    numbers, is_ambiguous = column.values.numbers
    unit = plausibility.fitting_unit(column, Scale(), known.plausible, known) if known.plausible else None
    if unit:
        yield f"unit: {unit} # The values fit no other."
    codes = [f"{code:.10g}" for code in plausibility.likely_sentinels(column, scale_of(unit, known), known)]
    texts = few_values(column.without(np.isfinite(numbers) | is_ambiguous))
    if texts is None:
        yield f"missing: {TO_FILL_IN} # Many values are text. Is this the right column?"
    elif codes or texts:
        yield f"missing: {TO_FILL_IN} # If these mean missing, write [{_listed([*codes, *texts])}]."


def _map(name: str, column: Column, known: Variable) -> Iterator[str]:
    choices = list(known.levels) or ["yes", "no"]
    values = few_values(column)
    if values is None:
        yield f"map: {TO_FILL_IN} # It has many values. Say which of {', '.join(choices)} each is."
    elif not all(key(value) in (known.levels or TRUTH) for value in values):
        usual = {level: level for level in choices} | {
            key(text): level for text, level in usual_levels(name, values).items()
        }
        if not known.levels:  # Beside other codes, 1 and 0 may mean anything.
            usual |= {word: choices[not truth] for word, truth in TRUTH.items() if not word.isdigit()}
        yield f"map: # To {', '.join(choices)}, or null for missing."
        yield from (f"  {_quoted(value)}: {usual.get(key(value), TO_FILL_IN)}" for value in values)


def _follow_up(found: dict[str, Candidates]) -> Iterator[str]:
    def holding(kind: str, role: str) -> Candidates:
        return {title: column for title, column in found.get(role, {}).items() if column.guess_type() == kind}

    times, starts, ends = holding("number", "time"), holding("date", "start"), holding("date", "end")
    doubtful_times = holding("number", "maybe_time") | {t: c for t, c in times.items() if _is_unlike_follow_up(c)}
    if not times and (starts and ends if doubtful_times else starts or ends):
        yield f"start: {_choice(starts, 'the date on which follow-up starts')}"
        # Last contact ends follow-up only for those without an event, whose date may have a column of its own.
        yield f"end: {_choice(ends, 'the date of the event, or else of last contact', holding('date', 'maybe_end'))}"
        return
    yield "# Or give the dates `start` and `end`; or, for a plain yes or no, only `status`."
    yield f"time: {_choice(times, 'the length of follow-up', doubtful_times)}"
    unit = unit_in_name(*times) if len(times) == 1 and not doubtful_times else None
    yield f"unit: {unit or f'{TO_FILL_IN} # hours, days, weeks, months or years'}"


def _is_unlike_follow_up(column: Column) -> bool:
    """The time of an exam is often zero, and the time to an event is blank for those without one."""
    return bool((~(column.floats() > 0)).mean() > _MOST_WITHOUT_FOLLOW_UP)


def _status(candidates: Candidates, flags: Candidates, *, is_timed: bool) -> Iterator[str]:
    """`flags` hold a yes or no under a name that says nothing."""
    yield f"status: {_choice(candidates, 'how follow-up ended' if is_timed else 'the outcome', flags)}"
    values = few_values(*candidates.values()) if len(candidates) == 1 else None
    yield f"# Its values are {_listed(values)}." if values else "# List its codes, as in [1] or [MI, stroke]."
    is_yes_no = not is_timed or (values and all(key(value) in TRUTH for value in values))
    yield f"event: {TO_FILL_IN} # Those for the event{', probably [1]' if is_yes_no else ''}."
    if not is_yes_no:
        yield f"competing: {TO_FILL_IN} # Those for what rules it out, such as another death; [] if none."
    yield f"censored: {'[0]' if is_yes_no else TO_FILL_IN} # Those for no event."


def _score_models(likely: Candidates, doubtful: Candidates, names: dict[str, str]) -> Iterator[str]:
    for title, column in (likely | doubtful).items():
        scales = "fraction" if is_fraction(column) else "percent, or score for a scale of its own"
        if title in doubtful:
            scale = f"{TO_FILL_IN} # {scales}. If this is no model's prediction, delete the model."
        else:
            scale = scales if is_fraction(column) else f"{TO_FILL_IN} # {scales}"
        yield f"{names[title]}:"
        yield from _indented(["kind: column", f"column: {names[title]}", f"scale: {scale}"], 2)
