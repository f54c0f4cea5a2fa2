import json
import re
from pathlib import Path

import streamparse as sp
from tests.api.load.support import is_view

DOCS = Path(__file__).parents[3] / "docs"


def examples(page):
    found = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert len(found) > 2
    return found


def test_the_examples_of_types():
    exec("\n".join(examples("types.md")), {"__name__": __name__})


def test_the_examples_of_load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    orders = [{"id": n, "total": n % 999, "note": "x" * 4000} for n in range(1100)]
    Path("orders.json").write_text(json.dumps({"orders": orders}))
    first, *rest = examples("load.md")
    exec(first, names := {})
    assert is_view(names["data"]["orders"])
    assert list(sp.items("orders.json", "$.orders[?@.best].id")) == [998]
    exec("\n".join(rest), names)
    assert [order["id"] for order in names["data"]["orders"]] == [0, 1]
