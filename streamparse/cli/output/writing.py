"""Writing a command's results where and how the user asked."""

import codecs
import io
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any, cast

import streamparse as sp
from streamparse._support.urls import source_name
from streamparse._writer.targets import is_replaceable
from streamparse.cli.failures import Failure
from streamparse.cli.output.formats import GRID_FORMATS
from streamparse.cli.output.json_text import JSONLines, bare_lines, json_lines, write_array
from streamparse.cli.terminal import Progress, safe_lines

_BATCH_COUNT = 64

_Batches = Iterable[Sequence[Any]]


@contextmanager
def open_output(
    path: str | None, *, atomic: bool = True, private: bool = False
) -> Iterator[IO[bytes]]:
    """Give a binary file for `-o PATH`, or for stdout. A terminal gets no control characters."""
    if path is not None and path != "-":
        with sp.open_target(path, atomic=atomic, private=private) as file:
            yield cast(IO[bytes], _Screen(file)) if file.isatty() else file
        return
    stdout = sys.stdout.buffer
    yield cast(IO[bytes], _Screen(stdout)) if stdout.isatty() else stdout
    stdout.flush()


class _Screen(io.BufferedIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._decode = codecs.getincrementaldecoder("utf-8")("backslashreplace").decode

    def write(self, data: Any, /) -> int:
        Progress.erase()
        self._file.write(safe_lines(self._decode(data)).encode())
        self._file.flush()
        return len(data)


@dataclass(frozen=True)
class Output:
    """Where and how the user asked for a command's results."""

    format: str
    path: str | None = None
    raw: bool = False
    limit: int | None = None
    count: bool = False
    columns: Sequence[str] | None = None
    """The fields that the user chose, which may be nested."""
    missing_ok: bool = False
    formula_guard: bool = True
    private: bool = False
    """Whether only its owner may read the file. A command sets it with `dataclasses.replace`."""

    @property
    def needs_fields(self) -> bool:
        """Whether rows are taken apart, so that a command should decode them."""
        return not self.count and (self.format in GRID_FORMATS or bool(self.columns))

    @property
    def replaces_file(self) -> bool:
        """Whether the results become a file, which nobody sees before it is complete."""
        return self.path is not None and is_replaceable(self.path)

    @contextmanager
    def refusing(self, category: type[Warning]) -> Iterator[None]:
        """In the block, such a warning is an error if a file would be replaced.

        It is for warnings that a name matched nothing: a typo must not empty somebody's file.
        """
        if self.missing_ok or not self.replaces_file:
            yield
            return
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", category)
                yield
        except category as warning:
            reason = f"{warning}{'' if str(warning).endswith('?') else ';'}"
            outcome = f"{source_name(self.path)} was not written (--missing-ok allows it)"
            raise Failure(f"{reason} {outcome}") from None

    @contextmanager
    def open(self, *, atomic: bool = True) -> Iterator[IO[bytes]]:
        """Give the binary file. A file keeps its old contents if the block fails."""
        with (
            self.refusing(sp.PathWarning),
            open_output(self.path, atomic=atomic, private=self.private) as file,
        ):
            yield file

    def write(
        self, rows: Iterable[Any], columns: Sequence[str] | None = None, *, type: Any = Any
    ) -> None:
        """Write dicts, dataclasses or Structs. See `write_batches`."""
        rest = iter(rows)
        self.write_batches(iter(lambda: list(islice(rest, _BATCH_COUNT)), []), columns, type=type)

    def write_batches(
        self,
        batches: _Batches,
        columns: Sequence[str] | None = None,
        *,
        type: Any = Any,
        live: bool = False,
        endless: bool = False,
    ) -> None:
        """Write lists of rows.

        Unless the user chose others, CSV and tables show `columns`, or else all. Parquet takes its
        schema from `type`, or else from the rows.

        With `live`, the next list may be long in coming, so no row waits for it. With `endless`,
        only an interruption ends the rows, so a file is written in place and keeps them.
        """
        if endless and self.format == "parquet" and self.limit is None:
            raise Failure("a Parquet file cannot be read until it is complete: give --limit")
        if self.limit is not None:
            batches = _limited(batches, self.limit)
        if self.columns and not self.count:
            batches = self._picked(batches, self.columns)
        with self.open(atomic=not endless or self.format == "parquet") as file:
            watched = endless or (live and not self.replaces_file)
            if watched:
                batches = _flushing(batches, file)
            if self.count:
                file.write(b"%d\n" % sum(map(len, batches)))
            elif self.format in GRID_FORMATS:
                from streamparse.cli.output.grids import write_grid

                shown, guard = self.columns or columns, self.formula_guard
                write_grid(self.format, batches, file, shown, live=watched, formula_guard=guard)
            elif self.format == "parquet":
                _write_parquet(batches, file, self.columns, type)
            elif self.format == "json":
                write_array(batches, file)
            else:
                for batch in batches:
                    file.writelines(bare_lines(batch) if self.raw else json_lines(batch))

    def write_document(self, value: Any) -> None:
        """Write one indented JSON document."""
        with self.open() as file:
            sp.dump(value, file, indent=2, allow_nan=True)
            file.write(b"\n")

    def _picked(self, batches: _Batches, columns: Sequence[str]) -> _Batches:
        from streamparse.cli.output.fields import Picker

        picker = Picker(columns)
        for batch in batches:
            is_text = isinstance(batch, JSONLines)
            yield picker.pick(list(map(sp.loads, batch)) if is_text else batch)
        if (unseen := picker.unseen()) and not self.missing_ok:
            names = ", ".join(name if name.split() == [name] else repr(name) for name in unseen)
            warnings.warn(f"no value had the column {names}", sp.PathWarning, stacklevel=1)


def _write_parquet(
    batches: _Batches, file: IO[bytes], columns: Sequence[str] | None, type: Any
) -> None:
    from streamparse import arrow

    rows = (map(sp.Raw, batch) if isinstance(batch, JSONLines) else batch for batch in batches)
    arrow.rows_to_parquet(
        chain.from_iterable(rows), file, type=Any if columns else type, columns=columns
    )


def _limited(batches: _Batches, limit: int) -> _Batches:
    if limit == 0:
        return
    for batch in batches:
        if len(batch) >= limit:
            yield JSONLines(batch[:limit]) if isinstance(batch, JSONLines) else batch[:limit]
            return
        limit -= len(batch)
        yield batch


def _flushing(batches: _Batches, file: IO[bytes]) -> _Batches:
    for batch in batches:
        yield batch
        file.flush()
