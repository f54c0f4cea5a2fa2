"""Converting each value once, though it may take several attempts to write it."""

from datetime import date, datetime, time, timedelta
from typing import Any

import msgspec

from streamparse._writer.convert import Converter, convert_refused, other_converter
from streamparse._writer.foreign import is_pydantic_dataclass

_TIMES = (date, datetime, time, timedelta)


class Conversions:
    """A second call of `default`, or of a model's dump, could find an iterator used up.

    So what an attempt converts is noted in `attempted`. If its text is used, that is cleared. If
    not, `keep_for_retry` saves the results for when the same objects come again.
    """

    def __init__(self, default: Converter | None) -> None:
        self._default = default
        # These give text, and the same text each time, so there is nothing to note.
        self.repeatable: dict[type, Converter] = (
            dict.fromkeys(_TIMES, msgspec.to_builtins) if default is None else {}
        )
        self._converters: dict[type, Converter] = {}
        self._offered: dict[type, Converter] = {}  # The types that go to `default` first.
        self.attempted: list[tuple[Any, Any]] = []  # Holding a value keeps its `id` from reuse.
        self._kept: dict[int, list[tuple[Any, Any]]] = {}

    def attempt(self, value: Any) -> Any:
        kind = type(value)
        if self._kept or kind not in self._offered:
            result = self.final(value)
        else:
            # `final` unrolled, as two more calls for each value would cost a fifth of the time.
            try:
                result = self._offered[kind](value)
            except TypeError as refusal:
                result = convert_refused(value, refusal)
        self.attempted.append((value, result))
        return result

    def final(self, value: Any) -> Any:
        """Convert a value for the last time."""
        if not (results := self._kept.get(id(value))):
            kind = type(value)
            if kind not in self._converters:
                self._converters[kind] = other_converter(kind, self._default)
                if self._default is not None and not is_pydantic_dataclass(kind):
                    self._offered[kind] = self._default
            return self._converters[kind](value)
        if len(results) == 1:
            del self._kept[id(value)]
        return results.pop()[1]

    def keep_for_retry(self) -> None:
        while self.attempted:
            conversion = self.attempted.pop()
            self._kept.setdefault(id(conversion[0]), []).append(conversion)
