"""What a run says on the terminal when it ends."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from cohortrisk.columns import EVERYONE
from cohortrisk.errors import PROBLEM_PREFIX
from cohortrisk.files.schemas import ANSWERS_FILE, Status
from cohortrisk.metrics.catalog import LEVEL, METRICS, headline_metrics
from cohortrisk.phrases import ABOUT, SIMULATED_WARNING
from cohortrisk.workflow.plan import Plan, PlannedStudy
from cohortrisk.workflow.workspace import RESULTS, WORK

_MOST_LINES = 45
_AS_ASCII = str.maketrans({"“": '"', "”": '"', "\N{EN DASH}": "-", ABOUT: "~"})


def aligned(lines: Iterable[Sequence[object]]) -> str:
    cells = [list(map(str, line)) for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)


def summaries(plan: Plan) -> str:
    finished = (study for study in plan.studies.values() if (RESULTS / study.name / "metrics.tsv").exists())
    return "\n".join(map(_summary, finished))


def _summary(planned: PlannedStudy) -> str:
    study, folder = planned.study, RESULTS / planned.name
    population, ranking = study.headline_population, headline_metrics(is_timed=study.target.is_timed)[0]
    headline = {ranking: METRICS[ranking].label, "brier": "Brier", LEVEL.name: LEVEL.headline}
    if not study.outcome:
        headline = {"expected": "Mean risk"}
    main_horizon = f"{study.target.main_horizon:.10g}" if study.target.is_timed else ""
    lines: dict[tuple[str, str], dict[str, str]] = {}
    with (folder / "metrics.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            is_main = row["population"] == population and row["horizon"] == main_horizon
            if is_main and row["metric"] in headline and row["model"] in study.models:
                line = lines.setdefault((row["subgroup"], row["model"]), row | _marked_counts(row))
                line[row["metric"]] = _with_interval(
                    row, METRICS[row["metric"]].shown_as.digits if study.outcome else 3
                )
    # As many lines as fit a screen: all of them, else the subgroups of one model, else everyone together.
    choices = [
        [line for line in lines.values() if line["subgroup"] == EVERYONE or line["model"] in in_subgroups]
        for in_subgroups in (study.models, [study.first_model], [])
    ]
    shown = next((choice for choice in choices if len(choice) <= _MOST_LINES), choices[-1])
    keys = ["subgroup", "model", "n", *["events"] * bool(study.outcome)]
    header = [*keys, *(f"{label} (95% CI)" for label in headline.values())]
    table = aligned([header, *([line.get(key) or "-" for key in [*keys, *headline]] for line in shown)])
    cautions = ([SIMULATED_WARNING] if planned.is_simulated else []) + study.cautions
    result = folder / "report.html" if (folder / "report.html").exists() else folder / "metrics.tsv"
    heading = f"{planned.name}: {study.target.within(study.target.main_horizon)}, in the population '{population}'"
    answers = (folder / ANSWERS_FILE).read_text(encoding="utf-8").removeprefix(SIMULATED_WARNING).strip()
    return "\n".join(
        ["", heading, *cautions, "", table, "", answers.translate(_AS_ASCII), "", f"Results: {result.absolute()}"]
    )


def _marked_counts(row: dict[str, str]) -> dict[str, str]:
    """In plain ASCII, which every terminal can show."""
    return {name: f"~{row[name]}" for name in row["rounded"].split()}


def _with_interval(row: dict[str, str], digits: int) -> str:
    digits = min(digits, int(row["decimals"] or digits))
    if row["status"] == Status.BOUNDED:
        return f"{row['at_least']} to {row['at_most']}"
    estimate, lower, upper = (row[key] and f"{float(row[key]):.{digits}f}" for key in ("estimate", "lower", "upper"))
    return f"{estimate} ({lower}-{upper})" if lower and upper else estimate


def failures(plan: Plan, since: float) -> str:
    """Why this run's jobs failed. Their logs may quote values, so they are not copied to Snakemake's."""
    folders = [WORK / "_logs", *(WORK / study / "logs" for study in plan.studies)]
    logs = [log for folder in folders for log in sorted(folder.rglob("*.log")) if log.stat().st_mtime >= since]
    messages = dict.fromkeys(message for log in logs for message in _problems_in(log))
    return "\n".join(["", *(messages or [f"{PROBLEM_PREFIX}A job was stopped, or the disk is full."]), ""])


def _problems_in(log: Path) -> list[str]:
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    if "KeyboardInterrupt" in lines:
        return [f"{PROBLEM_PREFIX}The run was interrupted. Run it again to go on from where it stopped."]
    if any(line.startswith("Traceback") for line in lines):
        return [f"{PROBLEM_PREFIX}A step failed unexpectedly: {lines[-1]} The details are in {log.absolute()}."]
    return [line for line in lines if line.startswith(PROBLEM_PREFIX)]
