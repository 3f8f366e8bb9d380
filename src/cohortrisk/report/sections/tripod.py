"""The TRIPOD+AI checklist, pointing also to this page's own tables and figures."""

from collections.abc import Iterator

from cohortrisk.report.blocks import Exhibit, ReportTable, Row, TableCell, TableColumn, Text
from cohortrisk.report.results import Results
from cohortrisk.report.tripod import ANSWERED, FOR_AUTHOR, IN_PART

ORDER, TITLE = 90, "TRIPOD+AI checklist"
SUITS_ANY_HORIZON = True
# For an item, the blocks that answer it, where this study has them.
EXHIBITS = {
    "5a": "flow",
    "6b": "flow",
    "7": "flow missingness",
    "9b": "characteristics",
    "10": "detectable_gaps events_needed",
    "11": "missingness",
    "12c": "models",
    "12d": "travel",
    "14": "gaps case_mix repairs_calibration",
    "15": "risk_distribution thresholds",
    "16": "characteristics",
    "20a": "flow incidence",
    "20b": "characteristics missingness",
    "20c": "characteristics_by_cohort",
    "21": "performance",
    "22": "coefficients equation calculators",
    "23a": "forest performance calibration decision_curve",
    "23b": "travel radar",
    "24": "repairs",
}


def blocks(results: Results) -> Iterator[Exhibit]:
    items = results.rows("tripod_ai")
    answered, in_part, left = (sum(one.status == status for one in items) for status in (ANSWERED, IN_PART, FOR_AUTHOR))
    summary = (
        f"Of the {len(items)} items that the TRIPOD+AI guideline asks a paper to report, this run answers {answered}, "
        f"and {in_part} more in part. The other {left} are for the author. The items are in our own words."
    )
    yield Text("tripod_summary", "", [summary])
    rows = []
    for item in items:
        names = EXHIBITS.get(item.item, "").split() if item.answer else []
        where = [*(f"“{results.exhibits[name]}”" for name in names if name in results.exhibits), item.files]
        answer = " ".join(filter(None, [item.answer, item.author_adds and f"The author adds {item.author_adds}."]))
        cells = [answer or TableCell("For the author.", strong=True), ", ".join(filter(None, where))]
        rows.append(Row([f"{item.item}. {item.asks}", *cells]))
    columns = [TableColumn("Item"), TableColumn("Answer", is_text=True), TableColumn("Where", is_text=True)]
    yield ReportTable("tripod_ai", "Every item", columns, rows, folded=True)
