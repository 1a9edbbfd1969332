"""The data set's own solutions, as a model."""

from collections.abc import Iterable

from ..core.checks import Case
from ..core.errors import Fault, InputError
from ..core.replies import Reply, Request
from ..samples.benchmark import Benchmark, reference_of


class Reference:
    """The model behind --ifevalcode-model=reference."""

    def __init__(self, benchmark: Benchmark, cases: Iterable[Case]) -> None:
        self._benchmark = benchmark
        cases = list(cases)
        if cases and all(benchmark.reference(case, 1) is None for case in cases):
            raise InputError(
                "--ifevalcode-model=reference: this data set has no reference solutions; "
                "name a model, or replay:PATH"
            )

    def complete(self, request: Request) -> Reply:
        # Asked for a follow-up, it has nothing new to say.
        number = 1 if request.case.trigger else request.turn
        try:
            reply = reference_of(self._benchmark, request.case, number)
        except Exception as error:  # the adapter may be a third party's
            raise Fault(f"sample {request.case.id}: no reference solution: {error!r}") from error
        if reply is None:
            turn = f" for turn {request.turn}" if request.turn > 1 else ""
            raise Fault(f"sample {request.case.id} has no reference solution{turn}")
        return reply
