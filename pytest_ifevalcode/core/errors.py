"""What can go wrong. Neither is ever a score."""

import enum


class ExitStatus(enum.IntEnum):
    """How a command ends. These are pytest's own numbers."""

    OK = 0
    FAILED = 1
    INTERRUPTED = 2
    ERROR = 3
    BAD_INPUT = 4
    NOTHING_SELECTED = 5


class InputError(Exception):
    """A bad option or data file: exit status 4. The message names the place and the cause."""


class Fault(Exception):
    """We, the provider, a toolchain or a sample are at fault: exit status 3, and never a score."""


class FatalFault(Fault):
    """A fault that would hit every remaining item, so the run stops."""


class CannotJudge(Fault):
    """A probe found that one check can judge no answer. Only its sample's replies go unbought."""


class MissingPackage(Fault):
    """An edit requires a package that does not exist. If an answer made it, the answer fails."""
