"""Real CustomResourceDefinitions, from the folder that STREAMPARSE_CORPUS names."""

import json
import os
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from streamparse import openapi

THOUSAND = 137 * 10**6
"""The size at which `copies` makes about 1,000 CRDs."""


def real_crds(size: int = 0) -> Path:
    """The folder of YAML files."""
    import pytest

    if not os.environ.get("STREAMPARSE_CORPUS"):
        pytest.skip("set STREAMPARSE_CORPUS to the folder of outside test sets")
    return Path(os.environ["STREAMPARSE_CORPUS"], "crds").resolve()


def copies(size: int, suffix: str = "json") -> Iterator[Path]:
    """A temporary folder of those CRDs, each in as many groups as make `size` bytes of JSON."""
    files = sorted(real_crds().glob("*.yaml"))
    originals = ((file, *openapi.read_crds(file)) for file in files)
    with TemporaryDirectory() as folder:
        for number, (file, crd) in zip(count(), cycle(originals)):
            if size <= 0:
                break
            encoded, group = json.dumps(crd, separators=(",", ":")), crd["spec"]["group"]
            size -= len(encoded)
            text = encoded if suffix == "json" else file.read_text()
            text = text.replace(group, f"copy{number // len(files)}.{group}")
            Path(folder, f"{number:04}.{suffix}").write_text(text)
        yield Path(folder)


def folder_size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir() if file.is_file())


def largest(folder: Path) -> Path:
    return max(folder.glob("*.json"), key=lambda file: file.stat().st_size)
