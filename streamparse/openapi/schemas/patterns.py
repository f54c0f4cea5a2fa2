"""Writing a Go pattern so that validators in Go, JavaScript and Python give Go's verdict.

Only syntax that all three share is written: sets of characters, groups, repeats, `^` and `$`.
"""

from functools import lru_cache
from typing import Any

from streamparse.openapi.schemas import characters
from streamparse.openapi.schemas.go_syntax import Anchor, Char, Group, Node, Repeat, parse

_ENDS_IN_NEWLINE = {"type": "string", "pattern": r"\n$"}


@lru_cache(maxsize=256)
def translate(pattern: str) -> tuple[str, dict[str, Any] | None]:
    """The portable pattern, and a schema that must hold besides, if any. Raises Untranslatable.

    Python's `$` also matches before a final newline, and only lookahead, which Go lacks, could
    stop it. So the second schema says what a text that ends in a newline must match. That is
    exact, unless the pattern can match a newline just before a `$`, a limited number of times.
    """
    tree = parse(pattern)
    portable = _spell_alternatives(tree)
    rest, _ = _after_newline(tree, True)
    if rest == tree:
        return portable, None
    if not isinstance(rest, Group):
        return portable, {"not": _ENDS_IN_NEWLINE}
    return portable, {"anyOf": [{"not": _ENDS_IN_NEWLINE}, {"pattern": _spell_alternatives(rest)}]}


def _spell_alternatives(group: Group) -> str:
    return "|".join("".join(map(_spell, items)) for items in group.alternatives)


def _spell(node: Node) -> str:
    if isinstance(node, Anchor):
        return node.value
    if isinstance(node, Char):
        return node.text or characters.spell(node.chars)
    if isinstance(node, Group):
        return f"{node.opening}{_spell_alternatives(node)})"
    item = _spell(node.item)
    return (item if isinstance(node.item, Char | Group) else f"(?:{item})") + node.text


def _after_newline(node: Node, newline_before: bool) -> tuple[Node | None, bool]:
    """`node` for a text that ends in a newline: without the ways to a `$` that none comes before.

    None if no way is left. Both flags say whether the last character so far may be a newline.
    """
    if isinstance(node, Char):
        return node, characters.contains(node.chars, ord("\n"))
    if node is Anchor.START:
        return node, False
    if node is Anchor.END:
        return (node if newline_before else None), newline_before
    if isinstance(node, Repeat):
        # A later round starts where an earlier one ended.
        item, newline_after = _after_newline(node.item, newline_before)
        if newline_after and not newline_before and node.text != "?":
            item, _ = _after_newline(node.item, True)
        if item is None:
            return (Group([[]]) if node.is_optional else None), newline_before
        return node._replace(item=item), newline_after or (newline_before and node.is_optional)
    alternatives, newline_after = [], False
    for items in node.alternatives:
        kept, newline = [], newline_before
        for each in items:
            item, newline = _after_newline(each, newline)
            if item is None:
                break
            kept.append(item)
        else:
            alternatives.append(kept)
            newline_after |= newline
    return (node._replace(alternatives=alternatives) if alternatives else None), newline_after
