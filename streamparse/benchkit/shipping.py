"""Pickling for a child process: by name what it can import, and by value what it cannot."""

import io
import sys
from pathlib import Path
from types import FunctionType
from typing import Any

import msgspec

from streamparse._support.extras import needs_extra

with needs_extra("bench"):
    import cloudpickle  # type: ignore[import-untyped]


def ship(value: Any) -> bytes:
    """Pickle `value`, with any lambdas, closures and definitions of a script or a test module."""
    buffer = io.BytesIO()
    pickler = _Pickler(buffer)
    try:
        pickler.dump(value)
    except TypeError as error:
        error.add_note("It is measured in a new process: pass a path or URL, not an open object.")
        raise
    finally:
        for module in pickler.sent_by_value:
            cloudpickle.unregister_pickle_by_value(module)
    return buffer.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sent_by_value: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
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


def _is_off_path(name: str) -> bool:
    """Whether pytest loaded this module from a file that `import name` would not find."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec is None or type(spec.loader).__name__ != "AssertionRewritingHook":
        return False
    # pytest also loads the packages of its plugins, which an editable install keeps off the path.
    if name.partition(".")[0] == "streamparse":
        return False
    module = Path(spec.origin).resolve().with_suffix("")
    places = (Path(folder, *name.split(".")).resolve() for folder in sys.path)
    return not any(module in (place, place / "__init__") for place in places)
