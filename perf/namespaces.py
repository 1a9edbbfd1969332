"""Several hosts on one machine, as network namespaces. It needs root, and Debian's iproute2.

Each spoke is joined to the hub by a veth pair, and can reach nothing else. Nor can the hub.
"""

import contextlib
import subprocess
from collections.abc import Iterator

HUB = 1


def address_of(host: int) -> str:
    return f"10.0.0.{host}"


def entering(network: str, host: int) -> list[str]:
    """Return the words that make a command run on that host."""
    return ["nsenter", f"--net=/run/netns/{network}-{host}"]


@contextlib.contextmanager
def hub_and_spokes(network: str, spokes: int) -> Iterator[None]:
    """The spokes have the numbers that follow the hub's."""
    with contextlib.ExitStack() as removal:
        for host in range(HUB, HUB + spokes + 1):
            _ip(f"netns add {network}-{host}")
            removal.callback(_ip, f"netns delete {network}-{host}")
            _ip(f"-n {network}-{host} link set lo up")
            if host != HUB:
                _join(network, host)
        yield


def _join(network: str, spoke: int) -> None:
    other_end = f"peer name to{HUB} netns {network}-{spoke}"
    _ip(f"-n {network}-{HUB} link add to{spoke} type veth {other_end}")
    for near, far in ((HUB, spoke), (spoke, HUB)):
        addresses = f"{address_of(near)} peer {address_of(far)}"
        _ip(f"-n {network}-{near} address add {addresses} dev to{far}")
        _ip(f"-n {network}-{near} link set to{far} up")


def _ip(arguments: str) -> None:
    subprocess.run(["ip", *arguments.split()], check=True)
