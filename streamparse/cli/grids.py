"""Rows as CSV or as a table. Both need a header, which only the last row can make certain."""

import csv
import io
import json
import marshal
import math
import re
import tempfile
import threading
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import chain
from typing import IO, Any, ClassVar

from streamparse._writer import iterencode
from streamparse._writer.convert import convert_other, converter, decimal_text
from streamparse._writer.pieces import PieceEncoder
from streamparse.cli.failures import Failure
from streamparse.cli.terminal import display_width, note, safe_line

_LIVE_DELAY = 0.5  # Seconds that the first rows of a live stream wait for more columns to appear.
_SPOOL_IN_MEMORY = 1024 * 1024
_WIDEST_PADDING = 60  # One long cell must not push every other row off the screen.
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]").match
_NUMBER = re.compile(r"-?[\d.]+([eE][-+]?\d+)?|").fullmatch

_Rows = list[dict[str, str]]


def write_grid(
    format: str,
    batches: Iterable[Sequence[Any]],
    file: IO[bytes],
    columns: Sequence[str] | None,
    *,
    live: bool,
) -> None:
    """Write rows as "csv" or "table". Until the header is settled they wait, on disk if many."""
    with tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool:
        grid = (_CSV if format == "csv" else _Table)(file, spool, columns)
        timer = threading.Timer(_LIVE_DELAY, grid.settle_early)
        if columns and format == "csv":
            grid.settle()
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

    def __init__(self, file: IO[bytes], spool: IO[bytes], columns: Sequence[str] | None) -> None:
        self._file = file
        self._spool = spool
        self._spooled: list[int] = []
        self._chosen = bool(columns)
        self._columns = dict.fromkeys(columns or ())
        self._unseen = set(self._columns)
        self._any_rows = False
        self._settled = False
        self._lock = threading.RLock()
        self._failure: OSError | None = None
        self._encoder = PieceEncoder(allow_nan=True)
        self._spellings: dict[type, Callable[[Any], str]] = {
            str: self._text,
            int: str,
            Decimal: decimal_text,
            type(None): lambda _: "",
            **dict.fromkeys((bool, float, list, dict), self._json),
        }

    def add(self, batch: Sequence[Any]) -> None:
        rows = [self._cells(row) for row in batch]
        names = dict.fromkeys(chain.from_iterable(rows))
        with self._lock:
            if self._failure:
                raise self._failure
            self._any_rows = True
            self._unseen.difference_update(names)
            new = [name for name in names if name not in self._columns]
            self._columns.update(dict.fromkeys(new))
            self._measure(rows)
            if self._settled:
                if new:
                    self._columns_came_late(new)
                self._write_rows(rows)
                return
            packed = marshal.dumps(rows)
            if self._spool.tell() + len(packed) <= self._MOST_WAITING:
                self._spooled.append(self._spool.write(packed))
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
            self._spool.seek(0)
            for size in self._spooled:
                self._write_rows(marshal.loads(self._spool.read(size)))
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
        if self._unseen and self._any_rows:
            note(f"warning: no value had the column {', '.join(sorted(self._unseen))}")

    def _cells(self, row: Any) -> dict[str, str]:
        row = _plain(row)
        if isinstance(row, list | tuple):
            row = {str(index): value for index, value in enumerate(row)}
        elif not isinstance(row, dict):
            row = {"value": row}
        if self._chosen:
            row = {name: row[name] for name in self._columns if name in row}
        spelling, other = self._spellings.get, self._other
        return {name: spelling(type(value), other)(value) for name, value in row.items()}

    def _other(self, value: Any) -> str:
        value = _plain(value)
        return self._spellings.get(type(value), self._json)(value)

    def _json(self, value: Any) -> str:
        text = self._encoder.encode(value, 0) or b"".join(iterencode(value, allow_nan=True))
        return text.decode("utf-8", "surrogatepass")

    def _write(self, text: str) -> None:
        self._file.write(text.encode("utf-8", "backslashreplace"))

    def _text(self, text: str) -> str:
        raise NotImplementedError

    def _measure(self, rows: _Rows) -> None:
        """Learn what the layout needs to know of rows before they are written."""

    def _columns_came_late(self, names: list[str]) -> None:
        raise NotImplementedError

    def _write_header(self) -> None:
        raise NotImplementedError

    def _write_rows(self, rows: _Rows) -> None:
        raise NotImplementedError


class _CSV(_Grid):
    def _text(self, text: str) -> str:
        return "'" + text if _FORMULA(text) else text

    def _columns_came_late(self, names: list[str]) -> None:
        raise Failure(
            f"the column {json.dumps(names[0])} first appeared after the CSV header was written: "
            "name the columns with --columns, or write to a file with -o"
        )

    def _write_header(self) -> None:
        self._write_rows([{name: self._text(name) for name in self._columns}])

    def _write_rows(self, rows: _Rows) -> None:
        text = io.StringIO(newline="")
        csv.writer(text).writerows(map(row.get, self._columns) for row in rows)
        self._write(text.getvalue())


class _Table(_Grid):
    # A table can start a new header, so it keeps its reader waiting less, and uses no disk.
    _MOST_WAITING = _SPOOL_IN_MEMORY

    def __init__(self, file: IO[bytes], spool: IO[bytes], columns: Sequence[str] | None) -> None:
        super().__init__(file, spool, columns)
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
            if name not in self._left_aligned and not all(map(_NUMBER, cells)):
                self._left_aligned.add(name)

    def _columns_came_late(self, names: list[str]) -> None:
        self._write("\n")
        self._write_header()

    def _write_header(self) -> None:
        self._write_rows([{name: safe_line(name) for name in self._columns}])

    def _write_rows(self, rows: _Rows) -> None:
        lines = ("  ".join(self._pad(row, name) for name in self._columns) for row in rows)
        self._write("".join(line.rstrip(" ") + "\n" for line in lines))

    def _pad(self, row: dict[str, str], name: str) -> str:
        cell = row.get(name, "")
        padding = " " * (self._widths[name] - display_width(cell))
        return cell + padding if name in self._left_aligned else padding + cell


def _plain(value: Any) -> Any:
    """A record as a dict, and a date or the like as text."""
    if type(value) in (dict, str, Decimal):
        return value
    convert = converter(type(value))
    return convert(value) if convert else convert_other(value, None)
