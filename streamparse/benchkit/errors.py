"""What can go wrong in a measurement."""

from streamparse.errors import Error


class ChildFailed(Error):
    """The process that ran the measured function gave no figures."""


class ChildRaised(ChildFailed):
    """The function raised. The message holds its traceback."""


class ChildTimedOut(ChildFailed):
    """The function was still running after `timeout` seconds, and its process was killed."""


class ChildDied(ChildFailed):
    """The process exited, crashed or was killed, as it is when memory runs out."""


class CannotPatch(Error):
    """Something is patched in a way that the measured process cannot repeat. Nothing was called."""


class AnswersDiffer(Error, AssertionError):
    """Two contenders did not do the same job."""


class OverBudget(Error, AssertionError):
    """Memory is over its budget, grows with the input, or leaks."""
