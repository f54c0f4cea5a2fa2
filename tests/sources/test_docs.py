import re
from pathlib import Path

from tests.servers.loopback import serve

PAGE = Path(__file__).parents[2] / "docs" / "sources.md"


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    with serve({"/a.json": b"[1, 2]"}) as server:
        exec("\n".join(examples), {"url": server.url("/a.json")})
    assert len(server.requests) == 3
