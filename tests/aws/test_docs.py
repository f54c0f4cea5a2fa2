import re
import shlex
import subprocess
import sys

import pytest
import yaml

from streamparse import aws
from tests.aws.offers import ROOT, generated


def examples(language):
    page = (ROOT / "docs" / "aws.md").read_text()
    blocks = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
    assert blocks
    return "".join(blocks)


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch, mirror):
    for region in ("eu-west-1", "us-east-1"):
        mirror.publish(region, generated(region)[1])
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)


def test_python():
    exec(examples("python"), {})


def test_commands():
    for line in examples("sh").splitlines():
        output = subprocess.check_output([sys.executable, "-m", *shlex.split(line)])
        assert output or " -o " in line


def test_the_init_container_makes_what_the_controller_reads():
    (init,) = yaml.safe_load(examples("yaml"))["spec"]["template"]["spec"]["initContainers"]
    command = [word.removeprefix("/ec2/") for word in init["command"]]
    subprocess.check_call([sys.executable, "-m", *command])
    assert aws.instance_types("types.json").keys() == generated("eu-west-1")[0].types.keys()
