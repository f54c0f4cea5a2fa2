"""Where a merge keeps its entries: the text in a temporary file, the names in a temporary database.

Half a gigabyte of OpenAPI can have some hundred thousand names, which is too many for the heap.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator

from streamparse._support.spool import ScratchFile
from streamparse.openapi.document.entries import SECTIONS, Entry, Section, Target

_Rewrite = Callable[[bytes], bytes]

_NUMBERS = {section: number for number, section in enumerate(SECTIONS)}
_PLACE = "start, size, rewrite"
_BY_NAME = "WHERE section = ? AND name = ?"


def _key(section: Section, name: str) -> tuple[int, bytes]:
    # SQLite's text cannot hold a lone surrogate, and a JSON name can.
    return _NUMBERS[section], name.encode(errors="surrogatepass")


def _target(number: int, name: bytes) -> Target:
    return SECTIONS[number], name.decode(errors="surrogatepass")


class Catalog:
    """Two tables of entries: those merged so far, and those of the incoming document."""

    def __init__(self) -> None:
        self._texts = ScratchFile()
        rewrites: list[_Rewrite] = [bytes]
        # To SQLite, the empty name is a file that goes when it is closed.
        self._database = sqlite3.connect("")
        self._database.execute("PRAGMA journal_mode = OFF")
        self.merged = Table(self._database, "merged", self._texts, rewrites)
        self.incoming = Table(self._database, "incoming", self._texts, rewrites)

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
    """Entries by section and name, in the order in which they came.

    A row has the place of its text, and the number of the function that rewrites it when it is
    read. The first of `rewrites` changes nothing.
    """

    def __init__(
        self, database: sqlite3.Connection, name: str, texts: ScratchFile, rewrites: list[_Rewrite]
    ) -> None:
        self._database = database
        self._name = name
        self._texts = texts
        self._rewrites = rewrites
        database.execute(f"CREATE TABLE {name} (section, name, {_PLACE}, UNIQUE(section, name))")
        database.execute(f"CREATE INDEX {name}_in_order ON {name} (section)")

    def __contains__(self, target: Target) -> bool:
        return self._place(target) is not None

    def __getitem__(self, target: Target) -> bytes:
        if (place := self._place(target)) is None:
            raise KeyError(target)
        return self._read(*place)

    def __setitem__(self, target: Target, text: bytes) -> None:
        change = f"UPDATE {self._name} SET start = ?, size = ?, rewrite = 0 {_BY_NAME}"
        self._database.execute(change, (self._texts.append(text), len(text), *_key(*target)))

    def rewrite_all(self, rewrite: _Rewrite) -> None:
        """Pass each entry through a function, at most once. The work is done as they are read."""
        self._database.execute(f"UPDATE {self._name} SET rewrite = ?", [len(self._rewrites)])
        self._rewrites.append(rewrite)

    def fill(self, entries: Iterable[Entry]) -> None:
        """Add entries. Of two with one name the later counts, as with `json.load`."""
        rows = (
            (*_key(section, name), self._texts.append(text), len(text))
            for section, name, text in entries
        )
        self._database.executemany(f"REPLACE INTO {self._name} VALUES (?, ?, ?, ?, 0)", rows)

    def sections(self) -> list[Section]:
        rows = self._database.execute(f"SELECT DISTINCT section FROM {self._name} ORDER BY section")
        return [SECTIONS[number] for (number,) in rows]

    def entries(self, *sections: Section) -> Iterator[Entry]:
        """The entries of some sections, or of all."""
        query = f"SELECT name, {_PLACE} FROM {self._name} WHERE section = ? ORDER BY rowid"
        for section in sections or self.sections():
            for name, *place in self._database.execute(query, [_NUMBERS[section]]):
                yield Entry(section, name.decode(errors="surrogatepass"), self._read(*place))

    def rename(self, target: Target, name: str) -> None:
        change = f"UPDATE {self._name} SET name = ? {_BY_NAME}"
        self._database.execute(change, (_key(target[0], name)[1], *_key(*target)))

    def discard(self, targets: Iterable[Target]) -> None:
        keys = (_key(*target) for target in targets)
        self._database.executemany(f"DELETE FROM {self._name} {_BY_NAME}", keys)

    def clear(self) -> None:
        self._database.execute(f"DELETE FROM {self._name}")

    def _place(self, target: Target) -> tuple[int, int, int] | None:
        if target[0] not in _NUMBERS:
            return None
        query = f"SELECT {_PLACE} FROM {self._name} {_BY_NAME}"
        return next(self._database.execute(query, _key(*target)), None)

    def _read(self, start: int, size: int, rewrite: int) -> bytes:
        return self._rewrites[rewrite](self._texts.read(start, size))
