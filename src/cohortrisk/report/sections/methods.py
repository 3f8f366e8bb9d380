"""The methods in words, the departures from the defaults, and where the results came from."""

import json
from collections.abc import Iterator

from cohortrisk.metrics.catalog import LEAST_USEFUL_C
from cohortrisk.phrases import sentence
from cohortrisk.report.blocks import Exhibit, ReportTable, Row, TableColumn, Text
from cohortrisk.report.methods_text import Methods
from cohortrisk.report.results import Results

ORDER, TITLE = 95, "Methods and provenance"
SUITS_ANY_HORIZON = True
NEEDS_OUTCOME = False


def blocks(results: Results) -> Iterator[Exhibit]:
    methods = Methods(results)
    paragraphs = [text for headed in methods.paragraphs.values() for text in headed]
    yield Text("methods", "Methods", [*paragraphs, *_verdicts(results)])
    rows = [Row([model.label, sentence(model.description)], model.name) for model in results.models.values()]
    yield ReportTable("models", "The models", ["Model", TableColumn("What it is", is_text=True)], rows)
    departures = [sentence(text) for text in results.study.departures]
    yield Text("departures", "Departures from the defaults", departures or ["None."], is_list=bool(departures))
    yield Text("references", "References", methods.bibliography.entries, folded=True)
    yield _provenance(results)


def _verdicts(results: Results) -> Iterator[str]:
    study = results.study
    if study.replicates and study.target.has_outcome and any(model.is_risk for model in results.models.values()):
        yield (
            "A model was called fit to use if its intervals for O/E and the slope lay within that margin, the interval "
            f"for its C-index lay at or above {LEAST_USEFUL_C}, and no test found it faulty in a group, at a threshold "
            "or over time. It was called probably fit if both lay within the margin in three quarters of the "
            "replicates, and miscalibrated if an interval lay wholly outside. A model that passed was passed over if "
            "another that passed ranked people better."
        )


def _provenance(results: Results) -> ReportTable:
    provenance = json.loads((results.folder / "provenance.json").read_text(encoding="utf-8"))
    code = provenance["code"]
    facts = {
        "Study": results.study.name,
        "Data": "Simulated stand-ins" if results.is_simulated else "The files below",
        "Seed": str(provenance["seed"]),
        "Code": f"cohortrisk {code['version']}, digest {code['digest']}",
        "Libraries": ", ".join(f"{name} {version}" for name, version in provenance["libraries"].items()),
    }
    rows = [Row(fact) for fact in facts.items()]
    for cohort, files in provenance["inputs"].items():
        rows.append(Row([f"{results.study.cohorts.get(cohort, cohort)}: files and their SHA-256"]))
        rows += [Row([file["file"], file["sha256"]]) for file in files]
    caption = "provenance.json also holds the resolved study file."
    return ReportTable(
        "provenance", "Provenance", ["Item", TableColumn("Value", is_text=True)], rows, caption=caption, folded=True
    )
