"""The fuzzer's checks, on its seeds, so that they keep working where atheris is not installed."""

from fuzz import cases, checks


def test_every_seed_passes():
    for seed in cases.seeds():
        checks.check(cases.read_case(seed))
