"""Going over the items twice: to find the schema, and to convert them."""

from collections.abc import Callable
from contextlib import closing
from itertools import islice

from streamparse._support.spool import Spool
from streamparse.arrow.batches import Batch, Batches

# The schema is guessed from this many batches, 4 MB at most. A smaller input is read only once.
HEAD_BATCHES = 16


class Passes:
    """`reread` starts the source again. Without it, the first pass is kept in a temporary file."""

    def __init__(self, batches: Batches, reread: Callable[[], Batches] | None) -> None:
        self._batches = batches
        self._reread = reread
        self._spool: Spool[Batch] = Spool()
        self._head: list[Batch] = []
        self._is_long = False

    def only(self) -> Batches:
        """All the batches, for a schema that is known: there will be no second pass."""
        return self._batches

    def head(self) -> list[Batch]:
        self._head = self._head or list(islice(self._batches, HEAD_BATCHES))
        return self._head

    def rest(self) -> Batches:
        """What follows the head. Another call goes on where the last one was left."""
        for batch in self._batches:
            self._is_long = True
            if self._reread:
                self._head = []
            else:
                self._spool.append(batch)
                self._spool.settle()
            yield batch

    def second(self) -> Batches:
        if self._is_long and self._reread:
            with closing(self._reread()) as batches:
                yield from batches
        else:
            yield from self._head
            for kept, _ in self._spool.drain():
                yield from kept

    def close(self) -> None:
        self._batches.close()
        self._spool.close()
