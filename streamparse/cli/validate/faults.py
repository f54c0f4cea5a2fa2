"""Finding the faults in one source, each with its line and column, in a single pass."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain
from typing import NamedTuple

import streamparse as sp
from streamparse._reader.scan.encoding import encoding_of
from streamparse.cli.validate import strict as strictness
from streamparse.cli.validate.recent_text import Place, RecentText
from streamparse.errors import LocatedError

# Two ASCII bytes in a row are UTF-8, so the first line of a live stream need not wait for more.
_tells_encoding = re.compile(rb"[\t-~]{2}|.{8}", re.DOTALL).match


class Fault(NamedTuple):
    message: str
    place: Place


def find_faults(
    source: sp.Source,
    report: Callable[[Fault], object],
    *,
    multiple: bool,
    strict: bool,
    max_item_size: int,
) -> None:
    """Report the first fault, or with `multiple` the first of each line. I/O errors are raised."""
    text = RecentText()
    spoiler = strictness.Spoiler() if strict else None

    def on_error(error: LocatedError) -> None:
        place, reason = text.place(error.offset), error.reason
        # Among many documents, a path begins with the document's index, which the line replaces.
        path = error.path[1:] if multiple else error.path
        where = f", in {sp.format_path(path)}" if path else ""
        if strict:
            message = strictness.restored((strictness.refusal(place.after) or reason) + where)
        else:
            message = reason + where
        report(Fault(message, place))

    def drain(matches: Iterator[sp.Match]) -> None:
        """With no paths there are no matches, but asking for one is what moves the parser."""
        next(matches, None)

    parser = sp.Parser(
        {}, multiple=multiple, max_item_size=max_item_size, on_error=on_error if multiple else None
    )
    with closing(sp.chunks(source)) as chunks:
        stream = _as_utf8(chunks)
        try:
            while True:
                try:
                    chunk = next(stream)
                except StopIteration:
                    break
                except sp.TruncatedError as cut:  # The source knows that more should have come.
                    report(Fault(cut.reason, text.place(text.end)))
                    return
                text.add(chunk)
                drain(parser.feed(spoiler.spoil(chunk) if spoiler else chunk))
                text.forget_before(parser.settled)
            if spoiler:
                drain(parser.feed(spoiler.spoil(b"", final=True)))
            drain(parser.close())
        except LocatedError as error:
            on_error(error)


def _as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The text with no byte order mark, so that offsets and columns are counted in one way."""
    head = b""
    while not _tells_encoding(head) and (more := next(chunks, b"")):
        head += more
    encoding = encoding_of(head)
    if encoding.startswith("utf-8"):
        yield head.removeprefix(codecs.BOM_UTF8)
        yield from chunks
        return
    try:
        for text in codecs.iterdecode(chain([head], chunks), encoding, "surrogatepass"):
            yield text.encode("utf-8", "surrogatepass")
    except UnicodeDecodeError as error:
        if "truncated" in error.reason:
            raise sp.TruncatedError("the input ends inside a character", 0) from None
        raise sp.SourceError(f"the text is not valid {encoding.upper()}") from None
