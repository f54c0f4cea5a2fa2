"""Rows as CSV, TSV or a table. Each needs a header, which only the last row can make certain."""

import json
import marshal
import math
import re
import threading
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import IO, Any, ClassVar

from streamparse._support.aligned import aligned_line, display_width
from streamparse._support.spool import DiskQueue
from streamparse.cli.failures import Failure
from streamparse.cli.output.cells import Speller
from streamparse.cli.output.fields import Picked, as_records
from streamparse.cli.terminal import safe_line

_LIVE_DELAY = 0.5  # Seconds that the first rows of a live stream wait for more columns to appear.
_WAITING_IN_MEMORY = 1024 * 1024
_MOST_CELLS = 65_536  # In memory at once. Sparse rows have far more cells than values.
_WIDEST_PADDING = 60  # One long cell must not push every other row off the screen.

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*+|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_is_number_or_empty = re.compile(f"{_NUMBER}|").fullmatch
# Some spreadsheets take the full-width signs too. A signed number, as in "-73.98", runs nothing.
_FORMULA = r"[\t\r\n]|\s*+[-=+@\uff0d\uff1d\uff0b\uff20]"
_is_formula = re.compile(_FORMULA).match
_has_formula_after_nul = re.compile(f"\0(?:{_FORMULA})").search
_is_number = re.compile(rf" *+(?>{_NUMBER}) *|-Infinity").fullmatch

_Columns = list[list[str]]
"""The cells of some rows, a column at a time, which lets most loops run in C."""


def write_grid(
    format: str,
    batches: Iterable[Sequence[Any]],
    file: IO[bytes],
    columns: Sequence[str] | None,
    *,
    live: bool,
    formula_guard: bool,
) -> None:
    """Write rows as "csv", "tsv" or "table". They wait for the header, on disk if many."""
    with DiskQueue(in_memory=_WAITING_IN_MEMORY) as waiting:
        grid: _Grid
        if format == "table":
            grid = _Table(file, waiting, columns)
        else:
            grid = _Delimited(file, waiting, columns, format, formula_guard)
            if columns:
                grid.settle()
        timer = threading.Timer(_LIVE_DELAY, grid.settle_early)
        try:
            for batch in filter(None, batches):
                grid.add(batch)
                if live and timer.ident is None:
                    timer.start()
        except KeyboardInterrupt:
            if live:
                grid.settle()
            raise
        finally:
            timer.cancel()
            if timer.ident is not None:
                timer.join()
        grid.finish()


class _Grid:
    """Takes batches of rows, and writes them once the header is settled."""

    _MOST_WAITING: ClassVar[float] = math.inf

    def __init__(self, file: IO[bytes], waiting: DiskQueue, names: Sequence[str] | None) -> None:
        self._file = file
        self._waiting = waiting
        self._are_chosen = bool(names)
        self._names = dict.fromkeys(names or ())
        self._settled = False
        self._lock = threading.RLock()
        self._failure: OSError | None = None
        self._speller = Speller()

    def add(self, batch: Sequence[Any]) -> None:
        with self._lock:
            if self._failure:
                raise self._failure
            if isinstance(batch, Picked):
                columns = [self._cells(name, values) for name, values in batch.columns.items()]
                self._write_or_keep(columns, len(batch))
            else:
                self._add_rows(as_records(batch))

    def _add_rows(self, rows: list[dict[str, Any]]) -> None:
        names = {} if self._are_chosen else dict.fromkeys(chain.from_iterable(rows))
        new = [name for name in names if name not in self._names]
        self._names.update(dict.fromkeys(new))
        step = _MOST_CELLS // (len(self._names) + 1) + 1
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            columns = [
                self._cells(name, list(map(dict.get, some, repeat(name)))) for name in self._names
            ]
            if new and self._settled and not start:
                self._columns_came_late(new)
            self._write_or_keep(columns, len(some))

    def settle(self) -> None:
        """Write the header as it now stands, and the rows that waited for it."""
        with self._lock:
            if self._settled:
                return
            self._settled = True
            if self._names:
                self._write_header()
            for packed in self._waiting.drain():
                self._write_rows(*marshal.loads(packed))
            self._file.flush()

    def settle_early(self) -> None:
        """As `settle`, for a thread that has nobody to raise to."""
        try:
            self.settle()
        except OSError as error:
            self._failure = error

    def finish(self) -> None:
        if self._failure:
            raise self._failure
        self.settle()

    def _write_or_keep(self, columns: _Columns, count: int) -> None:
        lines = self._lines(columns) if columns else [""] * count
        if not self._settled:
            packed = marshal.dumps((lines, len(columns)))
            if self._waiting.size + len(packed) <= self._MOST_WAITING:
                self._waiting.put(packed)
                return
            self.settle()
        self._write_rows(lines, len(columns))

    def _write_header(self) -> None:
        columns = [self._cells(None, [name]) for name in self._names]
        self._write_rows(self._lines(columns), len(columns))

    def _write(self, text: str) -> None:
        self._file.write(text.encode("utf-8", "backslashreplace"))

    def _cells(self, name: str | None, values: list[Any]) -> list[str]:
        """The text for some values of a column. The name is None for the header's."""
        raise NotImplementedError

    def _lines(self, columns: _Columns) -> list[Any]:
        """Rows, as far as they can be laid out before all the columns are known."""
        raise NotImplementedError

    def _write_rows(self, lines: list[Any], width: int) -> None:
        """Write `_lines` that were made when there were `width` columns."""
        raise NotImplementedError

    def _columns_came_late(self, names: list[str]) -> None:
        raise NotImplementedError


class _Delimited(_Grid):
    """What `csv.writer` would write, several times as fast: few columns need any quoting."""

    def __init__(
        self,
        file: IO[bytes],
        waiting: DiskQueue,
        names: Sequence[str] | None,
        format: str,
        formula_guard: bool,
    ) -> None:
        super().__init__(file, waiting, names)
        self._format = format
        self._separator, self._line_end = ("\t", "\n") if format == "tsv" else (",", "\r\n")
        self._special = f'"\r\n{self._separator}'
        self._needs_quotes = re.compile(f"[{self._special}]").search
        self._formula_guard = formula_guard

    def _cells(self, name: str | None, values: list[Any]) -> list[str]:
        cells = self._speller.spell(values)
        joined = "\0" + "\0".join(cells)
        if self._formula_guard and _has_formula_after_nul(joined):
            cells = [
                "'" + cell if _is_formula(cell) and not _is_number(cell) else cell for cell in cells
            ]
        if any(character in joined for character in self._special):
            needs_quotes = self._needs_quotes
            cells = [
                '"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell
                for cell in cells
            ]
        return cells

    def _lines(self, columns: _Columns) -> list[str]:
        return list(map(self._separator.join, zip(*columns, strict=True)))

    def _write_rows(self, lines: list[str], width: int) -> None:
        if len(self._names) == 1:  # A blank line would not be read as a row.
            lines = [line or '""' for line in lines]
        end = self._separator * (len(self._names) - max(width, 1)) + self._line_end
        step = _MOST_CELLS // len(end) + 1
        for start in range(0, len(lines), step):
            self._write(end.join(lines[start : start + step]) + end)

    def _columns_came_late(self, names: list[str]) -> None:
        raise Failure(
            f"the column {json.dumps(names[0])} first appeared after the {self._format.upper()} "
            "header was written: name the columns with --columns, or write to a file with -o"
        )


class _Table(_Grid):
    # A table can start a new header, so it keeps its reader waiting less, and uses no disk.
    _MOST_WAITING = _WAITING_IN_MEMORY

    def __init__(self, file: IO[bytes], waiting: DiskQueue, names: Sequence[str] | None) -> None:
        super().__init__(file, waiting, names)
        self._widths: dict[str, int] = {}
        self._left_aligned: set[str] = set()

    def _cells(self, name: str | None, values: list[Any]) -> list[str]:
        cells = list(map(safe_line, self._speller.spell(values)))
        if name is not None:
            widest = min(max(map(display_width, cells)), _WIDEST_PADDING)
            self._widths[name] = max(self._width(name), widest)
            if name not in self._left_aligned and not all(map(_is_number_or_empty, cells)):
                self._left_aligned.add(name)
        return cells

    def _width(self, name: str) -> int:
        return self._widths.get(name) or display_width(safe_line(name))

    def _lines(self, columns: _Columns) -> list[tuple[str, ...]]:
        return list(zip(*columns, strict=True))

    def _write_rows(self, lines: list[Sequence[str]], width: int) -> None:
        widths = list(map(self._width, self._names))[:width]
        right = {index for index, name in enumerate(self._names) if name not in self._left_aligned}
        self._write("".join(aligned_line(cells, widths, right=right) + "\n" for cells in lines))

    def _columns_came_late(self, names: list[str]) -> None:
        self._write("\n")
        self._write_header()
