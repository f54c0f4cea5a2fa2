"""`files`: many files as one source."""

import os
from collections.abc import Generator, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from streamparse._sources.opening import Access, File
from streamparse._support.rereading import MayBeLocal

if TYPE_CHECKING:
    import requests

    from streamparse._sources.blocking import Source


class Files(MayBeLocal):
    """What `sp.files` returns. Pass it as a source, or loop over it to get each `File` in turn.

    It can be used any number of times, and pickled, unless it was given an open file or a stream.
    """

    __slots__ = ("_found", "_member")

    def __init__(self, found: list[File], member: str | None) -> None:
        self._found = found
        self._member = member

    def __repr__(self) -> str:
        more = f" and {len(self._found) - 1} more" if len(self._found) > 1 else ""
        member = "" if self._member is None else f", member={self._member!r}"
        return f"<Files {self._found[0].name!r}{more}{member}>"

    def __iter__(self) -> Generator[File, None, None]:
        if self._member is None:
            yield from self._found
        else:
            from streamparse._sources.members import members

            yield from members(self._found, self._member)

    def _local_paths(self) -> list[str] | None:
        is_local = all(file._is_local for file in self._found)
        return [file._source for file in self._found] if is_local else None


def files(
    *sources: "Source | Iterable[str | os.PathLike[str] | File]",
    member: str | None = None,
    session: "requests.Session | None" = None,
    storage_options: Mapping[str, Any] | None = None,
) -> Files:
    """Make one source of many files. A path then applies to each file in turn.

    Give paths, URLs, patterns such as `logs/**/*.json.gz`, or lists of them. They are read in the
    order given, and the matches of a pattern in order of name. With `member`, each is a zip or tar
    archive, which may also be an open file or a response, and the files are those in it whose
    names match that pattern. `session` and `storage_options` are as for `chunks`.

    Patterns are matched now, and the names are held. One file is open at a time. A missing path,
    or a pattern that matches nothing, raises an error that is both a `FileNotFoundError` and a
    `SourceError`: at once, or for `member` when the last archive has been searched.
    """
    from streamparse._sources.finding import find

    access: Access = {}
    if session is not None:
        access["session"] = session
    if storage_options is not None:
        access["storage_options"] = storage_options
    return Files(find(sources, access), member)
