"""From `{omop: FOLDER, index: ...}` and a site's changes to a whole mapping."""

from datetime import datetime, time
from typing import Any

from pydantic import ValidationError

from cohortrisk.cohorts.table_settings import ConceptSet
from cohortrisk.config.settings import Settings
from cohortrisk.config.shipped import CONFIG
from cohortrisk.config.yaml_files import read_yaml
from cohortrisk.errors import InputError, suggest

SHIPPED = CONFIG / "omop.yaml"
_OWN_KEYS = ("omop", "index", "add_to_concept_sets")
_CHANGED_BY_NAME = ("tables", "helpers", "variables", "outcomes")
_SOURCES = {"from", "mean", "sql", "value", "formula", "table"}
Content = dict[str, Any]


class FromCohort(Settings):
    """Each person's first entry into a cohort, as ATLAS writes them to the table `cohort`."""

    cohort: int
    """Its `cohort_definition_id`."""


def expanded(given: Content) -> Content:
    """The shipped mapping with the site's keys laid over it. Validation comes afterwards."""
    if clashing := [key for key in ("file", "folder", "baseline", "exam", "exams") if key in given]:
        raise InputError(f"With `omop` and `index`, leave out `{clashing[0]}`.")
    for key in (*_CHANGED_BY_NAME, "concept_sets", "add_to_concept_sets"):
        if not isinstance(given.get(key, {}), dict):
            raise InputError(f"Write `{key}` as `name: settings`.")
    shipped = read_yaml(SHIPPED)
    mapping = shipped | {key: value for key, value in given.items() if key not in _OWN_KEYS}
    for key in ("hierarchy", "concept_names", "release", "observed"):
        mapping[key] = _merged(shipped[key], given.get(key, {}))
    for key in _CHANGED_BY_NAME:
        own = {name: _changed(shipped[key].get(name), change) for name, change in given.get(key, {}).items()}
        if key in ("helpers", "variables"):
            _check_namesakes(key, own, shipped)
            own = {name: _looking_back(value, shipped[key].get(name)) for name, value in own.items()}
        mapping[key] = {name: one for name, one in (shipped[key] | own).items() if one is not None}
    mapping["baseline"], index_sets = _baseline(given.get("index"))
    if ":" not in mapping["baseline"].get("value", ":"):  # Beside a plain date, times would be read for nothing.
        mapping["tables"] = {name: _merged(table, {"datetime": None}) for name, table in mapping["tables"].items()}
    mapping["concept_sets"] = _concept_sets(shipped["concept_sets"], given) | index_sets
    return mapping | {"folder": given["omop"], "on_demand": [*shipped["variables"], *mapping["outcomes"]]}


def _changed(shipped: Any, change: Any) -> Any:
    """A value with a new source starts afresh."""
    return change if isinstance(change, dict) and _SOURCES & {*change} else _merged(shipped, change)


def _merged(shipped: Any, change: Any) -> Any:
    """Keys are changed one by one, as are the codes of `map` and `units`. `may_lack` is added to."""
    if not (isinstance(shipped, dict) and isinstance(change, dict)):
        return change
    codes = {key: shipped.get(key, {}) | change[key] for key in ("map", "units") if isinstance(change.get(key), dict)}
    if isinstance(lacking := change.get("may_lack"), list | str) and "may_lack" in shipped:
        codes["may_lack"] = [*shipped["may_lack"], *([lacking] if isinstance(lacking, str) else lacking)]
    replaced = {"find"} if "file" in change else set()
    return {key: value for key, value in (shipped | change | codes).items() if key not in replaced}


def _check_namesakes(key: str, own: Content, shipped: Content) -> None:
    other = "helpers" if key == "variables" else "variables"
    if misplaced := [name for name in own if name in shipped[other]]:
        raise InputError(f"'{misplaced[0]}' is one of the OMOP mapping's `{other}`. Change it there, or rename yours.")


def _looking_back(value: Any, shipped: Any) -> Any:
    """A site's own search sees nothing after the index date, unless it says `when` itself."""
    is_search = isinstance(value, dict) and "table" in value
    is_about_follow_up = isinstance(shipped, dict) and (shipped.get("when") == "after" or "after_baseline" in shipped)
    if is_about_follow_up and not is_search and value is not None:
        return {"after_baseline": True} | (value if isinstance(value, dict) else {"from": value})
    if not is_search:
        return value
    if is_about_follow_up:
        return {key: shipped[key] for key in ("when", "after_baseline") if key in shipped} | value
    return {"when": "before"} | value | ({"after_baseline": True} if value.get("when", "before") is None else {})


def _baseline(index: Any) -> tuple[Content, Content]:
    """The value, and the set of IDs that it searches for."""
    try:
        if isinstance(index, dict):
            entry = {"table": "cohort", "concepts": "index_cohort", "take": "min", "from": "cohort_start_date"}
            return entry, {"index_cohort": [FromCohort.model_validate(index).cohort]}
        moment = datetime.fromisoformat(str(index))
        return {"value": (moment.date() if moment.time() == time() else moment).isoformat()}, {}
    except ValueError:
        raise InputError(
            "With `omop`, give `index` as a date such as 2010-01-01, or as `{cohort: 7}` for the table `cohort`."
        ) from None


def _concept_sets(shipped: Content, given: Content) -> Content:
    replaced = given.get("concept_sets", {})
    named = {*_sets_named_in([given.get(key) for key in _CHANGED_BY_NAME])}
    for name in replaced:
        if name not in {*shipped, *named}:  # A misspelt name would leave the shipped set in force.
            raise InputError(f"concept_sets: No value searches for '{name}'. {suggest(name, shipped)}")
    sets = shipped | replaced
    for name, addition in given.get("add_to_concept_sets", {}).items():
        if name not in sets:
            raise InputError(f"add_to_concept_sets: Unknown concept set '{name}'. {suggest(name, sets)}")
        try:
            old, new = ConceptSet.model_validate(sets[name]), ConceptSet.model_validate(addition)
        except ValidationError:
            raise InputError(
                f"add_to_concept_sets > {name}: List whole numbers under `ids`, `with_descendants` or `without`."
            ) from None
        sets[name] = {key: own + getattr(new, key) if isinstance(own, list) else own for key, own in old}
        sets[name]["without"] = [one for one in sets[name]["without"] if one not in {*new.ids, *new.with_descendants}]
    return sets


def _sets_named_in(content: Any) -> list[str]:
    if isinstance(content, list):
        return [name for item in content for name in _sets_named_in(item)]
    if not isinstance(content, dict):
        return []
    named = content.get("concepts", [])
    if isinstance(mapped := content.get("map_concepts"), dict):
        named = [*(named if isinstance(named, list) else [named]), *mapped]
    return [*map(str, named if isinstance(named, list) else [named]), *_sets_named_in(list(content.values()))]
