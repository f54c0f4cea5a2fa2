import pytest

from streamparse._support.aligned import aligned_line, aligned_lines, display_width


@pytest.mark.parametrize(
    ("text", "width"),
    [("abc", 3), ("森川", 4), ("e\u0301", 1), ("a\u200bb", 2), ("👩\u200d🚀", 2), ("é\x1b", 2)],
)
def test_width_is_in_cells_of_a_terminal(text, width):
    assert display_width(text) == width


def test_columns_line_up():
    rows = [("name", "n", "note"), ("森川", "100", ""), ("e\u0301", "2", "x")]
    assert aligned_lines(rows, right={1}) == ["name    n  note", "森川  100", "e\u0301       2  x"]


def test_a_wide_cell_is_kept_whole():
    assert aligned_line(["abcdef", "1"], [3, 2], right={1}) == "abcdef   1"
