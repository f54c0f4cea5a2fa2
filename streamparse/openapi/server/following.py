"""Keeping a `Spec` in step with files or with a cluster."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

import streamparse as sp
from streamparse.openapi.crd.model import condition
from streamparse.openapi.crd.reading import crds_in, no_crds
from streamparse.openapi.inputs import each_of, files_in
from streamparse.openapi.spec import Share, Spec

if TYPE_CHECKING:
    from streamparse.kube import Cluster

log = logging.getLogger("streamparse.openapi")

# A file by its source's position and its path. What cannot be read twice has no path.
_Key: TypeAlias = tuple[int, str]


@contextmanager
def follow_files(spec: Spec, *sources: sp.Source, interval: float = 0.25) -> Iterator[None]:
    """Fill `spec` from `sources`, and follow their files and folders until the block ends.

    A file is read again once it has changed and then stayed the same for `interval` seconds. URLs,
    streams and `sp.files` are read once. The first reading raises as `read_crds` does. Later faults
    are logged to `streamparse.openapi`, and a file that is broken or empty keeps its CRDs.
    """
    with _repeating(_Files(spec, sources).refresh, interval):
        yield


@contextmanager
def follow_cluster(spec: Spec, cluster: "Cluster") -> Iterator[None]:
    """Fill `spec` with a cluster's established CRDs, and follow them until the block ends.

    Holds one CRD at a time. Raises what the first listing does; later faults are logged.
    """
    changed = threading.Event()

    def encode(crd: dict[str, Any]) -> Share | None:
        return spec.encode(crd) if condition(crd, "Established") else None

    # Unlike the informer's own values, these keep the last good version of a CRD that we refuse.
    shares: dict[str, Share] = {}

    def note(name: str, old: Share | None, new: Share | None) -> None:
        if new is None:
            shares.pop(name, None)
        else:
            shares[name] = new
        changed.set()

    def refresh() -> None:
        if changed.is_set():
            changed.clear()
            spec.replace_all(shares.copy().values())

    with cluster.informer("crds", keep=encode, on_change=note) as informer:
        informer.wait_synced()
        informer.wait_handled()
        spec.replace_all(shares.copy().values())
        with _repeating(refresh, 0.1):
            yield


@contextmanager
def _repeating(refresh: Callable[[], None], interval: float) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        reported = None
        while not stop.wait(interval):
            try:
                refresh()
                reported = None
            except (sp.Error, OSError) as error:
                if str(error) != reported:
                    reported = str(error)
                    log.warning("%s; the documents stay as they were", error)

    thread = threading.Thread(target=repeat, name="streamparse-openapi-follower")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class _Files:
    def __init__(self, spec: Spec, sources: tuple[sp.Source, ...]) -> None:
        self._spec = spec
        self._paths = {
            position: source
            for position, source in enumerate(sources)
            if isinstance(source, str | os.PathLike)
            and (os.path.isfile(source) or os.path.isdir(source))
        }
        # The stamps at the last look, and those that the files had when they were last read.
        self._seen = self._stamps()
        self._read = self._seen.copy()
        self._shares = {key: self._encode(key[1]) for key in self._seen}
        for position, source in enumerate(sources):
            if position not in self._paths:
                shares = map(self._encode, each_of(source))
                self._shares[position, ""] = list(chain.from_iterable(shares))
        if not any(self._shares.values()):
            raise no_crds(sources)
        self._publish()

    def refresh(self) -> None:
        before, self._seen = self._seen, self._stamps()
        changed = [
            key
            for key in self._seen.keys() | self._read.keys()
            if self._read.get(key) != self._seen.get(key) == before.get(key)
        ]
        for key in changed:
            self._read_again(key)
        if changed:
            self._publish()

    def _read_again(self, key: _Key) -> None:
        if key not in self._seen:
            del self._read[key]
            self._shares.pop(key, None)
            log.info("%s is gone", key[1])
            return
        self._read[key] = self._seen[key]
        try:
            # A program that writes a file in place empties it first, and may take its time.
            self._shares[key] = self._encode(key[1], may_be_empty=not self._shares.get(key))
        except (sp.Error, OSError) as error:
            log.warning("%s; its CRDs stay as they were", error)
        else:
            log.info("read %s again", key[1])

    def _stamps(self) -> dict[_Key, int]:
        stamps: dict[_Key, int] = {}
        for position, source in self._paths.items():
            for file in map(str, files_in(source)):
                try:
                    status = os.stat(file)
                except FileNotFoundError:
                    continue
                times = status.st_mtime_ns, status.st_ctime_ns
                stamps[position, file] = hash((status.st_ino, status.st_size, *times))
        return stamps

    def _encode(self, file: sp.Source, may_be_empty: bool = True) -> list[Share]:
        return list(crds_in(file, self._spec.encode, may_be_empty=may_be_empty))

    def _publish(self) -> None:
        in_order = sorted(self._shares, key=lambda key: (key[0], key[1].split(os.sep)))
        self._spec.replace_all(share for key in in_order for share in self._shares[key])
