"""`load`: what `json.load` gives, with the large containers left on disk.

`building` reads the source once, and notes where the `runs` of each large container lie in the
`files`. `views` stand for those containers, and find a name through `names`. The `cache` keeps
the members that were asked for, and uses `tracking` to tell when they may go, and if they changed.
"""

from typing import Any

from streamparse._reader.decode.codec import ParseFloat
from streamparse._sources import Source


def load(source: Source, *, parse_float: ParseFloat = None, copy: bool = True) -> Any:
    """Read a JSON document of any size as `json.load` does, in little memory.

    `source` is an open file, a path, a URL or any other source. All of it is read and checked now.
    A document under 4 MiB is plain dicts and lists. In a larger one, each container of over 1 MiB
    can be a view: it acts as a dict or a list, and decodes its members when you ask for them.
    Memory holds a small cache, the values that you keep, and an index of each view that you use.

    Changes to members are kept, but adding to, deleting from or sorting a view raises TypeError.

    Views read from a temporary copy, which goes when they do. With `copy=False` they read a plain
    local file in place, and raise SourceError once it has changed.

    Raises ParseError, LimitError or SourceError; and OSError, also if the copy does not fit.
    """
    from streamparse._api.load.building import build

    return build(source, parse_float, copy)
