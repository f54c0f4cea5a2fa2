"""Anything that holds or yields bytes, as one stream of small chunks."""

from streamparse.sources.asynchronous import AsyncSource, achunks
from streamparse.sources.blocking import Source, chunks

__all__ = ["AsyncSource", "Source", "achunks", "chunks"]
