"""What was allocated at the peak of the heap: as a tree of frames, and as memray's own page."""

import hashlib
import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import memray
from memray.reporters.flamegraph import FlameGraphReporter

_KIT = str(Path(__file__).parent) + os.sep
_SCRIPT = re.compile(r'<script type="text/javascript">(.*?)</script>', re.DOTALL)


@dataclass
class Frame:
    """A function, with the bytes that it and what it called had allocated."""

    function: str
    file: str = ""
    size: int = 0
    callees: dict[tuple[str, str], "Frame"] = field(default_factory=dict)


class _Allocation:
    """memray's record of one call stack, less the kit's own frames."""

    def __init__(self, record: Any) -> None:
        self._record = record

    def __getattr__(self, name: str) -> Any:
        return getattr(self._record, name)

    def stack_trace(self) -> list[tuple[str, str, int]]:
        """The innermost frame comes first."""
        stack = self._record.stack_trace()
        kept = [f for f in stack if not f[1].startswith(_KIT) and f[1] != "<string>"]
        # A function that is written in C has no frame of its own.
        return kept or [("native code", "", 0)]


class Flamegraph:
    def __init__(self, capture: Path) -> None:
        with memray.FileReader(capture) as reader:
            self._metadata = reader.metadata
            self._snapshots = tuple(reader.get_memory_snapshots())
            self._allocations: list[Any] = [
                _Allocation(record) for record in reader.get_high_watermark_allocation_records()
            ]

    def tree(self) -> Frame:
        root = Frame("all")
        for allocation in self._allocations:
            frame = root
            frame.size += allocation.size
            for function, file, _ in reversed(allocation.stack_trace()):
                callee = Frame(function, Path(file.removesuffix("__init__.py")).name)
                frame = frame.callees.setdefault((function, file), callee)
                frame.size += allocation.size
        return root

    def write_page(self, page: Path, scripts: Path) -> None:
        """Write memray's page, which can zoom and search, so that it opens offline.

        Such a page embeds over 4 MB of libraries. They go to the folder `scripts`, once for all
        pages, which keeps a report of hundreds of pages small enough to upload.
        """

        def share(script: re.Match[str]) -> str:
            code = script[1].encode()
            if len(code) < 10_000:
                return script[0]
            shared = scripts / f"{hashlib.sha256(code).hexdigest()[:16]}.js"
            if not shared.exists():
                shared.write_bytes(code)
            return f'<script src="{os.path.relpath(shared, page.parent)}"></script>'

        reporter = FlameGraphReporter.from_snapshot(
            self._allocations, memory_records=self._snapshots, native_traces=False
        )
        reporter.render(
            text := io.StringIO(),
            metadata=self._metadata,
            show_memory_leaks=False,
            merge_threads=True,
            inverted=False,
            no_web=True,
        )
        scripts.mkdir(exist_ok=True)
        page.write_text(_SCRIPT.sub(share, text.getvalue()), "utf-8")
