"""What a test or script has changed in imported modules, so that a child can do the same.

A child imports everything afresh. Without this it would measure other code than the caller sees,
and call the real service in place of a fake one.
"""

import gc
import inspect
import os
import pickle
import re
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import PurePath
from types import FunctionType, ModuleType
from typing import Any

from streamparse.benchkit.errors import CannotPatch
from streamparse.benchkit.jobs import Job
from streamparse.benchkit.probes import Patch
from streamparse.benchkit.shipping import goes_by_value, is_test_module, ship, travels_with

_INSTALLED = (
    *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib")),
    site.getusersitepackages(),
    str(PurePath(__file__).parents[1]) + os.sep,
)
_NAMED = (ModuleType, type, FunctionType)
# A longer string is data, not a setting, and would count in the child's memory.
_LONGEST_SETTING = 4096
_ABSENT = object()


def current_patches(jobs: Sequence[Job]) -> list[Patch]:
    """Raises `CannotPatch` if one of them cannot be repeated in the process of `jobs`."""
    patches = list(_assigned_globals())
    for target, key, is_item in (*_monkeypatches(), *_mock_patches()):
        module = sys.modules.get(target.get("__name__", "")) if type(target) is dict else None
        if module and vars(module) is target:
            target, is_item = module, False
        if target is os.environ or _home_of(target).startswith("_pytest"):
            continue  # The child inherits the one, and has no use for the other.
        if target is sys.modules:
            raise _refusal(f"sys.modules[{key!r}]", "a new process has its own modules")
        if isinstance(target, _NAMED) and goes_by_value(_home_of(target)):
            continue
        if place := _place_of(target):
            patches.append(_patch(place, target, key, is_item))
        elif not travels_with(jobs, target):
            what = f"{key!r} of a {type(target).__name__} object"
            raise _refusal(what, "the object is neither an argument nor a module's global")
    return patches


def _monkeypatches() -> Iterator[tuple[Any, Any, bool]]:
    for patcher in _instances("_pytest.monkeypatch", "MonkeyPatch"):
        yield from ((target, name, False) for target, name, _ in patcher._setattr)
        yield from ((target, key, True) for target, key, _ in patcher._setitem)


def _mock_patches() -> Iterator[tuple[Any, Any, bool]]:
    for library in ("unittest.mock", "mock.mock"):
        for patcher in _instances(library, "_patch"):
            if hasattr(patcher, "temp_original"):  # It has this only while it is in force.
                yield patcher.target, patcher.attribute, False
        for patcher in _instances(library, "_patch_dict"):
            if (was := patcher._original) is not None:
                now = patcher.in_dict
                for key in {*was, *now}:
                    if was.get(key, _ABSENT) is not now.get(key, _ABSENT):
                        yield now, key, True


def _instances(module: str, name: str) -> list[Any]:
    kind = getattr(sys.modules.get(module), name, None)
    return [each for each in gc.get_referrers(kind) if type(each) is kind] if kind else []


def _home_of(target: Any) -> str:
    if isinstance(target, ModuleType):
        return target.__name__
    return str((target if isinstance(target, _NAMED) else type(target)).__module__)


def _place_of(target: Any) -> tuple[Any, ...] | None:
    """A module that the child can import, and the attributes or keys that lead to `target`."""
    if isinstance(target, ModuleType):
        return (target.__name__,)
    if isinstance(target, type | FunctionType) and "<locals>" not in target.__qualname__:
        return (target.__module__, *target.__qualname__.split("."))
    module_globals = [
        ((name, key), value)
        for name, module in _imported_modules()
        for key, value in list(vars(module).items())
        if not key.startswith("__")
    ]
    their_parts = (
        ((*place, key), value) for place, owner in module_globals for key, value in _parts(owner)
    )
    return next((p for p, value in chain(module_globals, their_parts) if value is target), None)


def _imported_modules() -> Iterator[tuple[str, ModuleType]]:
    for name, module in list(sys.modules.items()):
        if type(module) is ModuleType and not goes_by_value(module.__name__):
            yield name, module


def _parts(owner: Any) -> list[tuple[Any, Any]]:
    """A dict's items or an object's attributes, found without running the code of a lazy proxy."""
    if type(owner) is dict:
        return list(owner.items())
    try:
        return list(object.__getattribute__(owner, "__dict__").items())
    except (AttributeError, TypeError):
        return []


def _patch(place: tuple[str, ...], target: Any, key: Any, is_item: bool) -> Patch:
    value = target.get(key, _ABSENT) if is_item else inspect.getattr_static(target, key, _ABSENT)
    spelt = ".".join(map(str, place)) + (f"[{key!r}]" if is_item else f".{key}")
    # Sent by name, a wrapper that has taken the original's name would arrive as the original.
    name = f"{getattr(value, '__module__', None) or place[0]}.{getattr(value, '__qualname__', '')}"
    try:
        pickled = None if value is _ABSENT else ship(value, by_value=name == spelt)
        return Patch(place, key, is_item, pickled)
    except (TypeError, pickle.PicklingError) as error:
        raise _refusal(spelt, str(error)) from None


def _refusal(what: str, why: str) -> CannotPatch:
    return CannotPatch(
        f"{what} is patched, and the measured process cannot be given that patch: {why}. "
        "Patch it inside the measured function, or with a plain value or function."
    )


def _assigned_globals() -> Iterator[Patch]:
    """The settings of the project's own modules, and what the test put into any module.

    Nothing records `module.URL = ...`, so all the settings are sent, changed or not.
    """
    for name, module in _imported_modules():
        file = vars(module).get("__file__") or ""
        in_project = file.endswith(".py") and not file.startswith(_INSTALLED)
        for key, value in list(vars(module).items()):
            is_setting = in_project and _is_setting(value) and key not in _own_state(file)
            if not key.startswith("__") and (is_setting or _is_stand_in(value, name)):
                yield _patch((name,), module, key, False)._replace(if_imported=True)


def _is_setting(value: Any) -> bool:
    if type(value) in (str, bytes):
        return len(value) <= _LONGEST_SETTING
    return type(value) in (int, float, bool, type(None)) or issubclass(type(value), PurePath)


def _is_stand_in(value: Any, module: str) -> bool:
    """Whether `value` is a function from a test or the script, which `module` cannot have made."""
    if type(value) is not FunctionType or value.__code__.co_filename.startswith(_INSTALLED):
        return False
    home = value.__globals__.get("__name__", "")
    return home != module and (home == "__main__" or is_test_module(home))


@cache
def _own_state(file: str) -> frozenset[str]:
    """The names that a module rebinds itself. Half of such state, as a `ready` flag, would harm."""
    with open(file, encoding="utf-8", errors="replace") as source:
        statements = re.findall(r"^\s*global (.+)", source.read(), re.MULTILINE)
    return frozenset(re.findall(r"\w+", " ".join(statements)))
