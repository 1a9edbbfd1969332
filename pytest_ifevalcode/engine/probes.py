"""Shares out the probes, which try each kind of check on known answers before any paid call."""

import collections
import threading
from collections.abc import Iterable

from ..core.checks import Check, to_probe
from ..core.verifier import Verifier


class ProbeQueue:
    def __init__(self, checks: Iterable[Check]) -> None:
        self._checks = checks
        self._verifiers: list[Verifier] = []
        self._waiting: collections.OrderedDict[int, Verifier] | None = None
        self._lock = threading.Lock()

    def next(self, passed: int | None) -> tuple[int, Verifier] | None:
        """Return a probe that has not passed, with its number. `passed` is the caller's last one.

        A probe stays in the queue until it has passed, in case its worker dies.
        """
        with self._lock:
            if self._waiting is None:  # a run that buys nothing never gets here
                self._verifiers = to_probe(self._checks)
                self._waiting = collections.OrderedDict(enumerate(self._verifiers))
            if passed is not None:
                self._waiting.pop(passed, None)
            if not self._waiting:
                return None
            number, verifier = next(iter(self._waiting.items()))
            self._waiting.move_to_end(number)
        return number, verifier.loaded()

    def stands_for(self, number: int, check: Check) -> bool:
        """Whether the probe with this number was of the check's kind."""
        return check.verifier.probed_as == self._verifiers[number].probed_as
