"""ijson's own module."""

from ijson.adapters import *  # noqa: F403
