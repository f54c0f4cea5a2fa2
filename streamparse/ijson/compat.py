"""ijson's own module."""

from ijson.compat import *  # noqa: F403
