import re
from pathlib import Path

import streamparse as sp

PAGE = (Path(__file__).parents[2] / "docs" / "reading.md").read_text()


def test_the_examples_run_and_each_listed_path_finds_something():
    names = {"__name__": __name__}
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), names)
    table = PAGE.partition("| path | selects |")[2].partition("\n\n")[0]
    paths = re.findall(r"`(\$[^`]*)`", table)
    assert len(paths) > 5
    assert [path for path in paths if not list(sp.items(names["shop"], path))] == []
