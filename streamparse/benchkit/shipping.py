"""Pickling for a child process: by name what it can import, and by value what it cannot."""

import io
import sys
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import msgspec

from streamparse._support.extras import needs_extra

with needs_extra("bench"):
    import cloudpickle  # type: ignore[import-untyped]


def ship(value: Any, *, by_value: bool = False) -> bytes:
    """Pickle `value`, with any lambdas, closures and definitions of a script or a test module.

    With `by_value`, it must be a function, and its code is sent even if its name would find it.
    """
    _dump(_renamed(value) if by_value else value, buffer := io.BytesIO())
    return buffer.getvalue()


def _renamed(function: Any) -> FunctionType:
    if not isinstance(function, FunctionType):
        raise TypeError(f"a {type(function).__name__} can be sent only by its name")
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__, copy.__qualname__ = function.__kwdefaults__, "<copy>"
    vars(copy).update(vars(function))
    return copy


def travels_with(value: Any, part: Any) -> bool:
    """Whether shipping `value` takes a copy of `part` along."""
    return id(part) in _dump(value, io.BytesIO()).memo.copy()


def _dump(value: Any, buffer: io.BytesIO) -> "_Pickler":
    pickler = _Pickler(buffer)
    try:
        pickler.dump(value)
    except TypeError as error:
        error.add_note("It is measured in a new process: pass a path or URL, not an open object.")
        raise
    finally:
        for module in pickler.sent_by_value:
            cloudpickle.unregister_pickle_by_value(module)
    return pickler


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sent_by_value: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if _is_mock(value):
            raise TypeError("a Mock records its calls in this process, and cannot go to another")
        name = value.__module__ if isinstance(value, type | FunctionType) else ""
        if _is_off_path(name) and name not in cloudpickle.list_registry_pickle_by_value():
            self.sent_by_value.append(sys.modules[name])
            cloudpickle.register_pickle_by_value(sys.modules[name])
        reduced = super().reducer_override(value)
        if reduced is not NotImplemented and isinstance(value, msgspec.StructMeta):
            # cloudpickle would rebuild it with no fields, and decoding would then skip everything.
            raise TypeError(
                f"the Struct {value.__qualname__} cannot be sent to a new process: "
                "define it at the top of a module that can be imported"
            )
        return reduced


def _is_mock(value: Any) -> bool:
    return any(kind.__name__ == "NonCallableMock" for kind in type(value).__mro__)


def goes_by_value(module: str) -> bool:
    """Whether a module's definitions are sent as they are now, and not imported by the child."""
    return module == "__main__" or _is_off_path(module)


def is_test_module(name: str) -> bool:
    """Whether pytest loaded this module."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec is None or type(spec.loader).__name__ != "AssertionRewritingHook":
        return False
    # pytest also loads the packages of its plugins, which an editable install keeps off the path.
    return name.partition(".")[0] != "streamparse"


def _is_off_path(name: str) -> bool:
    """Whether pytest loaded this module from a file that `import name` would not find."""
    if not is_test_module(name):
        return False
    return not _can_import(name, str(sys.modules[name].__file__), tuple(sys.path))


@cache  # It is asked of every test module before every pass.
def _can_import(name: str, file: str, path: tuple[str, ...]) -> bool:
    module = Path(file).resolve().with_suffix("")
    places = (Path(folder, *name.split(".")).resolve() for folder in path)
    return any(module in (place, place / "__init__") for place in places)
