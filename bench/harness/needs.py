"""The peers and libraries that a scenario needs, and that `.[bench]` does not install."""

import os
import shutil
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

TOOLS = Path(__file__).parents[2] / ".tools" / "peers" / "bin"


def put_tools_on_path() -> None:
    """The jq and jaq that `make tools` fetched come before any older ones."""
    os.environ["PATH"] = f"{TOOLS}{os.pathsep}{os.environ['PATH']}"


def missing(names: Iterable[str]) -> str:
    """Those that are neither a module nor a program, with commas between."""
    return ", ".join(name for name in names if not (shutil.which(name) or find_spec(name)))
