"""Feeding a reader from a blocking source, and from each of many files in turn."""

from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

from msgspec.structs import replace

from streamparse._api.locating import Locator
from streamparse._api.results import Results
from streamparse._reader.decode.matches import Match
from streamparse._reader.options import DEFAULTS, ParserOptions, prepare
from streamparse._reader.parser import CurrentBatch, Reader
from streamparse._reader.path.plan import Plan, Query, Shape
from streamparse._reader.walk.probing import Doubts
from streamparse._reader.walk.settings import Settings
from streamparse._sources import Files, Source, chunks, never_blocks
from streamparse.errors import Error, ParseError

if TYPE_CHECKING:
    import requests

Batches: TypeAlias = Generator[list[Any], None, None]


class AccessOptions(TypedDict, total=False):
    session: "requests.Session | None"
    storage_options: Mapping[str, Any] | None


class ReadOptions(ParserOptions, AccessOptions, total=False):
    pass


READ_DEFAULTS: ReadOptions = {**DEFAULTS, "session": None, "storage_options": None}


def take_access(options: Any) -> AccessOptions:
    """Take the options that are the source's out of those that are the reader's."""
    return {n: options.pop(n) for n in AccessOptions.__annotations__ if n in options}  # type: ignore[return-value]


def read(
    source: Source,
    queries: tuple[Query, ...],
    shape: Shape,
    options: Any,
    then: Callable[[Batches], Batches] | None = None,
) -> Results[Any]:
    """The matches in a source. The batches of each of its files go through `then`."""
    access = take_access(options) if options else {}
    plan, settings = prepare(queries, shape, **options)
    current: CurrentBatch[Any] = CurrentBatch()
    if isinstance(source, Files):
        read_one = partial(_read_one, plan, access, then)
        return Results.of(_each_file(source, settings, read_one, current), current)
    return Results.of(_read_one(plan, access, then, source, settings), current)


def _read_one(
    plan: Plan,
    access: AccessOptions,
    then: Callable[[Batches], Batches] | None,
    source: Source,
    settings: Settings,
) -> Batches:
    batches = feed(Reader(plan, settings), source, access)
    return then(batches) if then else batches


def feed(reader: Reader, source: Source, access: AccessOptions) -> Batches:
    """The batches that a new reader finds in a source. A ParseError gets its line and column."""
    reader.never_blocks = never_blocks(source)
    on_error = reader.settings.on_error
    # Only an open file can begin elsewhere than at its start, which must be noted now.
    locator = Locator(source) if on_error or hasattr(source, "tell") else None
    if locator and on_error:
        reader.settings = replace(reader.settings, on_error=partial(_report, locator, on_error))
    stream = chunks(source, **access)
    try:
        try:
            for chunk in stream:
                if reader.add(chunk):
                    while batch := reader.next_batch():
                        yield batch
                        del batch
                    if reader.done:
                        return
        except Exception:
            reader.interrupt()
            yield from reader.batches()  # Which raises again if the fault was the reader's.
            if not reader.done:
                raise
        reader.end()
        while batch := reader.next_batch():
            yield batch
    except ParseError as error:
        if error.lineno is None:
            (locator or Locator(source)).explain(error)
        raise
    finally:
        stream.close()
        if locator:
            locator.close()


def _report(locator: Locator, on_error: Callable[[Any], object], error: Exception) -> None:
    if isinstance(error, ParseError):
        error._locate = locator.position
    on_error(error)


def _each_file(
    files: Files,
    settings: Settings,
    read_one: Callable[[Source, Settings], Batches],
    current: CurrentBatch[Any],
) -> Batches:
    on_error = settings.on_error
    doubts: Doubts | None = None
    is_reporting = False  # What `on_error` itself raises is not given back to it.

    def report(error: Any) -> None:
        nonlocal is_reporting
        assert on_error
        error.file, is_reporting = current.file, True
        on_error(error)
        is_reporting = False

    def note_doubts(latest: Doubts) -> None:
        """A name is mistyped only if no file has it."""
        nonlocal doubts
        earlier = latest if doubts is None else doubts
        doubts = {each: earlier[each] or latest[each] for each in earlier if each in latest}

    for_each = replace(settings, on_error=on_error and report, on_doubts=note_doubts)
    with closing(iter(files)) as each_file:
        for file in each_file:
            current.file = file.name
            try:
                with closing(read_one(file, for_each)) as batches:
                    for batch in batches:
                        for match in batch if type(batch[0]) is Match else ():
                            match.file = file.name
                        yield batch
            except (Error, OSError) as error:
                if is_reporting:
                    raise
                error.file = file.name  # type: ignore[union-attr]
                if not isinstance(error, Error):
                    error.add_note(f"while reading {file.name}")
                if on_error is None:
                    raise
                on_error(error)
    settings.on_doubts(doubts or {})
