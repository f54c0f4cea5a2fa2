"""What the commands that run benchmarks have in common."""

import argparse
import os

from streamparse._support.sizes import to_bytes


def parse_size(text: str) -> int:
    try:
        return int(to_bytes(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def allow_bytecode() -> None:
    """Let children cache it: compiling imports costs time and RSS that an installed copy saves."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
