import re
import shlex
import subprocess
from pathlib import Path

from tests.cli.running import COMMAND

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"


def test_the_examples_print_what_the_page_shows(tmp_path):
    blocks = "".join(re.findall(r"```console\n(.*?)```", PAGE.read_text(), re.DOTALL))
    examples = re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ \w).*\n)*)", blocks, re.MULTILINE)
    assert len(examples) > 4
    for command, shown in examples:
        script = f'streamparse() {{ {shlex.join(COMMAND)} "$@" 2>&1; }}\n'
        script += command.replace("\n> ", "\n")
        done = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout == shown
