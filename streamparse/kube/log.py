"""The logger of this package, and how to word a failure without giving a Secret away."""

import logging
import traceback

from streamparse.kube.resources import Resource

log = logging.getLogger("streamparse.kube")


def describe(error: BaseException, resource: Resource) -> str:
    """The traceback of an error in the user's code. Its message could quote a Secret."""
    if not resource.is_secret:
        return "".join(traceback.format_exception(error)).rstrip()
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{frames}{type(error).__name__} (its message is withheld: it could quote the Secret)"
