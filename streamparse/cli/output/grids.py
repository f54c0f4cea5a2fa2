"""Rows as CSV, TSV or a table. Each needs a header, which only the last row can make certain."""

import csv
import json
import marshal
import math
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import chain
from types import SimpleNamespace
from typing import IO, Any, ClassVar

from msgspec import Raw

from streamparse._support.aligned import aligned_line, display_width
from streamparse._support.spool import DiskQueue
from streamparse._writer import iterencode
from streamparse._writer.convert import decimal_text
from streamparse._writer.pieces import PieceEncoder
from streamparse.cli.failures import Failure
from streamparse.cli.output.fields import as_record, plain
from streamparse.cli.terminal import safe_line

_LIVE_DELAY = 0.5  # Seconds that the first rows of a live stream wait for more columns to appear.
_WAITING_IN_MEMORY = 1024 * 1024
_WIDEST_PADDING = 60  # One long cell must not push every other row off the screen.

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*+|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_is_number_or_empty = re.compile(f"{_NUMBER}|").fullmatch
# Some spreadsheets take the full-width signs too. A signed number, as in "-73.98", runs nothing.
_is_formula = re.compile(r"[\t\r\n]|\s*+[-=+@\uff0d\uff1d\uff0b\uff20]").match
_is_number = re.compile(rf" *+(?>{_NUMBER}) *").fullmatch

_Rows = list[dict[str, str]]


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

    def __init__(self, file: IO[bytes], waiting: DiskQueue, columns: Sequence[str] | None) -> None:
        self._file = file
        self._waiting = waiting
        self._chosen = bool(columns)
        self._columns = dict.fromkeys(columns or ())
        self._settled = False
        self._lock = threading.RLock()
        self._failure: OSError | None = None
        self._encoder = PieceEncoder(allow_nan=True)
        self._spellings: dict[type, Callable[[Any], str]] = {
            str: self._text,
            int: str,
            Decimal: decimal_text,
            Raw: lambda number: str(number, "utf-8"),
            bool: {True: "true", False: "false"}.__getitem__,
            type(None): {None: ""}.__getitem__,
            **dict.fromkeys((float, list, dict), self._json),
        }

    def add(self, batch: Sequence[Any]) -> None:
        rows = self._cells(batch)
        names = dict.fromkeys(chain.from_iterable(rows))
        with self._lock:
            if self._failure:
                raise self._failure
            new = [name for name in names if name not in self._columns]
            self._columns.update(dict.fromkeys(new))
            self._measure(rows)
            if self._settled:
                if new:
                    self._columns_came_late(new)
                self._write_rows(rows)
                return
            packed = marshal.dumps(rows)
            if self._waiting.size + len(packed) <= self._MOST_WAITING:
                self._waiting.put(packed)
            else:
                self.settle()
                self._write_rows(rows)

    def settle(self) -> None:
        """Write the header as it now stands, and the rows that waited for it."""
        with self._lock:
            if self._settled:
                return
            self._settled = True
            if self._columns:
                self._write_header()
            for packed in self._waiting.drain():
                self._write_rows(marshal.loads(packed))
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

    def _cells(self, batch: Sequence[Any]) -> _Rows:
        rows = [row if type(row) is dict else as_record(row) for row in batch]
        if self._chosen:
            rows = [{name: row[name] for name in self._columns if name in row} for row in rows]
        spelling, other = self._spellings.get, self._other
        return [
            {name: spelling(type(value), other)(value) for name, value in row.items()}
            for row in rows
        ]

    def _other(self, value: Any) -> str:
        value = plain(value)
        return self._spellings.get(type(value), self._json)(value)

    def _json(self, value: Any) -> str:
        text = self._encoder.encode(value, 0) or b"".join(iterencode(value, allow_nan=True))
        return text.decode("utf-8", "surrogatepass")

    def _write(self, text: str) -> None:
        self._file.write(text.encode("utf-8", "backslashreplace"))

    def _write_header(self) -> None:
        self._write_rows([{name: self._text(name) for name in self._columns}])

    def _text(self, text: str) -> str:
        raise NotImplementedError

    def _measure(self, rows: _Rows) -> None:
        """Learn what the layout needs to know of rows before they are written."""

    def _columns_came_late(self, names: list[str]) -> None:
        raise NotImplementedError

    def _write_rows(self, rows: _Rows) -> None:
        raise NotImplementedError


class _Delimited(_Grid):
    def __init__(
        self,
        file: IO[bytes],
        waiting: DiskQueue,
        columns: Sequence[str] | None,
        format: str,
        formula_guard: bool,
    ) -> None:
        super().__init__(file, waiting, columns)
        self._format = format
        self._formula_guard = formula_guard

    def _text(self, text: str) -> str:
        if _is_formula(text) and self._formula_guard and not _is_number(text):
            return "'" + text
        return text

    def _columns_came_late(self, names: list[str]) -> None:
        raise Failure(
            f"the column {json.dumps(names[0])} first appeared after the {self._format.upper()} "
            "header was written: name the columns with --columns, or write to a file with -o"
        )

    def _write_rows(self, rows: _Rows) -> None:
        lines: list[str] = []
        dialect = csv.excel_tab if self._format == "tsv" else csv.excel
        writer = csv.writer(SimpleNamespace(write=lines.append), dialect)
        writer.writerows(map(row.get, self._columns) for row in rows)
        if self._format == "tsv":
            # For cut and awk. Told to end lines so, `csv` would not quote a cell with a CR in it.
            lines = [line[:-2] + "\n" for line in lines]
        self._write("".join(lines))


class _Table(_Grid):
    # A table can start a new header, so it keeps its reader waiting less, and uses no disk.
    _MOST_WAITING = _WAITING_IN_MEMORY

    def __init__(self, file: IO[bytes], waiting: DiskQueue, columns: Sequence[str] | None) -> None:
        super().__init__(file, waiting, columns)
        self._widths = {name: display_width(safe_line(name)) for name in self._columns}
        self._left_aligned: set[str] = set()

    def _text(self, text: str) -> str:
        return safe_line(text)

    def _json(self, value: Any) -> str:
        return safe_line(super()._json(value))

    def _measure(self, rows: _Rows) -> None:
        for name in self._columns:
            cells = [row[name] for row in rows if name in row]
            widest = min(max(map(display_width, cells), default=0), _WIDEST_PADDING)
            self._widths[name] = max(self._widths.get(name, display_width(safe_line(name))), widest)
            if name not in self._left_aligned and not all(map(_is_number_or_empty, cells)):
                self._left_aligned.add(name)

    def _columns_came_late(self, names: list[str]) -> None:
        self._write("\n")
        self._write_header()

    def _write_rows(self, rows: _Rows) -> None:
        names = list(self._columns)
        widths = [self._widths[name] for name in names]
        right = {index for index, name in enumerate(names) if name not in self._left_aligned}
        cells = ([row.get(name, "") for name in names] for row in rows)
        self._write("".join(aligned_line(row, widths, right=right) + "\n" for row in cells))
