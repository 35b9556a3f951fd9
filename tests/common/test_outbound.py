"""No test here opens a socket to anything but its own loopback server: DNS and connecting are replaced."""

import socket

import httpcore2
import httpx2
import pytest
from django.core.exceptions import ValidationError

from qaproject.common.outbound import RefusedAddress, guarded_client, is_public, validate_base_url, validate_url
from tests.fake_llm import Behaviour, FakeLLM

PUBLIC = "93.184.216.34"


@pytest.fixture
def network(monkeypatch):
    """Each lookup takes the next of `answers`. A connection is only noted in `dialled`, and fails."""

    class Network:
        answers, dialled = [], []

    def resolve(host, port, **_):
        if not Network.answers:
            raise socket.gaierror
        return [(0, 0, 0, "", (address, port)) for address in Network.answers.pop(0)]

    def dial(self, host, *_):
        Network.dialled.append(host)
        raise httpcore2.ConnectError("No route")

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(httpcore2.SyncBackend, "connect_tcp", dial)
    return Network


@pytest.mark.parametrize(
    "address",
    "127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 255.255.255.255 :: ::1 "  # noqa: SIM905
    "fd00::1 fe80::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::".split(),
)
def test_an_address_inside_a_network_is_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", [PUBLIC, f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}", "2606:2800:220:1::1"])
def test_an_address_on_the_internet_is_public(address):
    assert is_public(address)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("https://localhost/x", "private"),
        ("https://app.LOCALHOST./x", "private"),
        ("https://[::1]/x", "private"),
        ("https://hooks.example@10.0.0.1/", "private"),
        ("http://hooks.example/", "https://"),
        ("ftp://hooks.example/", "https://"),
        ("hooks.example", "https://"),
        ("https://hooks.example:99999/", "port"),
        ("https://hooks.example:port/", "not a valid URL"),
        ("https://hooks.example/\n", "not a valid URL"),
    ],
)
def test_a_form_names_what_is_wrong_with_a_url(url, cause):
    with pytest.raises(ValidationError, match=cause):
        validate_url(url)


def test_a_base_url_holds_no_secret():
    validate_url("https://api.example/v1?key=1")
    with pytest.raises(ValidationError, match="own field"):
        validate_base_url("https://api.example/v1?key=1")


@pytest.mark.parametrize("host", ["hooks.example", "167772161", "0xa.1"])
@pytest.mark.parametrize("answer", [["10.0.0.1"], [PUBLIC, "10.0.0.1"], ["::ffff:10.0.0.1"]])
def test_a_name_with_any_private_address_is_never_dialled(network, host, answer):
    network.answers.append(answer)
    with guarded_client() as client, pytest.raises(RefusedAddress):
        client.get(f"https://{host}/")
    assert network.dialled == []


def test_the_checked_addresses_are_the_ones_dialled_and_each_connection_checks_again(network):
    network.answers += [[PUBLIC, "93.184.216.35"], ["10.0.0.1"]]
    with guarded_client() as client:
        with pytest.raises(httpx2.ConnectError, match="No route"):
            client.get("https://hooks.example/")
        with pytest.raises(RefusedAddress):
            client.get("https://hooks.example/")
    assert network.dialled == [PUBLIC, "93.184.216.35"]


def test_an_unknown_name_is_a_connection_error(network):
    with guarded_client() as client, pytest.raises(httpx2.ConnectError, match="does not resolve"):
        client.get("https://hooks.example/")


def test_a_proxy_in_the_environment_is_not_used(network, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.example:3128")
    network.answers.append(["10.0.0.1"])
    with guarded_client() as client, pytest.raises(RefusedAddress, match=r"hooks\.example"):
        client.get("https://hooks.example/")


def test_the_operator_allows_one_host_and_not_its_neighbours(network, settings):
    settings.OUTBOUND_ALLOW = ["LLM.internal"]
    network.answers += [["10.0.0.1"], ["10.0.0.1"]]
    with guarded_client() as client:
        with pytest.raises(httpx2.ConnectError, match="No route"):
            client.get("http://llm.internal:8080/")
        with pytest.raises(RefusedAddress):
            client.get("https://db.llm.internal/")
    assert network.dialled == ["10.0.0.1"]


def test_a_redirect_is_not_followed_and_would_be_checked_if_it_were(settings):
    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    with FakeLLM() as server, guarded_client() as client:
        server.usual = Behaviour(status=307, headers={"Location": server.url.replace("127.0.0.1", "localhost")})
        assert client.post(server.url, json={}).status_code == 307
        with pytest.raises(RefusedAddress):
            client.post(server.url, json={}, follow_redirects=True)
    assert len(server.requests) == 2
