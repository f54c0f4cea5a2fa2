"""The one module that reads the wording of msgspec's errors, which have no fields.

tests/reader/test_messages.py pins that wording, and pyproject.toml bounds msgspec's version.
"""


def where_decoding_stopped(error: Exception) -> tuple[int | None, bool]:
    """The byte that a DecodeError names, and whether a whole value came before it.

    The byte is None if the input ended too soon.
    """
    reason, _, place = str(error).partition("(byte ")
    return int(place[:-1]) if place else None, "trailing characters" in reason


def is_out_of_range(error: Exception) -> bool:
    """Whether a ValidationError is about a number that is too large for msgspec."""
    return "out of range" in str(error)


def split_misfit(error: Exception) -> tuple[str, str]:
    """What a ValidationError says is wrong, and the field, such as `spec.ports[0]`, if any."""
    reason, _, field = str(error).partition(" - at `$")
    return reason, field.strip(".`")
