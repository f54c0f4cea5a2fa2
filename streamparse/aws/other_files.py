"""Saying what a source is when it is no offer file: AWS hands out prices in many other forms."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial

import streamparse as sp
from streamparse._support.rereading import Rereader, rereader

SAVINGS_PLANS = "a Savings Plans file, which has another shape than an offer file"

_START_SIZE = 4096
_INSTEAD = "give an offer file, or name a region to download one"

# What the start of each looks like. The first that matches counts.
_KINDS = {
    r'\A"?FormatVersion"?[,;]': "an offer in CSV; the same URL with .json for .csv is read",
    r"<Error>": "an error message from S3 or CloudFront, saved in place of the offer file",
    r"\A\s*<": "an HTML or XML page, not an offer file",
    r'"offers"\s*:\s*\{': "the index of all services; an offer file is a currentVersionUrl in it",
    r'"offerVersionUrl"': "a version index; an offer file is an offerVersionUrl in it",
    r'"currentVersionUrl"': "a region index; an offer file is a currentVersionUrl in it",
    r'"versionUrl"|"savingsPlan"|SavingsPlans"|"searchResults"': SAVINGS_PLANS,
    r'"PriceLists"|\bPRICELISTS\b|"Url"\s*:': (
        "a list of price files or the address of one; the offer file is what "
        "`aws pricing get-price-list-file-url --file-format json` points to"
    ),
    # As JSON, YAML, text or a table, or with `--query PriceList` or `jq '.PriceList[]'` applied.
    r'\bPriceList"?\s*:|\bPRICELIST\b|\bGetProducts\b|\{\s*\\?"product\\?"\s*:': (
        f"the output of `aws pricing get-products`; {_INSTEAD}"
    ),
    r'"AttributeNames"': f"the output of `aws pricing describe-services`; {_INSTEAD}",
    r'"AttributeValues"': f"the output of `aws pricing get-attribute-values`; {_INSTEAD}",
    r'"InstanceTypes"': f"the output of `aws ec2 describe-instance-types`; {_INSTEAD}",
    r'"SpotPriceHistory"|\Acallback\(': "a list of spot prices, which offer files do not have",
}


def describe(start: bytes) -> str | None:
    """What a source that starts so is, if it is something that AWS hands out."""
    text = start.decode(json.detect_encoding(start), "replace")
    return next((kind for pattern, kind in _KINDS.items() if re.search(pattern, text)), None)


def keeping_start(source: sp.Source, opened: ExitStack) -> tuple[sp.Source, Callable[[], bytes]]:
    """A source to read in place of `source`, and a function that then gives its first bytes.

    What can be read twice is passed on as it is, so that the reader knows that it never blocks.
    """
    if again := rereader(source):
        return source, partial(_read_start, again)
    start = bytearray()

    def noting(chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            start.extend(chunk[: _START_SIZE - len(start)])
            yield chunk

    chunks = opened.enter_context(closing(sp.chunks(source)))
    return noting(chunks), partial(bytes, start)


def _read_start(again: Rereader) -> bytes:
    with suppress(sp.Error, OSError), again() as source, closing(sp.chunks(source)) as chunks:
        return next(chunks, b"")[:_START_SIZE]
    return b""
