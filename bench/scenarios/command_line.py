"""`streamparse select` and `streamparse shape`, as whole programs with their start-up."""

import json
import shutil
import sys
from functools import partial

from bench.harness.scenario import MiB, Scenario, scratch
from bench.inputs.flat import LOGS, ROWS
from bench.inputs.kubernetes import PODS
from bench.inputs.offers import offer_file
from streamparse.benchkit import Command

STREAMPARSE = [sys.executable, "-m", "streamparse"]


def program(*argv):
    return Command(argv, stdout=scratch("stdout"))


def records_in(document, pretty, size):
    import pytest

    if not shutil.which("jq"):
        pytest.skip("install jq, which is the peer")
    return document.file(size, pretty), document.container


def printed_values(path):
    # jq prints 12.0 as 12.
    return [json.loads(line, parse_int=float) for line in path.read_bytes().splitlines()]


select = Scenario(
    "select-command",
    "Every record of a file, as JSON Lines.",
    {
        "rows": partial(records_in, ROWS, False),
        "logs": partial(records_in, LOGS, False),
        "pods-pretty": partial(records_in, PODS, True),
    },
    answer=printed_values,
    size_of=lambda job: job[0].stat().st_size,
    memory="first",
)


@select.contender("streamparse", budget={"rss": 40 * MiB})
def streamparse_select(job):
    path, container = job
    return program(*STREAMPARSE, "select", f"$.{container}[*]", path)


@select.contender("jq -c", target=5)
def jq(job):
    path, container = job
    return program("jq", "-c", f".{container}[]", path)


@select.contender("jq --stream", target=20)
def jq_stream(job):
    path, container = job
    records = f'fromstream(2 | truncate_stream(inputs | select(.[0][0] == "{container}")))'
    return program("jq", "-cn", "--stream", records, path)


shape = Scenario(
    "shape-command",
    "The tree of an offer file's paths, beside a pass over its events that does nothing with them.",
    offer_file,
    answer=lambda path: None,  # The peer's pass has no result to compare.
    scale=5,
)


@shape.contender("streamparse", budget={"rss": 48 * MiB})
def streamparse_shape(path):
    return program(*STREAMPARSE, "shape", path)


@shape.contender("ijson", target=1.5)
def ijson_parse(path):
    code = (
        "import collections, sys, ijson.backends.yajl2_c as ijson\n"
        "collections.deque(ijson.parse(open(sys.argv[1], 'rb'), use_float=True), 0)"
    )
    return program(sys.executable, "-c", code, path)


start_up = Scenario(
    "help-command",
    "The time to print --help, beside that of an interpreter that does nothing.",
    lambda size: None,
    answer=lambda path: None,
    clock="wall",
    memory="none",
)


@start_up.contender("streamparse")
def streamparse_help(_):
    return program(*STREAMPARSE, "--help")


@start_up.contender("python")
def idle_python(_):
    return program(sys.executable, "-c", "pass")
