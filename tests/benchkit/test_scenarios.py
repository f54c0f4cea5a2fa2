"""The scenario format and its gates, and the inputs that scenarios stand on."""

import json
import re
import shutil
from xml.etree import ElementTree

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
    for folder in ("scenarios", "incidents"):
        (tmp_path / "bench" / folder).mkdir()
        (tmp_path / "bench" / folder / "__init__.py").touch()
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


def test_the_survey_ends_with_the_lowest_ratios(project):
    shutil.copytree(ROOT / "tests", project / "tests")
    survey = shutil.copy(ROOT / "bench/scenarios/survey.py", project / "bench/scenarios")
    narrowed = ["--bench-size=1KB", "--bench-cases=2", "-k", "gzip or http or dump"]
    output = run_pytest(project, "--benchmark-only", survey, *narrowed).stdout
    lowest = re.findall(r"([\d.]+)x$", output.split("The lowest ratio")[1], re.MULTILINE)
    assert len(lowest) == 3
    assert lowest == sorted(lowest, key=float)
    assert "GC off" in output.split("survey-gzip")[1]


INCIDENT = """
import time
from bench.harness.scenario import Incident, MiB, Scenario

def hold(size):
    held = b"x" * size
    time.sleep(0.1)

story = Incident(1, "Big <file>", "It was killed.", before="load", limit=40 * MiB)
big = Scenario("big", "Zeros.", lambda size: size, size=60 * MiB, incident=story)
big.contender("stream")(lambda size: hold(%s))
big.contender("load", rss_target=2, target=1000)(hold)
big.contender("absent", needs=["no_such_peer"])(None)
"""


def test_the_plain_command_runs_the_incidents_alone_at_their_size(project):
    (project / "bench/incidents/big.py").write_text(INCIDENT % "MiB")
    (project / "bench/scenarios/gated.py").write_text(GATED)
    output = run_pytest(project, "--benchmark-only", "--bench-report=report").stdout
    assert "1 passed in" in output
    assert re.search(r"Big <file> .* 40.0 MiB .* 2x met +62.9 MB", output)
    assert "absent is left out, as it needs no_such_peer." in output

    page = (project / "report/index.html").read_text()
    assert re.findall("<h2.*?>(.*?)</h2>", page) == ["Big &lt;file&gt;"]
    assert "It was killed." in page
    assert re.findall(r'<span title="(\S+)', page) == ["&lt;lambda&gt;", "hold", "hold"]
    chart = ElementTree.parse(project / "report/incidents.svg")
    assert "killed at 40 MiB" in [element.text for element in chart.iter()]
    assert len(chart.findall(".//{*}polyline")) == 2


def test_a_limit_and_a_target_hold_only_at_their_size(project):
    (project / "bench/incidents/big.py").write_text(INCIDENT % "60 * MiB")
    full = run_pytest(project, "--benchmark-only", "--bench-passes=rss").stdout
    assert "over the budget of 40.0 MiB" in full
    assert "2x MISSED" in full
    small = run_pytest(project, "--benchmark-only", "--bench-passes=rss", "--bench-size=1MB").stdout
    assert "1 passed in" in small
    assert "MISSED" not in small


def test_the_figures_script_takes_every_scenario_and_no_other():
    script = (ROOT / "bench/figures.sh").read_text()
    calls = re.findall(r'\brun (?:rss|time) (?:"(.+?)"|(\w+))', script)
    named = {name for call in calls for name in "".join(call).split()}
    assert named == {path.stem for path in (ROOT / "bench/scenarios").glob("[a-z]*.py")}
