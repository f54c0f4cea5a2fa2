"""`streamparse select`, `validate` and `shape`, as whole programs with their start-up.

To compare with another version of streamparse, name a checkout of it in STREAMPARSE_BASELINE.
"""

import csv
import json
import os
import re
import sys
from functools import partial

from bench.harness.scenario import FIXED, GB, MiB, Scenario, scratch
from bench.inputs.cache import cached
from bench.inputs.flat import LOGS, ROWS
from bench.inputs.kubernetes import PODS
from bench.inputs.offers import offer_file
from streamparse.benchkit import Command

STREAMPARSE = [sys.executable, "-m", "streamparse"]
BASELINE = os.environ.get("STREAMPARSE_BASELINE")


def program(*argv):
    return Command(argv, stdout=scratch("stdout"))


def enter_select(scenario, arguments, baseline_target=None):
    """Enter `streamparse select`, whose `arguments` are a function of the input."""

    @scenario.contender("streamparse", budget={"rss": 40 * MiB})
    def ours(job):
        return program(*STREAMPARSE, "select", *arguments(job))

    if BASELINE and baseline_target:

        @scenario.contender("baseline", target=baseline_target)
        def baseline(job):
            python = ["env", f"PYTHONPATH={BASELINE}", sys.executable, "-P"]
            return program(*python, "-m", "streamparse", "select", *arguments(job))


def enter_jq_and_jaq(scenario, arguments):
    for name in "jq", "jaq":
        scenario.contender(name, target=2, needs=[name])(partial(run_peer, name, arguments))


def run_peer(name, arguments, job):
    return program(name, *arguments(job))


def duckdb(query, path, options):
    """The query's rows on stdout, from one thread. `$path` is the input."""
    code = (
        "import sys, duckdb\n"
        "duckdb.connect(config={'threads': 1}).execute(sys.argv[1], {'path': sys.argv[2]})"
    )
    return program(sys.executable, "-c", code, f"COPY ({query}) TO '/dev/stdout' ({options})", path)


def records_in(document, pretty, size):
    return document.file(size, pretty), document.container


def printed_values(path):
    # A peer may print 12.0 as 12.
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
    memory="first",
)
enter_select(select, lambda job: [f"$.{job[1]}[*]", job[0]], baseline_target=2)
enter_jq_and_jaq(select, lambda job: ["-c", f".{job[1]}[]", job[0]])


@select.contender("jq --stream", target=20, needs=["jq"])
def jq_stream(job):
    path, container = job
    records = f'fromstream(2 | truncate_stream(inputs | select(.[0][0] == "{container}")))'
    return program("jq", "-cn", "--stream", records, path)


filtered = Scenario(
    "filter-command",
    "The one record in twenty that passes a filter, as JSON Lines.",
    ROWS.file,
    answer=printed_values,
)
enter_select(filtered, lambda path: ["$.rows[?@.score > 95]", path], baseline_target=3)
enter_jq_and_jaq(filtered, lambda path: ["-c", ".rows[] | select(.score > 95)", path])


def printed_cells(path):
    with open(path, newline="", encoding="utf-8") as file:
        rows = [row for row in csv.reader(file) if row[0] != "id"]  # jq prints no header.
    return [(int(id), name, city, float(score)) for id, name, city, score in rows]


to_csv = Scenario(
    "csv-command",
    "Four fields of JSON Lines as CSV, which is a job for DuckDB.",
    ROWS.lines,
    answer=printed_cells,
)
enter_select(
    to_csv,
    lambda path: ["$", "--multiple", "--format=csv", "--columns=id,name,address.city,score", path],
)
enter_jq_and_jaq(to_csv, lambda path: ["-r", "[.id, .name, .address.city, .score] | @csv", path])


@to_csv.contender("DuckDB", needs=["duckdb"])
def duckdb_csv(path):
    columns = "{id: 'BIGINT', name: 'VARCHAR', address: 'STRUCT(city VARCHAR)', score: 'DOUBLE'}"
    query = f"SELECT id, name, address.city, score FROM read_ndjson($path, columns = {columns})"
    return duckdb(query, path, "FORMAT csv")


def spoilt_at_the_end(pretty, size):
    def chunks():
        held = b""
        for chunk in ROWS.chunks(size, pretty):
            yield held
            held = chunk
        yield held.replace(b"true", b"True")

    return cached(f"spoilt-{'pretty' if pretty else 'compact'}-{size}.json", chunks, ROWS.generate)


def reports_a_fault(path):
    # jaq does not say where it is, so the places cannot be compared.
    assert re.search(r"expected a value|parse", path.read_text())
    return True


validate = Scenario(
    "validate-command",
    "Finding a fault at the very end of a file.",
    {"compact": partial(spoilt_at_the_end, False), "pretty": partial(spoilt_at_the_end, True)},
    size=GB,
    answer=reports_a_fault,
    rounds=1,
    memory="rss",
)


@validate.contender("streamparse", budget={"rss": 24 * MiB})
def streamparse_validate(path):
    return Command([*STREAMPARSE, "validate", path], stdout=scratch("stdout"), status=1)


@validate.contender("jq", target=8, needs=["jq"])
def jq_empty(path):
    return Command(["jq", "empty", path], stdout=scratch("stdout"), with_stderr=True, status=5)


@validate.contender("jaq", needs=["jaq"])
def jaq_empty(path):
    return Command(["jaq", "empty", path], stdout=scratch("stdout"), with_stderr=True, status=5)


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
    size=FIXED,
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
