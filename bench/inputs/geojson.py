"""A GeoJSON file of land parcels: mostly floats, in arrays four deep."""

import random
from collections.abc import Iterator
from itertools import count
from typing import Any

from bench.inputs.documents import Document
from bench.inputs.text import WORDS


def features(rng: random.Random) -> Iterator[dict[str, Any]]:
    for number in count():
        east, north = rng.uniform(4.7, 5.1), rng.uniform(52.2, 52.5)
        ring = [
            [round(east + rng.random() / 500, 7), round(north + rng.random() / 500, 7)]
            for _ in range(4 + int(rng.expovariate(1 / 12)))
        ]
        yield {
            "type": "Feature",
            "id": number,
            "properties": {
                "parcel": f"{rng.randrange(10**4):04}-{rng.randrange(10**3):03}",
                "street": f"{rng.choice(WORDS).title()} {rng.choice(('Road', 'Lane', 'Allée'))}",
                "number": rng.choice((rng.randrange(1, 400), None)),
                "zone": rng.choice(("residential", "commercial", "park", "industrial")),
                "area": round(rng.uniform(40, 9000), 2),
            },
            "geometry": {"type": "Polygon", "coordinates": [[*ring, ring[0]]]},
        }


GEOJSON = Document(
    "geojson",
    "features",
    features,
    before={"type": "FeatureCollection"},
    after={"bbox": [4.7, 52.2, 5.102, 52.502]},
)
