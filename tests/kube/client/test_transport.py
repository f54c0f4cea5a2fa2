"""Proxies, redirects, quiet connections and forks."""

import multiprocessing
import socket
import ssl
import threading
import time
from contextlib import ExitStack

import pytest
import requests

from streamparse import kube
from streamparse.kube.client.credentials import Credentials, Tls, bearer
from streamparse.kube.client.transport import Transport
from streamparse.kube.stop import Stop
from tests.kube.client.control import PATH, kubectl, works
from tests.servers.https import serve_https
from tests.servers.loopback import serve
from tests.servers.scripted_api import discovery
from tests.servers.tunnels import tunnel_to

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

# The server's certificate has this name. Only a proxy knows where it is, and it is never looked up.
BEHIND_THE_PROXY = "https://kubernetes:6443"


@pytest.fixture(autouse=True)
def no_name_is_looked_up(monkeypatch):
    real = socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        if host not in ("127.0.0.1", "localhost"):
            raise socket.gaierror(f"a direct connection to {host}")
        return real(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)


@pytest.fixture
def transport(server):
    tls = Tls(server.ca.read_bytes())
    transport = Transport(lambda: Credentials(server.url, tls, (bearer(server.token),)), 30, 0)
    yield transport
    transport.close()


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
@pytest.mark.parametrize("named_in", ["kubeconfig", "environment"])
def test_a_proxy_is_used_as_by_kubectl(write, outcome, server, monkeypatch, scheme, named_in):
    with tunnel_to(server, scheme) as proxy:
        url = proxy.url.replace("//", "//jo:p%40ss@")
        if named_in == "environment":
            monkeypatch.setenv("HTTPS_PROXY", url)
        else:
            monkeypatch.setenv("NO_PROXY", "*")
        path = write(server=BEHIND_THE_PROXY, proxy_url=url if named_in == "kubeconfig" else None)
        assert outcome(path) == "allowed"
    login = "jo:p@ss" if scheme == "socks5" else "Proxy-Authorization: Basic am86cEBzcw=="
    assert set(proxy.hosts) == {"kubernetes"}
    assert proxy.logins.count(login) == len(proxy.hosts) >= 2


@pytest.mark.parametrize("scheme", ["https", "socks5"])
def test_a_watch_through_a_proxy_can_be_closed(connect, server, maps, scheme):
    with tunnel_to(server, scheme) as proxy, connect(proxy_url=proxy.url) as cluster:
        events = cluster.watch("configmaps", namespace=maps.namespace, existing=False)
        maps.create("a")
        assert next(events).type == "ADDED"
        threading.Timer(0.1, events.close).start()
        started = time.monotonic()
        assert list(events) == []
        assert time.monotonic() - started < 20


@pytest.mark.parametrize(
    ("variables", "host"),
    [
        ({"HTTPS_PROXY": "PROXY", "NO_PROXY": "other,.svc"}, "kubernetes.default.svc"),
        ({"HTTPS_PROXY": "PROXY", "NO_PROXY": "other, 192.0.2.0/24"}, "192.0.2.1"),
        ({"HTTPS_PROXY": "PROXY", "NO_PROXY": "2001:db8::/32"}, "[2001:db8::1]"),
        ({"HTTPS_PROXY": "PROXY"}, "127.0.0.2"),
        ({"HTTP_PROXY": "PROXY", "ALL_PROXY": "PROXY"}, "kubernetes"),
    ],
    ids=str,
)
def test_where_the_environments_proxy_does_not_apply(server, monkeypatch, variables, host):
    with tunnel_to(server, "http") as proxy:
        for name, value in variables.items():
            monkeypatch.setenv(name, value.replace("PROXY", proxy.url))
        with pytest.raises(requests.ConnectionError, match="a direct connection"):
            works(kube.Cluster.from_url(f"https://{host}", retries=0))


def test_plain_http_loads_no_certificates(monkeypatch):
    monkeypatch.delattr(ssl.SSLContext, "load_default_certs")
    with serve(discovery(things="Thing")) as http:
        assert kube.Cluster.from_url(http.url()).resource("things").kind == "Thing"


def test_netrc_does_not_replace_our_token(connect, tmp_path):
    (tmp_path / ".netrc").write_text("default login a password b")
    assert works(connect())


class Redirects(dict):
    """Routes that send every path on to another server."""

    def __init__(self, target, status=307):
        self.answer = lambda handler: handler.reply(
            status, b"", {"Location": target + handler.path}
        )

    def get(self, path):
        return self.answer


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_on_the_same_host_keeps_the_login(write, outcome, server, https, status):
    https.routes = Redirects(server.url, status)
    assert outcome(write(server=https.url())) == "allowed"


def test_a_redirected_list_keeps_its_query(connect, server, https):
    https.routes = Redirects(server.url)
    with connect(server=https.url()) as cluster:
        (only,) = cluster.list("ns", fields="metadata.name=default")
    assert only["metadata"]["name"] == "default"


@pytest.mark.parametrize("elsewhere", ["https://localhost", "http://127.0.0.1"])
def test_another_host_or_plain_http_gets_no_credentials(write, server, https, elsewhere):
    user = {"token": "t", "as": "jo", "client-certificate": "admin.crt", "client-key": "admin.key"}
    path = write(server=https.url(), user=user, tls_server_name="kubernetes")
    with serve_https(server.folder) if "https" in elsewhere else serve() as other:
        https.routes = Redirects(f"{elsewhere}:{other.server_port}")
        other.routes = Redirects(server.url)  # Back at our own host, we stay anonymous.
        with pytest.raises(kube.Forbidden, match="system:anonymous"):
            works(kube.Cluster.from_kubeconfig(path))
        names = {name for request in other.requests for name in request.headers}
        assert names == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
        assert not any(getattr(other, "certificates", ()))
        assert https.certificates[0] and "Authorization" in https.requests[0].headers

        other.routes = {"/api": lambda handler: handler.reply(401)}
        other.routes["/apis"] = other.routes["/api"]
        with pytest.raises(kube.Unauthorized, match="a redirect that gets no credentials"):
            works(kube.Cluster.from_kubeconfig(path))


def test_a_loop_of_redirects_ends_where_kubectls_does(write, server, https):
    https.routes = Redirects("")
    path = write(server=https.url())
    assert "stopped after 10 redirects" in kubectl(server, path, "get", "--raw", PATH).stderr
    assert len(https.requests) == 10
    with pytest.raises(kube.ApiError, match=r"too many redirects \(HTTP 307\)"):
        works(kube.Cluster.from_kubeconfig(path))
    assert len(https.requests) == 20


def test_only_a_patient_request_outlasts_the_timeout(transport, maps):
    def first_event(**options):
        with transport.get("watch", maps.path, {"watch": "true"}, **options) as response:
            connection = response.raw.connection.sock
            assert connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            if options:
                threading.Timer(1.2, maps.create, ["a"]).start()
            return next(response.raw.stream())

    transport.timeout = 1
    with pytest.raises(requests.ConnectionError, match="was silent for 1 s"):
        first_event()
    assert b"ADDED" in first_event(patient=True)


INHERITED = {}


def name_of(name):
    return INHERITED["cluster"].get("ns", name)["metadata"]["name"]


def test_a_forked_pool_gets_the_right_objects(cluster, monkeypatch):
    monkeypatch.setitem(INHERITED, "cluster", cluster)
    names = ["default", "kube-public", "kube-system"] * 40
    assert name_of("default") == "default"
    # As if another thread were running a plugin at the moment of the fork.
    with ExitStack() as stack:
        with cluster._transport._lock:
            pool = stack.enter_context(multiprocessing.get_context("fork").Pool(4))
        in_children = pool.map_async(name_of, names, 1)
        assert list(map(name_of, names[:30])) == names[:30]
        assert in_children.get(60) == names


def test_a_child_cannot_read_or_end_a_response_of_its_parent(transport, maps):
    def in_child():
        with pytest.raises(Exception, match=r"Connection broken|ended prematurely|EOF"):
            next(response.raw.stream())
        stop.request()
        transport.close()

    stop = Stop()
    with transport.get("watch", maps.path, {"watch": "true"}, stop=stop) as response:
        maps.create("a")
        child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
        child.start()
        child.join(30)
        assert child.exitcode == 0
        events = response.raw.stream()
        assert b'"name":"a"' in next(events)
        maps.create("b")
        assert b'"name":"b"' in next(events)
