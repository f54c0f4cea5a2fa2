"""Anything that holds or yields bytes, as one stream of small chunks."""

from streamparse._sources.asynchronous import AsyncSource, achunks
from streamparse._sources.blocking import Source, chunks

__all__ = ["AsyncSource", "Source", "achunks", "chunks"]
