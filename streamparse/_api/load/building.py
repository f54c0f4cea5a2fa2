"""The one pass over the source: from the reader's outline to views and plain values."""

import json
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from typing import Any

from streamparse._api.feeding import feed
from streamparse._api.load.cache import LOCK, Cache
from streamparse._api.load.files import Copy, InPlace
from streamparse._api.load.runs import Run
from streamparse._api.load.sizes import SIZES, Sizes
from streamparse._api.load.views import make_view
from streamparse._api.loads import loads
from streamparse._api.locating import Locator
from streamparse._reader.decode.codec import ParseFloat
from streamparse._reader.decode.matches import End, Members
from streamparse._reader.outline import outline_reader
from streamparse._reader.scan.encoding import Utf8Stream
from streamparse._reader.scan.grammar import OPEN_ARRAY, OPEN_OBJECT, SPACES
from streamparse._sources import Source, chunks, never_blocks
from streamparse.errors import ParseError


def build(source: Source, parse_float: ParseFloat, copy: bool, sizes: Sizes = SIZES) -> Any:
    locator = Locator(source) if never_blocks(source) else None
    try:
        with ExitStack() as files:  # They are closed here, unless views need them.
            in_place = None if copy else files.enter_context(closing(InPlace(source)))
            with closing(in_place.chunks() if in_place else chunks(source)) as rest:
                start, is_all = _take(rest, sizes.small_document)
                if is_all:
                    return loads(b"".join(start), parse_float=parse_float)
                text = in_place or files.enter_context(closing(Copy()))
                builder = _Builder(Cache(text, parse_float, sizes), sizes)
                for batch in feed(outline_reader(sizes.large), _copying(start, rest, text), {}):
                    for event in batch:
                        builder.add(event)
            files.pop_all()
            return builder.root
    except ParseError as error:
        if locator:
            locator.explain(error)
        raise


def _take(source: Iterator[bytes], size: int) -> tuple[deque[bytes], bool]:
    """The chunks of the first `size` bytes, and whether there are fewer than that."""
    start: deque[bytes] = deque()
    for chunk in source:
        start.append(chunk)
        size -= len(chunk)
        if size <= 0:
            break
    return start, size > 0


def _copying(
    start: deque[bytes], rest: Iterable[bytes], text: Copy | InPlace
) -> Generator[bytes, None, None]:
    stream = Utf8Stream()
    for chunk in chain((start.popleft() for _ in range(len(start))), rest):
        text.add(stream.convert(chunk))
        yield chunk
    text.add(stream.convert(b"", final=True))


class _Builder:
    """Gathers the runs of each container that the reader has entered, until it ends."""

    def __init__(self, cache: Cache, sizes: Sizes) -> None:
        self.root: Any = None
        self._cache, self._sizes = cache, sizes
        self._budget = sizes.plain_budget
        self._open: dict[int, list[Run]] = {}  # by depth

    def add(self, event: Members | End) -> None:
        if isinstance(event, Members):
            self._add_members(event)
            return
        is_container = event.first_byte in (OPEN_ARRAY, OPEN_OBJECT)
        if not event.path:
            run = Run(False, event.offset, event.size, 1)
            self.root = self._container(event) if is_container else self._decode(run)[0]
            return
        key = event.path[-1]
        if is_container:
            run = Run.holding(isinstance(key, str), key, self._container(event))
        else:
            run = _run_of_one(key, event.offset, event.size)
        self._open.setdefault(len(event.path) - 1, []).append(run)

    def _add_members(self, members: Members) -> None:
        data, count = members.data, len(members.values)
        if count == 1:  # The reader may have put its text together, and only the value is in place.
            size = len(members.values[0])
            end = members.offset + len(data[:-1].rstrip(SPACES))
            run = _run_of_one(members.keys[0], end - size, size)
        else:
            run = Run(data[0] == OPEN_OBJECT, members.offset + 1, len(data) - 2, count)
        runs = self._open.setdefault(len(members.path), [])
        # A source with tiny chunks gives tiny runs, and each run costs memory.
        if runs and 0 < (last := runs[-1]).size < self._sizes.run // 2:
            joined_size = run.offset + run.size - last.offset
            if joined_size <= self._sizes.run * 4:
                last.size, last.count = joined_size, last.count + count
                return
        runs.append(run)

    def _container(self, end: End) -> Any:
        """A view; or a real dict or list, if it has little besides other large containers."""
        runs = self._open.pop(len(end.path), [])
        is_object = end.first_byte == OPEN_OBJECT
        size = sum(run.size for run in runs)
        # The root ends last, but is what programs most often change, and a few bytes are no load.
        is_free = size <= (self._sizes.large // 256 if end.path else self._sizes.large)
        if not is_free:
            if size > min(self._budget, self._sizes.large):
                return make_view(is_object, runs, self._cache)
            self._budget -= size
        if is_object:
            return {name: value for run in runs for name, value in self._decode(run).items()}
        return [value for run in runs for value in self._decode(run)]

    def _decode(self, run: Run) -> Any:
        with LOCK:
            return self._cache.peek(run)


def _run_of_one(key: str | int, offset: int, size: int) -> Run:
    """For the value that lies there, and whose name or index is `key`."""
    if isinstance(key, int):
        return Run(False, offset, size, 1)
    name = json.dumps(key, ensure_ascii=False).encode("utf-8", "surrogatepass")
    return Run(True, offset, size, 1, name + b":")
