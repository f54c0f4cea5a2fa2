"""`python -m bench.chart` measures the EC2 prices job again, and redraws the README's chart."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PEERS = ("ijson", "json-stream", "json.load", "orjson", "msgspec")


def main() -> None:
    with tempfile.TemporaryDirectory() as report:
        options = ["--bench-size=100MB", "--bench-passes=rss", f"--bench-peers={','.join(PEERS)}"]
        chosen = ["bench/scenarios/ec2_prices.py::ec2-prices", f"--bench-report={report}"]
        pytest = [sys.executable, "-m", "pytest", "-q", "--benchmark-only"]
        subprocess.run([*pytest, *chosen, *options], cwd=ROOT, check=True)
        shutil.copy(Path(report, "ec2-prices", "chart.svg"), ROOT / "docs" / "ec2-prices.svg")


if __name__ == "__main__":
    main()
