"""Keeps a setup from all but a few TCP ports, with the kernel's Landlock.

A setup shares the machine's network. On a cluster that has no TLS, whoever can connect to Dask can
run code in the controller, beside the keys.
"""

import os
import struct
from collections.abc import Sequence

from .child import Trouble
from .isolation import call, filter_system_calls
from .syscalls import plain_tcp_program

# The numbers of Landlock's calls, which are the same on every machine.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_CONNECT_TCP = 2
_RULE_FOR_A_PORT = 2
_SET_NO_NEW_PRIVILEGES = 38


def connect_only_to(ports: Sequence[int]) -> None:
    """Restrict this process and its children for good. A setup's supervisor serves no other job."""
    restricted = struct.pack("QQ", 0, _CONNECT_TCP)
    try:
        ruleset = call("syscall", _CREATE_RULESET, restricted, len(restricted), 0)
    except OSError:
        raise Trouble(
            "this machine cannot limit a setup's ports, which takes Landlock in Linux 6.7. "
            "On a cluster, use TLS instead."
        ) from None
    for port in ports:
        rule = struct.pack("QQ", _CONNECT_TCP, port)
        call("syscall", _ADD_RULE, ruleset, _RULE_FOR_A_PORT, rule, 0)
    call("prctl", _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    filter_system_calls(plain_tcp_program(os.uname().machine))
