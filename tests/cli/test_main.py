import os
import signal
import subprocess
import sys
import time

import pytest

from tests.cli.running import printed, read_until, run, started, terminal
from tests.servers.loopback import serve


def test_help_imports_no_command():
    code = (
        "import sys; from streamparse.cli import main; main(['--help'], standalone_mode=False)\n"
        "print({'orjson', 'requests', 'streamparse.cli.select', 'xopen'} & {*sys.modules})"
    )
    text = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "select    Print the values" in text
    assert text.endswith("set()\n")


@pytest.mark.parametrize("name", ["select", "shape", "validate", "ec2", "aws", "kube", "openapi"])
def test_every_command_has_help(name):
    assert printed(name, "--help").startswith(f"Usage: streamparse {name} ")


@pytest.mark.parametrize(
    ("arguments", "stdin", "status", "message"),
    [
        (["select", "$", "no.json"], "", 1, "no.json"),
        (["select", "$", "-o", "no/out.json"], "1", 1, "no/out.json: No such file or directory"),
        (["select", "$", "-o", "/dev/full"], "1", 1, "No space left on device"),
        (["select", "$[*]"], "[1,", 1, "the input ends at byte 3"),
        (["select", "$.a"], '{"a":1}\n{"a":2}', 1, "--multiple"),
        (["select", "$.rows[*]"], '{"row\\u001b[2J":[]}', 1, "it has 'row\\x1b[2J'"),
        (["select", ".rows[]"], "", 1, "$.rows[*]"),
        (["select"], "", 2, "Missing argument 'PATH'. (see streamparse select --help)"),
        (["select", "$", "--carry", "$.a"], "", 2, "expected NAME=PATH"),
        (["select", "$", "--raw", "--format", "csv"], "", 2, "does not go with --format csv"),
        (["selct"], "", 2, "No such command 'selct'"),
    ],
)
def test_a_failure_is_one_line(tmp_path, arguments, stdin, status, message):
    code, _, err = run(*arguments, stdin=stdin, cwd=tmp_path)
    assert code == status
    assert err.startswith("streamparse: error: ") and err.count("\n") == 1
    assert message in err


def test_a_full_stdout_is_one_line():
    with open("/dev/full", "wb") as full:
        failure = run("select", "$", stdin="1", stdout=full)
    assert failure == (1, "", "streamparse: error: No space left on device\n")


def test_a_warning_is_one_line():
    status, _, err = run("select", "$[*].nmae", stdin='[{"name":1}]')
    assert status == 0
    assert err.startswith("streamparse: warning: ") and err.count("\n") == 1


def test_a_fault_names_its_source_but_not_a_urls_secrets(tmp_path):
    (tmp_path / "bad.json").write_text("[1,")
    assert "bad.json" in run("select", "$[*]", "-", "bad.json", stdin="[]", cwd=tmp_path)[2]
    with serve({"/a": b"[1,"}) as server:
        err = run("select", "$[*]", "-", server.url("/a?token=secret"), stdin="[]")[2]
    assert server.url("/a") in err and "secret" not in err


def test_it_does_not_wait_on_a_keyboard():
    with terminal() as (_, line), started("shape", stdin=line) as process:
        assert process.wait(20) == 2
        assert b"give a file or a URL, or pipe JSON in" in process.stderr.read()


def test_termination_leaves_no_draft(tmp_path):
    with started("select", "$[*]", "-o", tmp_path / "out.jsonl") as process:
        while not os.listdir(tmp_path):
            assert process.poll() is None
            time.sleep(0.01)
        process.terminate()
        assert process.wait(20) == 128 + signal.SIGTERM
    assert os.listdir(tmp_path) == []


def test_a_long_read_shows_progress_and_then_erases_it(tmp_path):
    (path := tmp_path / "many.json").write_text(str(list(range(200_000))))
    with terminal() as (screen, line), started("select", "$[*]", path, stderr=line) as process:
        read_until(process.stdout, b"\n")
        time.sleep(0.6)  # A full pipe holds the command up.
        assert process.stdout.read().endswith(b"\n199999\n")
        shown = read_until(screen, b"\r\x1b[K")
    assert shown.startswith(b"\r[#") and b"% of 1.49 MB, " in shown


def test_an_unknown_option_before_the_command_is_one_line():
    status, _, err = run("--bogus")
    assert (status, err.count("\n")) == (2, 1)
    assert "--bogus" in err


@pytest.mark.parametrize("closed", [0, 1, 2])
def test_a_closed_standard_stream_is_no_obstacle(closed, tmp_path):
    source, target = tmp_path / "in.json", tmp_path / "out.jsonl"
    source.write_text("[1]")
    for output in ["-o", target], []:
        status, _, err = run("select", "$[*]", source, *output, preexec_fn=lambda: os.close(closed))
        assert (status, err) == (0, "")
    assert target.read_text() == "1\n"


def test_a_file_in_place_of_the_path_says_which_comes_first():
    status, _, err = run("select", __file__, "$[*]")
    assert status == 2
    assert "the JSONPath comes before the file" in err
