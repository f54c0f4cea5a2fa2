"""What a person sees: text made safe to show, messages, and the progress bar."""

import os
import re
import sys
import time
from typing import ClassVar

from streamparse.cli.advice import for_a_shell

# C0 and C1 controls, which a terminal obeys, and the marks that reorder a line.
_OBEYED = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_IN_A_LINE = re.compile(f"[{_OBEYED}\t\n\r]")
_IN_LINES = re.compile(f"[{_OBEYED}]|\r(?!\n)")
_SHORT_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r"}


def _escape(found: re.Match[str]) -> str:
    return _SHORT_ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04x}"


def safe_line(text: str) -> str:
    """`text` on one line, with control characters spelt as JSON spells them."""
    return text if text.isprintable() else _IN_A_LINE.sub(_escape, text)


def safe_lines(text: str) -> str:
    """As `safe_line`, but line ends and tabs stay."""
    return _IN_LINES.sub(_escape, text)


def note(message: str) -> None:
    """Print one line on stderr, with any advice in it as a shell needs it."""
    Progress.erase()
    line = safe_line(re.sub(r"\s*\n\s*", " ", for_a_shell(message).strip()))
    print(f"streamparse: {line}", file=sys.stderr, flush=True)


def size_text(size: float) -> str:
    """A number of bytes, to three figures."""
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB"


class Progress:
    """A bar on stderr, which must be a terminal. It shows only when a read is taking a while."""

    _DELAY = 0.5
    _INTERVAL = 0.1
    _BAR_WIDTH = 24
    _visible: ClassVar[bool] = False

    def __init__(self, total: int | None) -> None:
        self._total = total
        self._done = 0
        self._started = time.monotonic()
        self._due = self._started + self._DELAY

    def advance(self, size: int) -> None:
        self.update(self._done + size)

    def update(self, done: int) -> None:
        self._done = done
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + self._INTERVAL
        line = f"{size_text(done)} read"
        if self._total:
            share = min(done / self._total, 1)
            bar = ("#" * int(share * self._BAR_WIDTH)).ljust(self._BAR_WIDTH, "-")
            line = f"[{bar}] {share:4.0%} of {size_text(self._total)}"
        line += f", {size_text(done / (now - self._started))}/s"
        # A line that wrapped could not be erased.
        width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        Progress._visible = True
        print(f"\r{line[: width - 1]}\x1b[K", end="", file=sys.stderr, flush=True)

    @staticmethod
    def erase() -> None:
        """Make way for other output. The next update draws the bar again."""
        if Progress._visible:
            Progress._visible = False
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
