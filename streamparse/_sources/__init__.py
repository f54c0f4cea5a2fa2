"""Anything that holds or yields bytes, as one stream of small chunks."""

from streamparse._sources.asynchronous import AsyncSource, achunks, read_async
from streamparse._sources.blocking import Source, chunks
from streamparse._sources.many import Files, files
from streamparse._sources.opening import File
from streamparse._support.rereading import never_blocks, rereader

__all__ = [
    "AsyncSource",
    "File",
    "Files",
    "Source",
    "achunks",
    "chunks",
    "files",
    "never_blocks",
    "read_async",
    "rereader",
]
