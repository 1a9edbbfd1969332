"""Keeps the two sides of --ifevalcode-against in step. `against.py` plans them."""

from collections.abc import Sequence

from ..core.errors import ExitStatus
from ..runs.run import Run
from ..samples.loading import Dataset
from ..stats.gate import Condition, Decision
from ..stats.sequential import Wanted
from .engine import Engine
from .estimate import Bill
from .evaluation import Evaluation
from .gate import Ruling
from .plan import Item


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
    ) -> None:
        """The base's items are the first of ours, and those that the change adds come after."""
        super().__init__(engine, nodeids, only_listed=only_listed, dataset=dataset)
        self._base = base
        self.broker.share(base.broker)
        self.bill = Bill(self, base)
        base.bill = self.bill

    def _take_on(self, items: list[Item]) -> None:
        super()._take_on(items)
        in_base = [item.position for item in items if item.position < len(self._base.items)]
        self._base.select(in_base, supplied=self._is_supplied)
        # More draws of a check that the base lacks would tell the gate nothing.
        self._reserve.keep_only({item.key for item in self._base.selected})

    def end_probes(self, trouble: str | None) -> None:
        super().end_probes(trouble)
        self._base.end_probes(trouble)

    def _draws_wanted(self) -> Wanted | None:
        self._base.judge_selected()
        return self.gate.wanted(self.as_it_stands(), self._base.as_it_stands())

    def add_draws(self, wanted: Wanted) -> bool:
        has_draws = super().add_draws(wanted)
        if has_draws:
            self._base.add_draws(wanted)
        return has_draws

    def _decide(self, run: Run, objections: Sequence[str]) -> Ruling:
        """Gate the run against the base. It never raises, as the results must still be saved."""
        unfinished = []
        if self._is_supplied:
            unfinished.append("the fixture ifevalcode_completion cannot answer for another commit")
        elif run.complete:
            try:
                self._base.judge_selected()
            except KeyboardInterrupt:
                objection = Condition(False, "The run was interrupted.")
                return Ruling(Decision([objection]), trouble=ExitStatus.INTERRUPTED)
        return self.gate.decide_against(self._base.finish(unfinished), run, objections)
