"""What the library returns: the tables by name, which print as the study's answers."""

from html import escape

import pandas as pd

from cohortrisk.answers.answer import Answer, answers_of, as_text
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

    @property
    def _table_names(self) -> str:
        return ", ".join(name for name, table in self.items() if len(table))

    def __repr__(self) -> str:
        return f"{as_text(self.answers, self.banner)}\nTables: {self._table_names}"

    def _repr_html_(self) -> str:
        lines = [("p", self.banner)] if self.banner else []
        for answer in (answer for answer in self.answers if answer.sentences):
            lines += [("h4", answer.question), *(("p", text) for text in answer.sentences)]
        lines += [("h4", "Tables"), ("p", self._table_names)]
        return "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in lines)
