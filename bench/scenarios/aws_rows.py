from bench.harness.scenario import MB, MiB, Scenario
from bench.inputs.offers import offer_file
from bench.peers import offers as peers
from streamparse import aws


def by_value(rows):
    """466 and 466.0000000000 are one price."""
    return (row | {"price": row["price"].normalize()} for row in rows)


rows = Scenario(
    "aws-rows",
    "Every price dimension of an offer file, joined to its product.",
    offer_file,
    size=500 * MB,
    answer=by_value,
)
rows.contender("streamparse", budget={"rss": 96 * MiB})(aws.prices)
rows.contender("ijson", target=1.6)(peers.rows_with_ijson)


@rows.contender("json.load", gc_off=True)
def with_json(path):
    return peers.rows_of_loaded(peers.load_with_json(path))
