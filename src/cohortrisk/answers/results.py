"""What the library returns: the tables by name, which print as the study's answers."""

from collections.abc import Iterator
from html import escape

import pandas as pd

from cohortrisk.answers.answer import Answer, answers_of
from cohortrisk.answers.readout import Context, Readout


class StudyResults(dict[str, pd.DataFrame]):
    """A table is `results["metrics"]` or `results.metrics`."""

    def __init__(self, tables: dict[str, pd.DataFrame], context: Context, banner: str = "") -> None:
        super().__init__(tables)
        self.context, self.banner = context, banner

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise AttributeError(f"There is no table '{name}'.")
        return self[name]

    @property
    def answers(self) -> list[Answer]:
        """At the main horizon."""
        return answers_of(Readout(lambda name: self.get(name, pd.DataFrame()), self.context))

    def _lines(self) -> Iterator[tuple[str, str]]:
        """Each with its tag in HTML."""
        yield from [("p", self.banner)] if self.banner else []
        for answer in self.answers:
            yield "h4", answer.question
            yield from (("p", text) for text in answer.sentences)
        yield "h4", "Tables"
        yield "p", ", ".join(name for name, table in self.items() if len(table))

    def __repr__(self) -> str:
        return "\n".join(f"\n{text}" if tag == "h4" else f"  {text}" for tag, text in self._lines()).lstrip("\n")

    def _repr_html_(self) -> str:
        return "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in self._lines())
