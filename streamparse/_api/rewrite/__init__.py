"""Changing some values of a document, and copying the rest."""

import codecs
import os
from collections.abc import Callable, Mapping
from contextlib import closing
from itertools import chain
from typing import Any, Unpack

from msgspec import Raw

from streamparse._api.feeding import READ_DEFAULTS, AccessOptions, take_access
from streamparse._api.locating import Locator
from streamparse._api.rewrite.changes import DROP, Change, Changes
from streamparse._reader.options import MatchOptions, prepare
from streamparse._reader.parser import Reader
from streamparse._reader.path.parsing import parse_path
from streamparse._reader.path.plan import Query, Shape
from streamparse._reader.scan.encoding import Utf8Stream
from streamparse._sources import Source, chunks
from streamparse._support.signatures import shows_options
from streamparse._writer import Target, open_target
from streamparse.errors import ParseError

__all__ = ["DROP", "rewrite"]

# A match takes 300 bytes and the garbage collector's time, so dense input is read in smaller steps.
_MATCHES_IN_A_STEP = 512
_MEMBERS_TO_A_MATCH = 4
_SMALLEST_STEP = 4 * 1024
_LARGEST_STEP = 64 * 1024


class RewriteOptions(MatchOptions, AccessOptions, total=False):
    pass


@shows_options(RewriteOptions, READ_DEFAULTS)
def rewrite(
    source: Source,
    target: Target,
    changes: Mapping[str, Change],
    *,
    default: Callable[[Any], Any] | None = None,
    **options: Unpack[RewriteOptions],
) -> None:
    """Copy `source` to `target` as UTF-8, changing the values that some paths select.

    `changes` maps each JSONPath to `DROP`, or to a function that takes a selected value and
    returns its replacement or `DROP`. Where selected values nest, the inner one is changed first.
    `target` may be the path of `source`. `missing_ok` may be a set of the paths, `default` is as
    for `dump`, and the other options are as for `items`.

    Holds a small window and the value under way. Raises what `items` and `dump` raise, and what a
    function does; a path given as `target` is then left as it was. For such a target, what would
    be a PathWarning is PathNotFound, since a mistyped path could leave a secret in or drop all.
    """
    if not isinstance(changes, Mapping):
        raise TypeError("changes are given by path, as in {'$.items[*]': change}")
    for path, change in changes.items():
        if change is not DROP and not callable(change):
            raise TypeError(f"the change for {path} must be sp.DROP or a function of the old value")
    if unknown := options.keys() - RewriteOptions.__annotations__.keys():
        raise TypeError(f"rewrite() got an unexpected keyword argument {min(unknown)!r}")
    from streamparse._api.rewrite.splicing import Splicer

    access, parse_float = take_access(options), options.pop("parse_float", None)
    queries = tuple(Query(path, path, parse_path(path), Raw, is_decoded=True) for path in changes)
    is_path = isinstance(target, str | os.PathLike)
    # Every repeat of a name must match, or dropping the last would bring back the one before.
    plan, settings = prepare(queries, Shape.MEMBERS, repeats=True, strict_paths=is_path, **options)
    reader, locator, text = Reader(plan, settings), Locator(source), Utf8Stream()
    changing = Changes(changes, parse_float, default, plan.multiple)

    def advance(part: bytes, *, final: bool = False) -> int:
        is_first = not text.name
        splicer.add(text.convert(part, final=final))
        if is_first and text.name == "utf-8-sig":
            splicer.skip(len(codecs.BOM_UTF8))  # The reader counts it as white space.
        try:
            matches = list(chain.from_iterable(reader.batches()))
        except ParseError as error:
            locator.explain(error)
            raise
        splicer.apply(matches)
        splicer.copy_to(reader.settled)
        return sum(1 + len(getattr(each, "values", ())) // _MEMBERS_TO_A_MATCH for each in matches)

    storage_options = access.get("storage_options")
    with (
        open_target(target, made_from=source, storage_options=storage_options) as file,
        closing(chunks(source, **access)) as stream,
    ):
        splicer = Splicer(changing, file.write)
        step = _SMALLEST_STEP
        for chunk in stream:
            while chunk:
                part, chunk = chunk[:step], chunk[step:]
                reader.add(part)
                roomy = len(part) * _MATCHES_IN_A_STEP // max(advance(part), 1)
                step = max(min(roomy, 2 * step, _LARGEST_STEP), _SMALLEST_STEP)
        reader.end()
        advance(b"", final=True)
        splicer.finish()
