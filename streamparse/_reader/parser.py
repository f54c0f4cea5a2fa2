"""The reader as its callers see it: chunks in, batches of matches out."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack

from streamparse._reader import sizes
from streamparse._reader.decode.matches import Match
from streamparse._reader.decode.small import match_small
from streamparse._reader.options import DEFAULTS, ParserOptions, Paths, prepare, queries_for
from streamparse._reader.path.plan import Plan, Shape
from streamparse._reader.walk.probing import bears_out
from streamparse._reader.walk.settings import Settings
from streamparse._support.signatures import shows_options

if TYPE_CHECKING:
    from streamparse._reader.scan.window import Window
    from streamparse._reader.walk.walker import Steps

T = TypeVar("T")


class Reader:
    """Joins a window to a walker. A fault, once raised, is raised by every later call."""

    # Until the first chunk, the caller may set this, and replace `settings`.
    never_blocks = False

    done = False
    closed = False
    _is_over = False  # as it is done, or has failed
    _small_size = 0  # of a whole document that was read without a walk
    _found: list[Any] | None = None  # in that document
    _window: "Window | None" = None
    _steps: "Steps | None" = None
    _fault: BaseException | None = None

    def __init__(self, plan: Plan, settings: Settings) -> None:
        self._plan, self.settings = plan, settings

    @property
    def settled(self) -> int:
        """The offset, in UTF-8, before which no further match or fault lies."""
        return self._window.offset if self._window else self._small_size

    def add(self, chunk: bytes) -> bool:
        """Add a chunk. False if it cannot have completed anything."""
        if self._window:
            return self._is_over or self._window.add(chunk)
        plan, settings = self._plan, self.settings
        most = min((settings.sizes or sizes.SIZES).small, settings.max_item_size)
        if not self._small_size and len(chunk) <= most:
            found = match_small(plan, chunk)
            if found is not None and bears_out(plan, settings.missing_ok, found, chunk):
                self._small_size, self._found = len(chunk), found
                settings.on_doubts({})
                return True
        return self._start_walk().add(chunk)

    def _start_walk(self) -> "Window":
        from streamparse._reader.scan.window import Window
        from streamparse._reader.walk.walker import Walker

        self._window = window = Window(
            self.settings.sizes or sizes.SIZES,
            never_blocks=self.never_blocks,
            start=self._small_size,
            is_utf8=bool(self._small_size),
        )
        walker_type = Walker
        if self._plan.multiple:
            from streamparse._reader.walk.documents import DocumentsWalker as walker_type
        walker = walker_type(self._plan, self.settings, window)
        self._steps = walker.end_of_input() if self._small_size else walker.walk()
        return window

    def end(self) -> None:
        self.closed = True
        if self._window or not self._small_size:
            (self._window or self._start_walk()).close()

    def interrupt(self) -> None:
        """The source has failed, so deliver what did arrive without waiting for more."""
        if self._window:
            self._window.stop_reading_ahead()

    def next_batch(self) -> list[Any] | None:
        """The next matches, or None until another chunk is added."""
        if self._found:
            found, self._found = self._found, None
            return found
        if self._fault:
            raise self._fault
        if self._steps is None:
            stops = self.settings.stop_early and not self.settings.checks_end
            self.done = bool(self._small_size) and (self.closed or stops)
            return None
        try:
            return next(self._steps)
        except StopIteration:
            self.done = self._is_over = True
            return None
        except BaseException as fault:
            self._fault, self._is_over = fault, True
            if self._window:
                self._window.abandon()
            raise

    def batches(self) -> Iterator[list[Any]]:
        return iter(self.next_batch, None)


class CurrentBatch(Generic[T]):
    """The batch whose items are being taken one by one, and the file that it is from."""

    rest: Iterator[T] = iter(())
    file: str | None = None

    def begin(self, batch: list[T]) -> Iterator[T]:
        self.rest = iter(batch)
        return self.rest


class Parser:
    """Finds the matches of several paths in chunks that the caller pushes. It does no I/O.

    It takes the paths and options of `select`, and holds a small window and the item under way.
    """

    @shows_options(ParserOptions, DEFAULTS)
    def __init__(self, paths: Paths, **options: Unpack[ParserOptions]) -> None:
        self._reader = Reader(*prepare(queries_for(paths), Shape.MATCHES, **options))
        self._current: CurrentBatch[Match] = CurrentBatch()

    @property
    def done(self) -> bool:
        """Whether all is delivered: after `close`, or once `stop_early` finds no path can match."""
        return self._reader.done

    @property
    def settled(self) -> int:
        """The offset before which no further match begins, once the last `feed` is drained."""
        return self._reader.settled

    def feed(self, chunk: bytes | bytearray | memoryview | str) -> Iterator[Match]:
        """Yield the matches that this chunk completes, then raise any fault.

        Matches that are not taken now come from the next call.
        """
        if self._reader.closed:
            raise ValueError("the parser is closed")
        if type(chunk) is not bytes:
            is_text = isinstance(chunk, str)
            chunk = chunk.encode("utf-8", "surrogatepass") if is_text else bytes(memoryview(chunk))  # type: ignore[union-attr, arg-type]
        # The walk waits only once all that it found has been taken.
        return self._matches() if self._reader.add(chunk) else self._current.rest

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
