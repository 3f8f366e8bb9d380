"""What a section is made of. Everything is plain text and numbers, and each output escapes it in its own way."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto
from typing import NamedTuple

import matplotlib.figure

from cohortrisk.answers.answer import Answer
from cohortrisk.phrases import ABOUT, ROUNDED_COUNTS

Drawing = Callable[[], matplotlib.figure.Figure]
"""It is sent to another process, so it is a partial of a module's function, and no closure."""


class View(NamedTuple):
    """The choices of the page's pickers that a block belongs to. None suits any choice."""

    population: str | None = None
    subgroup: str | None = None
    model: str | None = None
    threshold: float | None = None
    horizon: float | None = None


class Part(Enum):
    """Of the manuscript."""

    METHODS = auto()
    PARTICIPANTS = auto()
    RESULTS = auto()
    """In the main text if its prose points to it, and otherwise in the supplement."""
    SUPPLEMENT = auto()


@dataclass
class Exhibit:
    name: str
    """Its anchor, file or sheet, so never users' text. Blocks that share one are views of the same thing."""
    title: str
    _: KW_ONLY
    caption: str = ""
    view: View = View()  # noqa: RUF009
    models: Collection[str] = ()
    """Those that it is about, if it is about some. With another one picked, the page says that it has nothing."""
    subgroups: Collection[str] = ()
    """Likewise."""
    folded: bool = False
    """Shows only its title until a reader opens it."""
    part: Part | None = None
    """Where the manuscript has it, if at all."""


@dataclass
class Text(Exhibit):
    paragraphs: Sequence[str]
    is_list: bool = False


@dataclass
class Links(Exhibit):
    files: Mapping[str, str]
    """The words for each, by its path from the page."""


@dataclass
class Answers(Exhibit):
    answers: Sequence[Answer]


@dataclass
class Figure(Exhibit):
    draw: Drawing | None
    """None if there is nothing to draw."""
    saved: bool = True
    """Whether it is also written to `figures/`."""


class TableCell(NamedTuple):
    text: str
    detail: str = ""
    """Follows in brackets: an interval, or a share."""
    note: str = ""
    """A footnote: why it is empty, or a caution."""
    strong: bool = False
    remark: str = ""
    """Comes last, such as a p-value."""
    tone: str = ""
    """`good`, `poor` or `unclear`, for a colour that repeats what the text says."""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.text, self.detail and f"({self.detail})", self.remark]))


class TableColumn(NamedTuple):
    label: str
    group: str = ""
    """A heading over neighbouring columns."""
    model: str | None = None
    """Hides it while another model is picked. Under a group, give it to all of the columns or to none."""
    is_text: bool = False


Header = list[TableColumn | str]


class Row(NamedTuple):
    """A single cell is a heading across the table."""

    cells: Sequence[TableCell | str | int]
    model: str | None = None
    subgroup: str | None = None
    versus_model: str | None = None


@dataclass
class ReportTable(Exhibit):
    columns: Sequence[TableColumn | str]
    rows: Sequence[Row]

    def __post_init__(self) -> None:
        if any(isinstance(cell, TableCell) and cell.text.startswith(ABOUT) for row in self.rows for cell in row.cells):
            self.caption = f"{self.caption.removesuffix(ROUNDED_COUNTS).strip()} {ROUNDED_COUNTS}".lstrip()

    @property
    def header(self) -> list[TableColumn]:
        return [TableColumn(column) if isinstance(column, str) else column for column in self.columns]


class Section(NamedTuple):
    name: str
    title: str
    blocks: list[Exhibit]
    is_supplement: bool


def is_empty(block: Exhibit) -> bool:
    if isinstance(block, ReportTable):
        return all(len(row.cells) == 1 for row in block.rows)
    if isinstance(block, Figure):
        return block.draw is None
    if isinstance(block, Links):
        return not block.files
    return isinstance(block, Text) and not block.paragraphs
