"""S3, as moto plays it, on loopback.

    with serve_s3() as options:
        sp.dump(value, "s3://bucket/a.json", storage_options=options)

While the block runs, the environment also leads here, with dummy credentials and no metadata
look-ups, so that no client in this process or a child can reach AWS.
"""

import logging
import os
from contextlib import contextmanager
from unittest import mock


@contextmanager
def serve_s3(bucket="bucket"):
    import s3fs
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    options = {"key": "dummy", "secret": "dummy", "endpoint_url": endpoint}
    others = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    environment = others | {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    try:
        with mock.patch.dict(os.environ, environment, clear=True):
            s3fs.S3FileSystem.clear_instance_cache()
            filesystem = s3fs.S3FileSystem(**options)
            filesystem.mkdir(bucket)
            try:
                yield options
            finally:
                filesystem.rm(bucket, recursive=True)  # moto's state outlives its server.
    finally:
        s3fs.S3FileSystem.clear_instance_cache()
        server.stop()
