"""Runs the README's examples with whatever streamparse this Python has. It needs no pytest."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

NEEDS_EXTRA = {
    "bench": "from streamparse.benchkit import measure",
    "dask": "import streamparse.dask",
    "ijson": "import streamparse.ijson",
    "kube": "from streamparse import kube; kube.Cluster.from_kubeconfig('no-such-kubeconfig')",
    "openapi": "from streamparse import openapi; list(openapi.read_crds('crd.yaml'))",
}


def run(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "HOME": str(folder)}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def check_examples(folder):
    """Each Python block prints its `#` lines, and each console command what follows it."""
    (folder / "data").mkdir()
    shutil.copy(ROOT / "data/ec2-offer.json", folder / "data")
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    programs = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    console = "".join(re.findall(r"```console\n(.*?)```", readme, re.DOTALL))
    commands = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", console, re.MULTILINE)
    assert programs and commands
    examples = [
        ([sys.executable, "-c", code], "".join(re.findall(r"^# (.*\n)", code, re.MULTILINE)))
        for code in programs
    ] + [(["sh", "-c", command], shown) for command, shown in commands]
    for command, shown in examples:
        done = run(command, folder)
        assert (done.returncode, done.stdout) == (0, shown), (command, done.stdout, done.stderr)


def check_missing_extras(folder):
    (folder / "crd.yaml").write_text("kind: CustomResourceDefinition\n")
    for extra, code in NEEDS_EXTRA.items():
        last_line = run([sys.executable, "-c", code], folder).stderr.splitlines()[-1]
        assert f'pip install ".[{extra}]"' in last_line, last_line


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check_examples(Path(scratch))
        if "--no-extras" in sys.argv:
            check_missing_extras(Path(scratch))
