"""Made-up words, times and identifiers for the generators."""

import random
import time

WORDS = (  # noqa: SIM905
    "amber anchor archive audit basket beacon billing bridge canvas cargo catalog cedar checkout "
    "cinder courier delta ember falcon ferry gateway granite harbor index invoice juniper kestrel "
    "lantern ledger maple meadow mirror nimbus orchard otter parcel pebble quartz queue raven "
    "relay saffron search session signal summit thistle timber umber vault willow yarrow zephyr"
).split()


def sentence(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(WORDS, k=words)).capitalize() + "."


def digits(rng: random.Random, count: int) -> str:
    """An even `count` of hexadecimal digits."""
    return rng.randbytes(count // 2).hex()


def uuid(rng: random.Random) -> str:
    text = digits(rng, 32)
    return f"{text[:8]}-{text[8:12]}-{text[12:16]}-{text[16:20]}-{text[20:]}"


def timestamp(rng: random.Random) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_740_000_000 + rng.randrange(10**7)))
