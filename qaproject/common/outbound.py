"""The one guard for every URL that a workspace supplies: no private address, unless the operator allows it."""

import ipaddress
import socket
from collections.abc import Iterable
from typing import Any

import httpcore2
import httpx2
from django.conf import settings
from django.core.exceptions import ValidationError

NAT64 = ipaddress.ip_network("64:ff9b::/96")
PRIVATE = "is a private address. The operator can allow it with CALLQA_OUTBOUND_ALLOW."


class RefusedAddress(httpx2.ConnectError):
    pass


def is_allowed(host: str) -> bool:
    return host.lower() in {allowed.lower().strip("[]") for allowed in settings.OUTBOUND_ALLOW}


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        # These forms carry an IPv4 address, and that is where the packets end up.
        carried = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        if carried is None and ip.is_site_local:
            return False
        ip = carried or ip
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def fault_in(url: httpx2.URL) -> str | None:
    """What can be told without DNS."""
    if url.scheme not in ("http", "https") or not url.host:
        return "Enter a full URL that starts with https://."
    if url.port is not None and not 0 < url.port < 65536:
        return "The port must be a number from 1 to 65535."
    if is_allowed(url.host):
        return None
    try:
        private = not is_public(url.host)
    except ValueError:
        private = url.host.rstrip(".").rpartition(".")[2] == "localhost"
    if private:
        return f"{url.host} {PRIVATE}"
    return None if url.scheme == "https" else "The URL must start with https://."


def validate_url(url: str) -> None:
    """For forms and serializers. Names are resolved and checked again on every connection."""
    try:
        fault = fault_in(httpx2.URL(url))
    except (httpx2.InvalidURL, ValueError):
        fault = "This is not a valid URL."
    if fault:
        raise ValidationError(fault)


def validate_base_url(url: str) -> None:
    """For an API's address, which is stored in the clear and has paths added to it."""
    validate_url(url)
    if httpx2.URL(url).userinfo or "?" in url or "#" in url:
        raise ValidationError("Leave out any user name, password, ? or #. The key has its own field.")


class GuardedNetwork(httpcore2.SyncBackend):
    """Connects to the very address it checked, so a name cannot resolve to another one in between."""

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.NetworkStream:
        try:
            addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
        except (OSError, UnicodeError):
            raise httpcore2.ConnectError(f"The name {host} does not resolve.") from None
        if not is_allowed(host) and not all(map(is_public, addresses)):
            raise RefusedAddress(f"{host} {PRIVATE}")
        for address in addresses[:-1]:
            try:
                return super().connect_tcp(address, port, timeout, local_address, socket_options)
            except httpcore2.ConnectError:
                continue
        return super().connect_tcp(addresses[-1], port, timeout, local_address, socket_options)


class GuardedTransport(httpx2.HTTPTransport):
    def __init__(self) -> None:
        super().__init__(limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64))
        self._pool._network_backend = GuardedNetwork()

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if fault := fault_in(request.url):
            raise RefusedAddress(fault)
        return super().handle_request(request)


def guarded_client(*, timeout: float = 15, **options: Any) -> httpx2.Client:
    """Follows no redirects, which would carry the workspace's key to another host."""
    return httpx2.Client(transport=GuardedTransport(), trust_env=False, timeout=timeout, **options)
