"""The one place that reads the wording of orjson's messages. Tests pin each phrase.

A phrase that changes costs speed, never a wrong result: the value then goes the slow way.
"""


def is_about_a_name(error: Exception) -> bool:
    """Whether a dict has a key that is not text."""
    return "Dict key must be str" in str(error)


def is_too_deep(error: Exception) -> bool:
    return "recursion limit" in str(error).lower()
