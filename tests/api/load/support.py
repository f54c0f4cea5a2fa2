import json

from streamparse._api.load.building import build
from streamparse._api.load.sizes import Sizes
from streamparse._api.load.views import ArrayView, ObjectView

TINY = Sizes(small_document=0, large=200, plain_budget=100, run=100, cache=0, largest_cache=0)


def load_tiny(source, *, parse_float=None, copy=True, sizes=TINY, chunk_size=150):
    """Load with runs of a few members, and a cache that keeps nothing that it may drop."""
    if isinstance(source, dict | list):
        source = json.dumps(source).encode()
    if isinstance(source, bytes):
        source = iter([source[at : at + chunk_size] for at in range(0, len(source), chunk_size)])
    return build(source, parse_float, copy, sizes)


def is_view(value):
    return type(value) in (ArrayView, ObjectView)


def plain(value):
    """A copy made by loops alone, with the order of names and the types of values kept."""
    if isinstance(value, dict):
        return {name: plain(member) for name, member in value.items()}
    return list(map(plain, value)) if isinstance(value, list) else value


def shop(count=60):
    return {
        "version": 3,
        "orders": [
            {
                "id": number,
                "customer": f"c{number * 7 % count}",
                "total": number * 37 % 101 / 4,
                "lines": [{"sku": f"s{(number + line) % count}"} for line in range(number % 3)],
                "ship": {"city": ["Oslo", "Köln", "Lima"][number % 3], "notes": []},
            }
            for number in range(count)
        ],
        "customers": {f"c{n}": {"name": f"Name {n}", "city": f"t{n % 5}"} for n in range(count)},
        "prices": {f"s{n}": n / 2 for n in range(count)},
        "cities": {f"t{n}": {"zone": [n]} for n in range(count)},
        "levels": [n * n % 17 for n in range(count * 3)],
    }
