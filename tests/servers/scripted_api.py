"""A loopback API server that gives prepared answers, for faults that a real one shows rarely.

tests/kube/test_scripted_answers.py holds these answers against the real server's.
"""

import json
import threading
from urllib.parse import parse_qsl, urlsplit

from streamparse import kube


def line(type, obj):
    return json.dumps({"type": type, "object": obj}, ensure_ascii=False).encode() + b"\n"


def thing(name, version, **fields):
    metadata = {"name": name, "namespace": "ns", "uid": name, "resourceVersion": str(version)}
    return {"kind": "Thing", "apiVersion": "v1", "metadata": metadata, **fields}


def bulky(name, version):
    """An object so long that the ones before it are read, even if it is cut."""
    return thing(name, version, padding="x" * 200_000)


def page(*items, version=1, **metadata):
    metadata = {"resourceVersion": str(version), **metadata}
    return json.dumps({"metadata": metadata, "items": items}).encode()


def failure(code, message="no", **details):
    said = {"kind": "Status", "code": code, "message": message}
    return said | {"details": details} if details else said


def bookmark(version):
    return line("BOOKMARK", {"metadata": {"resourceVersion": str(version)}})


GONE = line("ERROR", failure(410))
TOO_LARGE = {"causes": [{"reason": "ResourceVersionTooLarge"}]}


def status(code, headers=None, message="no", **details):
    body = json.dumps(failure(code, message, **details)).encode()
    return lambda handler: handler.reply(code, body, headers)


def cut(*pieces):
    return lambda handler: handler.stream(pieces, finish=False)


def discovery(**kinds):
    """Routes for the discovery of an old server, with these core kinds by their plurals."""
    verbs = ["get", "list", "watch"]
    resources = [
        {"name": n, "kind": k, "namespaced": True, "verbs": verbs} for n, k in kinds.items()
    ]
    return {
        "/api": b'{"versions":["v1"]}',
        "/apis": b'{"groups":[]}',
        "/api/v1": json.dumps({"resources": resources}).encode(),
    }


class Script:
    """Serves `things`. Each request takes the next of `answers`; with none left, it hangs.

    A client that only checks whether the server has reached its version takes one of `checks`, or
    is told that it has.
    """

    def __init__(self, http):
        self.http = http
        self.answers = []
        self.checks = []
        self.asked = []
        self.released = threading.Event()
        http.routes |= discovery(things="Thing") | {"/api/v1/things": self.answer}
        self.cluster = kube.Cluster.from_url(http.url(), timeout=20)

    def answer(self, handler):
        asked = dict(parse_qsl(urlsplit(handler.path).query))
        if asked.get("resourceVersionMatch") == "NotOlderThan":
            reached = page(version=asked["resourceVersion"])
            self.checks.pop(0)(handler) if self.checks else handler.reply(200, reached)
            return
        self.asked.append(asked)
        if not self.answers:
            self.released.wait()
        elif callable(answer := self.answers.pop(0)):
            answer(handler)
        else:
            handler.stream([answer] if answer else [])

    def hang_after(self, *pieces):
        def answer(handler):
            handler.stream(pieces, finish=False)
            self.released.wait()

        return answer
