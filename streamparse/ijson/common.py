"""ijson's own module."""

from ijson.common import *  # noqa: F403
