"""One Parquet footer, joined from those of several writers.

The footer is Thrift, in its compact form. Those of one schema differ only in the middle:

    version, schema | number of rows, number of row groups, each row group | key-value pairs, ...

So the footer of a file with no rows shows what comes before and after, and the row groups'
entries are copied as they are.
"""

from collections.abc import Iterator

from streamparse._support.spool import DiskQueue


class JoinedFooter:
    """The entries of the row groups wait in a temporary file, once they take 1 MiB."""

    def __init__(self, of_no_rows: bytes) -> None:
        self._empty = of_no_rows
        self._before = self._after = b""
        self._entries = DiskQueue(in_memory=2**20)
        self._rows = self._groups = 0

    def add(self, footer: bytes, rows: int, groups: int) -> None:
        rows_at = next(at for at, byte in enumerate(self._empty) if byte != footer[at])
        self._before = footer[:rows_at]
        self._after = self._empty.removeprefix(self._before + _counts(0, 0))
        start = self._before + _counts(rows, groups)
        if not (footer.startswith(start) and footer.endswith(self._after)):
            raise RuntimeError("this version of pyarrow writes a footer that we do not know")
        self._entries.put(footer[len(start) : -len(self._after)])
        self._rows += rows
        self._groups += groups

    def pieces(self) -> Iterator[bytes]:
        if not self._groups:
            yield self._empty
            return
        yield self._before + _counts(self._rows, self._groups)
        yield from self._entries.drain()
        yield self._after

    def close(self) -> None:
        self._entries.close()


def _counts(rows: int, groups: int) -> bytes:
    """A signed number, then "the next field is a list", then "of so many structs"."""
    size = bytes([groups << 4 | 0xC]) if groups < 15 else b"\xfc" + _varint(groups)
    return _varint(rows << 1) + b"\x19" + size


def _varint(number: int) -> bytes:
    return (
        bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
    )
