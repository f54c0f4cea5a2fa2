"""The passes, as they run inside a child process.

What this module imports counts in every RSS figure, so the rest is imported where it is needed.
"""

import gc
import operator
import os
import pickle
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple

from streamparse.benchkit.jobs import Command, Job, finish

# Each job with its arguments pickled, and the job that is to be called next.
_kept: dict[str, tuple[Job, bytes]] = {}
_ready: list[Job] = []


class Patch(NamedTuple):
    """One changed attribute or item. See patches.py."""

    place: tuple[Any, ...]
    """A module's name, then the attributes or dict keys that lead to what is changed."""
    key: Any
    is_item: bool
    pickled: bytes | None
    """The new value, or None if it was deleted."""
    if_imported: bool = False


def apply(patches: list[Patch]) -> None:
    for (module, *steps), key, is_item, pickled, if_imported in patches:
        if if_imported and module not in sys.modules:
            continue
        target: Any = import_module(module)
        for step in steps:
            target = target[step] if type(target) is dict else getattr(target, step)
        if pickled is not None:
            (operator.setitem if is_item else setattr)(target, key, pickle.loads(pickled))
        else:
            with suppress(AttributeError, KeyError):
                (operator.delitem if is_item else delattr)(target, key)


def keep(job: Job, arguments: bytes) -> None:
    _kept[job.name] = job, arguments


def accept(job: Job) -> None:
    """Make a job the next one, for its only call."""
    _ready[:] = [job]


def prepare(name: str) -> None:
    """Make a job the next one, with new arguments: a call may use up or change its own."""
    _ready.clear()
    job, arguments = _kept[name]
    args, kwargs = pickle.loads(arguments)
    _ready.append(job._replace(args=args, kwargs=kwargs))
    # Spares it what the last contender left, and the scanning of every import.
    gc.collect()
    gc.freeze()
    (gc.disable if job.gc_off else gc.enable)()


def time_once() -> tuple[float, float]:
    """The wall and CPU seconds of one call, freeing its result included."""
    job = _ready[0]
    wall, cpu = time.perf_counter(), _cpu_time()
    for _ in range(job.calls):
        finish(job.start())
    return (time.perf_counter() - wall) / job.calls, (_cpu_time() - cpu) / job.calls


def _cpu_time() -> float:
    commands = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + commands.ru_utime + commands.ru_stime


def answer_of(answer: Callable[[Any], Any] | None) -> Any:
    """A job's result in a form to compare. Lists, iterators and output shrink to a digest."""
    import hashlib
    import tempfile

    import msgspec

    result = _ready[0].start()
    if isinstance(result, Command):
        if result.stdout == os.devnull:
            result = result._replace(stdout=os.path.join(tempfile.gettempdir(), "stdout"))
        result.run()
        result = result.stdout
        if not answer:
            with open(result, "rb") as output:
                return (
                    f"output with digest {hashlib.file_digest(output, 'sha256').hexdigest()[:16]}"
                )
    if answer:
        result = answer(result)
    if not isinstance(result, Iterator | list):
        return result
    encode = msgspec.json.Encoder(order="sorted", decimal_format="number").encode
    digest, count = hashlib.sha256(), 0
    for item in result:
        try:
            digest.update(encode(item) + b"\n")
        except TypeError as error:
            error.add_note("Items are compared as JSON: pass answer=, to turn a result into that.")
            raise
        count += 1
    return f"{count} items with digest {digest.hexdigest()[:16]}"


def resident_memory() -> tuple[int, int, int, list[str] | None]:
    """RSS before, at the peak of and after one call, and the modules that the call imported.

    The peak is that of the largest process, this one or one that the call waited for. For a
    command, it is the command's, and there are no modules.
    """
    gc.collect()
    modules = set(sys.modules)
    with suppress(OSError), open("/proc/self/clear_refs", "w") as control:
        control.write("5")  # Forgets the peak so far, which unpickling the arguments may have set.
    before, earlier_worker = own_rss("VmHWM"), _max_rss(resource.RUSAGE_CHILDREN)
    result = _ready[0].start()
    if isinstance(result, Command):
        return 0, _peak_rss_of(result), 0, None
    finish(result)
    del result
    peak = own_rss("VmHWM")
    if (worker := _max_rss(resource.RUSAGE_CHILDREN)) > earlier_worker:
        peak = max(peak, worker)
    gc.collect()
    return before, peak, own_rss("VmRSS"), [name for name in sys.modules if name not in modules]


def own_rss(field: str) -> int:
    return _status("self", field) or _max_rss(resource.RUSAGE_SELF)


def _status(pid: int | str, field: str) -> int:
    """Bytes from Linux's account of a process, or 0 if it has none."""
    with suppress(OSError), open(f"/proc/{pid}/status", "rb") as status:
        for line in status:
            if line.startswith(field.encode()):
                return int(line.split()[1]) * 1024
    return 0


def _max_rss(who: int) -> int:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _peak_rss_of(command: Command) -> int:
    sampled = 0

    def sample(pid: int) -> None:
        nonlocal sampled
        sampled = max(sampled, _status(pid, "VmHWM"))
        time.sleep(0.001)

    command.run(sample)
    # The kernel's figure is exact, but never below the RSS of the process that forked: this one.
    exact = _max_rss(resource.RUSAGE_CHILDREN)
    return exact if exact > own_rss("VmHWM") or not sampled else sampled


def peak_heap(modules: list[str], capture: str) -> int:
    """The most bytes that one call holds at a time, leaving out its imports of `modules`."""
    import memray

    for name in modules:
        with suppress(Exception):  # Not everything in sys.modules can be imported by that name.
            import_module(name)
    with memray.Tracker(
        destination=memray.FileDestination(capture, overwrite=True),
        trace_python_allocators=True,  # Or small objects show only when Python takes a new arena.
        file_format=memray.FileFormat.AGGREGATED_ALLOCATIONS,
    ):
        finish(_ready[0].start())
    return memray.FileReader(capture).metadata.peak_memory
