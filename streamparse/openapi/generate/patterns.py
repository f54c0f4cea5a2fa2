"""Patterns that validators in Go, JavaScript and Python all read the same way."""

import re
import string

_DATE = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_TIME = "([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?([Zz]|[-+][0-9]{2}:[0-9]{2})"
_OCTET = "0*(25[0-5]|2[0-4][0-9]|1?[0-9]{1,2})"
_IPV4 = rf"{_OCTET}(\.{_OCTET}){{3}}"
_IPV6 = "[0-9A-Fa-f]*:[0-9A-Fa-f:.]+"
_BASE64 = "[A-Za-z0-9+/]"
# The server checks these formats, and validators need not. None is stricter than the server.
FORMAT_PATTERNS = {
    "byte": f"^({_BASE64}{{4}})*{_BASE64}{{2}}(==|{_BASE64}=|{_BASE64}{{2}})$",
    "cidr": f"^({_IPV4}|{_IPV6})/[0-9]+$",
    "date": f"^{_DATE}$",
    "date-time": f"^{_DATE}[Tt]{_TIME}$",
    "duration": "^[-+]?0$|[0-9][. ]*[A-Za-z\u00b5\u03bc]",
    "ipv4": f"^([0-9A-Fa-f:]*:)?{_IPV4}$",
    "ipv6": f"^{_IPV6}$",
    "uuid": "^[0-9A-Fa-f]{8}(-?[0-9A-Fa-f]{4}){4}[0-9A-Fa-f]{8}$",
}

_POSIX = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
_GO_ONLY = re.compile(r"\(\?(?:-?i[:)]|P?<)|\[:[a-z]+:\]|\\[Az]")
_ESCAPE = r"\\(?:[pPx]\{[^}]*\}|[pP].|x..|.)"
_TOKEN = re.compile(
    rf"{_ESCAPE}|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^]\\])*\]|\(\?P?<\w+>|\(\?[-imsU]*[:)]|.",
    re.DOTALL,
)
_CLASS_MEMBER = re.compile(rf"\[:\^?[a-z]+:\]|(?:{_ESCAPE}|.)(?:-(?:{_ESCAPE}|.))?", re.DOTALL)


def portable_pattern(pattern: str) -> str:
    """Respell Go's `(?i)`, POSIX classes, named groups, `\\A` and `\\z`, and leave the rest."""
    if not _GO_ONLY.search(pattern):
        return pattern
    pieces = []
    ignores_case = [False]  # for each group that is open
    for token in _TOKEN.findall(pattern):
        if token in ("(?i)", "(?-i)"):
            ignores_case[-1], token = token == "(?i)", ""
        elif token in ("(?i:", "(?-i:"):
            ignores_case.append(token == "(?i:")
            token = "(?:"
        elif token.startswith("(") and not token.endswith(")"):
            ignores_case.append(ignores_case[-1])
            token = "(" if token.endswith(">") else token
        elif token == ")" and len(ignores_case) > 1:
            ignores_case.pop()
        elif token.startswith("[") and len(token) > 2:
            token = _character_class(token, ignores_case[-1])
        elif ignores_case[-1] and len(token) == len(token.swapcase()) == 1 and token.isalpha():
            token = f"[{token}{token.swapcase()}]"
        pieces.append({r"\A": "^", r"\z": "$"}.get(token, token))
    return "".join(pieces)


def _character_class(token: str, ignores_case: bool) -> str:
    opening = "[^" if token.startswith("[^") else "["
    members = _CLASS_MEMBER.findall(token[len(opening) : -1])
    inside = "".join(_POSIX.get(m[2:-2], m) if m.startswith("[:") else m for m in members)
    if ignores_case:
        ranges = [m for m in _CLASS_MEMBER.findall(inside) if len(m) in (1, 3) and m[0] != "\\"]
        letters = (c for c in string.ascii_letters if any(r[0] <= c <= r[-1] for r in ranges))
        others = "".join(letters).swapcase()
        # Letters after a final hyphen would make a range of it.
        inside = inside[:-1] + others + "-" if members[-1:] == ["-"] else inside + others
    return f"{opening}{inside}]"
