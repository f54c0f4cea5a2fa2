from dataclasses import dataclass
from typing import Any, assert_type

import streamparse as sp


@dataclass
class Pod:
    name: str


assert_type(next(sp.items(b"", "$", type=Pod)), Pod)
assert_type(list(sp.items(b"", "$", type=list[int], multiple=True)), list[list[int]])
assert_type(next(sp.items(b"", "$")), Any)
assert_type(next(sp.items(b"", "$").batches()), list[Any])
assert_type(next(sp.kvitems(b"", "$", type=Pod)), tuple[str, Pod])
assert_type(next(sp.rows(b"", "$", carry={}, type=Pod)), tuple[Pod, dict[str, Any]])
assert_type(next(sp.select(b"", {})), sp.Match)
assert_type(sp.first(b"", "$", type=Pod), Pod)
assert_type(sp.first(b"", "$", type=Pod, default=None), Pod | None)
assert_type(sp.first(b"", "$", default=None), Any)
sp.items(b"", "$", multple=True)  # type: ignore[call-overload]

with sp.items(b"", "$", type=Pod) as pods:
    for pod in pods:
        assert_type(pod, Pod)


async def read(source: sp.AsyncSource) -> None:
    async for pod in sp.aitems(source, "$", type=Pod):
        assert_type(pod, Pod)
    async for pair in sp.akvitems(source, "$", type=Pod):
        assert_type(pair, tuple[str, Pod])
    assert_type(await sp.afirst(source, "$", type=Pod), Pod)
    assert_type(await sp.afirst(source, "$", type=Pod, default=0), Pod | int)
