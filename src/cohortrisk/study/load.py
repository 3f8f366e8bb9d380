"""Read a study file with everything that it names, and check it before any job starts."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.config import shipped
from cohortrisk.config.settings import TO_FILL_IN, validate
from cohortrisk.config.yaml_files import read_yaml
from cohortrisk.errors import InputError, suggest
from cohortrisk.study.consistency import problems_in
from cohortrisk.study.schema import Study

INHERIT = "inherit"
MAX_DEPTH = 8
"""Of studies that extend one another, and of models that wrap one another."""
_MOST_ENTRIES = {"cohorts": 100, "models": 50}
_MERGED_BY_NAME = ("variables", "labels")
_REPLACED_IN_A_MAPPING = ("use_cycles", "label", "weight", "subsample", "cluster", "stratum")
_MERGED_IN_A_MAPPING = ("helpers", "variables", "outcomes")


@dataclass(frozen=True)
class StudyFile:
    path: Path
    study: Study
    mapping_files: dict[str, Path]
    """For the cohorts that are not written inline."""

    @property
    def name(self) -> str:
        return self.path.stem


def is_shipped(path: Path) -> bool:
    return path.is_relative_to(shipped.CONFIG)


def load_study(path: Path) -> StudyFile:
    if path.stem.startswith(("_", ".")) or not {"{", "}"}.isdisjoint(path.stem) or not path.stem.isprintable():
        raise InputError(f"{path}: a study's file name cannot start with _ or . or hold braces. Rename it.")
    content = _with_inherited_keys(path, depth=0)
    # Before each entry's file is read, or its wrapped model copied.
    for key, most in _MOST_ENTRIES.items():
        if isinstance(content.get(key), dict) and len(content[key]) > most:
            raise InputError(f"{path}: {key}: It should have at most {most} items, not {len(content[key]):,}.")
    if unfilled := list(_places_to_fill_in(content)):
        raise InputError(*(f"{path}: {place}: Replace {TO_FILL_IN} with your choice." for place in unfilled))
    try:
        mapping_files = _mapping_files(content, path)
        _inline_wrapped_models(content.get("models"))
    except InputError as error:
        raise InputError(*(f"{path}: {problem}" for problem in error.problems)) from None
    for cohort, file in mapping_files.items():
        mapping = _with_changes(file, content["cohorts"][cohort], path)
        content["cohorts"][cohort] = validate(Mapping, _with_copies(mapping, content), file)
    if isinstance(content.get("cohorts"), dict):
        content["cohorts"] = {name: _with_copies(mapping, content) for name, mapping in content["cohorts"].items()}
    study = validate(Study, content, path)
    if problems := list(dict.fromkeys(problems_in(study))):
        raise InputError(*(f"{path}: {problem}" for problem in problems))
    return StudyFile(path, study, mapping_files)


def _with_inherited_keys(path: Path, depth: int) -> dict[str, Any]:
    content = read_yaml(path)
    if not isinstance(content.get("extends"), str):
        return content
    parent = shipped.locate(content["extends"], "studies", path.parent, "study")
    if not is_shipped(parent) and parent.parent != path.resolve().parent:
        raise InputError(f"{path}: extends: {parent} must be in the same folder, for its paths to hold.")
    if depth == MAX_DEPTH:
        raise InputError(f"{path}: extends: studies extend each other in a circle, or over {MAX_DEPTH} deep.")
    inherited = _with_inherited_keys(parent, depth + 1)
    for key in _MERGED_BY_NAME:
        if isinstance(inherited.get(key), dict) and isinstance(content.get(key), dict):
            content[key] = inherited[key] | content[key]
    for key in ("cohorts", "models"):
        if isinstance(inherited.get(key), dict) and isinstance(content.get(key), dict):
            for name in (name for name, entry in content[key].items() if entry == INHERIT):
                if name not in inherited[key]:
                    hint = suggest(name, map(str, inherited[key]))
                    raise InputError(f"{path}: {key}: {parent.name} has no {key[:-1]} '{name}'. {hint}")
                content[key][name] = inherited[key][name]
    if isinstance(content.get("models"), dict):
        inherited |= _questions_about(content["models"], inherited)
    return {key: value for key, value in (inherited | content).items() if value is not None}


def _questions_about(models: dict[str, Any], inherited: dict[str, Any]) -> dict[str, Any]:
    """A study that has other models does not inherit the questions about those that it lacks."""
    main, pairs = inherited.get("main_model"), inherited.get("comparisons")
    if isinstance(pairs, list) and all(isinstance(pair, dict) for pair in pairs):
        pairs = [pair for pair in pairs if all(str(pair[key]) in models for key in pair.keys() - {"variable"})]
    return {"main_model": main if str(main) in models else None, "comparisons": pairs}


def _with_copies(mapping: Any, study: dict[str, Any]) -> Any:
    """A mapping must know of the study's imputed copies, or it would take them for repeated people."""
    rule = study.get("imputation")
    if isinstance(mapping, dict) and isinstance(rule, dict) and isinstance(rule.get("copies"), str):
        return {"copies": rule["copies"]} | mapping
    return mapping


def _places_to_fill_in(content: Any, *keys: object) -> Iterator[str]:
    if isinstance(content, dict):
        for key, value in content.items():
            yield from _places_to_fill_in(value, *keys, key)
    elif isinstance(content, list):
        for value in content:
            yield from _places_to_fill_in(value, *keys)
    elif content == TO_FILL_IN:
        yield " > ".join(map(str, keys))


def _mapping_files(content: dict[str, Any], study: Path) -> dict[str, Path]:
    if not isinstance(content.get("cohorts"), dict):
        return {}
    named = {
        name: entry.get("extends") if isinstance(entry, dict) else entry for name, entry in content["cohorts"].items()
    }
    return {
        name: shipped.locate(entry, "cohorts", study.parent, "mapping")
        for name, entry in named.items()
        if isinstance(entry, str)
    }


def _with_changes(file: Path, entry: str | dict[str, Any], study: Path) -> dict[str, Any]:
    """A mapping file's keys, with what a study's `{extends: ...}` changes. That names no files of its own."""
    mapping, changes = read_yaml(file), {} if isinstance(entry, str) else entry
    if unknown := changes.keys() - {"extends", *_REPLACED_IN_A_MAPPING, *_MERGED_IN_A_MAPPING}:
        known = ", ".join([*_REPLACED_IN_A_MAPPING, *_MERGED_IN_A_MAPPING])
        raise InputError(
            f"{study}: cohorts: Beside `extends`, '{min(map(str, unknown))}' cannot be given. Choose among {known}."
        )
    for key in changes.keys() - {"extends"}:
        is_merged = (
            key in _MERGED_IN_A_MAPPING and isinstance(changes[key], dict) and isinstance(mapping.get(key), dict)
        )
        mapping[key] = mapping[key] | changes[key] if is_merged else changes[key]
    if changes:  # A mistake in them is the study's, and not the mapping's.
        try:
            validate(Mapping, mapping, file)
        except InputError as error:
            raise InputError(
                *(f"{study}: cohorts: {one.removeprefix(f'{file}: ')}" for one in error.problems)
            ) from None
    return mapping


def _inline_wrapped_models(models: Any) -> None:
    """Give each wrapper the settings of the model that it names, so that it reruns when they change."""

    def inlined(name: str, model: Any, depth: int) -> Any:
        if not isinstance(model, dict) or "model" not in model:
            return model
        if depth == MAX_DEPTH:
            raise InputError(f"models > {name}: models wrap each other in a circle, or over {MAX_DEPTH} deep.")
        wrapped = model["model"]
        if isinstance(wrapped, str):
            if wrapped not in models:
                raise InputError(f"models > {name}: Unknown model '{wrapped}'. {suggest(wrapped, map(str, models))}")
            wrapped = models[wrapped]
        return model | {"model": inlined(name, wrapped, depth + 1)}

    if isinstance(models, dict):
        models.update({name: inlined(name, model, 0) for name, model in models.items()})
