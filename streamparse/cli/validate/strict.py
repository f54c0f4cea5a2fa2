"""`--strict`: refusing what `json.load` takes and other parsers do not.

The reader accepts NaN, Infinity and lone surrogates. So one byte of each is spoilt before the
reader sees it, which keeps every offset true. A spoilt word is still valid inside a string, so
nothing here needs to know where strings are.
"""

import re

_WORDS = {"NaN": "Q_N", "Infinity": "Q_finity"}
_HIGH, _LOW = rb"\\u[dD][89abAB][0-9a-fA-F]{2}", rb"\\u[dD][c-fC-F][0-9a-fA-F]{2}"
# A high half with no low one after it, or a low half with no high one before it.
_LONE_ESCAPE = re.compile(
    rb"\\u[dD](?:[89abAB][0-9a-fA-F]{2}(?!%b)|(?<!%b\\u[dD])[c-fC-F][0-9a-fA-F]{2})" % (_LOW, _HIGH)
)
_ENCODED_SURROGATE = re.compile(rb"\xed(?=[\xa0-\xbf])")
_UNDECIDED = re.compile(rb"(?:Na?|I[a-y]{0,6}|\xed|(?:%b)?(?:\\\w{0,4})?)\Z" % _HIGH)
_LONGEST_UNDECIDED = 11
_REFUSED = re.compile(rb"(-?Infinity|NaN)|\\u[dD][89a-fA-F][0-9a-fA-F]{2}|\xed[\xa0-\xbf]")


class Spoiler:
    """Takes a stream of UTF-8 in chunks, and gives it back spoilt."""

    def __init__(self) -> None:
        self._held = b""

    def spoil(self, chunk: bytes, *, final: bool = False) -> bytes:
        """The bytes so far, but for a last few that the next chunk could give a meaning."""
        data = self._held + chunk
        for word, spoilt_word in _WORDS.items():
            if ord(word[0]) in data:  # One byte is far quicker to look for than a word.
                data = data.replace(word.encode(), spoilt_word.encode())
        # Without its escaped backslashes, each backslash begins an escape.
        escapes = data.replace(b"\\\\", b"//") if b"\\" in data else data
        undecided = _UNDECIDED.search(escapes, max(len(data) - _LONGEST_UNDECIDED, 0))
        end = undecided.start() if undecided and not final else len(data)
        spoilt, self._held = bytearray(data[:end]), data[end:]
        if b"\\" in escapes:
            for lone in _LONE_ESCAPE.finditer(escapes, 0, end):
                spoilt[lone.start() + 1] = ord("~")
        if b"\xed" in data:
            for encoded in _ENCODED_SURROGATE.finditer(data, 0, end):
                spoilt[encoded.start()] = 0xFF
        return bytes(spoilt)


def refusal(text: bytes) -> str | None:
    """Why `--strict` refuses what `text` begins with, if it does."""
    if not (found := _REFUSED.match(text)):
        return None
    if found[1]:
        return f"{found[1].decode()} is not a number in strict JSON"
    return "a lone surrogate, which is half of a character, is not allowed in strict JSON"


def restored(message: str) -> str:
    """A message of the reader's, with the words that it quotes as they were."""
    for word, spoilt_word in _WORDS.items():
        message = message.replace(spoilt_word, word)
    return message
