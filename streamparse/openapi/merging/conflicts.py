"""What becomes of incoming definitions, parameters and the like whose names are taken."""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import count
from typing import Any

import msgspec

from streamparse.openapi.document.entries import Target
from streamparse.openapi.document.stored import encode
from streamparse.openapi.generate.dialects import GROUP_VERSION_KIND
from streamparse.openapi.merging.catalog import Catalog
from streamparse.openapi.merging.references import renamer, targets


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


_decode = msgspec.json.Decoder(float_hook=_number).decode


def _digest(text: bytes) -> bytes:
    """Equal for entries that differ only in layout, key order and the kinds that they list."""
    try:
        value = _decode(text)
    except ValueError:  # NaN or a lone surrogate: such an entry equals only the same bytes
        return hashlib.sha256(text).digest()
    if isinstance(value, dict):
        value.pop(GROUP_VERSION_KIND, None)
    return hashlib.sha256(encode(value)).digest()


class Conflicts:
    """Keeps equal entries once and gives the others a suffix. Holds a digest for each of those."""

    def __init__(self, catalog: Catalog, shallow: bool) -> None:
        self._incoming = catalog.incoming
        self._merged = catalog.merged
        self._shallow = shallow
        # For each name that has clashed: how many variants have been digested, and their names.
        self._variant_count: dict[Target, int] = {}
        self._variants: dict[tuple[Target, bytes], str] = {}

    def differing(self, fixed: list[Target], clashes: list[Target]) -> list[Target]:
        """Those of `fixed` that would differ from their namesakes once `clashes` were settled."""
        if not fixed:
            return []
        rewrite = renamer(_changed(self._choose_names(clashes)[0]))
        texts = ((each, rewrite(self._incoming[each]), self._merged[each]) for each in fixed)
        return [each for each, new, old in texts if new != old and _digest(new) != _digest(old)]

    def settle(self, clashes: list[Target]) -> None:
        """Drop or rename each clashing entry, and rewrite the incoming references to match."""
        if all(self._incoming[target] == self._merged[target] for target in clashes):
            self._incoming.discard(clashes)
            return
        names, added = self._choose_names(clashes)
        for target, name in names.items():
            if target not in added:
                self._unite_kinds((target[0], name), self._incoming[target])
        self._incoming.discard(names.keys() - added)
        for target in added:
            self._incoming.rename(target, names[target])
        if new_names := _changed(names):
            self._incoming.rewrite_all(renamer(new_names))

    def _choose_names(self, clashes: list[Target]) -> tuple[dict[Target, str], set[Target]]:
        """Each entry's name in the result, and the entries that are new under that name."""
        uses: dict[Target, list[Target]] = {target: [] for target in clashes}
        users = defaultdict(list)
        for target in () if self._shallow else clashes:
            uses[target] = sorted(used for used in targets(self._incoming[target]) if used in uses)
            for used in uses[target]:
                users[used].append(target)

        names: dict[Target, str] = {}
        added: set[Target] = set()
        pending = deque(_used_first(uses))
        while pending:
            if (target := pending.popleft()) in added:
                continue
            text = self._incoming[target]
            if renamed := {u: names[u] for u in uses[target] if names.get(u, u[1]) != u[1]}:
                text = renamer(renamed)(text)
            equal = self._equal_variant(target, text)
            if equal is not None and equal == names.get(target):
                continue
            # Only in a cycle is an entry judged twice. A new name is final, so that this ends.
            if equal is None or target in names:
                added.add(target)
                equal = self._unused_name(target)
            names[target] = equal
            if equal != target[1]:
                pending.extend(user for user in users[target] if user in names)
        return names, added

    def _equal_variant(self, target: Target, text: bytes) -> str | None:
        """Which of Name, Name_v2, Name_v3 and so on has this content already."""
        if text == self._merged[target]:
            return target[1]
        number = self._variant_count.get(target, 0)
        while (variant := _variant(target, number + 1)) in self._merged:
            self._variants.setdefault((target, _digest(self._merged[variant])), variant[1])
            number += 1
        self._variant_count[target] = number
        return self._variants.get((target, _digest(text)))

    def _unused_name(self, target: Target) -> str:
        variants = (_variant(target, n) for n in count(self._variant_count.get(target, 1) + 1))
        return next(v[1] for v in variants if v not in self._merged and v not in self._incoming)

    def _unite_kinds(self, kept: Target, text: bytes) -> None:
        kept_text = self._merged[kept]
        if text == kept_text or GROUP_VERSION_KIND.encode() not in text:
            return
        definition = json.loads(kept_text)
        known, offered = _kinds(definition), _kinds(json.loads(text))
        if offered.keys() - known.keys():
            united = offered | known
            definition[GROUP_VERSION_KIND] = [united[key] for key in sorted(united)]
            self._merged[kept] = json.dumps(definition, separators=(",", ":")).encode()


def _changed(names: dict[Target, str]) -> dict[Target, str]:
    return {target: name for target, name in names.items() if name != target[1]}


def _variant(target: Target, number: int) -> Target:
    return target if number == 1 else (target[0], f"{target[1]}_v{number}")


def _kinds(definition: Any) -> dict[str, Any]:
    kinds = definition.get(GROUP_VERSION_KIND) if isinstance(definition, dict) else None
    return {
        f"{kind.get('group')}/{kind.get('version')}.{kind.get('kind')}": kind
        for kind in (kinds if isinstance(kinds, list) else ())
        if isinstance(kind, dict)
    }


def _used_first(uses: dict[Target, list[Target]]) -> Iterator[Target]:
    """Every entry after those that it uses, as far as cycles allow."""
    seen = set()
    stack = [(target, False) for target in reversed(uses)]
    while stack:
        target, is_ready = stack.pop()
        if is_ready:
            yield target
        elif target not in seen:
            seen.add(target)
            stack.append((target, True))
            stack += ((used, False) for used in uses[target])
