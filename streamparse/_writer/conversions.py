"""Converting each value once, though it may take several attempts to write it."""

from typing import Any

from streamparse._writer.convert import Converter, other_converter


class Conversions:
    """A second call of `default`, or of a model's dump, could find an iterator used up.

    So what an attempt converts is noted in `attempted`. If its text is used, that is cleared. If
    not, `keep_for_retry` saves the results for when the same objects come again.
    """

    def __init__(self, default: Converter | None) -> None:
        self._default = default
        self._converters: dict[type, Converter] = {}
        self.attempted: list[tuple[Any, Any]] = []  # Holding a value keeps its `id` from reuse.
        self._kept: dict[int, list[tuple[Any, Any]]] = {}

    def attempt(self, value: Any) -> Any:
        convert = self._converters.get(type(value))
        result = convert(value) if convert and not self._kept else self.final(value)
        self.attempted.append((value, result))
        return result

    def final(self, value: Any) -> Any:
        """Convert a value for the last time."""
        if not (results := self._kept.get(id(value))):
            kind = type(value)
            if kind not in self._converters:
                self._converters[kind] = other_converter(kind, self._default)
            return self._converters[kind](value)
        if len(results) == 1:
            del self._kept[id(value)]
        return results.pop()[1]

    def keep_for_retry(self) -> None:
        while self.attempted:
            conversion = self.attempted.pop()
            self._kept.setdefault(id(conversion[0]), []).append(conversion)
