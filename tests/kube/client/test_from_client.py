"""These hold for every version of the official client from 26 on."""

import os
import ssl

import pytest
import requests
import urllib3
from kubernetes import client, config
from kubernetes.config.incluster_config import InClusterConfigLoader

from streamparse import kube
from tests.kube.client.control import inline, works
from tests.servers.scripted_api import discovery
from tests.servers.tunnels import tunnel_to


@pytest.fixture
def settings(server):
    settings = client.Configuration(host=server.url + "/")
    settings.ssl_ca_cert = str(server.ca)
    settings.api_key["authorization"] = server.token
    settings.api_key_prefix["authorization"] = "Bearer"
    return settings


def adopt(settings, **options):
    return kube.Cluster.from_client(client.ApiClient(settings, **options), retries=0)


def test_a_kubeconfigs_token(server):
    assert works(kube.Cluster.from_client(config.new_client_from_config(str(server.kubeconfig))))


def test_a_kubeconfigs_inline_certificates_outlive_their_files(write, server):
    user = {
        "client-certificate-data": inline(server.folder / "admin.crt"),
        "client-key-data": inline(server.folder / "admin.key"),
    }
    api_client = config.new_client_from_config(str(write(user=user)))
    cluster = kube.Cluster.from_client(api_client)
    key_file = api_client.configuration.key_file
    os.rename(key_file, key_file + ".away")
    try:
        assert works(cluster)
    finally:
        os.rename(key_file + ".away", key_file)


def test_a_pods_account(account):
    settings = client.Configuration()
    InClusterConfigLoader(str(account / "token"), str(account / "ca.crt")).load_and_set(settings)
    cluster = adopt(settings)
    assert cluster.namespace == "kube-public"
    assert works(cluster)


def test_the_clients_hook_refreshes_the_token(settings, account_token):
    def refresh(configuration):
        configuration.api_key["authorization"] = tokens[-1]

    tokens = [settings.api_key["authorization"]]
    settings.refresh_api_key_hook = refresh
    with adopt(settings) as cluster:
        cluster.get("ns", "default")
        tokens.append(account_token)
        with pytest.raises(kube.Forbidden, match="nobody"):
            cluster.get("ns", "default")
        tokens.clear()
        with pytest.raises(kube.ConfigError, match="could not refresh its token"):
            cluster.get("ns", "default")


def test_a_refresh_does_not_undo_what_the_program_set(write, server):
    settings = client.Configuration()
    path = write(certificate_authority=str(server.folder / "signer.crt"))
    config.load_kube_config(str(path), client_configuration=settings)
    settings.ssl_ca_cert = str(server.ca)
    assert works(adopt(settings))


def test_impersonation_that_is_set_later_applies(settings):
    api_client = client.ApiClient(settings)
    cluster = kube.Cluster.from_client(api_client)
    api_client.set_default_header("Impersonate-User", "jo")
    with pytest.raises(kube.Forbidden, match='User "jo"'):
        works(cluster)


def test_its_headers_are_sent_but_do_not_change_the_format(settings, https):
    https.routes |= discovery(things="Thing")
    settings.host = https.url()
    api_client = client.ApiClient(settings, "Accept", "application/yaml", cookie="a=b")
    api_client.user_agent = "reporter/1"
    kube.Cluster.from_client(api_client).resource("things")
    for request in https.requests:
        assert (request.headers["User-Agent"], request.headers["Cookie"]) == ("reporter/1", "a=b")
        assert request.headers["Accept"].startswith("application/json")


def test_verification_is_the_clients(settings):
    settings.ssl_ca_cert = None
    with pytest.raises(requests.exceptions.SSLError, match="certificate verify failed"):
        works(adopt(settings))
    settings.verify_ssl = False
    with pytest.warns(match="Unverified HTTPS"):
        assert works(adopt(settings))


@pytest.mark.parametrize("encode", [str, ssl.PEM_cert_to_DER_cert])
def test_an_authority_in_memory(settings, server, encode):
    settings.ssl_ca_cert = None
    api_client = client.ApiClient(settings)
    # Where newer versions put `Configuration.ca_cert_data`.
    options = api_client.rest_client.pool_manager.connection_pool_kw
    options["ca_cert_data"] = encode(server.ca.read_text())
    assert works(kube.Cluster.from_client(api_client))


def test_a_pool_with_the_programs_own_ssl_context(server):
    context = ssl.create_default_context(cafile=server.ca)
    context.load_cert_chain(server.folder / "admin.crt", server.folder / "admin.key")
    api_client = client.ApiClient(client.Configuration(host=server.url))
    api_client.rest_client.pool_manager = urllib3.PoolManager(ssl_context=context)
    assert works(kube.Cluster.from_client(api_client))


def test_the_expected_name_is_the_clients(settings, server):
    settings.host = f"https://localhost:{server.port}"
    with pytest.raises(requests.exceptions.SSLError, match="localhost"):
        works(adopt(settings))
    for settings.assert_hostname in ("kubernetes", False):
        assert works(adopt(settings))
    settings.assert_hostname = "other"
    with pytest.raises(requests.exceptions.SSLError, match="other"):
        works(adopt(settings))


def test_its_proxy_is_used_unless_it_says_not_to(settings, server):
    with tunnel_to(server, "http") as proxy:
        settings.proxy, settings.proxy_headers = proxy.url, {"X-Team": "web"}
        assert works(adopt(settings))
        assert "X-Team: web" in proxy.logins
        proxy.hosts.clear()
        settings.no_proxy = "127.0.0.1"
        assert works(adopt(settings))
        assert proxy.hosts == []


def test_something_else_is_refused_with_the_fix(settings):
    with pytest.raises(TypeError, match=r"not .*CoreV1Api; pass its \.api_client"):
        kube.Cluster.from_client(client.CoreV1Api(client.ApiClient(settings)))
    with pytest.raises(TypeError, match=r"not .*Configuration; .* use Cluster\.connect\(\)"):
        kube.Cluster.from_client(settings)
