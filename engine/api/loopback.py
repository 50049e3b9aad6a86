"""Whether a request comes straight from this machine, which is all that may be served with no sign-in or token."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import Scope

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def is_local(scope: Scope) -> bool:
    """The Host header counts too, since a stranger's name can be pointed at this machine's address."""
    headers = Headers(scope=scope)
    hosts = (scope.get("client") or [""])[0], host_in(headers)
    return all(map(is_loopback, hosts)) and not any(name in headers for name in _PROXY_HEADERS)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def host_in(headers: Headers) -> str:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""
