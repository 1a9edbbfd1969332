"""The places where a job can run, and the choice of one.

To add a place, write a module with a function that takes the sandbox's settings, a `Notify` and
the time at which the run started. It returns a `Place`, or raises a `Fault` that says why it
cannot. Name that function in `PLACES` in core/names.py, which makes it a value of the option.

A new kind of sandbox on this machine need only be a `connection.Backend`, given to `Supervised`.
"""

import pkgutil
from collections.abc import Sequence
from typing import Protocol, Self

from ..config.settings import SandboxSettings
from ..core.errors import FatalFault, Fault
from ..core.jobs import Sandbox, Toolchain
from ..core.names import PLACES
from . import advice
from .cluster import open_cluster
from .toolchains import Notify

# `auto` tries these in turn. It must never fall back on a place that protects nothing.
_AUTOMATIC = ("bubblewrap", "docker")


class Place(Sandbox, Protocol):
    """Somewhere that jobs run. `Runner` calls it, with one job at a time."""

    name: str
    remedy: str
    """How the user mends a damaged toolchain."""

    def prepare(self, toolchains: Sequence[Toolchain]) -> None:
        """Install the toolchains that are missing. It is called before every job."""

    def another(self) -> Self:
        """Return a twin that can run a job at the same time, with all that is prepared."""

    def close(self) -> None:
        """End whatever is kept running between jobs. A later job starts it again."""

    def abandon(self) -> None:
        """End the running job and refuse later ones. Any thread may call it."""


def choose_place(settings: SandboxSettings, notify: Notify, started: float) -> Place:
    """Open the place that the settings name, or for `auto` the first one that works."""
    if settings.cluster:  # each of its workers makes the choice below for itself
        return open_cluster(settings, notify)
    names = _AUTOMATIC if settings.kind == "auto" else (settings.kind,)
    refusals: list[str] = []
    for name in names:
        open_place = pkgutil.resolve_name(f"{__package__}.{PLACES[name]}")
        try:
            place: Place = open_place(settings, notify, started)
        except Fault as fault:
            refusals.append(str(fault))
            continue
        for refusal in refusals:
            notify(f"using {name.capitalize()}, as {refusal}")
        return place
    lines = ["there is no sandbox to run code in.", *refusals, advice.last_resort()]
    raise FatalFault("\n".join(lines))
