"""The seccomp programs: the calls that both sandboxes refuse, and those that are recorded."""

import errno
import os
import struct

# For each machine: its column in the pairs of numbers below, and the kernel's code for it.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_REFUSED = {
    # Memory that belongs to no process, so the watchdog cannot count it.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "msgget": (68, 186),
    "semget": (64, 190),
    "mq_open": (240, 180),
    # The user's keyrings, which no namespace hides.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # io_uring would make calls that this filter does not see.
    "io_uring_setup": (425, 425),
}
_FOR_THE_RECORDER = {
    "execve": (59, 221),
    "execveat": (322, 281),
    "exit_group": (231, 94),
    "seccomp": (317, 277),
}
_CLONE_AND_UNSHARE = ((56, 220), (272, 97))
_CLONE3 = 435
_NEW_USER = 1 << 28
_SHMGET = (29, 194)
# PostgreSQL needs one tiny segment. A namespace holds 4,096, so they cannot hide much memory.
_MOST_SEGMENT_BYTES = 4096
_SOCKET = (41, 198)
# Unix, IPv4, IPv6 and netlink. Some others, such as vsock, reach past a network namespace.
_SOCKET_FAMILIES = (1, 2, 10, 16)
# SMC and MPTCP, which fall back to TCP.
_PROTOCOLS_LIKE_TCP = (256, 262)
# The numbers of sendto, sendmsg and sendmmsg, and which of their arguments holds the flags.
_SENDING = (((44, 206), 3), ((46, 211), 2), ((307, 269), 3))
_FAST_OPEN = 1 << 29

# BPF's instructions.
_LOAD = 0x20
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_IF_HAS_BIT = 0x45
_RETURN = 0x06
# Offsets in the kernel's description of a call.
_NUMBER = 0
_ARCHITECTURE = 4
_FIRST_ARGUMENT = 16
_SECOND_ARGUMENT = 24
_THIRD_ARGUMENT = 32
_ARGUMENT_BYTES = 8
_X32_CALLS = 0x40000000


def _step(code: int, operand: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_so, skip_if_not, operand)


def _fail_with(error: int) -> bytes:
    return _step(_RETURN, 0x50000 | error)


_ALLOW = _step(_RETURN, 0x7FFF0000)
_NOTIFY = _step(_RETURN, 0x7FC00000)


def seccomp_program(machine: str, *, own_ipc: bool = False) -> bytes:
    """Give the seccomp program that refuses what no job may do.

    `own_ipc` says that System V shared memory ends with the job, which may then have a little.
    """
    column, architecture = _MACHINES[machine]
    refuse = _fail_with(errno.ENOSYS)
    steps = [_step(_LOAD, _ARCHITECTURE), _step(_IF_EQUAL, architecture, skip_if_so=1), refuse]
    steps += [_step(_LOAD, _NUMBER), _step(_IF_AT_LEAST, _X32_CALLS, skip_if_not=1), refuse]
    for numbers in _REFUSED.values():
        steps += [_step(_IF_EQUAL, numbers[column], skip_if_not=1), refuse]
    shmget = [refuse]
    if own_ipc:  # the size is in two halves, the lower one first
        shmget = [_step(_LOAD, _SECOND_ARGUMENT + 4), _step(_IF_EQUAL, 0, skip_if_not=3)]
        shmget += [_step(_LOAD, _SECOND_ARGUMENT)]
        shmget += [_step(_IF_AT_LEAST, _MOST_SEGMENT_BYTES + 1, skip_if_so=1), _ALLOW, refuse]
    steps += [_step(_IF_EQUAL, _SHMGET[column], skip_if_not=len(shmget)), *shmget]
    steps += [_step(_IF_EQUAL, _SOCKET[column], skip_if_so=1), _ALLOW]
    steps.append(_step(_LOAD, _FIRST_ARGUMENT))
    for family in _SOCKET_FAMILIES:
        steps += [_step(_IF_EQUAL, family, skip_if_not=1), _ALLOW]
    return b"".join([*steps, refuse])


def no_user_namespaces_program(machine: str) -> bytes:
    """Give a seccomp program that refuses user namespaces. Docker does so too, but not Podman."""
    column, _ = _MACHINES[machine]
    # A filter cannot see the flags of clone3. Told that there is none, libraries use clone.
    steps = [_step(_LOAD, _NUMBER), _step(_IF_EQUAL, _CLONE3, skip_if_not=1)]
    steps.append(_fail_with(errno.ENOSYS))
    by_flags = [_step(_LOAD, _FIRST_ARGUMENT), _step(_IF_HAS_BIT, _NEW_USER, skip_if_not=1)]
    by_flags += [_fail_with(errno.EPERM), _ALLOW]
    for numbers in _CLONE_AND_UNSHARE:
        steps += [_step(_IF_EQUAL, numbers[column], skip_if_not=len(by_flags)), *by_flags]
    return b"".join([*steps, _ALLOW])


def plain_tcp_program(machine: str) -> bytes:
    """Give a seccomp program that refuses the ways to a TCP port that Landlock does not see."""
    column, _ = _MACHINES[machine]
    refuse = _fail_with(errno.EACCES)
    steps = [_step(_LOAD, _NUMBER)]
    for numbers, position in _SENDING:
        by_flags = [_step(_LOAD, _FIRST_ARGUMENT + position * _ARGUMENT_BYTES)]
        by_flags += [_step(_IF_HAS_BIT, _FAST_OPEN, skip_if_not=1), refuse, _ALLOW]
        steps += [_step(_IF_EQUAL, numbers[column], skip_if_not=len(by_flags)), *by_flags]
    steps += [_step(_IF_EQUAL, _SOCKET[column], skip_if_so=1), _ALLOW]
    steps.append(_step(_LOAD, _THIRD_ARGUMENT))
    for protocol in _PROTOCOLS_LIKE_TCP:
        steps += [_step(_IF_EQUAL, protocol, skip_if_not=1), refuse]
    return b"".join([*steps, _ALLOW])


def number_of(name: str) -> int:
    """Give this machine's number for one of the calls that the recorder deals with."""
    column, _ = _MACHINES[os.uname().machine]
    return _FOR_THE_RECORDER[name][column]


def notifying_program() -> bytes:
    """Give a seccomp program that reports each execution and exit, and allows all else."""
    _, architecture = _MACHINES[os.uname().machine]
    steps = [_step(_LOAD, _ARCHITECTURE), _step(_IF_EQUAL, architecture, skip_if_so=1), _ALLOW]
    steps.append(_step(_LOAD, _NUMBER))
    for name in ("execve", "execveat", "exit_group"):
        steps += [_step(_IF_EQUAL, number_of(name), skip_if_not=1), _NOTIFY]
    return b"".join([*steps, _ALLOW])
