"""Rows of text in aligned columns, as a terminal shows them."""

from collections.abc import Container, Iterable, Sequence


def display_width(text: str) -> int:
    """How many cells of a terminal `text` takes: two for 森, none for a combining accent."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    width: int = wcswidth(text)
    return width if width >= 0 else len(text)  # wcwidth gives -1 for a control character.


def aligned_lines(rows: Sequence[Sequence[str]], *, right: Container[int] = ()) -> list[str]:
    """A line for each row. The columns whose indexes are in `right` are aligned to the right."""
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]
    return [aligned_line(row, widths, right=right) for row in rows]


def aligned_line(cells: Iterable[str], widths: Sequence[int], *, right: Container[int] = ()) -> str:
    """One row of a table whose widths are known. A cell that is too wide is not cut."""
    padded = []
    for index, (cell, width) in enumerate(zip(cells, widths, strict=True)):
        padding = " " * (width - display_width(cell))
        padded.append(padding + cell if index in right else cell + padding)
    return "  ".join(padded).rstrip(" ")
