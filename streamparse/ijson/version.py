"""ijson's version."""

from ijson.version import __version__ as __version__
