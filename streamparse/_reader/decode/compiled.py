"""Running what the compiler made: one call of msgspec, and one loop."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from streamparse._reader.decode import fields
from streamparse._reader.decode.compiler import ARGUMENTS, Compiler
from streamparse._reader.decode.matches import Rows
from streamparse._reader.path.plan import Shape, State
from streamparse._reader.scan.positions import locate
from streamparse.errors import Location

if TYPE_CHECKING:
    from streamparse._reader.decode.matching import Matcher

# How msgspec refuses invalid JSON, a value that does not fit, and some valid JSON, such as NaN.
REFUSALS = (msgspec.DecodeError, UnicodeError, RecursionError)


class Run(Struct):
    """Members that lie side by side: in their container's brackets, or bare for documents."""

    data: bytes
    offset: int  # of `data[0]` in the stream
    path: Location  # of the container
    first_index: int = 0


class Compiled:
    """The fast way to match a run in a container of this `kind`; or with no kind, one value."""

    def __init__(self, state: State, kind: int | None) -> None:
        plan = self._plan = state.plan
        compiler = None
        if plan.shape is Shape.ROWS:
            from streamparse._reader.decode.rows import CannotJoin, RowCompiler

            with suppress(CannotJoin):
                compiler = RowCompiler(state, kind)
        self._finished = compiler.finished if compiler else None
        made = self._made = compiler or Compiler(state, kind)
        self.makes_containers = made.builds_records or plan.shape is not Shape.VALUES
        self.builds_everything = made.type is Any
        self.makes_models = any(goal and goal.codec.makes_models for goal in made.later)
        self._kind = kind
        self._decode = fields.run_decoder(kind, made.type, made.float_hook)
        self._deliver = made.code.function(ARGUMENTS, gathering=False)
        self._gather = made.code.function(ARGUMENTS, gathering=True) if made.later else None
        # Only the user's code may raise just anything. A fault of ours must not hide as slowness.
        self._failures = Exception if plan.runs_user_code else REFUSALS
        self._counter = None
        if plan.repeats and made.has_objects:
            self._counter = Compiler(state, kind, counts=True)
            self._count = self._counter.code.function(ARGUMENTS, gathering=True)

    def match(self, run: Run, matcher: "Matcher") -> int | None:
        """Add the matches to a new `matcher`, and count the members. None if that fails."""
        try:
            return self._match_repeats(run, matcher) if self._counter else self._match(run, matcher)
        except self._failures:
            return None

    def _match(self, run: Run, matcher: "Matcher") -> int:
        data: Any = bytearray(run.data) if None in self._made.later else run.data
        keys, values = self._decode(data, run.first_index)
        later: list[Any] = []
        if self._gather:
            later = [[] for _ in self._made.later]
            self._gather(keys, values, data, run.path, matcher, None, later)
            for number, goal in enumerate(self._made.later):
                if goal and goal.codec.finish_all:
                    later[number] = iter(goal.codec.finish_all(later[number]))
                else:
                    later[number] = map(run.offset.__add__, locate(later[number], data))
                    memoryview(data)[:] = run.data
        found = matcher.found if self._finished is None else []
        self._deliver(keys, values, data, run.path, matcher, found, later)
        if found and self._finished is not None:
            matcher.found.append(Rows(found, self._finished))
        return len(values)

    def _match_repeats(self, run: Run, matcher: "Matcher") -> int | None:
        """Decoding keeps only the last value of a repeated name, but a hook sees each of them."""
        assert self._counter
        seen: list[Any] = []

        def numbered(_: type, value: Any) -> int:
            seen.append(value)
            return len(seen)

        shape, counted = self._plan.shape, self._counter.type
        is_answer = shape in (Shape.VALUES, Shape.PAIRS)
        if is_answer and self._made.later:
            return None
        hook = (lambda _, value: seen.append(value)) if is_answer else numbered
        decode = fields.run_decoder(self._kind, counted, self._plan.parse_float, hook)
        keys, values = decode(run.data, run.first_index)
        if is_answer:  # For pairs, the hook is shown the names too.
            matcher.found += (
                seen if shape is Shape.VALUES else zip(seen[::2], seen[1::2], strict=True)
            )
            return len(values)
        kept: list[int] = []
        self._count(keys, values, run.data, run.path, None, None, [kept])
        # If a repeat has lost a match or moved one, the exact route must find them.
        return self._match(run, matcher) if kept == list(range(1, len(seen) + 1)) else None


def compiled_for(state: State, kind: int | None) -> Compiled:
    compiled: Compiled | None = state.compiled.get(kind)
    return compiled or state.compiled.setdefault(kind, Compiled(state, kind))
