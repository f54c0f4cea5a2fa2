import json
import zlib
from collections import Counter

import pytest

import streamparse as sp
from tests.reader.support import assert_agrees_with_json, small_windows, splits

# How many of the suite's valid paths we refuse, for each reason, and a checksum of their names.
REFUSED = {"counts from the end": 27, "needs the whole document": 13, "must be a string": 2}
REFUSED_NAMES = 0x15AE0C1E


@pytest.mark.parametrize("enter_size", [4, 1 << 20])
def test_json_test_suite_is_judged_as_json_load_judges_it(corpus, enter_size):
    files = sorted((corpus / "json-test-suite/test_parsing").glob("*.json"))
    assert len(files) > 300
    with small_windows(enter_size):
        for file in files:
            data = file.read_bytes()
            for chunks in splits(data):
                assert_agrees_with_json(data, chunks)


def test_jsonpath_compliance_suite(corpus):
    cases = json.loads((corpus / "jsonpath/cts.json").read_bytes())["tests"]
    valid = [case for case in cases if not case.get("invalid_selector")]
    for case in cases:
        if case.get("invalid_selector"):
            with pytest.raises(sp.PathError):
                sp.items(b"", case["selector"])
    refused = {}
    for case in valid:
        data = json.dumps(case["document"]).encode()
        try:
            found = list(sp.items(data, case["selector"], missing_ok=True))
        except sp.PathError as error:
            (reason,) = [reason for reason in REFUSED if reason in str(error)]
            refused[case["name"]] = reason
            continue
        expected = case["result"] if "result" in case else case["results"][0]
        assert sorted(map(json.dumps, found)) == sorted(map(json.dumps, expected)), case["name"]
    assert Counter(refused.values()) == REFUSED
    assert zlib.crc32("\n".join(sorted(refused)).encode()) == REFUSED_NAMES, sorted(refused)
