"""`python -m bench.chart [OPTION...]` replays the incidents, and redraws the README's chart."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    with tempfile.TemporaryDirectory() as report:
        pytest = [sys.executable, "-m", "pytest", "-q", "--benchmark-only", "--bench-passes=rss"]
        subprocess.run([*pytest, f"--bench-report={report}", *sys.argv[1:]], cwd=ROOT, check=True)
        shutil.copy(Path(report, "incidents.svg"), ROOT / "docs")


if __name__ == "__main__":
    main()
