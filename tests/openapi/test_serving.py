import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from streamparse import openapi
from tests.openapi.manifests import STRING, crd, record, spec_of, text_of, version
from tests.servers.apiserver import wait_until

KITE, YOYO = crd(names={"shortNames": ["kt"]}), crd("Yoyo")
TOYS = "toys.example.com/v1"


def large(filler):
    return crd("Large", root=record(a=STRING) | {"description": filler * 3_000_000})


def matches_its_etag(response, body):
    return response.headers["ETag"] == f'"{hashlib.sha512(body).hexdigest().upper()}"'


@pytest.fixture
def spec():
    return spec_of(KITE)


@pytest.fixture
def ask(spec):
    def ask(path, method="GET", stream=False, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        options = {"headers": headers, "stream": stream, "allow_redirects": False}
        return session.request(method, url + path, **options)

    with openapi.serve(spec) as url, requests.Session() as session:
        assert url.startswith("http://127.0.0.1:")
        session.trust_env = False
        yield ask


@pytest.mark.parametrize(
    ("path", "name"), [("/openapi/v2", None), (f"/openapi/v3/apis/{TOYS}", TOYS)]
)
def test_documents_with_etags_and_gzip(spec, ask, path, name):
    for offered, used in {"identity": None, "gzip;q=0": None, "br, GZIP;q=0.5": "gzip"}.items():
        response = ask(path, Accept_Encoding=offered)
        assert response.headers.get("Content-Encoding") == used
        assert response.content == text_of(spec, name)
        assert matches_its_etag(response, response.content)
    assert response.headers["Cache-Control"] == "no-cache, private"
    head = ask(path, "HEAD")
    assert (head.content, head.headers["Content-Length"]) == (
        b"",
        response.headers["Content-Length"],
    )

    etag = response.headers["ETag"]
    for known in (etag, f'"other", W/{etag}'):
        unchanged = ask(path, If_None_Match=known)
        assert (unchanged.status_code, unchanged.content) == (304, b"")
    spec.add(YOYO)
    assert ask(path, If_None_Match=etag).content == text_of(spec, name)


def test_the_index_and_its_hashes(spec, ask):
    url = f"/openapi/v3/apis/{TOYS}?hash={spec.etag(TOYS)}"
    assert ask("/openapi/v3").json() == {"paths": {f"apis/{TOYS}": {"serverRelativeURL": url}}}
    assert "immutable" in ask(url).headers["Cache-Control"]
    spec.add(YOYO)
    stale = ask(url)
    assert (stale.status_code, stale.headers["Location"][-128:]) == (301, spec.etag(TOYS))
    spec.replace_all([])
    assert (ask("/openapi/v3").json(), ask(url).status_code) == ({"paths": {}}, 404)


def test_discovery(spec, ask):
    names = ["v10", "v2", "v1", "v11beta2", "v3beta1", "v1alpha1", "next"]
    spec.add(crd("Yoyo", versions=[version(name) for name in sorted(names)]))
    [group] = ask("/apis").json()["groups"]
    assert [each["version"] for each in group["versions"]] == names
    assert group["preferredVersion"]["groupVersion"] == "toys.example.com/v10"
    kite, _ = ask(f"/apis/{TOYS}").json()["resources"]
    assert (kite["name"], kite["kind"], kite["shortNames"]) == ("kites", "Kite", ["kt"])


def test_refusals(ask):
    assert ask("/openapi/v2", Accept="application/yaml").status_code == 406
    assert ask("/openapi/v2", Accept="text/html, */*;q=0.8").status_code == 200
    assert ask("/openapi/v2", "DELETE").status_code == 405
    for path in ("/", "/api", "/apis/nothing/v1", "/openapi/v3/apis/%ff/v1"):
        assert ask(path).json()["code"] == 404


def test_a_port_that_is_taken(spec):
    with openapi.serve(spec) as url, pytest.raises(OSError, match="in use"):
        openapi.serve(spec, port=int(url.rpartition(":")[2])).__enter__()


def test_a_download_under_way_stays_one_version(spec, ask):
    spec.add(large("abcdefgh"))
    expected = text_of(spec)
    with ask("/openapi/v2", stream=True, Accept_Encoding="identity") as response:
        start = response.raw.read(1000)
        for filler in ("12345678", "ABCDEFGH"):
            spec.add(large(filler))
        assert start + response.raw.read() == expected


def test_eight_clients_during_a_burst_of_updates(spec):
    finished = threading.Event()

    def download(number):
        seen = set()
        with requests.Session() as session:
            session.trust_env = False
            session.headers["Accept-Encoding"] = "gzip" if number % 2 else "identity"
            while True:
                is_last = finished.is_set()
                response = session.get(url + "/openapi/v2")
                assert matches_its_etag(response, response.content)
                seen.add(
                    response.json()["definitions"]["com.example.toys.v1.Large"]["description"][0]
                )
                if is_last:
                    return seen

    spec.add(large("-"))
    with openapi.serve(spec) as url, ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(download, number) for number in range(8)]
        for digit in "0123456789":
            spec.add(large(digit))
        finished.set()
        assert all("9" in client.result() for client in clients)


def test_following_files(tmp_path, caplog):
    def comes_to_hold(*crds):
        etag = spec_of(*crds).etag()
        return wait_until(lambda: spec.etag() == etag, timeout=10)

    def save(name, *crds):
        (tmp_path / name).write_text("".join(map(json.dumps, crds)))

    spec, drum, changed = openapi.Spec(), crd("Drum"), crd(root=record(more=STRING))
    save("a.json", KITE)
    with openapi.follow_files(spec, tmp_path, json.dumps(drum).encode(), interval=0.01):
        assert len(spec) == 2
        save("b.json", YOYO, changed)
        assert comes_to_hold(changed, YOYO, drum)

        (tmp_path / "b.json").write_text('{"half": ')
        wait_until(lambda: "b.json" in caplog.text and "its CRDs stay as they were" in caplog.text)
        save("c.json", crd("Top"))
        assert comes_to_hold(changed, YOYO, drum, crd("Top"))

        save("c.json", rival := crd("Yoyo", names={"plural": "rivals", "singular": "rival"}))
        wait_until(lambda: "the kind Yoyo already belongs to" in caplog.text)
        assert comes_to_hold(changed, YOYO, drum, crd("Top"))
        (tmp_path / "b.json").unlink()
        assert comes_to_hold(KITE, rival, drum)
    assert not [each for each in threading.enumerate() if "openapi" in each.name]


@pytest.mark.parametrize("moment", ["", " \n", "# Licence\n---\n", "apiVersion: apiext", "null"])
def test_a_file_that_is_being_written_keeps_its_crds(moment, tmp_path, caplog):
    spec, file = openapi.Spec(), tmp_path / "kite.yaml"
    file.write_text(json.dumps(KITE))
    with openapi.follow_files(spec, tmp_path, interval=0.01):
        file.write_text(moment)
        wait_until(lambda: "kite.yaml" in caplog.text and "stay as they were" in caplog.text)
        assert len(spec) == 1
        file.write_text('{"kind": "List", "items": []}')
        wait_until(lambda: len(spec) == 0)


def test_the_first_reading_raises(tmp_path):
    with pytest.raises(openapi.CRDError, match="no CustomResourceDefinition in"):
        openapi.follow_files(openapi.Spec(), tmp_path).__enter__()
    with pytest.raises(FileNotFoundError):
        openapi.follow_files(openapi.Spec(), tmp_path / "typo.yaml").__enter__()
