"""`aiterencode` of an async generator, against `iterencode` of a plain one."""

import asyncio
import json
from functools import partial
from itertools import cycle, islice

import streamparse as sp
from bench.harness.scenario import MiB, Scenario
from bench.inputs.flat import LOGS, ROWS
from bench.inputs.kubernetes import PODS

DOCUMENTS = {document.name: document for document in (ROWS, LOGS, PODS)}

encoding = Scenario(
    "aiterencode",
    "Records from a generator, as the chunks of a response.",
    {name: partial(lambda name, size: (name, size), name) for name in DOCUMENTS},
    memory="first",
)


def sample(job):
    name, size = job
    records = list(islice(DOCUMENTS[name].records(), 100))
    return records, size * len(records) // len(json.dumps(records, separators=(",", ":")))


@encoding.contender("aiterencode", prepare=sample, flat=True, budget={"extra_rss": 4 * MiB})
def awaited(job):
    records, count = job

    async def produce():
        for record in islice(cycle(records), count):
            yield record

    async def consume():
        size = 0
        async for chunk in sp.aiterencode({"items": produce()}):
            size += len(chunk)
        return size

    return asyncio.run(consume())


@encoding.contender("iterencode", prepare=sample, target=0.8)
def blocking(job):
    records, count = job
    size = 0
    for chunk in sp.iterencode({"items": (record for record in islice(cycle(records), count))}):
        size += len(chunk)
    return size
