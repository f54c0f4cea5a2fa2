"""Types and options reach the caller: in a type checker, and in `help()`."""

import importlib
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ["", ".arrow", ".aws", ".dask", ".kube", ".openapi"]


def test_a_type_checker_sees_the_types_that_were_asked_for():
    programs = sorted(map(str, (ROOT / "tests/typing").glob("*.py")))
    assert programs
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", *programs]
    checked = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr


@pytest.mark.parametrize("package", PACKAGES)
def test_help_shows_every_option_by_name(package):
    module = importlib.import_module(f"streamparse{package}")
    public = [getattr(module, name) for name in module.__all__]
    for each in filter(inspect.isclass, list(public)):
        public += [m for name, m in vars(each).items() if name == "__init__" or name[0] != "_"]
    hidden = [
        function.__qualname__
        for function in filter(inspect.isfunction, public)
        if any(p.kind is p.VAR_KEYWORD for p in inspect.signature(function).parameters.values())
    ]
    # The keywords of `lookup` are the names of the caller's own indexes.
    assert [name for name in hidden if name != "Informer.lookup"] == []
