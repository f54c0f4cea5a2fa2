import subprocess
import sys

from tests.aws.offers import ROOT


def test_the_demo_prints_prices_and_all_three_measurements():
    output = subprocess.check_output([sys.executable, "-m", "bench.demo", "2"], cwd=ROOT, text=True)
    assert "m6i.large" in output
    measured = [line.split()[0] for line in output.splitlines() if "MiB" in line]
    assert measured == ["streamparse", "ijson", "json.load"]
