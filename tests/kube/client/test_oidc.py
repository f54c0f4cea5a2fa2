import json
import multiprocessing
import os
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from streamparse import kube
from streamparse.kube.client import config_file, oidc
from streamparse.kube.retry import is_transient
from tests.kube.client.control import inline, kubectl_outcome, our_outcome
from tests.servers.oidc import Provider, jwt

EXPIRED = jwt(exp=1)
LOGGED_IN = "nobody"  # The server knows the account that the provider's tokens are for.

BY_HAND = """\
# My clusters. Zażółć.
current-context: work
contexts: [{{name: work, context: {{cluster: work, user: me}}}}]
clusters:
- name: work
  cluster: {{server: "{server}", certificate-authority: ca.crt}}
users:
- name: other
  user: {{token: 'refresh-0'}}   # not ours
- name: me
  user:
    auth-provider:
      name: oidc
      config:
        {id_token}client-id: my client
        client-secret: "s3cret/+:"
        refresh-token: {refresh_token}  # works once
        idp-issuer-url: {issuer}/
        idp-certificate-authority: {authority}
"""


@pytest.fixture
def provider(https, account_token):
    return Provider(https, account_token)


@pytest.fixture
def log_in(write, provider, server):
    """Writes a kubeconfig whose ID token has expired. None removes a setting."""

    def log_in(**changes):
        settings = {
            "idp_issuer_url": provider.https.url(),
            "idp_certificate_authority_data": inline(server.ca),
            "client_id": provider.CLIENT,
            "client_secret": provider.SECRET,
            "id_token": EXPIRED,
            "refresh_token": provider.refresh_token,
        } | changes
        config = {name.replace("_", "-"): value for name, value in settings.items() if value}
        return write(user={"auth-provider": {"name": "oidc", "config": config}})

    return log_in


def saved(path):
    return yaml.safe_load(path.read_bytes())["users"][-1]["user"]["auth-provider"]["config"]


def expire(path):
    path.write_text(path.read_text().replace(saved(path)["id-token"], EXPIRED))


@pytest.mark.parametrize("in_form", [False, True])
def test_we_and_kubectl_take_turns_at_refreshing(log_in, provider, server, in_form):
    provider.wants_client_in_form = in_form
    path = log_in()
    for _ in range(2):
        assert our_outcome(path) == LOGGED_IN
        expire(path)
        assert kubectl_outcome(server, path) == LOGGED_IN
        expire(path)
    assert provider.refreshes == 4


def test_a_valid_token_is_used_as_it_is(log_in, outcome, provider, account_token):
    path = log_in(id_token=account_token)
    assert outcome(path) == LOGGED_IN
    assert outcome(log_in(id_token=jwt(exp=time.time() + 600))) == "unauthorized"
    assert provider.https.requests == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"idp_certificate_authority_data": None}, "certificate verify failed"),
        ({"refresh_token": "hunter2"}, r"invalid_grant \(HTTP 400\); log in again"),
        ({"refresh_token": None}, "no refresh-token; log in again"),
        ({"client_secret": "hunter2"}, "invalid_client"),
        ({"client_id": None}, "has no client-id"),
        ({"id_token": "hunter2"}, "is not a JWT"),
    ],
    ids=str,
)
def test_a_failure_is_explained_and_changes_nothing(log_in, provider, server, changes, message):
    path = log_in(**changes)
    before = path.read_bytes()
    with pytest.raises(kube.ConfigError, match=message) as raised:
        kube.Cluster.from_kubeconfig(path)
    assert "hunter2" not in str(raised.value)
    assert not is_transient(raised.value)
    assert kubectl_outcome(server, path) == "no login"
    assert (path.read_bytes(), provider.refreshes) == (before, 0)


def test_an_untrusted_provider_is_asked_nothing(log_in, provider, server, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(server.ca))
    assert our_outcome(log_in(idp_certificate_authority_data=None)) == "no login"
    assert provider.https.requests == []


def test_a_provider_that_is_down_is_tried_again(log_in, provider):
    provider.https.routes["/token"] = lambda handler: handler.reply(503)
    with pytest.raises(kube.ConfigError, match="HTTP 503") as raised:
        kube.Cluster.from_kubeconfig(log_in())
    assert is_transient(raised.value)


def test_the_refresh_token_does_not_follow_a_redirect(log_in, provider):
    provider.https.routes["/token"] = lambda handler: handler.reply(307, b"", {"Location": "/else"})
    assert our_outcome(log_in()) == "no login"
    assert provider.https.requests[-1].path == "/token"


def test_a_new_refresh_token_is_saved_even_without_an_id_token(log_in, provider):
    provider.id_token = None
    path = log_in()
    with pytest.raises(kube.ConfigError, match="gave no id_token"):
        kube.Cluster.from_kubeconfig(path)
    assert saved(path)["refresh-token"] == "refresh-1"


def test_a_running_program_does_not_spend_what_kubectl_spent(log_in, provider, server):
    path = log_in(id_token=jwt(exp=time.time() + 600))
    with kube.Cluster.from_kubeconfig(path) as cluster:
        expire(path)
        assert kubectl_outcome(server, path) == LOGGED_IN
        expire(path)
        with pytest.raises(kube.Forbidden, match=LOGGED_IN):
            cluster.get("ns", "default")
    assert provider.refreshes == 2


def test_a_token_is_refreshed_as_it_expires(log_in, provider, monkeypatch):
    monkeypatch.setattr(oidc, "_EXPIRY_MARGIN", 10**6)  # So each one has expired at once.
    assert our_outcome(path := log_in()) == LOGGED_IN
    assert provider.refreshes > 1
    assert saved(path)["refresh-token"] == provider.refresh_token


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_many_threads_or_processes_refresh_once(log_in, provider):
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(our_outcome, [log_in()] * 8)) == {LOGGED_IN}
    with multiprocessing.get_context("fork").Pool(4) as pool:
        assert set(pool.map(our_outcome, [log_in()] * 4)) == {LOGGED_IN}
    assert provider.refreshes == 2


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
@pytest.mark.parametrize(
    "old",
    [f"id-token: {EXPIRED}", f"id-token: >-\n          {EXPIRED}", "id-token:", ""],
    ids=["plain", "folded", "empty", "absent"],
)
def test_only_the_two_tokens_change(write, provider, server, old, encoding, newline):
    def content(id_token, refresh_token):
        text = BY_HAND.format(
            server=server.url,
            issuer=provider.https.url(),
            authority=server.ca,
            id_token=id_token and f"{id_token}\n        ",
            refresh_token=refresh_token,
        )
        return text.replace("\n", newline).encode(encoding)

    path = write()
    path.write_bytes(content(old, "refresh-0"))
    assert our_outcome(path) == LOGGED_IN
    assert path.read_bytes() == content(f'id-token: "{provider.id_token}"', '"refresh-1"')


@pytest.mark.parametrize("style", ["tabs", "anchors"])
def test_other_layouts_keep_their_meaning(log_in, provider, server, style):
    path = log_in(id_token=None)
    config = json.loads(path.read_text())
    text = json.dumps(config, indent="\t")
    if style == "anchors":
        text = yaml.safe_dump(config).replace("refresh-0", "&old refresh-0") + "other: *old\n"
        config["other"] = "refresh-0"
    path.write_text(text)
    assert our_outcome(path) == kubectl_outcome(server, path) == LOGGED_IN
    tokens = {"id-token": provider.id_token, "refresh-token": "refresh-1"}
    config["users"][0]["user"]["auth-provider"]["config"] |= tokens
    assert json.loads(path.read_text()) == config
    assert ("\t" in path.read_text()) == (style == "tabs")


def test_the_users_own_file_is_changed_through_a_link(log_in, tmp_path, monkeypatch):
    path, first, link = log_in(), tmp_path / "first", tmp_path / "link"
    path.chmod(0o640)
    link.symlink_to(path)
    first.write_text("current-context: test\n")
    before = sorted(os.listdir(tmp_path))
    monkeypatch.setenv("KUBECONFIG", f"{first}{os.pathsep}{link}")
    kube.Cluster.connect()
    assert saved(path)["refresh-token"] == "refresh-1"
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o640)
    assert (first.read_text(), sorted(os.listdir(tmp_path))) == ("current-context: test\n", before)


def test_a_lock_that_kubectl_left_does_not_lose_the_tokens(log_in, monkeypatch):
    monkeypatch.setattr(config_file, "_KUBECTL_LOCK_SECONDS", 0.05)
    lock = Path(f"{(path := log_in())}.lock")
    lock.touch()
    assert our_outcome(path) == LOGGED_IN
    assert (saved(path)["refresh-token"], lock.exists()) == ("refresh-1", True)


def limited_outcome(path, limit):
    """Root may write any file, but is held to limits on their size."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    return our_outcome(path)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_full_disk_leaves_the_file_whole(log_in):
    before = (path := log_in()).read_bytes()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(limited_outcome, (path, len(before) + 10)) == "no login"
    assert path.read_bytes() == before


def test_no_token_is_spent_if_the_file_is_read_only(log_in, provider, monkeypatch):
    def read_only(self, mode="r", *rest, **options):
        if mode not in ("r", "rb"):
            raise PermissionError(13, "Permission denied")  # `chmod` does not stop root.
        return real_open(self, mode, *rest, **options)

    path, real_open = log_in(), Path.open
    monkeypatch.setattr(Path, "open", read_only)
    with pytest.raises(kube.ConfigError, match=r"cannot be saved in .*config: Permission denied"):
        kube.Cluster.from_kubeconfig(path)
    assert provider.https.requests == []
