"""What must hold for any case."""

import json
import re
from decimal import Decimal, InvalidOperation
from typing import Any

import jsonpath_rfc9535
import msgspec

import streamparse as sp
from tests.reader.support import expected_matches, message_of, small_windows

_SPACE = re.compile(r"[ \t\r\n]*")


class Record(msgspec.Struct):
    a: sp.Raw = sp.Raw()
    b: list[float] | Decimal | None = None


def check(case):
    try:
        with small_windows(case.enter_size):
            found, fault = read(case.chunks, case.paths, case.options)
            assert_equal((found, fault), read([case.data], case.paths, case.options))
            check_types_and_on_error(case)
            check_warnings(case)
            check_against_json(case, found, fault)
    except (InvalidOperation, jsonpath_rfc9535.JSONPathRecursionError):
        pass  # Past what Decimal or the oracle can do.
    except Exception as error:
        error.add_note(repr(case))
        raise


def assert_equal(found, expected):
    assert found == expected, (found, expected)


def read(chunks, paths, options, lenient=False):
    """Each match and reported fault in turn, spelt so that NaN equals NaN; and the last fault."""
    found = []

    def report(error):
        found.append((type(error), message_of(error), error.data))

    try:
        on_error = report if lenient else None
        for match in sp.select(chunks, paths, missing_ok=True, on_error=on_error, **options):
            value = bytes(match.value) if isinstance(match.value, sp.Raw) else spell(match.value)
            found.append((match.name, match.path, value, match.offset))
    except sp.Error as error:
        return found, (type(error), message_of(error))
    return found, None


def spell(value):
    return repr((bytes(value.a), value.b) if isinstance(value, Record) else value)


def check_types_and_on_error(case):
    path, wanted = case.paths["0"]
    paths = {"0": (path, Record if wanted is Any else dict[str, float] | list[str] | int)}
    split = read(case.chunks, paths, case.options, lenient=True)
    assert_equal(split, read([case.data], paths, case.options, lenient=True))


def check_warnings(case):
    """Whether a path looks mistyped does not depend on the route that the members took."""

    def verdict(source):
        try:
            list(sp.select(source, case.paths, strict_paths=True, **case.options))
        except sp.Error as error:
            return message_of(error)
        return None

    assert_equal(verdict(case.chunks), verdict(case.data))


def check_against_json(case, found, fault):
    try:
        document, has_repeats = load(case.data, **case.options)
    except ValueError:
        assert fault and issubclass(fault[0], sp.ParseError)
        return
    assert fault is None, fault
    if has_repeats:
        return
    as_filters_see_it, _ = load(case.data, case.options["multiple"], None)
    for name, (path, wanted) in case.paths.items():
        whole_path = "$[*]" + path[1:] if case.options["multiple"] else path
        places = [place for place, _ in expected_matches(as_filters_see_it, whole_path)]
        values = [value_at(document, place) for place in places]
        matches = [match for match in found if match[0] == name]
        assert_equal([match[1] for match in matches], places)
        for (_, _, value, offset), expected in zip(matches, values, strict=True):
            if wanted is sp.Raw:
                assert case.data.startswith(value, offset) or b"\0" in case.data
                value = repr(json.loads(value, parse_float=case.options["parse_float"]))
            assert_equal(value, repr(expected))
        for source in (case.data, case.chunks):
            early = sp.items(source, path, missing_ok=True, stop_early=True, **case.options)
            assert_equal(repr(list(early)), repr(values))


def value_at(value, place):
    for step in place:
        value = value[step]
    return value


def load(data, multiple, parse_float):
    """The document, or the list of them; and whether a name repeats in any object."""
    repeats = []

    def to_dict(pairs):
        repeats.append(len(dict(pairs)) < len(pairs))
        return dict(pairs)

    decoder = json.JSONDecoder(parse_float=parse_float, object_pairs_hook=to_dict)
    text = data.decode(json.detect_encoding(data), "surrogatepass")
    return load_each(decoder, text) if multiple else decoder.decode(text), any(repeats)


def load_each(decoder, text):
    documents, at = [], 0
    while (at := _SPACE.match(text, at).end()) < len(text):
        if text[at] in "\ufeff\x1e":  # Files were joined, or it is RFC 7464.
            at += 1
            continue
        document, at = decoder.raw_decode(text, at)
        if text[at - 1].isdigit() and re.match(r"[0-9.eE]", text[at : at + 1]):
            raise ValueError("a number goes on, as in 01")
        documents.append(document)
    return documents
