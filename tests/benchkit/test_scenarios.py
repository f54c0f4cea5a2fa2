"""The scenario format and its gates, and the inputs that scenarios stand on."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from bench.inputs import cache
from bench.peers.records import KINDS
from tests.benchkit.running import ROOT, run_pytest

GATED = """
import json
from bench.inputs.flat import ROWS
from bench.harness.scenario import Scenario

def loaded(path):
    return json.loads(path.read_bytes())["rows"]

grows = Scenario("grows", "", ROWS.file)
grows.contender("json.load", flat=True)(loaded)

over = Scenario("over", "", ROWS.file)
over.contender("json.load", budget={"heap": 1024})(loaded)

wrong = Scenario("wrong", "", ROWS.file)
wrong.contender("json.load")(loaded)
wrong.contender("short")(lambda path: loaded(path)[:-1])

fixed = Scenario("fixed", "", lambda size: b"[]")
fixed.contender("json.loads", flat=True)(json.loads)

def served(size):
    yield size
    print("torn down")

slow = Scenario("slow", "", {"served": served}, size=200_000)
slow.contender("ours", prepare=str)(len)
slow.contender("theirs", target=1000)(lambda size: len(str(size)))
"""


@pytest.fixture
def project(tmp_path):
    """The framework, with no scenarios yet."""
    ignored = shutil.ignore_patterns("scenarios", "incidents", "__pycache__")
    shutil.copytree(ROOT / "bench", tmp_path / "bench", ignore=ignored)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "bench" / "scenarios").mkdir()
    (tmp_path / "bench" / "scenarios" / "__init__.py").touch()
    return tmp_path


def test_gates_fail_on_memory_and_answers_but_not_on_time(project):
    (project / "bench" / "scenarios" / "gated.py").write_text(GATED)
    output = run_pytest(
        project, "--benchmark-only", "--bench-all", "--bench-size=200KB", "-s"
    ).stdout
    assert "json.load: peak memory grows with the input" in output
    assert "json.load: peak heap is" in output
    assert "AnswersDiffer: short gave" in output
    assert "1000x MISSED" in output
    assert "torn down" in output
    assert "the input has only one size" in output
    assert "4 failed, 1 passed" in output


def test_the_example_runs_under_benchmark_only_and_not_otherwise(project):
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "bench" / "README.md").read_text(), re.S
    )
    (project / "bench" / "scenarios" / "names.py").write_text(example)
    assert "no tests ran" in run_pytest(project).stdout
    output = run_pytest(project, "--benchmark-only", "--bench-all", "--bench-size=1MB").stdout
    assert "names, 1 MB" in output
    assert "1 passed" in output


@pytest.mark.parametrize("document", [kind.document for kind in KINDS.values()], ids=KINDS)
def test_a_document_is_seeded_json_of_the_size_asked_for(document):
    compact, pretty = (b"".join(document.chunks(500_000, layout)) for layout in (False, True))
    assert compact == b"".join(document.chunks(500_000))
    assert pretty.decode() == json.dumps(json.loads(pretty), indent=2, ensure_ascii=False) + "\n"
    assert list(json.loads(compact)) == [*document.before, document.container, *document.after]
    assert 500_000 <= len(compact) < 560_000


def test_a_generator_that_fails_leaves_nothing_in_the_cache(tmp_path, monkeypatch):
    def chunks():
        yield b"["
        raise KeyboardInterrupt

    monkeypatch.setattr(cache, "FOLDER", tmp_path)
    with pytest.raises(KeyboardInterrupt):
        cache.cached("cut.json", chunks)
    assert list(tmp_path.iterdir()) == []


def test_the_survey_ends_with_the_worst_ratios(project):
    shutil.copytree(ROOT / "tests", project / "tests")
    narrowed = ["--sizes", "1KB", "--inputs", "crlf", "--interfaces", "items", "gzip", "http"]
    command = [sys.executable, "-m", "bench.survey", *narrowed]
    worst = subprocess.check_output(command, cwd=project, text=True).split("Worst against")[1]
    ratios = [float(line.split()[-2].rstrip("x")) for line in worst.strip().splitlines()[2:]]
    assert len(ratios) == 3
    assert ratios == sorted(ratios)
