"""Has the kernel pause a job's processes as they execute a program or exit, and tell us.

This is seccomp's user notification. It needs no privilege and sees static programs. Unlike ptrace,
it leaves the job free to use a debugger, and costs nothing in any other system call.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import struct
from typing import NamedTuple

from .isolation import call
from .syscalls import notifying_program, number_of

_NO_NEW_PRIVILEGES = 38
_SET_FILTER = 1
_NEW_LISTENER = 0x8
_WAIT_THROUGH_SIGNALS = 0x20
_RECEIVE = 0xC0502100
_SEND = 0xC0182101
_NOTICE = struct.Struct("QIIiIQ6Q")
_RESPONSE = struct.Struct("QqiI")
_CONTINUE = 1
_CURRENT_FOLDER = -100
_PAGE = 4096
_POINTER = struct.Struct("P")
_MOST_WORDS = 4096
_OLDEST_KERNEL = (5, 5)


class PausedCall(NamedTuple):
    """A thread that is paused in a system call."""

    identifier: int
    thread: int
    system_call: int
    arguments: tuple[int, ...]

    @property
    def is_exit(self) -> bool:
        return self.system_call == number_of("exit_group")


def listen() -> int:
    """Put this process and all its descendants under watch, and give the listener's descriptor."""
    major, minor = os.uname().release.split(".")[:2]
    if (int(major), int(minor.partition("-")[0])) < _OLDEST_KERNEL:
        raise OSError("it takes Linux 5.5 or later")
    call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    program = notifying_program()
    steps = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(steps))
    seccomp = number_of("seccomp")
    try:
        return call("syscall", seccomp, _SET_FILTER, _NEW_LISTENER | _WAIT_THROUGH_SIGNALS, header)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
    return call("syscall", seccomp, _SET_FILTER, _NEW_LISTENER, header)  # before Linux 5.19


def receive(listener: int) -> PausedCall | None:
    """Give the next call, or None if its thread has been interrupted or killed meanwhile."""
    buffer = bytearray(_NOTICE.size)
    try:
        fcntl.ioctl(listener, _RECEIVE, buffer)
    except (FileNotFoundError, InterruptedError):
        return None
    identifier, thread, _, system_call, _, _, *arguments = _NOTICE.unpack(buffer)
    return PausedCall(identifier, thread, system_call, tuple(arguments))


def resume(listener: int, paused: PausedCall) -> None:
    response = bytearray(_RESPONSE.pack(paused.identifier, 0, 0, _CONTINUE))
    with contextlib.suppress(FileNotFoundError):  # it has been killed
        fcntl.ioctl(listener, _SEND, response)


def command_of(paused: PausedCall) -> tuple[list[str], bool]:
    """Give the words of the program that a thread is about to execute, and whether it exists."""
    if paused.system_call == number_of("execveat"):
        folder, path_address, words_address = paused.arguments[:3]
        descriptor = ctypes.c_int(folder).value
    else:
        descriptor = _CURRENT_FOLDER
        path_address, words_address = paused.arguments[:2]
    memory = _Memory(paused.thread)
    path = memory.text_at(path_address)
    words: list[str] = []
    while words_address and len(words) < _MOST_WORDS:
        address = memory.pointer_at(words_address + len(words) * _POINTER.size)
        if not address:
            break
        words.append(memory.text_at(address))
    return words or [path], _is_executable(paused.thread, descriptor, path)


def _is_executable(thread: int, descriptor: int, path: str) -> bool:
    if not path or path.startswith(("/proc/", "/dev/fd/")):  # it names a file that it has open
        return True
    if not path.startswith("/"):
        start = "cwd" if descriptor == _CURRENT_FOLDER else f"fd/{descriptor}"
        path = f"/proc/{thread}/{start}/{path}"
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False
    return bool(mode & 0o111) and not os.path.isdir(path)


class _Memory:
    """Reads a paused thread's memory, by whole pages, as the next page may not be there."""

    def __init__(self, thread: int) -> None:
        self._thread = thread
        self._pages: dict[int, bytes] = {}

    def pointer_at(self, address: int) -> int:
        content = self._rest_of_page(address)
        if len(content) < _POINTER.size:
            content += self._rest_of_page(address + len(content))
        pointer: int = _POINTER.unpack_from(content)[0]
        return pointer

    def text_at(self, address: int) -> str:
        text = b""
        while True:
            part, end, _ = self._rest_of_page(address + len(text)).partition(b"\0")
            text += part
            if end:
                return text.decode(errors="replace")

    def _rest_of_page(self, address: int) -> bytes:
        offset = address % _PAGE
        start = address - offset
        if start not in self._pages:
            page = ctypes.create_string_buffer(_PAGE)
            ours = struct.pack("PN", ctypes.addressof(page), _PAGE)
            theirs = struct.pack("PN", start, _PAGE)
            one_buffer = ctypes.c_ulong(1)
            no_flags = ctypes.c_ulong(0)
            call("process_vm_readv", self._thread, ours, one_buffer, theirs, one_buffer, no_flags)
            self._pages[start] = page.raw
        return self._pages[start][offset:]
