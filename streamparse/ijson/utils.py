"""ijson's own module."""

from ijson.utils import *  # noqa: F403
