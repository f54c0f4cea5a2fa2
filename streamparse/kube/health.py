"""How a watch or an informer is faring."""

import time


class Health:
    def __init__(self) -> None:
        self.error: Exception | None = None
        """Why the server is not being followed, while that lasts."""
        self.errors = 0
        self.last_contact: float | None = None
        """On the clock of `time.time`."""

    def fail(self, error: Exception) -> None:
        if error is not self.error:
            self.error = error
            self.errors += 1

    def succeed(self) -> None:
        self.error, self.last_contact = None, time.time()
