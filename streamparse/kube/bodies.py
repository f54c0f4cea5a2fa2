"""Reading response bodies in the pieces that cost the least: a call's overhead rivals decoding."""

from collections.abc import Iterator
from functools import partial

import requests

import streamparse as sp
from streamparse._support.extras import needs_extra

_PIECE = 64 * 1024
_PLAIN_PIECE = 256 * 1024  # A long list that is not compressed is one of Secrets, which are large.
_GZIP = 31  # zlib's `wbits` for a gzip header and the largest window.


def full_pieces(response: requests.Response) -> Iterator[bytes]:
    """A body that is written all at once, as a list is. Waiting for a full piece delays nothing."""
    gzipped = response.headers.get("Content-Encoding") == "gzip"
    size = _PIECE if gzipped else _PLAIN_PIECE
    pieces = iter(partial(response.raw.read, size, decode_content=not gzipped), b"")
    return _inflated(pieces) if gzipped else pieces


def _inflated(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """With zlib, this step would be the slowest of a typed list. The reader notices a cut."""
    with needs_extra("kube"):
        from isal import isal_zlib

    inflater = isal_zlib.decompressobj(_GZIP)
    for piece in pieces:
        while plain := inflater.decompress(piece, _PIECE):
            yield plain
            piece = inflater.unconsumed_tail


def documents(response: requests.Response) -> Iterator[bytes]:
    """Each line of JSON in a body, as soon as it has arrived."""
    chunked = response.raw.chunked
    pieces = response.raw.stream(_PIECE, decode_content=True) if chunked else sp.chunks(response)
    parser = sp.Parser({"line": ("$", sp.Raw)}, multiple=True)
    at_line_start = True
    for piece in pieces:
        # The server sends each line as one HTTP chunk. Only proxies and long lines need framing.
        if at_line_start and 0 < piece.find(b"\n") == len(piece) - 1 and piece.startswith(b"{"):
            yield piece
        else:
            yield from (bytes(match.value) for match in parser.feed(piece))
            at_line_start = piece.endswith(b"\n")
    yield from (bytes(match.value) for match in parser.close())
