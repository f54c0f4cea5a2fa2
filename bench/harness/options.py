"""What the commands that run benchmarks have in common."""

import argparse
import os
import re


def parse_size(text: str) -> int:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMG])B?", text.upper())):
        raise argparse.ArgumentTypeError(f"expected a size such as 500KB or 1GB, not {text!r}")
    return int(float(match[1]) * 1000 ** ("KMG".index(match[2]) + 1))


def allow_bytecode() -> None:
    """Let children cache it: compiling imports costs time and RSS that an installed copy saves."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
