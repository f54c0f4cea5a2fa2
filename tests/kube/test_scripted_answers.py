"""Each answer that the scripted server gives is one that the real server gives.

Not here are the answers of a proxy in front of it: a 502 in HTML, and a body that is regrouped.
"""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.kube.objects import Account, Collection
from tests.servers import scripted_api as scripted
from tests.servers.apiserver import ApiServer, minor_version


def has_shape(real, scripted):
    """Whether all that is scripted is in the real answer, as the same kind of value."""
    if isinstance(scripted, dict):
        return all(name in real and has_shape(real[name], scripted[name]) for name in scripted)
    if isinstance(scripted, list):
        return all(any(has_shape(one, each) for one in real) for each in scripted)
    return type(real) is type(scripted)


def refused(server, path, **options):
    with pytest.raises(requests.HTTPError) as raised:
        server.request("GET", path, **options)
    return raised.value.response


def watched(server, path, **params):
    answer = server.request("GET", path, params={"watch": 1, "timeoutSeconds": 1} | params)
    return [json.loads(line) for line in answer.text.splitlines()]


def test_pages_and_events(server, maps):
    first, _ = maps.fill(2)
    thing = scripted.thing("a", 1)
    page = json.loads(scripted.page({"metadata": thing["metadata"]}, **{"continue": "more"}))
    assert has_shape(server.get(maps.path, limit=1), page)
    (event,) = watched(server, maps.path, resourceVersion=first["metadata"]["resourceVersion"])
    assert has_shape(event, json.loads(scripted.line("ADDED", thing)))


def test_lost_history(server, maps):
    version = maps.fill(2)[0]["metadata"]["resourceVersion"]
    token = server.get(maps.path, limit=1)["metadata"]["continue"]
    server.compact()
    (event,) = watched(server, maps.path, resourceVersion=version)
    assert has_shape(event, json.loads(scripted.GONE))
    assert event["object"]["code"] == 410
    answer = refused(server, maps.path, params={"limit": 1, "continue": token})
    assert (answer.status_code, has_shape(answer.json(), scripted.failure(410))) == (410, True)


def test_a_future_version_is_refused_for_a_list_and_met_with_silence_in_a_watch(server, maps):
    future = {"resourceVersion": server.version() + 10_000}
    params = future | {"limit": 1, "resourceVersionMatch": "NotOlderThan"}
    answer = refused(server, maps.path, params=params)
    assert answer.status_code == 504
    assert has_shape(answer.json(), scripted.failure(504, **scripted.TOO_LARGE))
    assert answer.json()["details"]["causes"][0]["reason"] == "ResourceVersionTooLarge"
    assert watched(server, maps.path, **future) == []


def test_discovery_in_the_old_form_and_a_group_that_is_down(server):
    for path, body in scripted.discovery(things="Thing").items():
        assert has_shape(server.get(path), json.loads(body))
    with server.group_down("down.example.org"):
        # 1.25 can answer 404.
        assert refused(server, "/apis/down.example.org/v1").status_code in (404, 503)


def test_bookmarks_throttling_and_an_error_in_a_watch(tmp_path):
    """With the etcd of these tests, a server that has WatchList on fails such a watch with 500."""
    has_watch_list = minor_version() >= 32
    gates = ["--feature-gates=WatchList=true"] if has_watch_list else []
    limits = ["--enable-priority-and-fairness=false", "--max-requests-inflight=1"]
    with ApiServer(tmp_path, *gates, *limits) as server:
        maps = Collection(server, "default")
        version = maps.create("a")["metadata"]["resourceVersion"]
        options = {"resourceVersion": version, "allowWatchBookmarks": "true", "timeoutSeconds": 5}
        # There is no bookmark until some object of the kind changes.
        threading.Timer(0.5, Collection(server, "kube-public").create, ["other"]).start()
        bookmarks = watched(server, maps.path, **options)
        assert has_shape(bookmarks, [json.loads(scripted.bookmark(1))])

        if has_watch_list:
            initial = {"sendInitialEvents": "true", "resourceVersionMatch": "NotOlderThan"}
            (event,) = watched(server, maps.path, **options, **initial)
            assert has_shape(event, json.loads(scripted.line("ERROR", scripted.failure(500))))
            assert event["object"]["code"] == 500

        # A list that waits for a future version takes the only seat.
        token = Account(server, "default").token
        headers = {"Authorization": f"Bearer {token}"}
        waiting = {"resourceVersion": server.version() + 10_000}
        with ThreadPoolExecutor() as pool:
            answers = pool.map(
                lambda _: refused(server, maps.path, params=waiting, headers=headers), range(2)
            )
            (throttled,) = [answer for answer in answers if answer.status_code == 429]
        assert throttled.headers["Retry-After"].isdecimal()
