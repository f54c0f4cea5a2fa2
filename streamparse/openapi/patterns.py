"""Go's regular expressions, respelt so that JavaScript and Python read them as Go does."""

import re
import string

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
    """Write out `(?i)`, POSIX classes, named groups, `\\A` and `\\z`. The rest stays as it is."""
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
