"""Where a merge keeps its entries: the text in a temporary file, the names in a temporary database.

Half a gigabyte of OpenAPI can have some hundred thousand names, which is too many for the heap.
"""

import os
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

from streamparse.openapi.document.entries import SECTIONS, Entry, Section, Target

_NUMBERS = {section: number for number, section in enumerate(SECTIONS)}
_BY_NAME = "WHERE section = ? AND name = ?"


def _key(section: Section, name: str) -> tuple[int, bytes]:
    # SQLite's text cannot hold a lone surrogate, and a JSON name can.
    return _NUMBERS[section], name.encode(errors="surrogatepass")


def _target(number: int, name: bytes) -> Target:
    return SECTIONS[number], name.decode(errors="surrogatepass")


class Catalog:
    """Two tables of entries: those merged so far, and those of the incoming document."""

    def __init__(self) -> None:
        self._texts = tempfile.TemporaryFile()  # noqa: SIM115
        # To SQLite, the empty name is a file that goes when it is closed.
        self._database = sqlite3.connect("")
        self._database.execute("PRAGMA journal_mode = OFF")
        self.merged = Table(self._database, "merged", self._texts)
        self.incoming = Table(self._database, "incoming", self._texts)

    def close(self) -> None:
        self._database.close()
        self._texts.close()

    def clashes(self) -> list[Target]:
        """The incoming entries whose names are taken."""
        rows = self._database.execute(
            "SELECT section, name FROM incoming CROSS JOIN merged USING (section, name)"
            " ORDER BY incoming.rowid"
        )
        return [_target(*row) for row in rows]

    def admit(self) -> None:
        """Move every incoming entry to the merged ones."""
        self._database.execute("INSERT INTO merged SELECT * FROM incoming ORDER BY rowid")
        self.incoming.clear()


class Table:
    """Entries by section and name, in the order in which they came."""

    def __init__(self, database: sqlite3.Connection, name: str, texts: IO[bytes]) -> None:
        self._database = database
        self._name = name
        self._texts = texts
        database.execute(f"CREATE TABLE {name} (section, name, start, size, UNIQUE(section, name))")
        database.execute(f"CREATE INDEX {name}_in_order ON {name} (section)")

    def __contains__(self, target: Target) -> bool:
        return self._place(target) is not None

    def __getitem__(self, target: Target) -> bytes:
        if (place := self._place(target)) is None:
            raise KeyError(target)
        return self._read(*place)

    def __setitem__(self, target: Target, text: bytes) -> None:
        start = self._texts.seek(0, os.SEEK_END)
        self._texts.write(text)
        change = f"UPDATE {self._name} SET start = ?, size = ? {_BY_NAME}"
        self._database.execute(change, (start, len(text), *_key(*target)))

    def fill(self, entries: Iterable[Entry]) -> None:
        """Add entries. Of two with one name the later counts, as with `json.load`."""

        def rows() -> Iterator[tuple[int, bytes, int, int]]:
            start = self._texts.seek(0, os.SEEK_END)
            for section, name, text in entries:
                yield *_key(section, name), start, self._texts.write(text)
                start += len(text)

        self._database.executemany(f"REPLACE INTO {self._name} VALUES (?, ?, ?, ?)", rows())

    def sections(self) -> list[Section]:
        rows = self._database.execute(f"SELECT DISTINCT section FROM {self._name} ORDER BY section")
        return [SECTIONS[number] for (number,) in rows]

    def entries(self, *sections: Section) -> Iterator[Entry]:
        """The entries of some sections, or of all. Their texts may be replaced meanwhile."""
        query = f"SELECT name, start, size FROM {self._name} WHERE section = ? ORDER BY rowid"
        for section in sections or self.sections():
            for name, start, size in self._database.execute(query, [_NUMBERS[section]]):
                yield Entry(section, name.decode(errors="surrogatepass"), self._read(start, size))

    def rename(self, target: Target, name: str) -> None:
        change = f"UPDATE {self._name} SET name = ? {_BY_NAME}"
        self._database.execute(change, (_key(target[0], name)[1], *_key(*target)))

    def discard(self, targets: Iterable[Target]) -> None:
        keys = (_key(*target) for target in targets)
        self._database.executemany(f"DELETE FROM {self._name} {_BY_NAME}", keys)

    def clear(self) -> None:
        self._database.execute(f"DELETE FROM {self._name}")

    def _place(self, target: Target) -> tuple[int, int] | None:
        if target[0] not in _NUMBERS:
            return None
        query = f"SELECT start, size FROM {self._name} {_BY_NAME}"
        place: tuple[int, int] | None = self._database.execute(query, _key(*target)).fetchone()
        return place

    def _read(self, start: int, size: int) -> bytes:
        self._texts.seek(start)
        return self._texts.read(size)
