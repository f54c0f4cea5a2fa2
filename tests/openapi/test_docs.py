import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from streamparse.cli import main

PAGE = Path(__file__).parents[2] / "docs" / "openapi.md"


def examples(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE.read_text(), re.DOTALL))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "crds").mkdir()
    (tmp_path / "crds/kite.yaml").write_text(examples("yaml"))
    yield
    assert b"Width in centimetres." in (tmp_path / "merged.json").read_bytes()
    assert (tmp_path / "schemas/toys.example.com/kite_v1.json").exists()


def test_python():
    exec(examples("python"), {})


def test_commands():
    for line in examples("sh").splitlines():
        result = CliRunner().invoke(main, shlex.split(line)[1:])
        assert result.exit_code == 0, result.stderr
