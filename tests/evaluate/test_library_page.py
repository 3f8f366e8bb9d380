import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "library.md").read_text()


def test_the_example_runs_and_every_table_is_listed():
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names)
    difference = names["results"]["contrasts"].query("metric == 'uno_c' and subgroup == 'all'").iloc[0]
    assert difference.model == "ours"
    assert difference.lower > 0
    described = (DOCS / "outputs.md").read_text()
    assert [table for table in names["results"] if not re.search(rf"`{table}(\.tsv)?`", described)] == []
