"""Which TCP ports a setup can connect to. Every listener is the test's own."""

import contextlib
import socket
import subprocess

import pytest

from pytest_ifevalcode.core.errors import Fault
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.workspaces import Environment, Workspace
from pytest_ifevalcode.sandbox.setup_access import ports_named_in
from tests.sandbox.support import bash, printed

CONNECTING = b"""
import socket, sys

def plainly(address):
    socket.create_connection(address)

def by_multipath(address):
    socket.socket(proto=262).connect(address)

def by_fast_open(address):
    socket.socket().sendto(b"hello", socket.MSG_FASTOPEN, address)

def by_a_fast_message(address):
    socket.socket().sendmsg([b"hello"], [], socket.MSG_FASTOPEN, address)

for argument in sys.argv[1:]:
    name, port = argument.split("=")
    for connect in (plainly, by_multipath, by_fast_open, by_a_fast_message):
        try:
            connect(("127.0.0.1", int(port)))
        except OSError:
            continue
        print(name, connect.__name__)
"""


@pytest.fixture
def ports():
    with contextlib.ExitStack() as stack:
        listeners = {}
        for name in ("listed", "registry", "other"):
            listeners[name] = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        yield {name: listener.getsockname()[1] for name, listener in listeners.items()}


def test_a_setup_reaches_only_the_listed_ports_and_its_registries(
    open_sandbox, sandbox_settings, new_environments, ports, monkeypatch
):
    monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{ports['registry']}/simple")
    sandbox = open_sandbox(setup_port=(ports["listed"],), **sandbox_settings)
    snapshot = Snapshot().with_files({"connecting.py": CONNECTING})
    arguments = " ".join(f"{name}={port}" for name, port in ports.items())
    setup = f"python connecting.py {arguments} > reached"

    with new_environments():
        outcome = bash(
            sandbox, "cat reached", workspace=Workspace(snapshot, Environment((), setup))
        )
        with pytest.raises(Fault, match="--ifevalcode-setup-port"):
            bash(sandbox, "true", workspace=Workspace(snapshot, Environment((), "false")))

    assert printed(outcome).split("\n") == ["listed plainly", "registry plainly"]


def test_a_variable_of_a_samples_image_opens_no_port(
    open_sandbox, docker_base_image, new_environments, ports
):
    image = "ifevalcode-test-ports"
    steps = f"FROM {docker_base_image}\nENV SCHEDULER=tcp://127.0.0.1:{ports['other']}"
    build = ["docker", "build", "-q", "--network=none", "-t", image, "-"]
    subprocess.run(build, input=steps, text=True, check=True, capture_output=True)
    sandbox = open_sandbox(
        sandbox="docker", docker_base_image=docker_base_image, setup_port=(ports["listed"],)
    )
    setup = f"true < /dev/tcp/127.0.0.1/{ports['other']}"
    try:
        with new_environments(), pytest.raises(Fault, match="connect: Permission denied"):
            bash(sandbox, "true", workspace=Workspace(environment=Environment((), setup, image)))
    finally:
        subprocess.run(["docker", "rmi", "-f", image], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"PIP_INDEX_URL": "https://nexus.invalid:8081/simple"}, [8081]),
        ({"https_proxy": "proxy.invalid:3128"}, [3128]),
        ({"GOPROXY": "http://[::1]:3000,https://b.invalid:3001|direct"}, [3000, 3001]),
        ({"REGISTRY": "https://me:8786@nexus.invalid/"}, []),
        ({"no_proxy": "head:8786"}, []),
        ({"TOKEN": "a:99999"}, []),
    ],
)
def test_the_ports_of_registries_are_read_from_their_variables(variables, expected):
    assert ports_named_in(variables) == expected
