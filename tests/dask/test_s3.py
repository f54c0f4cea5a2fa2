"""Workers in other processes read from S3, as moto plays it on loopback."""

import streamparse as sp
from streamparse import dask
from tests.servers.s3 import serve_s3


def test_a_pattern_on_s3_is_read_in_order():
    with serve_s3() as options:
        sp.dump(range(3), "s3://bucket/a.json", storage_options=options)
        sp.dump(range(3, 5), "s3://bucket/b.json.gz", storage_options=options)
        bag = dask.read("s3://bucket/*.json*", "$[*]", storage_options=options)
        assert bag.npartitions == 2
        assert bag.compute(scheduler="processes", num_workers=1) == [0, 1, 2, 3, 4]
