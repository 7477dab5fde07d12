"""The sockets of the API processes. Each starts to listen only when its process can answer."""

import socket
import sys
from ipaddress import ip_address

from stumpwise.core.errors import OptionError


def bind(host: str, port: int, n_processes: int, *, has_keys: bool) -> list[socket.socket]:
    """One socket for each process, all on the same port."""
    try:
        found = socket.getaddrinfo(host or None, port, 0, socket.SOCK_STREAM, 0, socket.AI_PASSIVE)
        family, _, _, _, address = min(found)  # IPv4, where the name has both
        if not (has_keys or ip_address(address[0]).is_loopback):
            raise OptionError(
                f"Other machines could reach {host or 'every address'}, so Stumpwise needs a key "
                "to listen there. Make one with: export STUMPWISE_API_KEY=$(stumpwise key)"
            )
        with _bound(family, address, shared=False) as first:
            if n_processes == 1 or sys.platform != "linux":
                return [first.dup() for _ in range(n_processes)]
            address = first.getsockname()
        # On one socket, whichever process wakes first takes a whole burst of connections. Linux
        # spreads them over several. `first` has shown that no other server is on the port.
        return [_bound(family, address, shared=True) for _ in range(n_processes)]
    except OSError as error:
        raise OptionError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another address with --host and --port."
        ) from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _bound(family: int, address: tuple[object, ...], *, shared: bool) -> socket.socket:
    with socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, shared)
        listener.bind(address)
        return listener.dup()
