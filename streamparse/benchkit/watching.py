"""A child's memory and temporary files over time, as seen from outside it. Linux only."""

import os
import time
from contextlib import suppress
from pathlib import Path

POINTS = 200


class Watch:
    """Takes a sample at each call of `sample`."""

    def __init__(self, pid: int, temp_folder: str) -> None:
        self.peak_temp = 0
        """The most bytes that were in open files of `temp_folder`, with or without a name."""
        self._process = Path("/proc", str(pid))
        self._temp_folder = os.path.realpath(temp_folder) + os.sep
        self._start = time.monotonic()
        self._samples: list[tuple[float, int]] = []

    def sample(self) -> None:
        with suppress(OSError):  # There is no /proc, or a process or a file has just gone.
            pages = int((self._process / "statm").read_text().split()[1])
            self._samples.append(
                (time.monotonic() - self._start, pages * os.sysconf("SC_PAGESIZE"))
            )
            self.peak_temp = max(self.peak_temp, self._temp_bytes())

    def timeline(self) -> tuple[tuple[float, int], ...]:
        """Seconds and RSS: the highest sample in each of at most `POINTS` stretches."""
        step = len(self._samples) // POINTS + 1
        stretches = (self._samples[n : n + step] for n in range(0, len(self._samples), step))
        return tuple(max(stretch, key=lambda sample: sample[1]) for stretch in stretches)

    def _temp_bytes(self) -> int:
        started: list[str] = []
        with suppress(OSError):
            started = (self._process / "task" / self._process.name / "children").read_text().split()
        sizes = {}
        for pid in (self._process.name, *started):
            for descriptor in Path("/proc", pid, "fd").iterdir():
                if os.readlink(descriptor).startswith(self._temp_folder):
                    status = descriptor.stat()
                    sizes[status.st_ino] = status.st_blocks * 512
        return sum(sizes.values())
