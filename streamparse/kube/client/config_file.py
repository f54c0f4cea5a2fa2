"""One kubeconfig file: finding its entries, and saving new tokens in it."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Self, TypeVar

from streamparse._support.extras import needs_extra
from streamparse.kube.client.config_format import convert, decode, parse
from streamparse.kube.errors import ConfigError

with needs_extra("kube"):
    import yaml

T = TypeVar("T")

# kubectl holds its lock for one write. A lock that lasts longer was left by a crash.
_KUBECTL_LOCK_SECONDS = 2.0


class ConfigFile:
    """What the file held when it was read."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path.absolute()
        try:
            self._data = parse(decode(content)) or {}
        except UnicodeError:
            raise ConfigError(f"cannot read {path}: it is not text in UTF-8 or UTF-16") from None
        except ValueError as error:
            raise ConfigError(f"cannot read {path}: {error}") from None
        if not isinstance(self._data, dict) or not all(
            isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)
            for entries in map(self._entries, ("cluster", "user", "context"))
        ):
            problem = "expected lists of clusters and contexts"
            raise ConfigError(f"{path} is not a kubeconfig: {problem}")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file, _locked(file, exclusive=False):
                return cls(path, file.read())
        except OSError as error:
            raise ConfigError(f"cannot read {path}: {error.strerror}") from None

    @property
    def current_context(self) -> str:
        return str(self._data.get("current-context") or "")

    def names(self, kind: str) -> list[str]:
        return [str(entry.get("name") or "") for entry in self._entries(kind)]

    def entry(self, kind: str, name: str, type: type[T]) -> T:
        """The cluster, user or context of that name."""
        names = self.names(kind)
        if (count := names.count(name)) != 1:
            raise ConfigError(f"{self.path} has {count} {kind}s named {name!r}")
        fields = self._entries(kind)[names.index(name)].get(kind)
        return convert(fields, type, f"the {kind} {name!r} in {self.path}")

    def _entries(self, kind: str) -> Any:
        return self._data.get(f"{kind}s") or []


@contextmanager
def updating(path: Path) -> Iterator[ConfigFile]:
    """The file as it is now. Our other threads and processes wait until the block ends.

    If the file may not be written, this raises `OSError` before the block starts.
    """
    with path.open("r+b") as file, _locked(file, exclusive=True):
        yield ConfigFile(path, path.read_bytes())


def save_provider_settings(path: Path, user: str, changes: dict[str, str]) -> None:
    """Change settings of a user's `auth-provider`, from within `updating`."""
    with _kubectl_lock(path):
        old = path.read_bytes()
        index = ConfigFile(path, old).names("user").index(user)
        text = _with_settings(decode(old), index, changes)
        _overwrite(path, len(old), text.encode(json.detect_encoding(old)))


def _with_settings(text: str, user_index: int, changes: dict[str, str]) -> str:
    """Only the changed values are rewritten, so that comments and layout stay."""
    place = ("users", user_index, "user", "auth-provider", "config")
    wanted = settings = parse(text)
    for step in place:
        settings = settings[step]
    settings.update(changes)
    with suppress(LookupError, ValueError, yaml.YAMLError):
        edited = text
        for name, value in changes.items():
            edited = _with_member(edited, place, name, value)
        if parse(edited) == wanted:
            return edited
    # With YAML's anchors and merges, no one place may hold the value. kubectl reads JSON too.
    return json.dumps(wanted, indent=2) + "\n"


def _with_member(text: str, place: tuple[str | int, ...], name: str, value: str) -> str:
    node: Any = next(yaml.compose_all(text.replace("\t", " "), yaml.SafeLoader))
    for step in place:
        node = node.value[step] if isinstance(step, int) else _members(node)[step]
    if old := _members(node).get(name):
        start = old.start_mark.index
        end = start + len(text[start : old.end_mark.index].rstrip())
        space = " " if start == end else ""  # An empty value starts right after its colon.
        return f"{text[:start]}{space}{json.dumps(value)}{text[end:]}"
    first = node.value[0][0].start_mark
    newline = "\r\n" if "\r\n" in text else "\n"
    if node.flow_style:
        member = f"{json.dumps(name)}: {json.dumps(value)}, "
    else:
        member = f"{name}: {json.dumps(value)}{newline}{' ' * first.column}"
    return text[: first.index] + member + text[first.index :]


def _members(mapping: yaml.Node) -> dict[str, yaml.Node]:
    return {key.value: value for key, value in mapping.value}


def _overwrite(path: Path, old_size: int, content: bytes) -> None:
    """In place, as kubectl does: the owner, mode and links stay, and a mounted file works."""
    try:  # The file grows first, so that a full disk costs none of what it held.
        with path.open("ab") as file:
            file.write(content[old_size:])
    except OSError:
        os.truncate(path, old_size)
        raise
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())


@contextmanager
def _locked(file: IO[bytes], *, exclusive: bool) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    import fcntl

    with suppress(OSError):  # Some network file systems have no locks.
        fcntl.flock(file, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
    try:
        yield
    finally:
        with suppress(OSError):  # Closing is not enough if a child was forked meanwhile.
            fcntl.flock(file, fcntl.LOCK_UN)


@contextmanager
def _kubectl_lock(path: Path) -> Iterator[None]:
    """Keep kubectl from writing. Where that fails we go on, as the tokens would else be lost."""
    lock = Path(f"{path}.lock")
    deadline = time.monotonic() + _KUBECTL_LOCK_SECONDS
    held = False
    with suppress(OSError):
        while not held and time.monotonic() < deadline:
            try:
                lock.touch(mode=0, exist_ok=False)
                held = True
            except FileExistsError:
                time.sleep(0.02)
    try:
        yield
    finally:
        if held:
            lock.unlink(missing_ok=True)
