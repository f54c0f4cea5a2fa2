"""A server whose CRDs change while it is being downloaded from. Linux only."""

import hashlib
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bench.harness.scenario import MiB, Scenario
from bench.inputs.real_crds import THOUSAND, copies, folder_size, largest

_MOST_GROWTH = 16 * MiB
_last_server: dict[str, int] = {}  # its RSS when idle, and at its peak


class Served(NamedTuple):
    folder: Path
    url: str
    kept: Path  # for one response of each version


def rss_of(process, name):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{name}:\s*(\d+)", status)[1]) * 1024


def running_server(size):
    from streamparse import openapi

    for folder in copies(size):
        command = [sys.executable, "-m", "streamparse", "openapi", "serve", folder, "--port=0"]
        with (
            TemporaryDirectory() as kept,
            subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server,
        ):
            try:
                url = server.stderr.readline().split()[-1] + "/openapi/v2"
                Path(f"/proc/{server.pid}/clear_refs").write_text("5")  # Forget the peak so far.
                _last_server["idle"] = rss_of(server, "VmRSS")
                yield Served(folder, url, Path(kept))
                _last_server["peak"] = rss_of(server, "VmHWM")
            finally:
                server.terminate()
            for body in Path(kept).iterdir():
                openapi.Spec(base=body)  # Raises unless it is whole JSON, and OpenAPI v2.
        growth, idle = _last_server["peak"] - _last_server["idle"], _last_server["idle"]
        assert growth < _MOST_GROWTH, f"the server grew by {growth:,} bytes, from {idle:,}"


def report_growth(result):
    idle, peak = _last_server["idle"] / MiB, _last_server["peak"] / MiB
    result.notes.append(f"The server's RSS peaked {peak - idle:.1f} MiB above its {idle:.0f} MiB.")


burst = Scenario(
    "openapi-burst",
    "Ten changes to the largest of 1,000 CRDs, while eight clients download the v2 document. "
    "Each response must match its ETag. The table is the clients'; the server is in the note.",
    running_server,
    size=THOUSAND,
    size_of=lambda served: folder_size(served.folder),
    rounds=1,
    clock="wall",
    memory="rss",
    check=report_growth,
)


def download(served, encoding):
    """Check one response against its ETag."""
    import requests

    with requests.Session() as session:
        session.trust_env = False
        response = session.get(served.url, headers={"Accept-Encoding": encoding}, stream=True)
        etag, digest = response.headers["ETag"].strip('"'), hashlib.sha512()
        try:
            copy = (served.kept / etag).open("xb")
        except FileExistsError:
            copy = open("/dev/null", "wb")  # noqa: SIM115
        with copy:
            for chunk in response.iter_content(1 << 20):
                digest.update(chunk)
                copy.write(chunk)
    assert digest.hexdigest().upper() == etag, "a response does not match its ETag"


def current_etag(served):
    import requests

    with requests.Session() as session:
        session.trust_env = False
        return session.head(served.url, headers={"Accept-Encoding": "identity"}).headers["ETag"]


@burst.contender("eight clients")
def change_while_downloading(served):
    file, finished = largest(served.folder), threading.Event()

    def keep_downloading(encoding):
        while not finished.wait(0.05):
            download(served, encoding)
        download(served, encoding)

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(keep_downloading, each) for each in ["identity", "gzip"] * 4]
        try:
            for _ in range(10 if folder_size(served.folder) >= THOUSAND else 1):
                before, deadline = current_etag(served), time.monotonic() + 60
                file.write_text(file.read_text().replace('"description":"', '"description":"+'))
                while current_etag(served) == before:
                    assert time.monotonic() < deadline, "the change is not served"
                    time.sleep(0.05)
        finally:
            finished.set()
        for client in clients:
            client.result()
