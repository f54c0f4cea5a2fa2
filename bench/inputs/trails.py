"""Audit logs as CloudTrail delivers them: many small gzip files of `{"Records": [...]}`."""

import gzip
import json
import random
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.inputs.cache import cached
from bench.inputs.text import timestamp, uuid

FILE_SIZE = 20_000  # The mean, before compression.
_CALLS = [
    ("sts", "AssumeRole"),
    ("s3", "GetBucketAcl"),
    ("ec2", "DescribeInstances"),
    ("kms", "Decrypt"),
    ("logs", "CreateLogStream"),
]


def _record(rng: random.Random) -> dict[str, Any]:
    """About 1.2 KB."""
    service, call = rng.choice(_CALLS)
    account, role = f"{rng.randrange(4):012}", f"role-{rng.randrange(40)}"
    arn = f"arn:aws:iam::{account}:role/{role}"
    return {
        "eventVersion": "1.09",
        "userIdentity": {
            "type": "AssumedRole",
            "principalId": f"{rng.getrandbits(80):X}:{role}",
            "arn": f"{arn}/session-{rng.getrandbits(24)}",
            "accountId": account,
            "sessionContext": {
                "sessionIssuer": {
                    "type": "Role",
                    "arn": arn,
                    "accountId": account,
                    "userName": role,
                },
                "attributes": {"creationDate": timestamp(rng), "mfaAuthenticated": "false"},
            },
        },
        "eventTime": timestamp(rng),
        "eventSource": f"{service}.amazonaws.com",
        "eventName": call,
        "awsRegion": "eu-west-1",
        "sourceIPAddress": f"192.0.2.{rng.getrandbits(8)}",
        "userAgent": f"example-sdk/1.{rng.randrange(40)} os/linux lang/python#3.12 retry/standard",
        "requestParameters": {"filters": [{"name": "tag:team", "values": [role]}], "limit": 1000},
        "responseElements": None,
        "requestID": uuid(rng),
        "eventID": uuid(rng),
        "readOnly": rng.random() < 0.8,
        "resources": [{"accountId": account, "type": "AWS::IAM::Role", "ARN": arn}],
        "eventType": "AwsApiCall",
        "managementEvent": True,
        "recipientAccountId": account,
        "eventCategory": "Management",
        "tlsDetails": {"tlsVersion": "TLSv1.3", "cipherSuite": "TLS_AES_128_GCM_SHA256"},
    }


def _files(count: int) -> Iterator[tuple[str, bytes]]:
    """Most files have a few records, and some have a hundred."""
    rng = random.Random(0)
    records = [json.dumps(_record(rng), separators=(",", ":")).encode() for _ in range(3000)]
    mean = FILE_SIZE / len(records[0])
    for number in range(count):
        chosen = rng.sample(records, 1 + int(rng.expovariate(1 / (mean - 0.5))))
        yield (
            f"AWSLogs/{number // 200:03}/{number:07}.json",
            b'{"Records":[%s]}' % b",".join(chosen),
        )


def tar(size: int, *, gzipped: bool = False) -> Path:
    """A tar archive of about `size` bytes of JSON. With `gzipped`, each member is compressed."""
    count = max(size // FILE_SIZE, 1)

    def blocks() -> Iterator[bytes]:
        for name, data in _files(count):
            header = tarfile.TarInfo(name + ".gz" * gzipped)
            data = gzip.compress(data, 6, mtime=0) if gzipped else data
            header.size = len(data)
            yield header.tobuf() + data + bytes(-len(data) % tarfile.BLOCKSIZE)
        yield bytes(2 * tarfile.BLOCKSIZE)

    return cached(f"trails-{count}{'-gz' * gzipped}.tar", blocks)


def folder(size: int) -> Path:
    """A tree of `.json.gz` files."""
    archive = tar(size, gzipped=True)
    if not (tree := archive.with_suffix("")).exists():
        unfinished = archive.with_suffix(".unfinished")
        with tarfile.open(archive) as opened:
            opened.extractall(unfinished, filter="data")
        unfinished.rename(tree)
    return tree
