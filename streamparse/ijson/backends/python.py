"""ijson's own module throughout, since programs catch the exception classes that only it has."""

from ijson.backends.python import *  # noqa: F403
