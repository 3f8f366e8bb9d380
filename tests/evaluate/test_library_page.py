import re
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs" / "library.md").read_text()


def test_the_example_runs_and_every_table_is_listed():
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names)
    difference = names["results"]["contrasts"].query("metric == 'uno_c' and subgroup == 'all'").iloc[0]
    assert difference.model == "ours"
    assert difference.lower > 0
    assert set(re.findall(r"^\| `(\w+)`", PAGE, re.MULTILINE)) == set(names["results"])
