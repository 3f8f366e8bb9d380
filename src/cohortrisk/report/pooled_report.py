"""Pool several sites' results into tables and a page, as if they were the `sites` of one study."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from cohortrisk.answers.answer import Answer
from cohortrisk.answers.questions import sites as sites_answer
from cohortrisk.answers.sentences import with_text
from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.pooling import by_site, gap_pairs, pool_sites, site_findings, without_each_site
from cohortrisk.files.schemas import CELL, PRIVATE, file_of
from cohortrisk.files.tables import conformed, with_note
from cohortrisk.files.tsv import write_tsv
from cohortrisk.groups import subgroup_key
from cohortrisk.metrics.catalog import BRIEF_METRICS
from cohortrisk.phrases import SIMULATED_NOTE, listed, quoted
from cohortrisk.report.blocks import Answers, Exhibit, ReportTable, Row, Section, TableColumn, Text, is_empty
from cohortrisk.report.overview import Overview, PopulationInfo, SubgroupInfo
from cohortrisk.report.page import page_of
from cohortrisk.report.pictures import Renderer
from cohortrisk.report.results import Results, without_simulated_note
from cohortrisk.report.sections import sites as sites_section
from cohortrisk.report.sent_results import Sent, shared_models
from cohortrisk.report.workbook import write_workbook

_SITE = "_site"
"""No variable of a study can have this name."""


def write_pooled(sites: Sequence[Sent], folder: Path) -> None:
    study = _overview(sites)
    stacked = pd.concat([_metrics(site, list(study.models)) for site in sites], ignore_index=True)
    rows = by_site(stacked, _SITE, {key: one.levels for key, one in study.subgroups.items()})
    pooled = pool_sites(rows, gap_pairs(site.contrasts for site in sites))
    (folder / "tables").mkdir()
    of_everyone = stacked[stacked["subgroup"].isin(study.levels_of(_SITE).values())]
    tables = {
        "metrics": stacked,
        "pooled": pooled,
        "without_site": without_each_site(rows, pooled),
        "findings": with_text(site_findings(of_everyone, study.calibration_margin), study.context),
        "subgroups": conformed("subgroups", of_everyone[CELL].drop_duplicates().assign(subgrouping=_SITE)),
    }
    for name, table in tables.items():
        notes = with_note(table["note"], SIMULATED_NOTE) if study.simulated else table["note"]
        write_tsv(table.assign(note=notes).drop(columns=list(PRIVATE), errors="ignore"), folder / file_of(name))
    (folder / "study.json").write_text(study.model_dump_json(), encoding="utf-8")

    results, blocks = Results(folder), list[Exhibit]()
    for own in results.at_each_horizon:
        for block in (block for block in sites_section.blocks(own) if not is_empty(block)):
            block.view = block.view._replace(horizon=own.horizon)
            blocks.append(block)
    sample = f"The results of {len(sites)} sites were pooled: {listed(site.name for site in sites)}."
    answers = [*filter(None, [sites_answer.answer(results)]), Answer("Read with care", list(_cautions(sites)))]
    opening: list[Exhibit] = [Text("sample", "", [sample]), Answers("findings", "", answers)]
    contents = [
        Section("summary", "What was found", opening, is_supplement=False),
        Section("sites", sites_section.TITLE, blocks, is_supplement=False),
        Section("folders", "The sites' studies", [_studies(sites)], is_supplement=True),
    ]
    write_workbook(results, contents, folder / "tables.xlsx")
    with Renderer(results, folder / "figures") as renderer:
        renderer.start(contents[1])
        (folder / "report.html").write_text(page_of(results, contents, renderer), encoding="utf-8")
    # These would pass for a study's own results.
    for name in ("study.json", file_of("metrics"), file_of("subgroups")):
        (folder / name).unlink()


def _groups(site: Sent) -> dict[str, SubgroupInfo]:
    """Everyone and the study's own subgroups, without those by its sites or periods."""
    return {key: site.study.subgroups[key] for one in site.study.subgroupings.values() for key in one.subgroups}


def _key(site: Sent, group: SubgroupInfo) -> str:
    return subgroup_key({_SITE: site.name} | group.levels)


def _metrics(site: Sent, models: list[str]) -> pd.DataFrame:
    keys, rows = {key: _key(site, group) for key, group in _groups(site).items()}, site.metrics
    rows = rows[rows["subgroup"].isin(keys) & rows["model"].isin(models) & rows["metric"].isin(BRIEF_METRICS)]
    notes = without_simulated_note(rows["note"])
    return rows.assign(population=EVERYONE, subgroup=rows["subgroup"].map(keys), note=notes)


def _overview(sites: Sequence[Sent]) -> Overview:
    first, subgroups = sites[0].study, dict[str, SubgroupInfo]()
    for site in sites:
        for key, group in _groups(site).items():
            subgroups.setdefault(key, group)
            levels = {_SITE: site.name} | group.levels
            subgroups[_key(site, group)] = SubgroupInfo(label=site.name, subgrouping=_SITE, levels=levels)
    everyone = PopulationInfo(label="All sites", role="pooled", parts=[EVERYONE], people=None, has_repeats=False)
    changes: dict[str, object] = {
        "title": f"{first.title}: {len(sites)} sites pooled",
        "headline_population": EVERYONE,
        "populations": {EVERYONE: everyone},
        "models": {name: first.models[name] for name in shared_models(sites)},
        "subgroups": subgroups,
        "subgroupings": {},
        "thresholds": [],
        "sites": _SITE,
        "monitor": None,
        "main_model": first.main_model if first.main_model in shared_models(sites) else None,
        "comparisons": [],
        "repairs": None,
    }
    return first.model_copy(update=changes)


def _cautions(sites: Sequence[Sent]) -> Iterator[str]:
    first, shared = sites[0].study, shared_models(sites)
    yield (
        "Each site mapped its own data. These folders cannot show whether the sites define the outcome and the inputs "
        "alike, or whether anyone was seen at two of them."
    )
    if others := dict.fromkeys(quoted(name) for site in sites for name in site.study.models if name not in shared):
        yield f"These models are left out, since some sites lack them: {listed(others)}."
    if fitted := [quoted(first.models[name].label) for name in shared if first.models[name].learns]:
        yield (
            f"Each site fitted its own {listed(fitted)}. Those results say how well fitting locally works, and not how "
            "well one model travels."
        )
    if sum(len(set(site.inputs)) for site in sites) > len({file for site in sites for file in site.inputs}):
        yield "Some sites read the same file. Check that their rules of eligibility leave nobody in two of them."
    if len({tuple(site.study.eligibility) for site in sites}) > 1:
        yield "The sites' rules of eligibility differ, as the supplement shows."
    yield from dict.fromkeys(text for site in sites for text in site.study.departures)


def _studies(sites: Sequence[Sent]) -> ReportTable:
    rows = [
        Row(
            [
                site.name,
                site.study.title,
                "; ".join(site.study.eligibility) or "Everyone",
                site.study.design_description,
                site.study.min_cell,
            ]
        )
        for site in sites
    ]
    words = (TableColumn(label, is_text=True) for label in ("Study", "Eligibility", "Design"))
    return ReportTable("studies", "What each site ran", ["Site", *words, "Smallest count shown"], rows)
