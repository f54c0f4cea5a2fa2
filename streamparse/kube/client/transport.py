"""Authenticated GET requests to one API server, from any number of threads."""

import queue
import ssl
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
import requests
import urllib3
from requests.adapters import HTTPAdapter

from streamparse.kube.client.credentials import Credentials, Tls
from streamparse.kube.errors import ApiError, ConfigError, causes, refusal
from streamparse.kube.stop import Stop, Stopped

_CONNECT_TIMEOUT = 10.0
# Idle connections that are kept for reuse. Each watch holds one, and more are opened as needed.
_POOL_SIZE = 64
_LONGEST_STATUS = 64 * 1024
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _Cause(msgspec.Struct):
    reason: str = ""


class _Details(msgspec.Struct, rename="camel"):
    retry_after_seconds: float = 0
    causes: list[_Cause] = []


class Status(msgspec.Struct):
    """The server's account of a failure: the body of a refusal, or of a watch's ERROR event."""

    code: int = 500
    message: str = ""
    details: _Details = msgspec.field(default_factory=_Details)

    def error(self, action: str) -> ApiError:
        # Once etcd is restored from a backup, our version lies ahead: as lost as an old one.
        lost = any(cause.reason == "ResourceVersionTooLarge" for cause in self.details.causes)
        code = 410 if lost else self.code
        return refusal(action, code, self.message, self.details.retry_after_seconds)


class Transport:
    """Renews the credentials that `load` gives when they run out, or when they are refused.

    It uses an adapter without a `Session`, which would let `.netrc` replace our token and
    `REQUESTS_CA_BUNDLE` our authority, and would follow redirects.
    """

    def __init__(self, load: Callable[[], Credentials], timeout: float, retries: int) -> None:
        self.retries = retries
        self._timeout = (min(_CONNECT_TIMEOUT, timeout), timeout)
        self._load = load
        self._lock = threading.Lock()
        self.credentials = load()
        self._adapter = _Adapter(self.credentials.tls)
        self._proxies = _proxies(self.credentials)

    def close(self) -> None:
        self._adapter.close()

    @contextmanager
    def get(
        self,
        action: str,
        path: str,
        params: Mapping[str, str | int] | None = None,
        headers: Mapping[str, str] | None = None,
        stop: Stop | None = None,
    ) -> Iterator[requests.Response]:
        """A successful response whose body is still unread. `action` words the error if not."""
        send = partial(self._send, action, path, params or {}, headers or {})
        with (
            _unless_stopped(send, stop) if stop else send() as response,
            stop.interrupting(partial(_end_reading, response)) if stop else nullcontext(),
        ):
            try:
                yield response
            except urllib3.exceptions.HTTPError as error:
                # Its own message can quote the body.
                silent = isinstance(error, urllib3.exceptions.TimeoutError)
                what = f"was silent for {self._timeout[1]:g} s" if silent else "broke off"
                raise requests.ConnectionError(f"cannot {action}: the answer {what}") from None

    def _send(
        self, action: str, path: str, params: Mapping[str, str | int], headers: Mapping[str, str]
    ) -> requests.Response:
        refused = None
        while True:
            credentials, adapter = self._current(refused)
            request = requests.Request("GET", credentials.server + path, params=params).prepare()
            # This kind of mapping can repeat a header, as impersonation needs.
            all_headers: Any = urllib3.HTTPHeaderDict(credentials.headers)
            all_headers.update({"User-Agent": "streamparse", "Accept": "application/json"})
            all_headers.update(headers)
            request.headers = all_headers
            try:
                response = adapter.send(
                    request, stream=True, timeout=self._timeout, proxies=self._proxies
                )
            except requests.RequestException as error:
                *_, root = causes(error)
                raise type(error)(f"cannot {action} at {credentials.server}: {root}") from error
            if response.status_code == 200:
                return response
            with response:
                status = _read_status(response)
            if status.code != 401 or refused:
                raise status.error(action)
            refused = credentials

    def _current(self, refused: Credentials | None) -> tuple[Credentials, HTTPAdapter]:
        with self._lock:
            # When many informers are refused together, only the first runs the plugin again.
            if self.credentials is refused or time.time() >= self.credentials.expires:
                fresh = self._load()
                if fresh.tls != self.credentials.tls:
                    outdated, self._adapter = self._adapter, _Adapter(fresh.tls)
                    outdated.close()
                self.credentials = fresh
            return self.credentials, self._adapter


class _Adapter(HTTPAdapter):
    """Makes every connection with one `SSLContext`, which needs no file once it is built."""

    def __init__(self, tls: Tls) -> None:
        super().__init__(pool_maxsize=_POOL_SIZE)
        self._tls = tls
        self._context = _context(tls)

    def build_connection_pool_key_attributes(
        self, request: requests.PreparedRequest, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, self._tls.verify)
        tls = {"ssl_context": self._context, "server_hostname": self._tls.server_name}
        return host, {**pool, **tls}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The inherited method would add the public authorities to the cluster's own."""


def _context(tls: Tls) -> ssl.SSLContext:
    # Not `create_default_context`: its strict checks refuse the authorities of older clusters.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if not tls.verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        elif tls.authority is None:
            context.load_default_certs()
        else:
            # A cluster's authority may be an intermediate one, which kubectl trusts as it is.
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            context.load_verify_locations(cadata=tls.authority.decode("ascii", "ignore"))
        if tls.certificate_and_key:
            with tempfile.TemporaryDirectory() as folder:  # `ssl` reads a key only from a file.
                file = Path(folder, "client.pem")
                file.write_bytes(tls.certificate_and_key)
                context.load_cert_chain(file, password="")
    except (ssl.SSLError, ValueError) as error:
        raise ConfigError(f"a certificate or key is not usable PEM: {error}") from None
    return context


def _proxies(credentials: Credentials) -> dict[str, str]:
    if credentials.proxy:
        return {"all": credentials.proxy}
    if urlsplit(credentials.server).hostname in _LOOPBACK:
        return {}
    return requests.utils.get_environ_proxies(credentials.server)


def _read_status(response: requests.Response) -> Status:
    try:
        body = response.raw.read(_LONGEST_STATUS, decode_content=True)
        status = msgspec.json.decode(body, type=Status)
    except (msgspec.DecodeError, urllib3.exceptions.HTTPError):
        status = Status()  # Proxies answer in HTML, and the server itself at times in plain text.
    status.code = response.status_code
    status.message = status.message or response.reason
    if (seconds := response.headers.get("Retry-After", "")).isdecimal():
        status.details.retry_after_seconds = int(seconds)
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


def _end_reading(response: requests.Response) -> None:
    # `close` would wait for the pending read. These errors mean that the body has ended already.
    with suppress(OSError, RuntimeError, ValueError):
        response.raw.shutdown()
