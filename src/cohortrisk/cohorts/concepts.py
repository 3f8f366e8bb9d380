"""Turn concept sets into the IDs that they stand for, by the site's own hierarchy."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.cohorts.sources import located, release_files
from cohortrisk.cohorts.table_settings import ConceptSet, Hierarchy
from cohortrisk.cohorts.tables import Sought, load
from cohortrisk.errors import InputError
from cohortrisk.phrases import listed


def sought_in_tables(mapping: Mapping, hierarchy_files: list[Path]) -> dict[str, Sought]:
    """For each table that is searched by concept."""
    sets = mapping.used_concept_sets
    with_descendants = {name: one for name, one in sets.items() if one.with_descendants}
    ancestors = descendants = np.zeros(0)
    if mapping.hierarchy and hierarchy_files:
        ancestors, descendants = _pairs(mapping, mapping.hierarchy, hierarchy_files, with_descendants)

    def below(ids: list[int]) -> np.ndarray:
        return np.union1d(ids, descendants[np.isin(ancestors, ids)])

    def ids_of(one: ConceptSet) -> np.ndarray:
        removed = np.setdiff1d(below(one.without), one.ids) if one.with_descendants else np.zeros(0)
        return np.setdiff1d(np.union1d(one.ids, below(one.with_descendants)), np.union1d(removed, one.without))

    unknown = {name for name, one in with_descendants.items() if not np.isin(one.with_descendants, ancestors).any()}
    sought = {}
    for table, keys in mapping.all_tables.items():
        searches = [value for value in mapping.all_values if table in (value.table, value.history)]
        if own := {name: ids_of(sets[name]) for value in searches for name in value.concept_sets}:
            sought[table] = Sought(own, unknown, takes_all=not all(value.concepts for value in searches))
            if keys.history and any(value.history == table for value in searches):
                sought[table].history_of = keys.history.concepts
    return sought


def _pairs(
    mapping: Mapping, hierarchy: Hierarchy, files: list[Path], sets: dict[str, ConceptSet]
) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose ancestor is in one of the sets."""
    ids = {name: np.array(one.with_descendants + one.without) for name, one in sets.items()}
    roots = Sought(ids, not_in_hierarchy=set(), takes_all=False)
    by_ancestor = mapping.inheriting(hierarchy.as_table(id=hierarchy.id, rows="many", concept=hierarchy.id))
    loaded = load(by_ancestor, files, [hierarchy.descendant], roots.keeps)
    needing = [name for name, one in sets.items() if one.needs_hierarchy]
    if needing and not roots.rows:
        raise InputError(
            f"{loaded.source} is empty, so the descendants in the concept sets {listed(needing, most=None)} cannot be "
            "found, and nobody would seem to have them. Export it from your vocabulary, or list every concept of "
            "those sets under `concept_sets`."
        )
    return loaded.ids.as_numbers().floats(), loaded.column(hierarchy.descendant).as_numbers().floats()


def names_of(ids: Collection[int], mapping: Mapping, folder: Path | None) -> dict[int, str]:
    """Those that the site's vocabulary gives. They are only a help, so a table that cannot be read stops nothing."""
    if not (ids and (names := mapping.concept_names)):
        return {}
    with suppress(InputError):
        if files := located({"names": names}, folder or mapping.folder)[0].get("names"):
            table = mapping.inheriting(names.as_table(id=names.id, rows="many", concept=names.id))
            loaded = load(table, files, [names.name], Sought({"": np.array(list(ids))}, set(), takes_all=False).keeps)
            found = loaded.column(names.name)
            texts = found.values.texts.take(found.codes).to_pylist()
            return {int(one): text for one, text in zip(loaded.ids.as_numbers().floats(), texts, strict=True) if text}
    return {}


def release_of(mapping: Mapping, folder: Path | None) -> dict[Path, str]:
    """The release that the files name, if they do, by the file that names it."""
    files = release_files(mapping, folder)
    if not mapping.release or not files:
        return {}
    name = mapping.release.version
    table = mapping.inheriting(mapping.release.as_table(id=name))
    with suppress(InputError):  # The table is optional, so one without that column stops nothing.
        return {files[0]: "; ".join(sorted(load(table, files, []).ids.used_texts().values()))}
    return {}
