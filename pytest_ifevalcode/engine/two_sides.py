"""Keeps the two sides of --ifevalcode-against in step. `against.py` plans them."""

from collections.abc import Sequence

from ..core.errors import ExitStatus
from ..runs.run import Run
from ..samples.loading import Dataset
from ..stats.sequential import DrawsWanted
from .engine import Engine
from .estimate import Bill
from .evaluation import Evaluation
from .gate import GateResult
from .plan import Item
from .signals import allowing_interrupts, heed_interrupt


class ChangeSide(Evaluation):
    """The change's run, whose items pytest shows. It selects, draws and judges the base's too."""

    def __init__(
        self,
        engine: Engine,
        nodeids: Sequence[str],
        *,
        only_listed: bool,
        dataset: Dataset,
        base: Evaluation,
        must_run: bool,
    ) -> None:
        """The base's items are the first of ours, and those that the change adds come after.

        Unless `must_run` is set, no item runs if both sides would be asked just the same.
        """
        super().__init__(engine, nodeids, only_listed=only_listed, dataset=dataset)
        self._base = base
        self._must_run = must_run
        self._is_unchanged = False
        self.broker.share(base.broker)
        self.bill = Bill(self, base)
        base.bill = self.bill

    def _start_selection(self, items: list[Item]) -> None:
        if items and not (self._must_run or self._is_supplied):
            self._is_unchanged = self._asks_as_base_does(items)
        if self._is_unchanged:
            items = []
        super()._start_selection(items)
        in_base = [item.position for item in items if item.position < len(self._base.items)]
        self._base.select(in_base, supplied=self._is_supplied)
        # More draws of a check that the base lacks would tell the gate nothing.
        self._later_epochs.keep_only({item.key for item in self._base.selected})

    def _asks_as_base_does(self, items: Sequence[Item]) -> bool:
        """Tell whether both sides would get the very same replies, and have the same checks."""
        base = self._base
        if any(item.position >= len(base.items) for item in items):
            return False
        one_for_each_case = {(item.case.id, item.case.variant): item for item in items}
        for item in one_for_each_case.values():
            old_case = base.items[item.position].case
            key = self.broker.first_key(item.case)
            if key is None or key != base.broker.first_key(old_case):
                return False
            # A later turn may show files that the first does not.
            has_turns = any(check.turn for check in item.case.checks)
            if has_turns and item.case.guidance != old_case.guidance:
                return False
        return True

    def end_probes(self, trouble: str | None) -> None:
        super().end_probes(trouble)
        self._base.end_probes(trouble)

    def _draws_wanted(self) -> DrawsWanted | None:
        self._base.judge_selected()
        return self.gate.next_draws(self.run_so_far(), self._base.run_so_far())

    def add_draws(self, demand: DrawsWanted) -> bool:
        has_draws = super().add_draws(demand)
        if has_draws:
            self._base.add_draws(demand)
        return has_draws

    def _decide(self, run: Run, objections: Sequence[str]) -> GateResult:
        """Gate the run against the base. It never raises, as the results must still be saved."""
        if self._is_unchanged and run.complete:
            return self.gate.decide_unchanged(self._base.description.name, objections)
        unfinished = []
        if self._is_supplied:
            unfinished.append("the fixture ifevalcode_completion cannot answer for another commit")
        elif run.complete:
            try:
                with allowing_interrupts():
                    self._base.judge_selected()
            except KeyboardInterrupt:
                heed_interrupt()
                return GateResult.from_objection("The run was interrupted.", ExitStatus.INTERRUPTED)
        return self.gate.decide_against(self._base.finish(unfinished), run, objections)
