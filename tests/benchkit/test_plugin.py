import ast
import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.benchkit.running import ROOT, run_pytest

SUITE = """
import pytest

def copies(count):
    return lambda data: len(data * count) // count

@pytest.mark.parametrize("size", [10**6, 2 * 10**6], ids=["../<b>|one", "two"])
def test_copies(benchkit, size):
    benchkit.compare({"few": copies(2), "<script>many": copies(20)}, bytes(size))

def greedy(size):
    return bytes(size)

def test_budget(benchkit):
    benchkit.measure(greedy, size=5 * 2**20).assert_within(heap="1 MiB")

def test_growth(benchkit):
    benchkit.measure(len, bytes(5000))
    assert benchkit.growth(greedy, int, 10**6).exponent > 0.9

def test_leaks(benchkit):
    benchkit.find_leaks(list, 10).assert_none()
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    # In a folder that is not on the path, so that the children cannot import the tests.
    (folder / "checks").mkdir()
    (folder / "checks" / "test_user.py").write_text(SUITE)
    options = ["--import-mode=importlib", "--benchmark-json=out.json", "--bench-report=../report"]
    (folder / "elsewhere").mkdir()
    result = run_pytest(folder / "elsewhere", "../checks", "--benchmark-only", *options)
    return folder, result.stdout


def test_the_run_ends_with_a_table_for_each_test(run):
    summary = run[1].partition("time and peak memory")[2]
    assert re.search(r"\[two\], 2 MB\ncontender +CPU +wall +noise +MB/s +CPU ratio +heap", summary)
    assert re.search(r"<script>many .* 38\.1 MiB +10\.0x", summary)
    assert "geometric mean" in summary
    assert "test_growth, 5 KB" in summary
    assert re.search(r"test_growth \(2\), size 1,000,000\ncontender(?!.*MB/s)", summary)
    assert "After step 10, the heap grew by" in summary


def test_pytest_benchmarks_own_table_is_left_out(run):
    assert "Name (time in" not in run[1]


def test_a_budget_fails_its_test(run):
    assert "peak heap is 5.0 MiB, over the budget of 1.0 MiB" in run[1]
    assert "1 failed, 4 passed in" in run[1]


def test_the_figures_are_in_the_json(run):
    saved = json.loads((run[0] / "elsewhere" / "out.json").read_text())["benchmarks"]
    benchmark = next(each for each in saved if each["name"] == "test_copies[two]")
    (table,) = benchmark["extra_info"]["benchkit"]
    few = table["contenders"]["few"]
    assert table["size"] == 2 * 10**6
    assert few["peak_heap"] == pytest.approx(4 * 10**6, rel=0.01)
    assert few["peak_rss"] > few["baseline_rss"]
    assert benchmark["stats"]["rounds"] == 3
    assert benchmark["stats"]["min"] >= few["wall"] > 0


def test_the_report_is_whole_and_needs_no_network(run):
    report = run[0] / "report"
    index = (report / "index.html").read_text()
    assert index.count(">flamegraph</a>") == 7
    assert "peak-heap-against-input-size.svg" in index
    for page in report.rglob("*.html"):
        pattern = r'<(?:script|img|link)[^>]* (?:src|href)="([^"]+)"|href="([^"]+)">flamegraph'
        links = {"".join(link) for link in re.findall(pattern, page.read_text())} - {"data:,"}
        assert links
        assert all((page.parent / link).is_file() for link in links)
        assert page.stat().st_size < 500_000


def test_one_contender_gets_no_bars(run):
    assert not list((run[0] / "report" / "test-budget").glob("*.svg"))


def test_a_flamegraph_has_the_users_frames_and_not_the_kits(run):
    page = (run[0] / "report" / "test-budget" / "greedy.html").read_text()
    assert "greedy" in page
    assert not re.search(r"benchkit/\w+\.py", page)


def test_the_workers_of_xdist_all_reach_the_report(tmp_path):
    (tmp_path / "test_user.py").write_text(
        "import pytest\n"
        "@pytest.mark.parametrize('size', range(4))\n"
        "def test_zeros(benchkit, size): benchkit.measure(bytes, size, rounds=1)"
    )
    output = run_pytest(tmp_path, "-n2", "--bench-report=report").stdout
    assert (tmp_path / "report" / "index.html").read_text().count(">flamegraph</a>") == 4
    assert re.findall(r"^test_zeros\[(.)\]", output, re.MULTILINE) == list("0123")


def test_names_stay_text_in_the_report(run):
    report = run[0] / "report"
    assert "<script>" not in (report / "index.html").read_text()
    assert r"\<b\>\|one" in (report / "summary.md").read_text()
    chart = ElementTree.parse(report / "test-copies-b-one" / "peak-rss.svg")
    assert "<script>many" in [element.text for element in chart.iter()]


def test_without_the_extra_the_plugin_imports_and_breaks_nothing(tmp_path):
    (tmp_path / "conftest.py").write_text(
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['pytest_benchmark', 'memray', 'cloudpickle', 'jinja2']))"
    )
    (tmp_path / "test_user.py").write_text(
        "import sys\n"
        "def test_other():\n"
        "    loaded = [name for name in sys.modules if name.startswith('streamparse.benchkit.')]\n"
        "    assert loaded == ['streamparse.benchkit.plugin']\n"
        "def test_benchmark(benchkit): pass\n"
    )
    output = run_pytest(tmp_path, "-p", "no:benchmark").stdout
    assert "1 passed, 1 error" in output
    assert 'pip install ".[bench]"' in output


def test_the_examples_in_the_manual(tmp_path):
    page = (ROOT / "docs" / "benchkit.md").read_text()
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    (tmp_path / "script.py").write_text(code)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True)

    module = ast.parse(code)
    definitions = ast.Import | ast.ImportFrom | ast.FunctionDef
    module.body = [statement for statement in module.body if isinstance(statement, definitions)]
    (tmp_path / "test_manual.py").write_text(ast.unparse(module))
    assert "2 passed in" in run_pytest(tmp_path, "--benchmark-only").stdout
