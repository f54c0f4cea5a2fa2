"""Snapshots: the small result of a large offer file, as a document that is itself a source.

People keep these files, so every version that was ever written must stay readable.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import msgspec

from streamparse.aws.ec2.prices import InstancePrice
from streamparse.aws.ec2.types import InstanceType, has_other_accelerator
from streamparse.aws.errors import OfferError, SelectionError
from streamparse.aws.offer import SNAPSHOT_HEADER, SNAPSHOT_ROWS
from streamparse.aws.places import check_found

VERSION = 1
_ROW_LISTS = {"types": list[InstanceType], "prices": list[InstancePrice]}

Row = TypeVar("Row", InstanceType, InstancePrice)


class Question(NamedTuple):
    kind: Literal["types", "prices"]
    os: str | None = None
    tenancy: str | None = None


@dataclass(frozen=True)
class Snapshot(Generic[Row]):
    """Instance types or prices, with where they are from.

    `publication_date` is the offer's, or the oldest of several. `warnings` are those that reading
    the offer gave.
    """

    rows: list[Row]
    publication_date: str | None
    regions: list[str]
    os: str | None = None
    tenancy: str | None = None
    warnings: list[str] = field(default_factory=list)

    def document(self) -> dict[str, Any]:
        """The value to give `sp.dump`. What it writes is a source for the same question."""
        header = _Header(
            VERSION, self.publication_date, self.regions, self.os, self.tenancy, self.warnings
        )
        rows = SNAPSHOT_ROWS["types" if self.os is None else "prices"]
        return {SNAPSHOT_HEADER: msgspec.to_builtins(header), rows: self.rows}


class _Version(msgspec.Struct):
    version: int


class _Header(_Version, rename="camel", omit_defaults=True):
    publication_date: str | None
    regions: list[str]
    os: str | None = None
    tenancy: str | None = None
    warnings: list[str] = []  # Or the snapshot of an incomplete file would pass for whole.


def read_snapshot(
    parts: Mapping[str, bytes], question: Question, regions: frozenset[str]
) -> Snapshot[Any]:
    """Answer from the members of a snapshot document, or say why that cannot be done."""
    if SNAPSHOT_HEADER not in parts:
        raise OfferError(f"this is not an AWS offer file, nor a snapshot: no {SNAPSHOT_HEADER}")
    version = _decode(parts[SNAPSHOT_HEADER], _Version).version
    if version != VERSION:
        raise OfferError(
            f"this snapshot has format version {version}, and this streamparse reads version "
            f"{VERSION}: upgrade streamparse"
        )
    header = _decode(parts[SNAPSHOT_HEADER], _Header)
    if SNAPSHOT_ROWS[question.kind] not in parts:
        raise OfferError(
            f"this snapshot has no instance {question.kind}: "
            f"make one with `streamparse ec2 {question.kind} --format json`"
        )
    if (header.os, header.tenancy) != (question.os, question.tenancy):
        raise OfferError(
            f"this snapshot has the prices for os {header.os!r} and tenancy {header.tenancy!r}, "
            f"not for {question.os!r} and {question.tenancy!r}"
        )
    rows = _decode(parts[SNAPSHOT_ROWS[question.kind]], _ROW_LISTS[question.kind])
    snapshot = Snapshot(
        rows, header.publication_date, header.regions, header.os, header.tenancy, header.warnings
    )
    return up_to_date(_narrowed(snapshot, regions) if regions else snapshot)


def up_to_date(stored: Snapshot[Any]) -> Snapshot[Any]:
    """A stored result by today's rules. Version 0.1.0 counted other accelerators as GPUs."""
    if stored.os is not None:
        return stored
    rows = [replace(row, gpu=0) if has_other_accelerator(row.name) else row for row in stored.rows]
    return replace(stored, rows=rows)


def _narrowed(snapshot: Snapshot[Any], regions: frozenset[str]) -> Snapshot[Any]:
    check_found(regions, snapshot.regions)
    if regions == set(snapshot.regions):
        return snapshot
    if snapshot.os is None or not all(row.region for row in snapshot.rows):
        raise SelectionError(
            "this snapshot covers several regions and does not say which has what: "
            "leave the region out, or make a snapshot for each"
        )
    rows = [row for row in snapshot.rows if row.region in regions]
    return replace(snapshot, rows=rows, regions=sorted(regions))


def _decode(part: bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(part, type=kind)
    except msgspec.DecodeError as error:
        raise OfferError(f"this snapshot is damaged: {error}") from None
