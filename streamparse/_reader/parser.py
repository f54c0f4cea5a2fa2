"""The reader as its callers see it: chunks in, batches of matches out."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, Generic, TypeAlias, TypedDict, TypeVar, Unpack

from streamparse._reader.decode.codec import ParseFloat
from streamparse._reader.decode.matching import Match
from streamparse._reader.decode.small import SMALL_SIZE, match_small
from streamparse._reader.path.parsing import parse_path
from streamparse._reader.path.plan import Plan, Query, Shape
from streamparse._reader.scan.window import Window, keep_heap
from streamparse._reader.walk.walker import Settings, Steps, Walker
from streamparse.errors import ParseError, ValidationError

T = TypeVar("T")

Paths: TypeAlias = Mapping[str, str | tuple[str, Any]]
"""For each name, a path, or a path and the type of what it selects."""


class ParserOptions(TypedDict, total=False):
    multiple: bool
    missing_ok: bool | Collection[str]
    strict_paths: bool
    stop_early: bool
    parse_float: ParseFloat
    max_item_size: int
    on_error: Callable[[ParseError | ValidationError], object] | None


class Reader:
    """Joins a window to a walker. A fault, once raised, is raised by every later call."""

    def __init__(self, plan: Plan, settings: Settings) -> None:
        self.done = False
        self.closed = False
        self.may_read_ahead = False
        self._plan, self._settings = plan, settings
        self._small = b""  # a whole document that was read without a walk
        self._found: list[Any] | None = None
        self._steps: Steps | None = None
        self._fault: BaseException | None = None

    @cached_property
    def window(self) -> Window:
        """The window, once a walk has begun."""
        if self.may_read_ahead:
            keep_heap()  # Now, while its block adds to no others.
        window = Window()
        window.may_read_ahead = self.may_read_ahead
        walker = Walker(self._plan, self._settings, window)
        if self._small:
            window.base = window.text.skip(self._small)
        self._steps = walker.end_of_input() if self._small else walker.walk()
        return window

    def add(self, chunk: bytes) -> None:
        if self._steps is None and not self._small:
            if len(chunk) <= min(SMALL_SIZE, self._settings.max_item_size):
                self._found = match_small(self._plan, chunk)
            if self._found:
                self._small = chunk
                return
        if not self.done and not self._fault:
            self.window.add(chunk)

    def end(self) -> None:
        self.closed = True
        if self._steps or not self._small:
            self.window.closed = True

    def next_batch(self) -> list[Any] | None:
        """The next matches, or None until another chunk is added."""
        if self._found:
            found, self._found = self._found, None
            return found
        if self._fault:
            raise self._fault
        if self._steps is None:
            self.done = bool(self._small) and (self.closed or self._settings.stop_early)
            return None
        try:
            return next(self._steps)
        except StopIteration:
            self.done = True
            return None
        except BaseException as fault:
            self._fault = fault
            raise

    def batches(self) -> Iterator[list[Any]]:
        return iter(self.next_batch, None)


@lru_cache(maxsize=256)
def plan_for(
    queries: tuple[Query, ...], shape: Shape, multiple: bool, parse_float: ParseFloat
) -> Plan:
    return Plan(queries, shape, multiple, parse_float)


def open_reader(
    queries: tuple[Query, ...],
    shape: Shape,
    *,
    multiple: bool = False,
    parse_float: ParseFloat = None,
    **settings: Any,
) -> Reader:
    """A reader for these queries. Raises PathError or TypeError before anything is read."""
    if settings:
        _check_settings(settings, queries)
    return Reader(plan_for(queries, shape, multiple, parse_float), Settings(**settings))


def _check_settings(settings: dict[str, Any], queries: tuple[Query, ...]) -> None:
    names = settings.get("missing_ok", False)
    if not isinstance(names, bool) and (
        isinstance(names, str)
        or not isinstance(names, Collection)
        or not set(names) <= {query.name for query in queries}
    ):
        raise TypeError(f"missing_ok is True or a set of the paths' names, not {names!r}")
    size = settings.get("max_item_size", 1)
    if not isinstance(size, int) or size < 1:
        raise TypeError(f"max_item_size is a positive number of bytes, not {size!r}")
    on_error = settings.get("on_error")
    if on_error is not None and not callable(on_error):
        raise TypeError(f"on_error is a function that takes the error, not {on_error!r}")


def queries_for(paths: Paths) -> tuple[Query, ...]:
    if not isinstance(paths, Mapping):
        raise TypeError("paths are given by name, as in {'pod': '$.items[*]'}")
    queries = []
    for name, entry in paths.items():
        match entry:
            case str(path):
                queries.append(Query(name, path, parse_path(path)))
            case (str(path), wanted):
                queries.append(Query(name, path, parse_path(path), wanted))
            case _:
                raise TypeError(f"{name!r} needs a path, or a path and a type, not {entry!r}")
    return tuple(queries)


class CurrentBatch(Generic[T]):
    """The batch whose items are being taken one by one."""

    rest: Iterator[T] = iter(())

    def begin(self, batch: list[T]) -> Iterator[T]:
        self.rest = iter(batch)
        return self.rest


class Parser:
    """Finds the matches of several paths in chunks that the caller pushes. It does no I/O.

    It takes the paths and options of `select`, and holds a small window and the item under way.
    """

    def __init__(self, paths: Paths, **options: Unpack[ParserOptions]) -> None:
        self._reader = open_reader(queries_for(paths), Shape.MATCHES, **options)
        self._current: CurrentBatch[Match] = CurrentBatch()

    @property
    def done(self) -> bool:
        """Whether all is delivered: after `close`, or once `stop_early` finds no path can match."""
        return self._reader.done

    @property
    def settled(self) -> int:
        """The offset before which no further match begins, once the last `feed` is drained."""
        return self._reader.window.base + self._reader.window.pos

    def feed(self, chunk: bytes | bytearray | memoryview | str) -> Iterator[Match]:
        """Yield the matches that this chunk completes, then raise any fault.

        Matches that are not taken now come from the next call.
        """
        if self._reader.closed:
            raise ValueError("the parser is closed")
        if isinstance(chunk, str):
            chunk = chunk.encode("utf-8", "surrogatepass")
        self._reader.add(chunk if type(chunk) is bytes else bytes(memoryview(chunk)))
        return self._matches()

    def close(self) -> Iterator[Match]:
        """End the input: yield the last matches, then raise any fault, such as TruncatedError."""
        self._reader.end()
        matches = self._matches()
        # Start now, so that a caller who expects no more matches still hears of a fault.
        for match in matches:
            return chain((match,), matches)
        return matches

    def _matches(self) -> Iterator[Match]:
        later = map(self._current.begin, self._reader.batches())
        return chain(self._current.rest, chain.from_iterable(later))
