"""The one step between `work/` and what may be shared: gather the exact tables, and limit what they disclose."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk import columns, sql
from cohortrisk.answers.answer import answers_of, as_text
from cohortrisk.answers.readout import Readout
from cohortrisk.answers.sentences import with_text
from cohortrisk.columns import EVERYONE, MAIN_FOLD
from cohortrisk.disclosure.groups import Auditor
from cohortrisk.disclosure.identifiers import WITHHELD, Identifiers, check_code
from cohortrisk.disclosure.tables import disclose, disclose_models
from cohortrisk.errors import InputError
from cohortrisk.evaluate import rules
from cohortrisk.evaluate.description import describe, flow_table
from cohortrisk.evaluate.finding_values import in_order, population_cautions, repair_verdicts
from cohortrisk.evaluate.nested import nested_tests
from cohortrisk.evaluate.people import People, Predictions
from cohortrisk.evaluate.pooling import by_site, without_each_site
from cohortrisk.evaluate.repairs import repair_tables
from cohortrisk.files.schemas import ANSWERS_FILE, COLUMNS, FITS, PRIVATE, TIMED_ONLY, file_of
from cohortrisk.files.tables import Tables, conformed, stacked, with_note
from cohortrisk.files.tsv import write_tsv
from cohortrisk.models.folds import SavedModel
from cohortrisk.models.labels import Mention, reworded
from cohortrisk.phrases import SIMULATED_NOTE, SIMULATED_WARNING
from cohortrisk.report.overview import Overview
from cohortrisk.report.replication import replication
from cohortrisk.report.saved_wording import for_others
from cohortrisk.report.study_wording import overview_of
from cohortrisk.report.tripod import checklist
from cohortrisk.study.cautions import study_cautions
from cohortrisk.study.monitor import with_periods
from cohortrisk.study.predictions import read_records, read_risks
from cohortrisk.study.schema import Study
from cohortrisk.study.variables import Derived, needed_for
from cohortrisk.target import Horizon
from cohortrisk.workflow.job_settings import PublishJob


class Publication:
    def __init__(self, job: PublishJob, records: Path, predictions: Path, steps: pd.DataFrame) -> None:
        """`steps` are those of eligibility."""
        self.job, self.study, self.steps = job, job.study, steps
        study, models = job.study, job.study.all_models
        inputs = [name for model in study.models.values() for name in model.inputs()]
        in_paper = [row["variable"] for row in job.paper if not row["model"]]
        # A paper may describe a model's term, such as ln(cac + 1).
        terms = {text: Derived(sql=text) for text in in_paper if text not in study.variables and _is_term(text, inputs)}
        derived = needed_for(
            [*inputs, *study.subgroup_variables, *study.breakdown_variables, *study.rule_variables, *in_paper],
            study.variables | terms,
        )
        rows = with_periods(read_records(records, [columns.EXAM, *study.mapped_variables], derived), study.monitor)
        risks = {
            (name, horizon): _read_predictions(predictions, len(rows), name, horizon)
            for name, model in models.items()
            for horizon in model.horizons(study.target)
        }
        for (name, horizon), given in risks.items():
            if rule := study.treat_if.get(name):
                risks[name, horizon] = given._replace(by_rule=rules.applied(name, rule, rows, given.risk) == 1)
        variables = [*study.mapped_variables, *derived]
        self.people = People(
            rows,
            risks,
            study.target,
            study.reported_populations,
            study.axes,
            variables,
            adjusts_censoring=study.censoring_variables is not None,
        )
        self.identifiers = Identifiers(
            self.people, study.min_cell, {name for model in models.values() for name in model.inputs()}
        )
        cuts = [*study.thresholds, *study.risk_categories]
        is_out_of_bag = any(study.design.correction_of(model) == "out_of_bag" for model in models.values())
        self.auditor = Auditor(self.people, steps, cuts, study.min_cell, knows_risks=not is_out_of_bag)
        if study.treatment:
            untreated = self.people.as_if_untreated(study.headline_population)
            self.auditor.untreated = Auditor(untreated, steps, cuts, study.min_cell)
        self.overview = overview_of(job.name, study, self.auditor, self.identifiers, is_simulated=job.is_simulated)

    def exact_tables(self, made: Tables, changes: Tables) -> tuple[Tables, Tables]:
        """Those that earlier steps `made`, and those that follow from them and from the records."""
        study, marker = self.study, self.overview.marker
        position = {name: at for at, name in enumerate(study.all_models)}
        fits = {name: reworded(conformed(name, made.get(name, pd.DataFrame())), self._words_for) for name in FITS}
        made = made | {
            name: table.sort_values("model", key=lambda models: models.map(position), kind="stable", ignore_index=True)
            for name, table in fits.items()
        }
        made["nested_tests"] = nested_tests(made["fit_size"])
        made["model_notes"] = _notes_of_all_folds(made["model_notes"])

        own = {
            cohort: counts[~counts["variable"].isin(study.cohorts[cohort].other_outcomes(study.outcome))]
            for cohort, counts in changes.items()
        }
        described = describe(self.people, has_competing=study.has_competing, marker=marker.variable if marker else None)
        described["flow"] = flow_table(self.steps, own, self.people)
        return made, {name: conformed(name, table) for name, table in described.items()}

    def _words_for(self, named: Mention) -> str:
        name = named.term.strip('"')
        if named.level is None:
            return self.study.labels.get(name, named.usual)
        is_rare = self.identifiers.is_rare(named.term, named.level)
        return WITHHELD if is_rare else self.study.labels.get(f"{name}={named.level}", named.usual)

    def _by_site(self, metrics: pd.DataFrame) -> pd.DataFrame:
        levels = {group.subgroup: group.levels for group in self.people.groups.values()}
        return by_site(metrics[metrics["population"] == self.study.headline_population], str(self.study.sites), levels)

    def write(self, exact: Tables, saved: list[SavedModel], inputs: dict[str, Any], folder: Path) -> None:
        job, study = self.job, self.study
        parts = [part for mapping in study.cohorts.values() for part in (mapping, *mapping.all_tables.values())]
        resolved = study.model_dump(exclude_none=True)
        paths = {"extends": study.extends, "published": study.published and study.published.values}
        resolved |= {key: Path(path) for key, path in paths.items() if path}
        redacted = self.identifiers.redactor(resolved, {columns.ID, *(name for part in parts for name in part.id)})
        overview = self.overview.model_validate(redacted(self.overview.model_dump()))

        auditor = self.auditor
        is_pooled = study.sites and study.outcome
        tables = disclose(exact, auditor, self.identifiers, self._by_site(exact["metrics"]) if is_pooled else None)
        if is_pooled:
            tables["without_site"] = without_each_site(self._by_site(tables["metrics"]), tables["pooled"])
        models = disclose_models(saved, tables, auditor, self.identifiers)
        for name, column in [("flow", "step"), ("disclosure", "row"), ("model_notes", "text")]:
            tables[name] = tables[name].assign(**{column: tables[name][column].map(redacted)})
        tables["findings"] = self._findings(tables, exact["model_notes"], overview)
        if overview.monitor:
            starts = tables["findings"].query("reason in ('too_recent', 'awaited')")["period_from"]
            shown = [period for period in overview.monitor.periods if len(starts) and period >= starts.min()]
            overview.monitor.first_too_recent = next(iter(shown), None)
        tables["findings"]["text"] = tables["findings"]["text"].map(redacted)
        if repairs := overview.repairs:
            groups = {EVERYONE, *repairs.subgroups}
            tables |= repair_tables(tables, repairs.model, repairs.steps, list(study.held_out_populations), groups)
        tables["replication"] = replication(job.paper, exact, tables, study, is_simulated=job.is_simulated)
        if study.outcome:  # The guideline is for developing and validating models.
            tables["tripod_ai"] = checklist(overview, tables, [one.model for one in models])

        (folder / "tables").mkdir(parents=True)
        (folder / "models").mkdir()
        for name in COLUMNS:
            self._write_table(name, conformed(name, tables.get(name, pd.DataFrame())), folder)
        provenance = {
            "study_file_id": job.file_id,
            "simulated": job.is_simulated,
            "note": SIMULATED_NOTE if job.is_simulated else "",
            "seed": study.seed,
            "code": job.code,
            "libraries": job.libraries,
            "study": redacted(resolved),
            "definitions": _definitions(study),
            "inputs": inputs,
        }
        documents = {"provenance.json": provenance, "study.json": overview.model_dump(mode="json")}
        for one in models:
            documents[f"models/{one.file}"] = for_others(one, overview).model_dump(mode="json", exclude_defaults=True)
        readout = Readout(lambda name: conformed(name, tables.get(name, pd.DataFrame())), overview.context)
        banner = SIMULATED_WARNING if job.is_simulated else ""
        (folder / ANSWERS_FILE).write_text(redacted(as_text(answers_of(readout), banner)), encoding="utf-8")
        for name, content in documents.items():
            (folder / name).write_text(
                json.dumps(content, indent=1, ensure_ascii=False, default=str) + "\n", encoding="utf-8"
            )

    def _findings(self, tables: Tables, notes: pd.DataFrame, overview: Overview) -> pd.DataFrame:
        """With what only the study knows: which model repairs which, its own cautions, and its words."""
        context, findings = overview.context, tables["findings"]
        findings = findings.assign(population=findings["population"].replace("", context.population))
        parts = overview.populations[context.population].parts
        every = [
            findings,
            repair_verdicts(findings, context.wraps),
            population_cautions(findings, tables["metrics"], parts, overview.calibration_margin),
            study_cautions(self.study, notes, tables["proportional_hazards"], {**context.steps, **context.models}),
        ]
        return with_text(in_order(stacked({"all": part} for part in every)["all"]), context)

    def _write_table(self, name: str, table: pd.DataFrame, folder: Path) -> None:
        left_out = {*PRIVATE, *([] if self.study.target.is_timed else TIMED_ONLY)}
        if name in left_out or (name.startswith(("marker_", "pooled", "without_site")) and not len(table)):
            return
        # Replication says itself which of its rows are simulated.
        if self.job.is_simulated and name != "replication":
            table["note"] = with_note(table["note"], SIMULATED_NOTE)
        write_tsv(table.drop(columns=list(left_out), errors="ignore"), folder / file_of(name))


def _definitions(study: Study) -> dict[str, dict[str, str]]:
    """By which `pool` knows that sites mean the same by a model or a subgroup variable."""

    def derived(names: list[str]) -> dict[str, Any]:
        return {name: one.model_dump() for name, one in needed_for(names, study.variables).items()}

    models = {name: (one.model_dump(exclude={"label"}), derived(one.inputs())) for name, one in study.models.items()}
    return {
        "models": {name: check_code(definition) for name, definition in models.items()},
        "subgroups": {name: check_code(derived([name])) for name in study.subgroup_variables},
    }


def _is_term(text: str, inputs: list[str]) -> bool:
    try:
        return text not in inputs and set(sql.parse(text).names) <= set(inputs)
    except InputError:
        return False


def _notes_of_all_folds(notes: pd.DataFrame) -> pd.DataFrame:
    """Each model's notes from its main fit, and what its other folds had to note besides."""
    is_main = notes["fold"] == MAIN_FOLD
    distinct = pd.concat([notes[is_main], notes[~is_main]]).drop_duplicates(["model", "text"]).sort_index()
    text = distinct["text"].where(distinct["fold"] == MAIN_FOLD, "In some folds: " + distinct["text"].astype(str))
    return distinct.assign(text=text).reset_index(drop=True)


def _read_predictions(file: Path, size: int, model: str, horizon: Horizon) -> Predictions:
    table = read_risks(file, model, horizon, ["risk", "imputed", "out_of_range"])
    found, asked = Predictions(np.full(size, np.nan), *np.zeros((3, size), dtype=bool)), table["record"].to_numpy()
    found.was_asked[asked] = True
    for name in table.column_names[1:]:
        getattr(found, name)[asked] = table[name].to_numpy()
    return found
