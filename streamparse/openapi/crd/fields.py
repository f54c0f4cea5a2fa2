"""Typed access to the fields of a manifest, with errors that say where."""

import json
from typing import Any, TypeVar

import streamparse as sp

T = TypeVar("T")

_KINDS = {
    bool: "true or false",
    dict: "a mapping",
    float: "a number",
    int: "an integer",
    list: "a list",
    str: "text",
}


class FieldError(Exception):
    """A fault in a manifest. Callers add their own steps to the path on the way out."""

    def __init__(self, problem: str, *path: str | int) -> None:
        self.problem = problem
        self.path = path

    def inside(self, *steps: str | int) -> "FieldError":
        self.path = (*steps, *self.path)
        return self

    def __str__(self) -> str:
        return f"{sp.format_path(self.path).removeprefix('$').lstrip('.')} {self.problem}".strip()


def wrong_kind(value: Any, wanted: type, *path: str | int) -> FieldError:
    if isinstance(value, dict | list):
        found = _KINDS[dict if isinstance(value, dict) else list]
    else:
        found = json.dumps(value, default=repr)[:60]
    quotable = wanted is str and isinstance(value, int | float)
    hint = " (in YAML, put it in quotes)" if quotable else ""
    return FieldError(f"must be {_KINDS[wanted]}, not {found}{hint}", *path)


def field(parent: Any, *path: str, kind: type[T], default: T | None = None) -> T:
    """The value at `path`. One that is null or empty is missing: an error without a `default`."""
    value = parent
    for depth, step in enumerate(path):
        if not isinstance(value, dict):
            raise wrong_kind(value, dict, *path[:depth])
        value = value.get(step)
        if value is None or value == "":
            if default is None:
                raise FieldError("is required", *path[: depth + 1])
            return default
    if not isinstance(value, kind):
        raise wrong_kind(value, kind, *path)
    return value


def texts(values: Any, *path: str) -> list[str]:
    """`values`, which must be a list of strings."""
    if not isinstance(values, list):
        raise wrong_kind(values, list, *path)
    for index, value in enumerate(values):
        if not isinstance(value, str):
            raise wrong_kind(value, str, *path, index)
    return values
