"""OpenAPI figures on real CRDs: `python -m bench.openapi_table [ROW...]`. Linux only.

STREAMPARSE_CORPUS names the folder of outside test sets, whose `crds/` holds the YAML.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.harness.scenario import MiB, scratch
from bench.peers import openapi as peers
from streamparse import openapi
from streamparse.benchkit.jobs import Command, Job
from streamparse.benchkit.passes import memory_passes, time_pass

COUNT = 1000


def corpus():
    if not os.environ.get("STREAMPARSE_CORPUS"):
        sys.exit("set STREAMPARSE_CORPUS to the folder of outside test sets")
    return Path(os.environ["STREAMPARSE_CORPUS"], "crds").resolve()


def renamed(folder, suffix):
    """Fill `folder` with the real CRDs, in as many groups as make 1,000, and return the files."""
    originals = []
    for path in sorted(corpus().glob("*.yaml")):
        [crd] = openapi.read_crds(path)
        text = path.read_text() if suffix == "yaml" else json.dumps(crd, separators=(",", ":"))
        originals.append((crd["spec"]["group"], text))
    files = [folder / f"{number:04}.{suffix}" for number in range(COUNT)]
    for number, file in enumerate(files):
        group, text = originals[number % len(originals)]
        file.write_text(text.replace(group, f"copy{number // len(originals)}.{group}"))
    return files


def spec_of(source):
    spec = openapi.Spec()
    for crd in openapi.read_crds(source):
        spec.add(crd)
    return spec


def build(source):
    spec_of(source).write(target := scratch("streamed.json"))
    return target


def build_by_command(source):
    return Command(streamparse("build", source, "-o", scratch("command.json")))


def build_from_loaded_yaml(folder):
    return peers.build_with_dicts(peers.load_yaml_files(folder))


def build_from_loaded_json(folder):
    return peers.build_with_dicts(json.loads(f.read_bytes()) for f in sorted(folder.iterdir()))


def streamparse(*arguments):
    return [sys.executable, "-m", "streamparse", "openapi", *map(str, arguments)]


def peak_rss(function, argument):
    return memory_passes(Job.of(function, (argument,)), heap=False).peak_rss / MiB


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def largest(files):
    return max(files, key=lambda file: file.stat().st_size)


def yaml_row(folder):
    jobs = [Job.of(each, (corpus(),)) for each in (build, build_from_loaded_yaml)]
    ours, theirs = (t.cpu for t in time_pass(jobs, answer=peers.digest_of, rounds=5).values())
    yield f"streamparse {ours:.2f} s; PyYAML's C loader, dicts and json.dumps {theirs:.2f} s"
    yield f"{theirs / ours:.1f} times as fast (target 2)"


def thousand_row(folder):
    size = largest(renamed(folder, "json")).stat().st_size / MiB
    ours, theirs = peak_rss(build, folder), peak_rss(build_from_loaded_json, folder)
    yield f"from JSON: peak RSS {ours:.0f} MiB (target 64 + {size:.1f} for the largest CRD)"
    yield f"dicts and json.dumps {theirs:.0f} MiB, {theirs / ours:.0f} times as much (target 10)"
    shutil.rmtree(folder)
    folder.mkdir()
    renamed(folder, "yaml")
    yield f"from YAML, by the command: peak RSS {peak_rss(build_by_command, folder):.0f} MiB"


def replace_row(folder):
    files = renamed(folder, "json")
    rebuild = seconds(lambda: spec_of(folder).document())
    spec = spec_of(folder)

    def replace(file):
        spec.add(*openapi.read_crds(file))
        spec.document()

    times = sorted(min(seconds(replace, file) for _ in range(3)) for file in files[:26])
    yield f"rebuild {rebuild:.2f} s (the target for one CRD is 1/50 of that)"
    for name, taken in (("median", times[len(times) // 2]), ("largest", times[-1])):
        yield f"replacing the {name} CRD {taken * 1000:.1f} ms, 1/{rebuild / taken:.0f}"

    def copy():
        shutil.copyfile(written, copied)
        with copied.open("rb") as file:
            os.fsync(file.fileno())

    written, copied = folder / "written.out", folder / "copied.out"
    rounds = [(seconds(spec.write, written), seconds(copy)) for _ in range(7)]
    writing, copying = map(min, zip(*rounds, strict=True))
    size = written.stat().st_size / 1e6
    yield f"writing {size:.0f} MB {writing:.3f} s; copying it {copying:.3f} s, both with fsync"


def status_of(process, name):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{name}:\s*(\d+)", status)[1]) / 1024


def download_until(finished, url, encoding, kept):
    """Check each response against its ETag, and keep one body of each version in `kept`."""
    import requests

    count, is_last = 0, False
    while not is_last:
        is_last, digest = finished.is_set(), hashlib.sha512()
        with requests.Session() as session:
            session.trust_env = False
            response = session.get(url, headers={"Accept-Encoding": encoding}, stream=True)
            etag = response.headers["ETag"].strip('"')
            try:
                copy = (kept / etag).open("xb")
            except FileExistsError:
                copy = Path(os.devnull).open("wb")  # noqa: SIM115
            with copy:
                for chunk in response.iter_content(1 << 20):
                    digest.update(chunk)
                    copy.write(chunk)
        if digest.hexdigest().upper() != etag:
            raise AssertionError("a response does not match its ETag")
        count += 1
    return count


def burst_row(folder):
    (kept := folder / ".responses").mkdir()
    file, finished = largest(renamed(folder, "json")), threading.Event()
    command = streamparse("serve", folder, "--port", 0)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1] + "/openapi/v2"
            Path(f"/proc/{server.pid}/clear_refs").write_text("5")
            before = status_of(server, "VmRSS")
            with ThreadPoolExecutor(8) as pool:
                encodings = ["identity", "gzip"] * 4
                clients = [pool.submit(download_until, finished, url, e, kept) for e in encodings]
                for _ in range(10):
                    file.write_text(file.read_text().replace('"description":"', '"description":"+'))
                    server.stderr.readline()  # The server has read it.
                finished.set()
                responses = sum(client.result() for client in clients)
            growth = status_of(server, "VmHWM") - before
        finally:
            finished.set()
            server.terminate()
    versions = list(kept.iterdir())
    for body in versions:
        openapi.Spec(base=body)  # Raises unless it is whole JSON and OpenAPI v2.
    yield f"ten updates of the largest of {COUNT} CRDs, while eight clients download"
    yield f"peak RSS {growth:.1f} MiB above the idle {before:.0f} MiB (target 16)"
    yield f"{responses} responses of {len(versions)} versions, all valid and matching their ETags"


def merge_row(folder):
    from bench.inputs.crds import spec_files
    from bench.scenarios.openapi_merge import ijson_and_dump, streamed

    os.environ["TMPDIR"] = str(folder)
    sources = spec_files(500 * 10**6)
    size = sum(source.stat().st_size for source in sources) / 1e6
    yield f"{size:.0f} MB: peak RSS {peak_rss(streamed, sources):.0f} MiB (target 64)"
    ours, theirs = seconds(streamed, sources), seconds(ijson_and_dump, sources)
    yield f"streamparse {ours:.1f} s; ijson and json.dump {theirs:.1f} s"
    yield f"{theirs / ours:.1f} times as fast (target 2)"


ROWS = {
    "yaml": yaml_row,
    "thousand": thousand_row,
    "replace": replace_row,
    "burst": burst_row,
    "merge": merge_row,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.openapi_table", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; default all")
    names = parser.parse_args().rows or list(ROWS)
    if unknown := set(names) - ROWS.keys():
        parser.error(f"there is no row {unknown.pop()}")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for line in ROWS[name](Path(folder)):
                print(f"{name:9} {line}", flush=True)


if __name__ == "__main__":
    # Measured functions are sent to new processes by the name of their module.
    from bench import openapi_table

    openapi_table.main()
