"""`make demo`: EC2 prices from a generated offer file, beside `json.load` and ijson."""

import os
import sys
from pathlib import Path

from bench.inputs.offers import Offer, offer_file
from bench.peers import offers as offer_peers
from streamparse import aws

_SHOWN = 8


def with_streamparse(path: Path) -> list[offer_peers.Price]:
    return [(str(row.region), row.instance_type, row.price) for row in aws.on_demand_prices(path)]


def main(size: int) -> None:
    # The measured processes import this module, and must not pay for the kit.
    from streamparse.benchkit import compare
    from streamparse.benchkit.units import input_text, memory_text, time_text

    print(f"Generating an EC2 offer file of {input_text(size)}, with made-up prices...", flush=True)
    path = offer_file(size)
    prices = with_streamparse(path)
    if {(region, name): price for region, name, price in prices} != Offer(size).prices:
        sys.exit("streamparse did not find the prices that were generated")

    print(f"\n>>> aws.on_demand_prices(path)   # {len(prices)} Linux prices")
    for region, name, price in prices[:_SHOWN]:
        print(f"{name:<16}{region:<12}{price:>8.4f} USD an hour")

    print("...\n\nMeasuring the same job three ways, each in processes of its own...", flush=True)
    contenders = {
        "streamparse": with_streamparse,
        "ijson": offer_peers.prices_with_ijson,
        "json.load": offer_peers.prices_with_json,
    }
    # Compiling imports from source takes memory that an installed package never does.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    results = compare(contenders, path)
    ours = results["streamparse"]
    print(f"\n{'':<12}{'CPU time':>10}{'':>8}{'peak RSS':>12}{'':>8}{'peak heap':>12}")
    for name, each in results.items():
        print(
            f"{name:<12}{time_text(each.cpu):>10}{each.cpu / ours.cpu:>7.1f}x"
            f"{memory_text(each.peak_rss):>12}{each.peak_rss / ours.peak_rss:>7.1f}x"
            f"{memory_text(each.peak_heap or 0):>12}"
        )
    print(
        "\nAll three gave the same prices. RSS is the whole process, with Python and its imports."
    )


if __name__ == "__main__":
    main(int(float(sys.argv[1]) * 10**6) if sys.argv[1:] else 10**8)  # the argument is in MB
