"""The folders of results that sites sent, and whether they can be pooled."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cohortrisk.columns import EVERYONE
from cohortrisk.errors import InputError
from cohortrisk.files.schemas import COLUMNS, PRIVATE, file_of
from cohortrisk.files.tsv import on_one_line, read_tsv
from cohortrisk.groups.axes import SITES
from cohortrisk.phrases import listed
from cohortrisk.report.overview import Overview
from cohortrisk.target import duration

_FILES = ("study.json", "provenance.json", file_of("metrics"), file_of("contrasts"))


@dataclass(frozen=True, eq=False)
class Sent:
    folder: Path
    name: str
    study: Overview
    settings: dict[str, Any]
    """The study file, as the run resolved it."""
    definitions: dict[str, dict[str, str]]
    """A check code for each of its `models` and `subgroups` variables."""
    inputs: list[str]
    """The SHA-256 of each file that the run read."""
    metrics: pd.DataFrame
    contrasts: pd.DataFrame
    """Both are of the population that its findings are about."""

    @property
    def terms(self) -> dict[str, str]:
        """What must be the same at every site, in words."""
        study, target = self.study, self.study.target
        horizons = listed(map(duration, target.years), None) or "none"
        is_censoring_death = self.settings["departures"]["competing_as_censoring"]
        return {
            "data": "simulated" if study.simulated else "real",
            "outcome": f"'{self.settings['outcome']}'",
            "kind of outcome": "timed" if target.is_timed else "yes or no",
            "horizon": horizons,
            "handling of competing events": "competing"
            if study.has_competing
            else "censored"
            if is_censoring_death
            else "none mapped",
            "censoring": "default" if study.weights_given is not None or not target.is_timed else "marginal",
            "imputation method": self.settings["imputation"]["method"],
        }


def read_folders(folders: Sequence[Path]) -> list[Sent]:
    if not 2 <= len(folders) <= SITES.most_levels:
        raise InputError(f"Pooling takes 2 to {SITES.most_levels:,} folders of results, one for each site.")
    places: dict[Path, Path] = {}
    for folder in folders:
        if (place := folder.resolve()) in places:
            raise InputError(f"{places[place]} and {folder} are the same folder. Name each site once.")
        places[place] = folder
    return [_read(folder, name) for folder, name in zip(folders, _names(list(places)), strict=True)]


def _names(places: list[Path]) -> list[str]:
    """The last part of the paths that tells them all apart, as in `north/results/study`, or else their ends."""
    depths = range(1, max(len(place.parts) for place in places) + 1)
    single = ([place.parts[-depth:][0] for place in places] for depth in depths)
    ends = (["/".join(place.parts[-depth:]) for place in places] for depth in depths)
    return [on_one_line(name) for name in next(names for names in (*single, *ends) if len(set(names)) == len(places))]


def _read(folder: Path, name: str) -> Sent:
    if absent := [file for file in _FILES if not (folder / file).is_file()]:
        raise InputError(
            f"{folder} is not a study's results, since it has no {listed(absent)}. Name the folder `results/STUDY` "
            "that a site sent."
        )
    try:
        study = Overview.model_validate_json((folder / (file := _FILES[0])).read_bytes())
        provenance = json.loads((folder / (file := _FILES[1])).read_bytes())
        inputs = sorted(one["sha256"] for files in provenance["inputs"].values() for one in files)
        settings, tables = provenance["study"], []
        for table in ("metrics", "contrasts"):
            rows = read_tsv(folder / (file := file_of(table)))[[name for name in COLUMNS[table] if name not in PRIVATE]]
            rows = rows.astype(dict.fromkeys(["estimate", "se", "n", "events", "horizon", "threshold"], float))
            tables.append(rows[rows["population"] == study.headline_population])
        sent, file = Sent(folder, name, study, settings, provenance["definitions"], inputs, *tables), _FILES[1]
        _ = sent.terms, sent.definitions["subgroups"], [sent.definitions["models"][name] for name in study.models]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{folder / file} cannot be read: it was changed, or is from another version of cohortrisk. Ask the site "
            "to run its study again with your version, and to send the folder as it is."
        ) from None
    return sent


def shared_models(sites: Sequence[Sent]) -> list[str]:
    return [name for name in sites[0].study.models if all(name in site.study.models for site in sites)]


def check_comparable(sites: Sequence[Sent]) -> None:
    if problems := [*_differences(sites), *_repeats(sites)]:
        raise InputError(*problems)


def _differences(sites: Sequence[Sent]) -> Iterator[str]:
    remedy = "Have the sites run the same study file, with only `cohorts` changed, or leave that folder out."
    first, models = sites[0], shared_models(sites)
    if not models:
        yield f"No model has the same name in every folder. {remedy}"
    subgroups: dict[str, Sent] = {}
    for site in sites:
        both = f"{first.folder} and {site.folder} cannot be pooled:"
        if not site.study.replicates:
            yield f"{site.folder} has no standard errors, since it was run with `bootstrap: 0`. Run it without that."
        for what, own in site.terms.items():
            if own != first.terms[what]:
                yield f"{both} the {what} is {first.terms[what]} in the first, and {own} in the second. {remedy}"
        for model in models:
            if site.definitions["models"][model] != first.definitions["models"][model]:
                yield f"{both} the model '{model}', or a variable derived for it, is defined differently. {remedy}"
            elif site.study.models[model].learns and site.study.design != first.study.design:
                yield f"{both} the fitted model '{model}' was validated by different designs. {remedy}"
        for variable, code in site.definitions["subgroups"].items():
            other = subgroups.setdefault(variable, site)
            if code != other.definitions["subgroups"][variable]:
                yield (
                    f"{other.folder} and {site.folder} cannot be pooled: the subgroup variable '{variable}' is "
                    f"derived differently. {remedy}"
                )


def _repeats(sites: Sequence[Sent]) -> Iterator[str]:
    """The same counts and observed risk, with the same files or the same estimates besides, are the same people."""
    seen: dict[tuple[str, ...], Sent] = {}
    for site in sites:
        whole = site.metrics[site.metrics["subgroup"] == EVERYONE].sort_values(["model", "metric", "horizon"])
        observed = (
            whole[whole["metric"] == "observed"][["n", "events", "estimate"]].drop_duplicates().to_csv(index=False)
        )
        estimates = whole["estimate"].dropna().to_csv(index=False, header=False)
        keys = [(observed, *site.inputs), *([(observed, estimates)] if estimates else [])]
        if other := next((seen[key] for key in keys if key in seen), None):
            yield f"{other.folder} and {site.folder} hold results for the same people. Name only one of them."
        seen |= dict.fromkeys(keys, site)
