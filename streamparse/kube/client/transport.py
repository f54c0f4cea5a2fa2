"""Authenticated GET requests to one API server, from any number of threads and forks."""

import os
import queue
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urljoin

import msgspec
import requests
import urllib3

from streamparse._support.backoff import retry_after
from streamparse._support.urls import redact_url
from streamparse.kube.client.connections import Connections
from streamparse.kube.client.credentials import Credentials
from streamparse.kube.client.forks import after_fork
from streamparse.kube.errors import causes, refusal
from streamparse.kube.status import Status
from streamparse.kube.stop import Stop, Stopped

_CONNECT_TIMEOUT = 10.0
_LONGEST_STATUS = 64 * 1024
_MOST_REQUESTS = 10  # In one chain of redirects, as in kubectl.


class Transport:
    """Renews the credentials that `load` gives when they expire, or when they are refused.

    It uses no `requests.Session`, which would let `.netrc` replace our token and
    `REQUESTS_CA_BUNDLE` our authority.
    """

    def __init__(self, load: Callable[[], Credentials], timeout: float, retries: int) -> None:
        self.timeout = timeout
        self.retries = retries
        self.credentials = load()
        self._load = load
        self._lock = threading.Lock()
        self._connections: Connections | None = _connections_for(self.credentials)
        self._being_read: dict[requests.Response, socket.socket] = {}
        after_fork(self._leave_parent)

    def close(self) -> None:
        if connections := self._connections:
            connections.close()

    @contextmanager
    def get(
        self,
        action: str,
        path: str,
        params: Mapping[str, str | int] | None = None,
        headers: Mapping[str, str] | None = None,
        stop: Stop | None = None,
        *,
        patient: bool = False,
    ) -> Iterator[requests.Response]:
        """A successful response whose body is still unread. `action` words the error if not.

        With `patient`, the body may be silent for any time, as long as TCP keep-alive is answered.
        """
        send = partial(self._send, action, path, params or {}, headers or {})
        with _unless_stopped(send, stop) if stop else send() as response:
            sock = self._being_read[response] = _socket_of(response)
            if patient:
                sock.settimeout(None)  # urllib3 sets it again for the connection's next request.
            end_reading = partial(_end_reading, response, sock)
            try:
                with stop.interrupting(end_reading) if stop else nullcontext():
                    yield response
            except urllib3.exceptions.HTTPError as error:
                # Its own message can quote the body.
                silent = isinstance(error, urllib3.exceptions.TimeoutError) and not patient
                what = f"was silent for {self.timeout:g} s" if silent else "broke off"
                raise requests.ConnectionError(f"cannot {action}: the answer {what}") from None
            finally:
                del self._being_read[response]

    def _send(
        self, action: str, path: str, params: Mapping[str, str | int], headers: Mapping[str, str]
    ) -> requests.Response:
        refused = None
        while True:
            credentials, connections = self._current(refused)
            url = credentials.server + path
            response = self._request(action, url, params, headers, credentials, connections)
            response = self._follow(action, response, headers, credentials, connections)
            if response.status_code == 200:
                return response
            with response:
                status = _read_status(response)
            if not _is_home(response.url, credentials):
                place = redact_url(response.url)
                raise status.error(f"{action} at {place}, a redirect that gets no credentials")
            if status.code != 401 or refused:
                raise status.error(action)
            refused = credentials

    def _follow(
        self,
        action: str,
        response: requests.Response,
        headers: Mapping[str, str],
        credentials: Credentials,
        connections: Connections,
    ) -> requests.Response:
        """The answer at the end of any redirects. Another host gets no credentials."""
        requests_made = 1
        while response.is_redirect:
            response.close()
            if requests_made == _MOST_REQUESTS:
                raise refusal(action, response.status_code, "too many redirects")
            requests_made += 1
            url = urljoin(response.url, response.headers["Location"])
            # For the rest of the chain too: a stranger must not choose what we ask for as us.
            if not _is_home(url, credentials):
                tls = replace(credentials.tls, certificate_and_key=None, context=None)
                credentials = replace(credentials, headers=(), tls=tls)
                connections = _connections_for(credentials)
            response = self._request(action, url, {}, headers, credentials, connections)
        return response

    def _request(
        self,
        action: str,
        url: str,
        params: Mapping[str, str | int],
        headers: Mapping[str, str],
        credentials: Credentials,
        connections: Connections,
    ) -> requests.Response:
        timeout = (min(_CONNECT_TIMEOUT, self.timeout), self.timeout)
        try:
            request = requests.Request("GET", url, params=params).prepare()
            request.headers = _all_headers(request.headers, credentials, headers)
            response: requests.Response = connections.send(request, stream=True, timeout=timeout)
        except requests.RequestException as error:
            place = redact_url(credentials.server if _is_home(url, credentials) else url)
            if isinstance(error, ValueError):  # Its message would quote the URL, password and all.
                problem = "that address, or its proxy's, is not a usable URL"
                raise type(error)(f"cannot {action} at {place}: {problem}") from None
            *_, root = causes(error)
            raise type(error)(f"cannot {action} at {place}: {root}") from error
        return response

    def _current(self, refused: Credentials | None) -> tuple[Credentials, Connections]:
        with self._lock:
            old = self.credentials
            # When many informers are refused together, only the first runs the plugin again.
            new = self._load() if old is refused or time.time() >= old.expires else old
            if not self._connections or (new.tls, new.proxy) != (old.tls, old.proxy):
                fresh = _connections_for(new)
                self.close()
                self._connections = fresh
            self.credentials = new
            return new, self._connections

    def _leave_parent(self) -> None:
        """On a connection that two processes share, each would read answers of the other's."""
        self._lock = threading.Lock()
        self._connections = None
        with open(os.devnull, "r+b", buffering=0) as nothing:
            for sock in self._being_read.values():
                if sock.fileno() >= 0:
                    os.dup2(nothing.fileno(), sock.fileno(), inheritable=False)


def _connections_for(credentials: Credentials) -> Connections:
    return Connections(credentials.tls, credentials.proxy)


def _is_home(url: str, credentials: Credentials) -> bool:
    """Whether `url` is the server, or a port of its host that must prove itself over TLS."""
    with suppress(ValueError):
        there, home = urllib3.util.parse_url(url), urllib3.util.parse_url(credentials.server)
        same_service = (there.scheme, there.port) == (home.scheme, home.port)
        return there.host == home.host and (same_service or there.scheme == "https")
    return False


def _all_headers(
    from_url: Mapping[str, Any], credentials: Credentials, asked: Mapping[str, str]
) -> Any:
    """In rising order of precedence. This kind of mapping can repeat a header."""
    headers = urllib3.HTTPHeaderDict({"User-Agent": "streamparse", **from_url})
    for name, _ in credentials.headers:
        headers.discard(name)
    for name, value in credentials.headers:
        headers.add(name, value.encode().decode("latin-1"))  # The server reads UTF-8.
    headers.update({"Accept": "application/json", "Accept-Encoding": "identity", **asked})
    if not credentials.compression:
        headers["Accept-Encoding"] = "identity"
    return headers


def _read_status(response: requests.Response) -> Status:
    try:
        body = response.raw.read(_LONGEST_STATUS, decode_content=True)
        status = msgspec.json.decode(body, type=Status)
    except (msgspec.DecodeError, UnicodeError, urllib3.exceptions.HTTPError):
        status = Status()  # Proxies answer in HTML, and the server itself at times in plain text.
    status.code = response.status_code
    if not status.message:
        status.message = response.reason
        if status.code == 400 and response.url.startswith("http:"):
            status.message += "; if the server uses TLS, its address must start with https://"
    if seconds := retry_after(response.headers):
        status.details.retry_after_seconds = seconds
    return status


def _unless_stopped(send: Callable[[], requests.Response], stop: Stop) -> requests.Response:
    """Send on another thread: nothing can interrupt a name lookup, a handshake or a plugin."""
    outcomes: queue.SimpleQueue[requests.Response | Exception] = queue.SimpleQueue()

    def run() -> None:
        try:
            response = send()
        except Exception as error:
            outcomes.put(error)
        else:
            outcomes.put(response)
            if stop.requested:
                response.close()

    with stop.interrupting(lambda: outcomes.put(Stopped())):
        threading.Thread(target=run, name="streamparse request", daemon=True).start()
        outcome = outcomes.get()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _socket_of(response: requests.Response) -> socket.socket:
    # No public name leads there once the server has said that it will close the connection.
    raw: Any = response.raw
    if not (file := raw._fp.fp):
        raise Stopped  # Only a request to stop closes a response before it is read.
    sock = file.raw._sock
    # Through an HTTPS proxy, urllib3 wraps the socket in a second layer of TLS.
    return sock if isinstance(sock, socket.socket) else sock.socket


def _end_reading(response: requests.Response, sock: socket.socket) -> None:
    """`close` would wait for the pending read."""
    # Once the body has ended, the connection is back in the pool and may be another request's.
    if response.raw.connection:
        with suppress(OSError):
            sock.shutdown(socket.SHUT_RD)
