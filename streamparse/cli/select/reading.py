"""Reading the selected values in the form that their output needs."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import streamparse as sp
from streamparse._api.feeding import read
from streamparse._api.reading import item_queries
from streamparse._reader.decode.matches import Members
from streamparse._reader.path.plan import Shape
from streamparse._reader.path.steps import WILDCARD
from streamparse.cli.failures import Failure
from streamparse.cli.output import Output
from streamparse.cli.select.compacting import compacted


@dataclass(frozen=True)
class Selection:
    source: sp.Source
    path: str
    carry: dict[str, str]
    source_column: str | None
    """The name under which each value gets that of its file."""
    options: dict[str, Any]
    """As for `sp.items`."""

    def batches(self, output: Output) -> Generator[Sequence[Any], None, None]:
        # A fraction stays the text that it was, unless it goes into a column of floats.
        parse_float: Any = None if output.format == "parquet" else sp.Raw
        options = self.options | {"parse_float": parse_float}
        if self.carry:
            with sp.rows(self.source, self.path, carry=self.carry, **options) as rows:
                for pairs in rows.batches():
                    yield self._with_fields(pairs, rows.file)
        elif self.source_column:
            with sp.items(self.source, self.path, **options) as values:
                for batch in values.batches():
                    yield self._with_fields([(value, {}) for value in batch], values.file)
        elif output.needs_fields or output.raw:
            with sp.items(self.source, self.path, **options) as values:
                yield from values.batches()
        else:  # Values that are only passed on are not decoded.
            with closing(self._texts()) as texts:
                is_printed = not output.count and output.format != "parquet"
                yield from compacted(texts) if is_printed else texts

    def _texts(self) -> Generator[list[sp.Raw], None, None]:
        (query,) = queries = item_queries(self.path, sp.Raw)
        steps = (WILDCARD,) * self.options["multiple"] + query.steps
        if steps[-1:] != (WILDCARD,) or any(step.streams for step in steps[:-1]):
            with sp.items(self.source, self.path, type=sp.Raw, **self.options) as texts:
                yield from texts.batches()
            return
        # All the members of one container can be had as views, which saves half of the reading.
        with read(self.source, queries, Shape.MEMBERS, dict(self.options)) as found:
            for batch in found.batches():
                values: list[sp.Raw] = []
                for each in batch:
                    values += each.values if type(each) is Members else [each.value]
                yield values

    def _with_fields(
        self, pairs: list[tuple[Any, dict[str, Any]]], file: str | None
    ) -> list[dict[str, Any]]:
        named = {self.source_column: file} if self.source_column else {}
        rows = []
        for value, carried in pairs:
            members = value if type(value) is dict else {"value": value}
            row = {**named, **carried, **members}
            if len(row) < len(named) + len(carried) + len(members):
                raise self._clash(members)
            rows.append(row)
        return rows

    def _clash(self, members: dict[str, Any]) -> Failure:
        if self.source_column in members:
            name, advice = self.source_column, "choose another name with --source-column"
        else:
            name = next(name for name in self.carry if name in members)
            advice = "give the carried field another name"
        return Failure(f"a value has its own {name!r}: {advice}")
