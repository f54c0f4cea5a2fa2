"""A WSGI application that answers for a `Spec` as kube-apiserver does."""

import re
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote
from wsgiref.types import StartResponse, WSGIEnvironment

from streamparse.openapi.document.stored import Document, encode
from streamparse.openapi.errors import NotInSpec
from streamparse.openapi.server import discovery
from streamparse.openapi.spec import Spec

_V3 = "/openapi/v3/apis/"
_JSON_TYPES = {"application/json", "application/*", "*/*"}
_REFUSED = re.compile(r";\s*q=0(\.0*)?\s*(;|$)")


class _Response(NamedTuple):
    status: int
    headers: dict[str, str]
    body: Iterable[bytes] = ()


class App:
    """Serves `/openapi/v2`, `/openapi/v3` and its documents, and what `kubectl explain` needs.

    A response is the document as it was when the request came, whatever happens to `spec` while
    it is being sent. Each holds one chunk in memory.
    """

    def __init__(self, spec: Spec) -> None:
        self._spec = spec

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            status, headers, body = self._respond(environ)
        except NotInSpec as error:
            status, headers, body = _failure(404, str(error))
        start_response(f"{status} {HTTPStatus(status).phrase}", list(headers.items()))
        return () if environ["REQUEST_METHOD"] == "HEAD" else body

    def _respond(self, environ: WSGIEnvironment) -> _Response:
        if environ["REQUEST_METHOD"] not in ("GET", "HEAD"):
            return _failure(405, "this server is read-only", Allow="GET, HEAD")
        if not _JSON_TYPES & _accepted(environ.get("HTTP_ACCEPT") or "*/*"):
            return _failure(406, "this server answers in application/json only")
        path = environ.get("PATH_INFO", "").rstrip("/")
        if path == "/openapi/v2":
            return _send(self._spec.document(), environ)
        if path == "/openapi/v3":
            return _json({"paths": self._index(environ)})
        if path.startswith(_V3):
            return self._v3(path.removeprefix(_V3), environ)
        if path == "/apis":
            return _json(discovery.groups(self._spec))
        if path.startswith("/apis/"):
            return _json(discovery.resources(self._spec, path.removeprefix("/apis/")))
        return _failure(404, "the documents are at /openapi/v2 and /openapi/v3")

    def _index(self, environ: WSGIEnvironment) -> dict[str, Any]:
        return {
            f"apis/{group_version}": {"serverRelativeURL": _url(group_version, document, environ)}
            for group_version, document in self._spec.v3_documents().items()
        }

    def _v3(self, group_version: str, environ: WSGIEnvironment) -> _Response:
        document = self._spec.document(group_version)
        wanted = parse_qs(environ.get("QUERY_STRING", "")).get("hash")
        if wanted is None:
            return _send(document, environ)
        if wanted[0] == document.etag:
            return _send(document, environ, "public, max-age=31536000, immutable")
        moved = {"Location": _url(group_version, document, environ), "Content-Length": "0"}
        # An edit that is undone brings the old hash back, and a cached redirect would then loop.
        return _Response(301, moved | {"Cache-Control": "no-store"})


def _url(group_version: str, document: Document, environ: WSGIEnvironment) -> str:
    mount = quote(environ.get("SCRIPT_NAME", ""), encoding="latin-1")
    return f"{mount}{_V3}{group_version}?hash={document.etag}"


def _accepted(header: str) -> set[str]:
    choices = (choice for choice in header.lower().split(",") if not _REFUSED.search(choice))
    return {choice.partition(";")[0].strip() for choice in choices}


def _send(
    document: Document, environ: WSGIEnvironment, caching: str = "no-cache, private"
) -> _Response:
    etag = f'"{document.etag}"'
    headers = {"ETag": etag, "Cache-Control": caching, "Vary": "Accept, Accept-Encoding"}
    known = {
        tag.strip().removeprefix("W/") for tag in environ.get("HTTP_IF_NONE_MATCH", "").split(",")
    }
    if known & {etag, "*"}:
        return _Response(304, headers)
    if "gzip" in _accepted(environ.get("HTTP_ACCEPT_ENCODING", "")):
        document = document.gzipped()
        headers["Content-Encoding"] = "gzip"
    return _Response(200, headers | _body_headers(document.size), document)


def _body_headers(size: int) -> dict[str, str]:
    return {"Content-Type": "application/json", "Content-Length": str(size)}


def _json(value: Any, status: int = 200, **headers: str) -> _Response:
    body = encode(value)
    return _Response(
        status, headers | _body_headers(len(body)) | {"Cache-Control": "no-cache"}, [body]
    )


def _failure(status: int, message: str, **headers: str) -> _Response:
    outcome = {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": status}
    reason = HTTPStatus(status).phrase.replace(" ", "")
    return _json(outcome | {"reason": reason, "message": message}, status, **headers)
