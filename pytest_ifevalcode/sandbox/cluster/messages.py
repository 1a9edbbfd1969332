"""What passes between the controller and a worker."""

import dataclasses
import io
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...config.settings import SandboxSettings
from ...core.errors import Fault
from ...core.jobs import Job, Outcome, Toolchain
from ...core.snapshots import Snapshot


@dataclass(frozen=True)
class Order:
    """A job as it travels, which is without its service."""

    job: Job
    settings: SandboxSettings
    needs: frozenset[str]
    """Names for its toolchains and its environment, which a worker has once it has run the job."""
    bundles: Mapping[Toolchain, Snapshot]
    """The files of those of its toolchains that install a path on the controller."""
    has_service: bool
    is_for_compiler: bool
    """Whether it is given to `Sandbox.ask`, and not to `Sandbox.run`."""


# From a worker


@dataclass(frozen=True)
class Ready:
    """The worker's sandbox works."""

    sandbox: str
    remedy: str
    has: frozenset[str]
    """The needs of the jobs that it has run, for any controller."""


@dataclass(frozen=True)
class NoSandbox:
    """The worker has no sandbox that works."""

    cause: str


@dataclass(frozen=True)
class Notice:
    """Something for the user to read."""

    text: str


@dataclass(frozen=True)
class Question:
    """A job calls a method of its `Ticket` in the controller, and waits for the `CallResult`."""

    number: int
    job: int
    method: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Ended:
    job: int
    result: Outcome | Fault


# From the controller


@dataclass(frozen=True)
class CallResult:
    number: int
    result: Any
    """A `Fault` is raised in the job that asked."""


@dataclass(frozen=True)
class Abandon:
    job: int


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Leave out a toolchain's cached hash, which covers this machine's architecture."""
        if isinstance(value, Toolchain):
            return Toolchain, dataclasses.astuple(value)
        return NotImplemented


def pack(message: object) -> bytes:
    """Make bytes of a message, which Dask passes on without looking into them."""
    content = io.BytesIO()
    _Pickler(content).dump(message)
    return content.getvalue()
