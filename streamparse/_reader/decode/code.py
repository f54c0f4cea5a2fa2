"""Python source that is written line by line, in two versions, and then compiled."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_LONE_APPEND = re.compile(r" *([\w\[\]]+)\.append\((?:(c\d+)\((\w+)\)|(\w+))\)")


class Code:
    """Each line has the text for the delivering loop, and the text for the gathering one."""

    def __init__(self) -> None:
        self.lines: list[tuple[str, str]] = []
        self.constants: dict[str, Any] = {}
        self._indent = " "
        self._variables = 0

    def constant(self, value: Any = None) -> str:
        name = f"c{len(self.constants)}"
        self.constants[name] = value
        return name

    def variable(self) -> str:
        self._variables += 1
        return f"v{self._variables}"

    def write(self, line: str, *, gathering: str = "") -> None:
        self.lines.append((self._indent + line, self._indent + (gathering or line)))

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.write(header)
        size, self._indent = len(self.lines), self._indent + " "
        yield
        if len(self.lines) == size:
            self.write("pass")
        self._indent = self._indent[:-1]

    @contextmanager
    def loop(self, columns: dict[str, str]) -> Iterator[None]:
        """A `for` that takes each variable from its iterable, less those that the body leaves."""
        start = len(self.lines)
        with self.block("for"):
            yield
        delivering, gathering = zip(*self.lines[start + 1 :], strict=True)
        loops = [self._for(columns, body) for body in (delivering, gathering)]
        self.lines[start:] = zip(*loops, strict=True)

    def _for(self, columns: dict[str, str], body: tuple[str, ...]) -> list[str]:
        words = set(re.findall(r"\w+", " ".join(body)))
        used = [name for name in columns if name in words] or list(columns)[:1]
        iterable = ", ".join(columns[name] for name in used)
        lone = len(body) == 1 and _LONE_APPEND.fullmatch(body[0])
        if lone and [lone[3] or lone[4]] == used:  # Then the loop can run in C.
            iterable = f"map({lone[2]}, {iterable})" if lone[2] else iterable
            return [f"{self._indent}{lone[1]} += {iterable}", ""]
        iterable = f"zip({iterable})" if len(used) > 1 else iterable
        return [f"{self._indent}for {', '.join(used)} in {iterable}:", *body]

    def function(self, arguments: str, *, gathering: bool) -> Callable[..., None]:
        lines = [line[gathering] for line in self.lines]
        names = dict(self.constants)
        exec("\n".join([f"def loop({arguments}):", *lines]), names)
        function: Callable[..., None] = names["loop"]
        return function
