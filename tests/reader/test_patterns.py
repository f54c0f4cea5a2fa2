"""`match` and `search`, held to Python's `re`, which the product does not use for them."""

import json
import random
import re
from collections import Counter

import pytest

import streamparse as sp

ATOMS = ["a", "b", "1", ".", "[ab]", "[^a]", "[0-9]", "[.]", r"\.", r"\d", r"\w", r"\\", "é", "🦉"]
COUNTS = ["", "", "", "*", "+", "?", "{2}", "{1,2}", "{10}", "{0,12}", "{11,}"]


def draw_pattern(rng, depth=1):
    def part():
        is_group = depth and rng.random() < 0.2
        atom = f"({draw_pattern(rng, 0)}|{draw_pattern(rng, 0)})" if is_group else rng.choice(ATOMS)
        return atom + rng.choice(["", "", "?"] if is_group else COUNTS)

    return "".join(part() for _ in range(rng.randint(1, 3)))


def filtered(texts, function, pattern):
    path = f"$[?{function}(@, {json.dumps(pattern, ensure_ascii=False)})]"
    return list(sp.items(json.dumps(texts).encode(), path))


def test_generated_patterns_match_what_they_do_in_re():
    rng, hits = random.Random(9485), Counter()
    texts = [
        "".join(rng.choice("ab1.\\é🦉\n") * rng.choice([1, 1, 2, 10, 12]) for _ in range(size))
        for size in [0, *[1, 2, 3] * 40]
    ]
    for _ in range(150):
        pattern = draw_pattern(rng)
        for function, oracle in (("match", re.fullmatch), ("search", re.search)):
            expected = [text for text in texts if oracle(pattern, text)]
            assert filtered(texts, function, pattern) == expected, pattern
            hits[function, "{1" in pattern] += bool(expected)
    assert len(hits) == 4 and min(hits.values()) > 10


def test_a_redaction_by_pattern_drops_the_card(tmp_path):
    file = tmp_path / "cards.json"
    file.write_text('[{"card":"4111111111111111"},{"card":"none"}]')
    sp.rewrite(file, file, {"$[?match(@.card,'[0-9]{16}')].card": sp.DROP})
    assert file.read_text() == '[{},{"card":"none"}]'


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("a.b", ["a-b", "a\ud83db"]),
        ("(?s)a.b", ["a-b", "a\rb", "a\nb", "a\ud83db"]),
        (r"(?i)A\-B", ["a-b"]),
        (r"\p{Lu}+", ["É"]),
        ("[[:upper:].]", ["É"]),
    ],
)
def test_what_re_cannot_judge(pattern, expected):
    assert filtered(["a-b", "a\rb", "a\nb", "a\ud83db", "É", 5], "match", pattern) == expected


@pytest.mark.parametrize("pattern", ["[A", "(a", "*a", "a{2,1}", r"\p{Nope}", "a\\", 5, None])
@pytest.mark.parametrize("function", ["match", "search"])
def test_a_broken_pattern_is_refused_before_reading(function, pattern):
    with pytest.raises(sp.PathError, match=r"is not a regular expression|must be a string"):
        sp.items(b"", f"$[?{function}(@, {json.dumps(pattern)})]")


def test_text_in_a_path_never_becomes_code():
    name = "{c[0]}') or print('{x"
    data = json.dumps([{name: name}, {name: 1}] * 9000).encode()
    spelt = json.dumps(name)
    assert list(sp.items(data, f"$[?@[{spelt}] == {spelt}][{spelt}]")) == [name] * 9000


def test_a_long_chain_of_conditions():
    path = "$[?" + " || ".join(f"@.id == {number}" for number in range(0, 300, 2)) + "].id"
    data = json.dumps([{"id": number} for number in range(400)]).encode()
    assert list(sp.items(data, path)) == list(range(0, 300, 2))
