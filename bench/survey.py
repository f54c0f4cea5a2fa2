"""`python -m bench.survey` times every interface on inputs that nothing was tuned to.

Each is beside its fastest peer and beside `orjson.loads` of the whole file, in CPU time. A ratio
under 1x is a case that we lose, and the worst come last.
"""

import argparse
import statistics
from collections.abc import Iterator
from itertools import product
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from isal import igzip

from bench.harness.options import allow_bytecode, parse_size
from bench.inputs.cache import cached
from bench.inputs.varied import VARIED, varied_file
from bench.peers.interfaces import INTERFACES, Input, repeated
from streamparse.benchkit.jobs import Job
from streamparse.benchkit.passes import time_pass
from streamparse.benchkit.tables import Table, as_text
from streamparse.benchkit.units import input_text, ratio_text, time_text
from tests.servers.loopback import serve

PEERS = ("peer", "orjson")


class Row(NamedTuple):
    size: int
    input: str
    interface: str
    seconds: float
    peer: float
    orjson: float

    def cells(self) -> list[str]:
        place = f"{self.interface}, {self.input}, {input_text(self.size)}"
        return [place, time_text(self.seconds), ratio_text(self.peer), ratio_text(self.orjson)]


def gzipped(path: Path) -> Path:
    name = f"{path.stem.replace('.', '-')}.json.gz"
    return cached(name, lambda: [igzip.compress(path.read_bytes())])


def survey(size: int, name: str, interfaces: list[str], rounds: int) -> Iterator[Row]:
    path = varied_file(name, size)
    with serve({"/data.json": path}) as server:
        source = Input(path, gzipped(path), server.url("/data.json"))
        for title in interfaces:
            interface = INTERFACES[title]
            # One call on a small input is too short to time, unless it starts a process.
            calls = 1 if title == "command" else min(max(10**6 // path.stat().st_size, 1), 50)
            jobs = [
                Job(role, repeated, (getattr(interface, role), source, calls))
                for role in ("ours", *PEERS)
            ]
            ours, *peers = time_pass(jobs, answer=interface.answer, rounds=rounds).values()
            yield Row(size, name, title, ours.cpu / calls, *(peer.cpu / ours.cpu for peer in peers))


def summaries(rows: list[Row]) -> Iterator[Table]:
    means: dict[str, list[Row]] = {}
    for row in rows:
        means.setdefault(f"{row.interface}, {input_text(row.size)}", []).append(row)
    yield Table(
        "Geometric means over the inputs",
        [
            ["", *PEERS],
            *(
                [title, *(ratio_text(mean_of(group, peer)) for peer in PEERS)]
                for title, group in means.items()
            ),
        ],
    )
    for size, peer in product(dict.fromkeys(row.size for row in rows), PEERS):
        worst = sorted((row for row in rows if row.size == size), key=attrgetter(peer))[:5]
        title = f"Worst against {peer} at {input_text(size)}"
        yield Table(title, [["", "time", *PEERS], *map(Row.cells, worst)])


def mean_of(rows: list[Row], peer: str) -> float:
    return statistics.geometric_mean(map(attrgetter(peer), rows))


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.survey", description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=parse_size, default=[10**3, 10**6, 10**8])
    parser.add_argument("--inputs", nargs="+", choices=VARIED, default=VARIED)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    allow_bytecode()

    line = "{:32}{:>10}{:>8}{:>8}".format
    print(line("", "time", *PEERS))
    rows = []
    for size, name in product(options.sizes, options.inputs):
        for row in survey(size, name, options.interfaces, options.rounds):
            print(line(*row.cells()), flush=True)
            rows.append(row)
    for table in summaries(rows):
        print(f"\n{table.title}", *as_text(table), sep="\n")


if __name__ == "__main__":
    main()
