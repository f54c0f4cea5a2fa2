"""Changing some values of a document, and copying the rest."""

import codecs
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from msgspec import Raw

from streamparse._api.rewrite.changes import DROP, Change, Changes
from streamparse._api.rewrite.splicing import Splicer
from streamparse._reader.decode.codec import ParseFloat
from streamparse._reader.parser import Reader, queries_for
from streamparse._reader.path.plan import Plan, Shape
from streamparse._reader.scan.encoding import Utf8Stream
from streamparse._reader.walk.walker import Settings
from streamparse._sources import Source, chunks
from streamparse._writer import Target, open_target

if TYPE_CHECKING:
    import requests

__all__ = ["DROP", "rewrite"]

# A match takes 300 bytes and the garbage collector's time, so dense input is read in smaller steps.
_MATCHES_IN_A_STEP = 512
_SMALLEST_STEP = 4 * 1024
_LARGEST_STEP = 64 * 1024


def rewrite(
    source: Source,
    target: Target,
    changes: Mapping[str, Change],
    *,
    multiple: bool = False,
    missing_ok: bool | Collection[str] = False,
    parse_float: ParseFloat = None,
    max_item_size: int = Settings().max_item_size,
    default: Callable[[Any], Any] | None = None,
    session: "requests.Session | None" = None,
) -> None:
    """Copy `source` to `target` as UTF-8, changing the values that some paths select.

    `changes` maps each JSONPath to `DROP`, or to a function that takes a selected value and
    returns its replacement or `DROP`. Where selected values nest, the inner one is changed first.
    `target` may be the path of `source`. `missing_ok` may be a set of the paths, `default` is as
    for `dump`, and the other options are as for `items`.

    Holds a small window and the value under way. Raises what `items` and `dump` raise, and what a
    function does; a path given as `target` is then left as it was.
    """
    if not isinstance(changes, Mapping):
        raise TypeError("changes are given by path, as in {'$.items[*]': change}")
    for path, change in changes.items():
        if change is not DROP and not callable(change):
            raise TypeError(f"the change for {path} must be sp.DROP or a function of the old value")
    plan = _plan_for(tuple(changes), multiple)
    reader = Reader(plan, Settings(missing_ok=missing_ok, max_item_size=max_item_size))
    changing = Changes(changes, parse_float, default, multiple)

    with open_target(target) as file, closing(chunks(source, session=session)) as stream:
        splicer = Splicer(changing, file.write)
        text = Utf8Stream()
        step = _SMALLEST_STEP

        def advance(piece: bytes, *, final: bool = False) -> int:
            is_first = not text.name
            splicer.add(text.convert(piece, final=final))
            if is_first and text.name == "utf-8-sig":
                splicer.skip(len(codecs.BOM_UTF8))  # The reader counts it as white space.
            matches = list(chain.from_iterable(reader.batches()))
            splicer.apply(matches)
            splicer.copy_to(reader.window.base + reader.window.pos)
            return len(matches)

        for chunk in stream:
            while chunk:
                piece, chunk = chunk[:step], chunk[step:]
                reader.add(piece)
                roomy = len(piece) * _MATCHES_IN_A_STEP // max(advance(piece), 1)
                step = max(min(roomy, 2 * step, _LARGEST_STEP), _SMALLEST_STEP)
        reader.end()
        advance(b"", final=True)
        splicer.finish()


@lru_cache(maxsize=64)
def _plan_for(paths: tuple[str, ...], multiple: bool) -> Plan:
    queries = queries_for({path: (path, Raw) for path in paths})
    # Every repeat of a name must match, or dropping the last would bring back the one before.
    return Plan(queries, Shape.MATCHES, multiple, repeats=True)
