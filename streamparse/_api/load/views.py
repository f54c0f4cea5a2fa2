"""What stands for a large dict or list.

A view claims to be one through `__class__`, and must not be a subclass: C code would read the
empty container underneath, and write `{}` without a word.
"""

import operator
import sys
from collections.abc import (
    Callable,
    ItemsView,
    Iterator,
    KeysView,
    Mapping,
    Sequence,
    ValuesView,
)
from itertools import chain, islice
from types import FrameType
from typing import Any, NoReturn, SupportsIndex

from streamparse._api.load.cache import LOCK, Cache
from streamparse._api.load.names import Members, NameIndex, names_in
from streamparse._api.load.runs import Run

_MISSING: Any = object()
_STEPS_BEFORE_WHOLE_RUNS = 8
_ADVICE = "write it with json.dump or streamparse.dump, or use copy.deepcopy of it"


class _View:
    __slots__ = ("__weakref__", "_cache", "_latest", "_steps")
    __hash__ = None  # type: ignore[assignment]
    __class__: Any = property(lambda self: self._claimed_class)
    _plain: type
    _claimed_class: type

    def __init_subclass__(cls) -> None:
        # Code that refuses a view, such as `json.dumps`, prints the name of one of these classes.
        plain = cls._plain
        cls.__name__ = f"{plain.__name__} view from streamparse.load ({_ADVICE})"
        cls._claimed_class = type(cls.__name__, (plain,), {"__new__": cls.__new__, "_plain": plain})

    def __new__(cls, *args: Any, **names: Any) -> Any:
        """`type(value)(members)` is how code such as `dataclasses.asdict` makes a new container."""
        return cls._plain(*args, **names)

    def _begin(self, runs: list[Run], cache: Cache) -> None:
        self._cache = cache
        self._latest = 0  # the position that was last looked up
        self._steps = 0  # how many lookups in a row were next to the one before

    @property
    def _members(self) -> Members:
        raise NotImplementedError

    def __len__(self) -> int:
        return self._members.count

    def __repr__(self) -> str:
        return f"<{self._plain.__name__} view from streamparse.load>"

    def __str__(self) -> NoReturn:
        # With `default=str`, a short text would be written in place of the data.
        raise TypeError(f"str cannot be taken of a {type(self).__name__}")

    def close(self) -> None:
        """Remove the document's temporary files now. None of its views can be read afterwards."""
        with LOCK:
            self._cache.close()

    def _each_run(self, read: Callable[[Run], Any], *, backwards: bool = False) -> Iterator[Any]:
        def read_locked(run: Run) -> Any:
            with LOCK:
                return read(run)

        runs = self._members.runs
        return map(read_locked, reversed(runs) if backwards else runs)

    def _streamparse_runs(self) -> Iterator[Any]:
        """The members in small real dicts or lists, which are only to be read. `dump` uses it."""
        return self._each_run(self._cache.peek)

    def _holder(self, members: Members, position: int) -> tuple[Any, int]:
        """A container that has the member, and its index in its run. `LOCK` must be held."""
        run, index = members.locate(position)
        step = position - self._latest
        if step:
            self._steps = self._steps + 1 if step in (1, -1) else 0
            self._latest = position
        if self._steps > _STEPS_BEFORE_WHOLE_RUNS:
            return self._cache.whole(run), index
        return self._cache.single(run, index), index

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        plain = self._plain.__name__
        raise TypeError(
            f"this {plain} is a view from streamparse.load, so members cannot be added, removed or "
            f"reordered: take {plain}(view) first, or change the file with streamparse.rewrite"
        )


class ArrayView(_View, Sequence[Any]):
    """A large JSON array, which acts as a list."""

    __slots__ = ("_members",)
    _plain = list
    _members: Members

    def _begin(self, runs: list[Run], cache: Cache) -> None:
        super()._begin(runs, cache)
        self._members = Members(runs)

    def __getitem__(self, index: Any) -> Any:
        if type(index) is slice:
            return self._slice(range(*index.indices(len(self))))
        with LOCK:
            holder, at = self._holder(self._members, self._position(index))
            return holder[at]

    def _slice(self, positions: range) -> list[Any]:
        if positions.step != 1 or len(positions) <= _STEPS_BEFORE_WHOLE_RUNS:
            return [self[position] for position in positions]
        found: list[Any] = []
        while wanted := len(positions) - len(found):
            run, first = self._members.locate(positions[len(found)])
            with LOCK:
                found += self._cache.whole(run)[first : first + wanted]
        return found

    def __setitem__(self, index: Any, value: Any) -> None:
        if type(index) is slice:
            self._refuse()
        with LOCK:
            holder, at = self._holder(self._members, self._position(index))
            holder[at] = value

    def _position(self, index: Any) -> int:
        if type(index) is not int:
            if not isinstance(index, SupportsIndex):
                kind = type(index).__name__
                raise TypeError(f"list indices must be integers or slices, not {kind}")
            index = operator.index(index)
        count = self._members.count
        if not -count <= index < count:
            raise IndexError("list index out of range")
        return index % count  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._each_run(self._cache.whole))

    def __reversed__(self) -> Iterator[Any]:
        return chain.from_iterable(map(reversed, self._each_run(self._cache.whole, backwards=True)))

    def __contains__(self, value: object) -> bool:
        return any(value in members for members in self._streamparse_runs())

    def count(self, value: Any) -> int:
        return sum(members.count(value) for members in self._streamparse_runs())

    def index(self, value: Any, start: int = 0, stop: int = sys.maxsize) -> int:
        start, stop, _ = slice(start, stop).indices(len(self))
        members = chain.from_iterable(self._streamparse_runs())
        return start + operator.indexOf(islice(members, start, stop), value)

    def copy(self) -> list[Any]:
        return list(self)

    def __reduce_ex__(self, _: SupportsIndex) -> tuple[Any, ...]:
        return list, (), None, iter(self)

    def _compare(self, other: Any, compare: Callable[[Any, Any], Any]) -> Any:
        if not isinstance(other, list):
            return NotImplemented
        if compare is operator.eq and len(self) != len(other):
            return False
        if other is not self:
            members = chain.from_iterable(self._streamparse_runs())
            for ours, theirs in zip(members, other, strict=False):
                if not _is_same(ours, theirs):
                    return compare(ours, theirs)
        return compare(len(self), len(other))

    def __eq__(self, other: object) -> Any:
        return self._compare(other, operator.eq)

    def __lt__(self, other: object) -> Any:
        return self._compare(other, operator.lt)

    def __le__(self, other: object) -> Any:
        return self._compare(other, operator.le)

    def __gt__(self, other: object) -> Any:
        return self._compare(other, operator.gt)

    def __ge__(self, other: object) -> Any:
        return self._compare(other, operator.ge)

    def __add__(self, other: object) -> Any:
        return [*self, *other] if isinstance(other, list) else NotImplemented

    def __radd__(self, other: object) -> Any:
        # Python asks us first even for `other += self`, which must extend `other` where it is.
        if not isinstance(other, list) or _is_adding_in_place(sys._getframe(1)):
            return NotImplemented
        return [*other, *self]

    def __mul__(self, times: SupportsIndex) -> list[Any]:
        return list(self) * times

    __rmul__ = __mul__
    append = clear = extend = insert = pop = remove = reverse = sort = _View._refuse
    __delitem__ = __iadd__ = __imul__ = _View._refuse


class ObjectView(_View, Mapping[str, Any]):
    """A large JSON object, which acts as a dict."""

    __slots__ = ("_index", "_runs")
    _plain = dict

    def _begin(self, runs: list[Run], cache: Cache) -> None:
        super()._begin(runs, cache)
        self._runs = runs
        self._index: NameIndex | None = None

    def _indexed(self) -> NameIndex:
        """Even a loop needs the index, as a later member may replace the value of the first."""
        with LOCK:
            if self._index is None:
                self._index = NameIndex(self._runs, self._cache)
                self._runs = self._index.members.runs
            return self._index

    @property
    def _members(self) -> Members:
        return self._indexed().members

    def __bool__(self) -> bool:
        return bool(self._runs)

    def _find(self, name: object) -> dict[Any, Any] | None:
        """A dict that has this member, if there is one. `LOCK` must be held."""
        index = self._index or self._indexed()
        for position in index.candidates(name):
            holder: dict[Any, Any] = self._holder(index.members, position)[0]
            if name in holder:
                return holder
        return None

    def get(self, name: Any, default: Any = None, /) -> Any:
        with LOCK:
            found = self._find(name)
            return found[name] if found else default

    def __getitem__(self, name: Any) -> Any:
        with LOCK:
            if found := self._find(name):
                return found[name]
        raise KeyError(name)

    def __contains__(self, name: object) -> bool:
        with LOCK:
            return self._find(name) is not None

    def __setitem__(self, name: Any, value: Any) -> None:
        with LOCK:
            holder = self._find(name) or self._refuse()
            holder[name] = value

    def setdefault(self, name: Any, default: Any = None, /) -> Any:
        return self[name] if name in self else self._refuse()

    def pop(self, name: Any, default: Any = _MISSING, /) -> Any:
        if name in self:
            self._refuse()
        if default is _MISSING:
            raise KeyError(name)
        return default

    def update(self, other: Any = (), /, **more: Any) -> None:
        changes = dict(other, **more)
        if not all(name in self for name in changes):
            self._refuse()
        for name, value in changes.items():
            self[name] = value

    def __ior__(self, other: object) -> Any:
        self.update(other)
        return self

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._each_run(self._names))

    def __reversed__(self) -> Iterator[str]:
        return chain.from_iterable(map(reversed, self._each_run(self._names, backwards=True)))

    def _names(self, run: Run) -> list[str]:
        return names_in(run, self._cache)

    def _parts(self, part: Callable[[Any], Any], *, backwards: bool = False) -> Iterator[Any]:
        parts = map(part, self._each_run(self._cache.whole, backwards=backwards))
        return chain.from_iterable(map(reversed, parts) if backwards else parts)

    def keys(self) -> KeysView[str]:
        return _Keys(self)

    def values(self) -> ValuesView[Any]:
        return _Values(self)

    def items(self) -> ItemsView[str, Any]:
        return _Items(self)

    def copy(self) -> dict[str, Any]:
        return dict(self.items())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """numpy would take the view for a sequence, and `numpy.save` would keep only its names."""
        return sys.modules["numpy"].array(self.copy(), dtype)

    def __reduce_ex__(self, _: SupportsIndex) -> tuple[Any, ...]:
        return dict, (), None, None, iter(self.items())

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, dict):
            return NotImplemented
        pairs = chain.from_iterable(map(dict.items, self._streamparse_runs()))
        return other is self or (
            len(self) == len(other)
            and all(_is_same(value, other.get(name, _MISSING)) for name, value in pairs)
        )

    def __or__(self, other: object) -> Any:
        return (
            dict(chain(self.items(), other.items())) if isinstance(other, dict) else NotImplemented
        )

    def __ror__(self, other: object) -> Any:
        return other | self.copy() if isinstance(other, dict) else NotImplemented

    fromkeys = staticmethod(dict.fromkeys)
    __delitem__ = clear = popitem = _View._refuse


def make_view(is_object: bool, runs: list[Run], cache: Cache) -> ArrayView | ObjectView:
    view = object.__new__(ObjectView) if is_object else object.__new__(ArrayView)
    view._begin(runs, cache)
    return view


class _Keys(KeysView[str]):
    _mapping: ObjectView

    def __iter__(self) -> Iterator[str]:
        return iter(self._mapping)

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._mapping)

    def __repr__(self) -> str:
        return f"dict_keys({list(self)})"


class _Values(ValuesView[Any]):
    _mapping: ObjectView

    def __iter__(self) -> Iterator[Any]:
        return self._mapping._parts(dict.values)

    def __reversed__(self) -> Iterator[Any]:
        return self._mapping._parts(dict.values, backwards=True)

    def __contains__(self, value: object) -> bool:
        return value in iter(self)

    def __repr__(self) -> str:
        return f"dict_values({list(self)})"


class _Items(ItemsView[str, Any]):
    _mapping: ObjectView

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return self._mapping._parts(dict.items)

    def __reversed__(self) -> Iterator[tuple[str, Any]]:
        return self._mapping._parts(dict.items, backwards=True)

    def __contains__(self, pair: object) -> bool:
        return isinstance(pair, tuple) and len(pair) == 2 and super().__contains__(pair)

    def __repr__(self) -> str:
        return f"dict_items({list(self)})"


def _is_same(ours: Any, theirs: Any) -> Any:
    """As containers compare their members: a NaN equals itself."""
    return ours is theirs or ours == theirs


def _is_adding_in_place(frame: FrameType) -> bool:
    from dis import opmap

    code, at = frame.f_code.co_code, frame.f_lasti
    sample = compile("a += b", "", "exec").co_code
    operation = 2 * sample[::2].index(opmap["BINARY_OP"])
    return code[at : at + 2] == sample[operation : operation + 2]
