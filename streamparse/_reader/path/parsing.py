"""JSONPath text to steps."""

import re
from functools import lru_cache

from streamparse._reader.path.steps import WILDCARD, Step
from streamparse.errors import PathError, format_path

# The paths that nearly everyone writes, read here to spare them 75 ms and 4 MiB of imports.
_PLAIN_STEP = re.compile(r"\.([A-Za-z_][A-Za-z0-9_]*)|\[(0|[1-9][0-9]{0,14})\]|\.\*|\[\*\]")
_PLAIN_PATH = re.compile(rf"\$(?:{_PLAIN_STEP.pattern})*")

_FOREIGN_STEP = re.compile(
    r"""\[(\*?)\]|\[(-?\d{1,15})\]|\.?\[?"([^"]*)"\]?|\.?([^.\[\]\s|?"(),]+)|\."""
)
# Time and memory grow with the square of a path's length.
MAX_STEPS = 100


@lru_cache(maxsize=256)
def parse_path(path: str) -> tuple[Step, ...]:
    """The steps of an RFC 9535 path. Raises PathError."""
    steps = _parse(path)
    if len(steps) > MAX_STEPS:
        raise PathError(
            f"a path may have {MAX_STEPS} steps, not {len(steps)}; '..' finds any depth"
        )
    return steps


def _parse(path: str) -> tuple[Step, ...]:
    if not isinstance(path, str):
        raise PathError(f"a path is a string such as '$.items[*]', not {type(path).__name__}")
    if _PLAIN_PATH.fullmatch(path):
        return tuple(
            Step(names=(name,)) if name else Step(indexes=(int(index),)) if index else WILDCARD
            for name, index in _PLAIN_STEP.findall(path)
        )
    from streamparse._reader.path import rfc9535

    try:
        return rfc9535.parse(path)
    except rfc9535.NotJsonPath as error:
        meant = _translate(path)
        problem = str(error) if path.startswith("$") else "a path begins with $, as in $.items[*]"
        advice = f"write {meant}" if meant else problem
        raise PathError(f"{path!r} is not JSONPath: {advice}") from None


def _translate(path: str) -> str | None:
    """The JSONPath that an ijson prefix, a jq path or a path with unquoted names means."""
    is_prefix = not path.startswith((".", "$"))
    rest = re.sub(r"\s*\|\s*(?=\.)", "", path.strip().removeprefix("$"))
    if _FOREIGN_STEP.sub("", rest) or ".." in rest or path.startswith("/"):
        return None
    meant = "$"
    for step in _FOREIGN_STEP.finditer(rest):
        wildcard, index, quoted, name = step.groups()
        if wildcard is not None or name == "*" or (name == "item" and is_prefix):
            meant += "[*]"
        elif index is not None:
            meant += f"[{int(index)}]"
        elif quoted is not None or name is not None:
            meant += format_path((name if quoted is None else quoted,))[1:]
    return meant if meant != path else None
