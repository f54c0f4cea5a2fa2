"""A measured process runs the code as the test has patched it, or nothing at all."""

import functools
import importlib
import json
import sys
from unittest import mock

import pytest

from streamparse.benchkit import CannotPatch
from streamparse.benchkit.jobs import Job
from streamparse.benchkit.passes import memory_passes, time_pass
from tests.benchkit.running import run_pytest

APP = """
import functools, json, os, pathlib, types

SIZE = 1
CONFIG = {"size": 1, "nested": {"size": 1}}
settings = types.SimpleNamespace(size=1)
_ready = False

class Client:
    size = 1

    @staticmethod
    def fetch():
        return 1

def helper():
    return 1

@functools.cache
def hidden():
    return types.SimpleNamespace(size=1)

def get_ready():
    global _ready
    _ready = True

def sizes():
    return [
        SIZE, CONFIG.get("size", 7), CONFIG["nested"]["size"], settings.size, Client.size,
        Client().fetch(), helper(), json.loads("1"), int(os.environ.get("APP_SIZE", 1)),
    ]

def job(log):
    pathlib.Path(log).write_text(f"{max(sizes())} {_ready}")
"""


@pytest.fixture
def app(tmp_path, monkeypatch):
    (tmp_path / "patched_app.py").write_text(APP)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("patched_app")
    del sys.modules["patched_app"]


def seen_by_child(app, tmp_path):
    memory_passes(Job.of(app.job, (tmp_path / "log",)), heap=False)
    return (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    "patch",
    [
        lambda app, m: m.setattr(app, "SIZE", 7),
        lambda app, m: m.setattr(app, "helper", lambda: 7),
        lambda app, m: m.setattr(app, "helper", functools.wraps(app.helper)(lambda: 7)),
        lambda app, m: m.setattr(app.Client, "size", 7),
        lambda app, m: m.setattr(app.Client, "fetch", staticmethod(lambda: 7)),
        lambda app, m: m.setattr(app.settings, "size", 7),
        lambda app, m: m.setitem(app.CONFIG["nested"], "size", 7),
        lambda app, m: m.delitem(app.CONFIG, "size"),
        lambda app, m: m.setattr(json, "loads", lambda text: 7),
        lambda app, m: m.setenv("APP_SIZE", "7"),
        lambda app, m: setattr(app, "SIZE", 7),
        lambda app, m: setattr(app, "helper", lambda: 7),
    ],
)
def test_monkeypatch_and_assignment_reach_the_child(app, tmp_path, patch):
    with pytest.MonkeyPatch.context() as patcher:
        patch(app, patcher)
        assert seen_by_child(app, tmp_path) == "7 False"


@pytest.mark.parametrize(
    "patch",
    [
        lambda: mock.patch("patched_app.Client.size", 7),
        lambda: mock.patch.dict("patched_app.CONFIG", size=7),
    ],
)
def test_mock_patch_reaches_the_child_while_it_is_in_force(app, tmp_path, patch):
    with (patcher := patch()):
        assert seen_by_child(app, tmp_path) == "7 False"
    assert patcher
    assert seen_by_child(app, tmp_path) == "1 False"


def test_a_module_starts_afresh_with_the_state_that_it_keeps_itself(app, tmp_path):
    app.get_ready()
    assert seen_by_child(app, tmp_path) == "1 False"


def test_a_patched_argument_goes_as_it_is(app, monkeypatch):
    client = app.Client()
    monkeypatch.setattr(client, "size", 7)
    jobs = [Job("patched", lambda given: given.size, (client,)), Job("seven", lambda: 7, ())]
    assert len(time_pass(jobs, rounds=1)) == 2


@pytest.mark.parametrize(
    ("patch", "message"),
    [
        (lambda app: mock.patch.object(app, "helper"), "patched_app.helper is patched.* a Mock"),
        (lambda app: mock.patch.object(app, "helper", autospec=True), "a Mock records its calls"),
        (lambda app: mock.patch.object(app.hidden(), "size", 7), "'size' of a SimpleNamespace"),
        (lambda app: mock.patch.dict(sys.modules, fake=json), r"sys.modules\['fake'\]"),
    ],
)
def test_what_cannot_be_repeated_is_refused_before_any_call(app, tmp_path, patch, message):
    with patch(app), pytest.raises(CannotPatch, match=message):
        seen_by_child(app, tmp_path)
    assert not (tmp_path / "log").exists()


@pytest.mark.parametrize("mode", ["prepend", "importlib"])
def test_a_budget_sees_the_patched_size(tmp_path, mode):
    (tmp_path / "app.py").write_text("SIZE = 10\ndef work():\n    return bytes(SIZE)")
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks" / "test_user.py").write_text(
        "import app\n"
        "TIMES = 1\n"
        "def test_budget(benchkit, monkeypatch):\n"
        "    monkeypatch.setattr(app, 'SIZE', 100 * 10**6)\n"
        "    monkeypatch.setitem(globals(), 'TIMES', 2)\n"
        "    job = lambda: [app.work() for _ in range(TIMES)]\n"
        "    benchkit.measure(job, rounds=1).assert_within(heap='4 MB')\n"
    )
    output = run_pytest(tmp_path, f"--import-mode={mode}").stdout
    assert "peak heap is 190.7 MiB, over the budget of 3.8 MiB" in output
