import codecs
import io
import json
import os
import signal
import stat
import subprocess
import sys
import tarfile
import tempfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from wsgiref.simple_server import make_server

import pytest
import requests

from streamparse import EncodeError, Error, items, rewrite
from streamparse._sources import chunks, files
from streamparse._writer import dump, iterencode, open_target

VALUE = {"text": "é森🌲" * 30_000, "n": [1, 2]}


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "data.json"
    path.write_text('"old"')
    return path


def python(code, *arguments, **options):
    prelude = "import os, sys\nfrom streamparse._writer import dump\n"
    # -B: under a limit on file size, Python would leave cut .pyc files behind.
    return subprocess.run([sys.executable, "-B", "-c", prelude + code, *arguments], **options)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.json", b'{"'),
        ("a.json.gz", b"\x1f\x8b"),
        ("A.JSON.GZ", b"\x1f\x8b"),
        ("a.json.bz2", b"BZh"),
        ("a.json.xz", b"\xfd7zXZ"),
        ("a.json.zst", b"\x28\xb5\x2f\xfd"),
        ("a.json.zip", b"PK"),
    ],
)
def test_a_path_is_compressed_by_its_suffix(tmp_path, name, start):
    dump(VALUE, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert json.loads(b"".join(chunks(tmp_path / name))) == VALUE
    assert os.listdir(tmp_path) == [name]


def test_open_files_stay_open():
    with tempfile.NamedTemporaryFile("w+") as wrapped, tempfile.TemporaryFile(buffering=0) as raw:
        for file in (io.BytesIO(), io.StringIO(), wrapped, raw):
            dump(VALUE, file)
            file.seek(0)
            assert json.load(file) == VALUE


def test_a_codecs_writer_takes_text():
    file = io.BytesIO()
    dump(VALUE, codecs.getwriter("utf-8")(file))
    assert json.loads(file.getvalue()) == VALUE


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-16"])
def test_a_text_file_in_any_encoding_gets_valid_json(old, encoding):
    with old.open("w", encoding=encoding) as file:
        dump(VALUE, file)
    assert json.loads(old.read_bytes()) == VALUE


def test_an_unbuffered_file_that_takes_a_little_at_a_time_gets_everything():
    class Narrow(io.RawIOBase):
        taken = b""

        def writable(self):
            return True

        def write(self, data):
            self.taken += bytes(data[:5000])
            return min(len(data), 5000)

    dump(VALUE, file := Narrow())
    assert json.loads(file.taken) == VALUE


def test_an_exception_leaves_the_old_file(old):
    with pytest.raises(EncodeError):
        dump([VALUE] * 3 + [object()], old)
    assert old.read_text() == '"old"'
    assert os.listdir(old.parent) == [old.name]


def test_a_full_disk_leaves_the_old_file(old):
    code = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))\n"
        "dump(range(100_000), sys.argv[1])"
    )
    assert "File too large" in python(code, old, capture_output=True, text=True).stderr
    assert old.read_text() == '"old"'
    assert os.listdir(old.parent) == [old.name]


def test_a_kill_leaves_the_old_file(old):
    code = "dump((n if n < 99_999 else os.kill(os.getpid(), 9) for n in range(10**6)), sys.argv[1])"
    assert python(code, old).returncode == -signal.SIGKILL
    assert old.read_text() == '"old"'


def test_a_file_can_be_written_from_itself(old):
    old.write_text("1\n2\n")
    with old.open() as file:
        dump(map(int, file), old)
    assert old.read_text() == "[1,2]"


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_permissions_are_kept_from_the_first_byte(old, mode):
    old.chmod(mode)
    os.utime(old, (0, 0))
    with open_target(old) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == mode
    assert stat.S_IMODE(old.stat().st_mode) == mode
    assert old.stat().st_mtime > 0


def test_a_new_file_has_the_permissions_that_open_gives(old):
    dump(1, new := old.with_name("new.json"))
    assert new.stat().st_mode == old.stat().st_mode


def test_a_read_only_file_is_refused_and_an_owner_is_kept():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        path = os.path.join(folder, "data.json")
        dump("old", path)
        owner = (os.getuid() or 1234, os.getgid() or 1234)
        os.chown(path, *owner)
        dump("new", path)
        assert (os.stat(path).st_uid, os.stat(path).st_gid) == owner
        os.chmod(path, 0o444)
        code = f"dump(0, os.devnull); os.setuid({owner[0]}); dump(1, sys.argv[1])"
        assert "PermissionError" in python(code, path, capture_output=True, text=True).stderr


def test_symlinks_are_written_through(old):
    link, dangling = old.with_name("link"), old.with_name("dangling")
    link.symlink_to(old.name)
    dangling.symlink_to("made.json")
    dump(1, link)
    dump(2, dangling)
    assert link.is_symlink() and old.read_text() == "1"
    assert dangling.is_symlink() and old.with_name("made.json").read_text() == "2"


def test_pipes_and_devices_are_written_in_place(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        dump(VALUE, pipe)
    assert json.loads(received.result()) == VALUE
    assert pipe.is_fifo()


@pytest.mark.parametrize(("mode", "kept"), [("a", '"old"'), ("w", "")], ids=[">>", ">"])
def test_a_descriptor_that_the_shell_opened_is_added_to(old, mode, kept):
    link = old.with_name("app.log")
    link.symlink_to("/dev/stdout")
    names = ["/dev/stderr", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", link]
    code = "for n, name in enumerate(sys.argv[1:]): dump(n, name); print(end='-')"
    with old.open(mode) as redirected:
        python(code, *names, stdout=redirected, stderr=redirected, check=True)
    assert old.read_text() == f"{kept}0-1-2-3-4-"


def test_another_processs_descriptor_is_added_to(old):
    with old.open("a") as log:
        python("dump(1, sys.argv[1])", f"/proc/{os.getpid()}/fd/{log.fileno()}", check=True)
    assert old.read_text() == '"old"1'


@pytest.mark.parametrize("name", ["missing/a.json", ".", "new/"])
def test_errors_are_those_of_open(tmp_path, name):
    path = f"{tmp_path}/{name}"
    with pytest.raises(OSError) as expected, open(path, "wb"):
        pass
    with pytest.raises(type(expected.value)) as caught:
        dump(1, path)
    assert str(caught.value) == str(expected.value)


def test_swapped_arguments_are_refused():
    with pytest.raises(TypeError, match="a target is a path or an open file, not list"):
        dump("out.json", [1])


def test_chunks_serve_as_a_request_body_and_as_a_wsgi_response():
    def count_back(environ, start_response):
        body, stream = b"", environ["wsgi.input"]
        while size := int(stream.readline(), 16):
            body += stream.read(size + 2)[:-2]
        stream.readline()
        start_response("200 OK", [("Content-Type", "application/json")])
        return iterencode({"items": reversed(json.loads(body))})

    with make_server("127.0.0.1", 0, count_back) as server:
        thread = threading.Thread(target=server.handle_request)
        thread.start()
        url = f"http://127.0.0.1:{server.server_port}/"
        response = requests.post(url, data=iterencode(range(50_000)), timeout=30)
        thread.join()
    assert response.json() == {"items": list(range(50_000))[::-1]}


@pytest.mark.skipif(not os.path.isdir("/proc/self/cwd"), reason="needs /proc")
def test_a_file_that_is_reached_through_proc_is_replaced_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.json").write_text("[1, 2]")
    path = "/proc/self/cwd/a.json"
    dump(items(path, "$[*]"), path)
    assert (tmp_path / "a.json").read_text() == "[1,2]"


def test_an_http_url_is_refused_without_showing_its_password():
    with pytest.raises(ValueError, match=r"^cannot write to http:// URLs: send iterencode"):
        dump([], "http://user:secret@127.0.0.1/a.json")


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file to any group")
def test_a_group_that_cannot_be_kept_does_not_pass_on_its_rights(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    path = tmp_path / "a.json"
    path.touch()
    path.chmod(0o640)
    os.chown(path, -1, 54321)
    monkeypatch.setattr(os, "chown", refuse)
    dump([], path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("atomic", [True, False])
@pytest.mark.parametrize("exists", [True, False])
def test_a_private_file_is_never_open_to_others(tmp_path, atomic, exists):
    path = tmp_path / "secrets.json"
    if exists:
        path.write_bytes(b"old")
        path.chmod(0o644)
    with open_target(path, atomic=atomic, private=True) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == 0o600
        file.write(b"1")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"1", 0o600)


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst", ".zip"])
def test_no_flipped_bit_in_what_we_compress_gives_other_data(tmp_path, suffix):
    dump(range(40), path := tmp_path / f"a.json{suffix}")
    written, content = path.read_bytes(), b"".join(chunks(path))
    for bit in range(6 * 8, len(written) * 8):  # Without its signature, it is just not JSON.
        damaged = bytearray(written)
        damaged[bit // 8] ^= 1 << bit % 8
        with suppress(Error):
            assert b"".join(chunks(damaged)) == content


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst", ".zip"])
def test_a_file_that_is_made_from_itself_keeps_its_compression(old, suffix):
    dump(1, packed := old.with_name(f"member.json{suffix}"))
    start = packed.read_bytes()[:3]
    packed.rename(old)
    with old.open("rb") as opened:
        for source in (opened, old, files(old)):
            with open_target(str(old), made_from=source) as file:
                file.write(b"2")
            assert old.read_bytes().startswith(start) and list(chunks(old)) == [b"2"]
    assert suffix != ".zip" or zipfile.ZipFile(io.BytesIO(old.read_bytes())).namelist() == [
        "member.json"
    ]
    with open_target(old, made_from=__file__) as file:
        file.write(b"3")
    assert old.read_bytes() == b"3"


def test_an_archive_is_not_replaced_by_one_of_its_members(tmp_path):
    dump(1, tmp_path / "a.json")
    with tarfile.open(archive := tmp_path / "export", "w:gz") as tar:
        tar.add(tmp_path / "a.json", "a.json")
        tar.add(tmp_path / "a.json", "b.json")
    before = archive.read_bytes()
    (member,) = files(archive, member="a.json")
    with pytest.raises(ValueError, match="with one of its members"):
        rewrite(member, archive, {"$": lambda number: 2})
    assert archive.read_bytes() == before


@pytest.mark.parametrize("suffix", [".lz4", ".json.br", ".tgz", ".tar.gz", ".7z"])
def test_a_compression_that_we_cannot_write_is_refused(tmp_path, suffix):
    named = suffix.removeprefix(".json")
    with pytest.raises(ValueError, match=f"{named}.* one of .gz"):
        dump(1, tmp_path / f"a{suffix}")
    assert not os.listdir(tmp_path)
    dump(1, tmp_path / "prices.br")
