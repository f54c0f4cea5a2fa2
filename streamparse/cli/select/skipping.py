"""`--skip-bad`: counting what was passed over."""

import streamparse as sp
from streamparse.cli.failures import describe
from streamparse.cli.terminal import note


class Skipped:
    """An `on_error` that names each bad file as it comes, and counts the bad lines."""

    def __init__(self) -> None:
        self._files = 0
        self._lines = 0
        self._first_line = ""

    def __bool__(self) -> bool:
        return bool(self._files or self._lines)

    def add(self, error: Exception) -> None:
        if isinstance(error, sp.ParseError) and error.data:
            self._first_line = self._first_line or describe(error)
            self._lines += 1
        else:
            note(f"warning: skipped the rest of a file: {describe(error)}")
            self._files += 1

    def report(self) -> None:
        counts = {"line": self._lines, "file": self._files}
        skipped = [f"{n:,} bad {unit}{'s' * (n > 1)}" for unit, n in counts.items() if n]
        if skipped:
            first = f"; for example, {self._first_line}" if self._lines else ""
            note(f"skipped {' and '.join(skipped)}{first}")
