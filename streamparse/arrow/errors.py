"""What goes wrong in making a table."""

from streamparse.errors import Error


class ColumnError(Error, ValueError):
    """A value does not fit its column exactly, or two columns would have one name."""


class UnfitValue(Exception):
    """Raised inside a column, which knows neither its name nor the row. `Table` adds those."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.names: list[str] = []


class SchemaChanged(Exception):
    """An item needs other columns than those that earlier items were written with."""
