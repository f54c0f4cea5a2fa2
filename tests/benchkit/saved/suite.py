"""A user's benchmarks.

Version 0.1.0 (a770a49) ran them, as test_user.py, to write v0.1.0.json. Only that file's
description of the machine and the project has been edited since.
"""

import os

MIB = int(os.environ.get("TABLE_MIB", 8))


def build_table(mib):
    return len(b"x" * (mib * 2**20))


def test_table(benchkit):
    benchkit.measure(build_table, MIB)


def test_growth(benchkit):
    benchkit.growth(bytes, int, 100_000)


def test_without_the_kit(benchmark):
    benchmark.pedantic(list, rounds=1)
