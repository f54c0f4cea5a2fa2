"""Runs the README's examples with whatever streamparse this Python has. It needs no pytest."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check_examples(Path(scratch))
