"""Parsing a regular expression as Go does, which is how kube-apiserver reads a `pattern`."""

import re
import sys
from enum import Enum
from typing import NamedTuple, TypeAlias

from streamparse.openapi.schemas import characters
from streamparse.openapi.schemas.characters import CharSet


class Untranslatable(Exception):
    """Why a pattern cannot be written so that other engines read it as Go does."""


class Anchor(Enum):
    START = "^"
    END = "$"


class Char(NamedTuple):
    chars: CharSet
    text: str = ""  # as it was written, if every engine reads that alike


class Repeat(NamedTuple):
    item: "Node"
    text: str
    is_optional: bool


class Group(NamedTuple):
    alternatives: list[list["Node"]]
    opening: str = "("


Node: TypeAlias = Anchor | Char | Repeat | Group

_DEEPEST = 100  # Python's own parser is recursive too.
_NUMBER = "(?:0|[1-9][0-9]*)"
_REPEAT = re.compile(rf"([*+?]|\{{({_NUMBER})(?:,({_NUMBER})?)?\}})\??")
_OPENING = re.compile(r"\((?:\?P?<\w+>|\?([imsU]*)(?:-([imsU]+))?([:)])|(?!\?))", re.ASCII)
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)", re.DOTALL)
_NAMED_CLASS = re.compile(r"\\([dDsSwW])|\\([pP])(?:\{(\^?)([^}]*)\}|(.))", re.DOTALL)
_POSIX_CLASS = re.compile(r"\[:(\^?)(.*?):\]", re.DOTALL)
_CODE = re.compile(r"\\(?:x\{([0-9A-Fa-f]+)\}|x([0-9A-Fa-f]{2})|(0[0-7]{0,2}|[1-7][0-7]{1,2}))")
_CONTROLS = dict(zip("afnrtv", "\a\f\n\r\t\v", strict=True))
_PLAIN_CLASS = re.compile(r"\[\^?-?(?:[0-9A-Za-z]-[0-9A-Za-z]|[0-9A-Za-z_.,:/+*=@# ])+-?\]")
_NOT_NEWLINE = characters.complement(((10, 10),))


def parse(pattern: str) -> Group:
    """Raises Untranslatable, also for most of what Go refuses."""
    parser = _Parser(pattern)
    tree = Group(parser.alternatives(frozenset(), 0))
    if parser.at < len(pattern):
        raise _invalid("it has a ) too many")
    return tree


def _invalid(why: str) -> Untranslatable:
    return Untranslatable(f"Go does not accept it: {why}")


class _Parser:
    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self.at = 0

    def alternatives(self, flags: frozenset[str], depth: int) -> list[list[Node]]:
        """Read up to the `)` of the group that is open, or to the end."""
        if depth > _DEEPEST:
            raise Untranslatable(f"its groups are nested over {_DEEPEST} deep")
        found: list[list[Node]] = [[]]
        while self._ahead(1) not in ("", ")"):
            items = found[-1]
            if self._skip("|"):
                found.append([])
            elif repeat := self._match(_REPEAT):
                least, most = int(repeat[2] or 0), int(repeat[3] or repeat[2] or 0)
                if not items or not least <= most <= 1000 or _REPEAT.match(self._pattern, self.at):
                    raise _invalid(f"{repeat[0]} is out of place or out of range")
                items.append(Repeat(items.pop(), repeat[1], not least and repeat[1] != "+"))
            elif opening := self._match(_OPENING):
                changed = flags.union(opening[1] or "").difference(opening[2] or "")
                if opening[3] == ")":
                    flags = changed
                    continue
                inside = self.alternatives(changed, depth + 1)
                if not self._skip(")"):
                    raise _invalid("a ( is never closed")
                items.append(Group(inside, "(?:" if opening[3] else "("))
            elif quoted := self._match(_QUOTED):
                items += (_literal(ord(char), flags) for char in quoted[1])
            else:
                items.append(self._atom(flags))
        return found

    def _atom(self, flags: frozenset[str]) -> Node:
        if self._ahead(1) == "(":
            raise _invalid(f"it has no groups that start with {self._ahead(3)}")
        if self._ahead(2) in (r"\b", r"\B"):
            raise Untranslatable("Python finds word boundaries in other places than Go")
        if self._ahead(1) in "^$" and "m" in flags:
            raise Untranslatable("Go and JavaScript share no way to match at the ends of lines")
        if self._skip("^") or self._skip(r"\A"):
            return Anchor.START
        if self._skip("$") or self._skip(r"\z"):
            return Anchor.END
        if self._skip("."):
            return Char(characters.EVERYTHING if "s" in flags else _NOT_NEWLINE)
        if self._ahead(1) == "[":
            return self._bracketed(flags)
        if (chars := self._named_class(flags)) is not None:
            return Char(chars)
        return _literal(self._code(), flags)

    def _bracketed(self, flags: frozenset[str]) -> Char:
        start = self.at
        self.at += 1
        negated = self._skip("^")
        first_member = self.at
        ranges: list[tuple[int, int]] = []
        while self.at == first_member or not self._skip("]"):
            if posix := self._match(_POSIX_CLASS):
                if (chars := characters.posix_class(posix[2])) is None:
                    raise _invalid(f"it has no class {posix[0]}")
                ranges += _adjusted(chars, flags, bool(posix[1]))
            elif (chars := self._named_class(flags)) is not None:
                ranges += chars
            else:
                first = last = self._code()
                if self._ahead(2) != "-]" and self._skip("-") and (last := self._code()) < first:
                    raise _invalid("a range runs backwards")
                ranges += _adjusted(((first, last),), flags, False)
        members, text = characters.union(ranges), self._pattern[start : self.at]
        is_plain = "i" not in flags and _PLAIN_CLASS.fullmatch(text)
        return Char(characters.complement(members) if negated else members, text * bool(is_plain))

    def _named_class(self, flags: frozenset[str]) -> CharSet | None:
        if not (found := self._match(_NAMED_CLASS)):
            return None
        if found[1]:
            return _adjusted(characters.perl_class(found[1].lower()), flags, found[1].isupper())
        if (chars := characters.unicode_class(found[4] or found[5] or "")) is None:
            raise Untranslatable(f"Python has no table for {found[0]}")
        return _adjusted(chars, flags, (found[2] == "P") != bool(found[3]))

    def _code(self) -> int:
        """One character, escaped or not."""
        if found := self._match(_CODE):
            code = int(found[3], 8) if found[3] else int(found[1] or found[2], 16)
            if code > sys.maxunicode:
                raise _invalid(f"{found[0]} is no character")
            return code
        is_escaped = self._skip("\\")
        if not (char := self._ahead(1)):
            raise _invalid("it ends too early")
        self.at += 1
        if is_escaped and char in _CONTROLS:
            return ord(_CONTROLS[char])
        if is_escaped and (char.isalnum() or not char.isascii()):
            raise _invalid(f"it has no escape \\{char}")
        return ord(char)

    def _ahead(self, length: int) -> str:
        return self._pattern[self.at : self.at + length]

    def _skip(self, text: str) -> bool:
        found = self._pattern.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def _match(self, expected: re.Pattern[str]) -> re.Match[str] | None:
        if found := expected.match(self._pattern, self.at):
            self.at = found.end()
        return found


def _literal(code: int, flags: frozenset[str]) -> Char:
    return Char(_adjusted(((code, code),), flags, False))


def _adjusted(chars: CharSet, flags: frozenset[str], negated: bool) -> CharSet:
    chars = characters.in_any_case(chars) if "i" in flags else chars
    return characters.complement(chars) if negated else chars
