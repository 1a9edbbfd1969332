"""One run of a model on a data set. Read it from top to bottom to follow a sample to its verdict.

1. Plan: the rows become cases, and each check of a case becomes an item.
2. Ask: the broker gets the replies, from the cache or from the model.
3. Judge: a worker tries the replies in a sandbox, unless the verdict is cached.
4. Record: the verdict is kept with the replies that it rests on.
5. Conclude: the records are scored, gated and saved.

`_run_item` takes one item through steps 2 to 4. Under pytest each test item does so for itself,
with a `Worker` that may be in another process. `two_sides.py` adds a baseline that runs alongside.
"""

import dataclasses
import functools
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.checks import Case, Reason, Verdict, verdict_from
from ..core.errors import FatalFault, Fault
from ..core.jobs import Toolchain
from ..core.objects import Objects
from ..core.replies import Exchange, Message, Reply, Usage, reply_from
from ..core.text import plural
from ..core.verifier import Submission, Verifier
from ..models.broker import ProbesNeeded
from ..models.grader import ModelGrader
from ..runs.run import Run
from ..samples.benchmark import prompt_of
from ..samples.grading import require_grader
from ..samples.loading import Dataset
from ..samples.scoring import scorer
from ..sandbox.runner import Runner
from ..stats.sequential import DrawsWanted
from . import plan, record
from .ahead import GradingAhead, JudgingAhead
from .conclude import Conclusion, conclude
from .engine import Engine
from .epochs import LaterEpochs, fixed_epochs, gate_chooses_draws
from .estimate import Bill
from .gate import Gate, GateResult
from .judge import Assignment, Judging
from .keywords import select_labels
from .outputs import keep_workspace, require_safe_outputs
from .plan import Item
from .probes import ProbeQueue
from .rejudge import Rejudge
from .supplied import SuppliedReplies
from .worker import Worker

_CANNOT_DRAW = "--ifevalcode-epochs=auto cannot draw from ifevalcode_completion, so give a number"


class Evaluation:
    """One run, kept beside the data, the caches and the keys. Any thread may call any method.

    Workers name an item by its position, and send only JSON values.
    """

    # 1. Plan

    def __init__(
        self,
        engine: Engine,
        nodeids: Sequence[str] = (),
        *,
        only_listed: bool = False,
        dataset: Dataset | None = None,
        is_auto: bool | None = None,
    ) -> None:
        """Raises `InputError` for all that can be refused before a call is paid for.

        `is_auto` is given for a baseline whose draws are chosen by another run's gate.
        """
        settings = engine.settings
        self.settings = settings
        self.notify = engine.notify
        self._engine = engine
        self._started = time.monotonic()

        # The rows become cases, and their checks become items.
        dataset = dataset or engine.load()
        self.benchmark = dataset.benchmark
        if is_auto is None:
            is_auto = gate_chooses_draws(settings, nodeids)
        epochs = 1 if is_auto else fixed_epochs(settings)
        every_item = plan.list_items(dataset.cases, epochs)
        self._item_count = len(every_item)
        self._later_epochs = LaterEpochs(dataset.cases if is_auto else (), len(every_item))
        self.items = plan.named_items(every_item, nodeids)
        self._by_position = {item.position: item for item in plan.with_triggers(self.items)}

        # The model, the judge and the gate are set up. None is called yet.
        self.broker = engine.open_broker(self.benchmark, dataset.cases)
        self.bill = Bill(self)
        self._grader = self._open_grader(is_required=not only_listed)
        self._judging = Judging(self.benchmark, self._grader, engine.verdict_cache())
        self.description = record.describe(settings, dataset, self.items, self.broker, self._grader)
        self.description.epochs = epochs
        if is_auto:
            self.description.auto = "both" if settings.gate.against else "run"
        rejudge = Rejudge(engine, self._judging, dataset.cases)
        self.gate = Gate(settings, scorer(self.benchmark), rejudge)
        self.gate.rehearse(self.description, every_item)
        require_safe_outputs(settings)

        # What `select` and `add_draws` fill in.
        self.selected: list[Item] = []
        self._has_selection = False
        self._in_all_shards: list[Item] = []
        self._later_items: list[Item] = []
        self._follow_ups: dict[int, Item] = {}  # by the positions of their triggers
        self._is_supplied = False
        self._probes = ProbeQueue(())
        self._lock = threading.Lock()

        # What the steps find out. The keys are the items' positions.
        self.supplied = SuppliedReplies()
        self._grading_ahead = GradingAhead(self._grade_ahead, settings.calls.max_connections)
        self._judging_ahead = JudgingAhead(self, engine.pool_for_cluster())
        self._exchanges: dict[int, Sequence[Exchange]] = {}
        self._cache_keys: dict[int, str] = {}
        self._settled: dict[int, Verdict] = {}
        self._recorded: dict[int, Verdict] = {}
        self._sandbox_name = settings.sandbox.kind
        self._why_undecided: list[str] = []

    def _open_grader(self, *, is_required: bool) -> ModelGrader | None:
        """Open the grader if an item needs one. It spends from the model's budget."""
        needed = self._by_position.values()
        graded = [item.case for item in needed if item.check.verifier.asks_grader]
        if is_required:
            require_grader(graded, self.settings.grader)
        grader = self._engine.grader if graded else None
        if grader and self.broker.budget:
            grader.budget.share(self.broker.budget)
        return grader

    def select(
        self, positions: Sequence[int], in_other_shards: Sequence[int] = (), supplied: bool = False
    ) -> bool:
        """Say which items will run, and start on their replies unless a fixture supplies them.

        Every xdist worker sends the same selection. The first one counts. Returns False if
        no item has to run after all.
        """
        with self._lock:
            if not self._has_selection:
                self._has_selection = True
                self._is_supplied = supplied
                everywhere = sorted([*positions, *in_other_shards])
                self._in_all_shards = [self._by_position[position] for position in everywhere]
                self._start_selection([self._by_position[position] for position in positions])
            return bool(self.selected)

    def select_matching(self, keywords: str) -> None:
        labels = select_labels(keywords, [item.label for item in self.items])
        self.select([label.position for label in labels])

    def _start_selection(self, items: list[Item]) -> None:
        self.selected = items
        self._probes = ProbeQueue(item.check for item in plan.with_triggers(items))
        self._note_follow_ups(items)
        self._later_epochs.keep_only({item.key for item in items})
        if self.gate.baseline:  # more draws of a check that it lacks would tell the gate nothing
            self._later_epochs.keep_only({stored.key for stored in self.gate.baseline.records})
        if not self._is_supplied and not self.settings.output.estimate:
            self._start_asking([item.trigger or item for item in items])

    def _note_follow_ups(self, items: Sequence[Item]) -> None:
        for item in items:
            if item.trigger:
                self._follow_ups[item.trigger.position] = item

    def possible_items(self) -> list[Item]:
        """List every item that the run may come to judge, for an estimate."""
        base_items = self.selected if self._has_selection else self.items
        return plan.with_triggers([*base_items, *self._later_epochs.items])

    # The way of an item through steps 2 to 4. pytest's fixtures make the same calls.

    def run(self, keywords: str = "") -> Run:
        """Run the items that this `-k` expression selects, without pytest."""
        self.select_matching(keywords)
        try:
            self.judge_selected()
            self.draw_further()
        finally:
            run = self.finish()
        return run

    def judge_selected(self) -> None:
        """Run the selected items that have no verdict yet, in the engine's sandboxes."""
        waiting = [item for item in self.selected if item.position not in self._recorded]
        run_item = functools.partial(self._run_item, threading.Event())
        try:
            list(self._engine.pool.map(run_item, waiting))
        except KeyboardInterrupt:
            self._engine.pool.abandon()
            raise

    def _run_item(self, stopped: threading.Event, item: Item, runner: Runner) -> None:
        if stopped.is_set():
            return
        worker = Worker(self, runner)
        failing_step = Reason.NO_REPLY
        try:
            verdict = worker.verdict_if_not_due(item.label)
            if verdict is None:
                worker.replies(item.position)  # calls `replies`, below
                failing_step = Reason.JUDGE
                verdict = worker.verdict(item.position)  # calls `assign`, then `take_verdict`
        except Fault as fault:
            verdict = Verdict("error", failing_step, str(fault))
            if isinstance(fault, FatalFault):  # it would hit every item
                stopped.set()
        self.record(item.position, verdict)

    # 2. Ask

    def _start_asking(self, items: Sequence[Item]) -> None:
        self.broker.plan((item.case, item.epoch, item.turn) for item in items)
        self._judging_ahead.plan(items)

    def next_probe(self, passed: int | None) -> tuple[int, Verifier] | None:
        return self._probes.next(passed)

    def withhold_samples(self, probe: int, cause: str) -> None:
        """Buy no reply for the samples whose check this probe has found unfit."""
        for item in self.selected:
            if self._probes.stands_for(probe, item.check):
                self.broker.withhold(item.case, Fault(f"no model call was made, as {cause}"))

    def end_probes(self, trouble: str | None) -> None:
        if trouble:
            self.broker.stop(FatalFault(trouble))
        else:
            self.bill.announce()
            self.broker.clear_for_calls()

    def replies(self, position: int) -> list[Reply] | None:
        """Wait for the replies up to the item's turn. None if the probes must be run first."""
        self._judging_ahead.wait_for(position)
        item = self._by_position[position]
        try:
            exchanges = self.broker.exchanges(item.case, item.epoch, item.turn)
        except ProbesNeeded:
            return None
        self._exchanges[position] = exchanges
        self._grading_ahead.start(item.trigger or item for item in self.selected)
        return [exchange.reply for exchange in exchanges]

    def claim_fixture(self, position: int) -> bool:
        """Claim the running of the team's completion fixture. Return whether this item got it."""
        return self.supplied.claim(self._by_position[position])

    def take_fixture_replies(self, position: int, replies: Sequence[Mapping[str, Any]]) -> None:
        offered = [reply_from(fields) for fields in replies]
        self.supplied.offer(self._by_position[position], offered)

    # 3. Judge

    def assign(self, position: int) -> Verdict | Assignment:
        """The item's verdict if that is known, or else what a worker needs to find it."""
        verdict = self._judging_ahead.take(position) or self._settled.get(position)
        if verdict:
            return verdict
        item = self._by_position[position]
        assignment = self._judging.assign(item.check, self._submission(item))
        if isinstance(assignment, Verdict):
            self._follow_up_on(item, assignment)
        else:
            self._cache_keys[position] = assignment.cache_key
        return assignment

    def take_verdict(self, position: int, fields: Mapping[str, Any]) -> None:
        """Take a worker's verdict. It stands if the item is rerun, or a flaky answer would pass."""
        verdict = verdict_from(fields)
        self._follow_up_on(self._by_position[position], verdict)
        if verdict.status != "error" and position not in self._settled:
            self._settled[position] = verdict
            self._judging.remember(self._cache_keys[position], verdict)

    def _submission(self, item: Item) -> Submission:
        fetched = [exchange.reply for exchange in self._exchanges.get(item.position, ())]
        replies = self.supplied.get(item) or fetched
        if [reply.text for reply in replies] != [reply.text for reply in fetched]:
            self._exchanges[item.position] = record.exchanges_of(self.benchmark, item.case, replies)
        return self.benchmark.submission(item.case, replies)

    def _grade_ahead(self, item: Item) -> None:
        exchanges = self.broker.exchanges(item.case, item.epoch, item.turn)
        replies = [exchange.reply for exchange in exchanges]
        self._judging.ask_grader(item.check, self.benchmark.submission(item.case, replies))

    def _follow_up_on(self, item: Item, verdict: Verdict) -> None:
        """Ask for the follow-up that a verdict calls for, and keep a workspace to debug in."""
        if verdict.is_a_breach and item.position in self._follow_ups:
            self._start_asking([self._follow_ups[item.position]])
        folder = self.settings.output.keep_workspaces
        if folder and not verdict.passed:
            job = item.check.verifier.job_on(self._submission(item))
            if job:
                self.notify(keep_workspace(job, item.case.id, folder))

    # 4. Record

    def record(self, position: int, verdict: Verdict) -> None:
        settled = self._settled.get(position)
        # pytest's report carries a copy of it, and a large run should not hold both.
        self._recorded[position] = settled if settled and settled == verdict else verdict

    def run_so_far(self) -> Run:
        records = []
        for item in [*self.items, *self._later_items]:  # whatever order they ran in
            if item.position in self._recorded:
                exchanges = self._exchanges.get(item.position, ())
                records.append(record.record_of(item, self._recorded[item.position], exchanges))
        return dataclasses.replace(
            self.description,
            records=records,
            selected=len(self.selected),
            whole=len(self._in_all_shards) == self._item_count,
            plan=plan.plan_hash(self._in_all_shards),
            sandbox=self._sandbox_name,
            usage=self.broker.usage,
            grader_usage=self._grader.usage if self._grader else Usage(),
            seconds=time.monotonic() - self._started,
        )

    # 5. Conclude

    def draw_further(self) -> None:
        """With `auto`, draw and judge what the gate asks for until it is decided.

        Call this once the selected items have run. They are the first draw.
        """
        if not self.description.auto:
            return
        if self._is_supplied:
            self._why_undecided = [_CANNOT_DRAW]
            return
        self._why_undecided = ["it stopped before the gate had all its draws"]
        while self.run_so_far().complete:
            demand = self._draws_wanted()
            if demand is None or not self.add_draws(demand):
                break
            samples = plural(len(demand.samples), "sample")
            self.notify(f"the gate needs {demand.draws} draws of {samples}")
            self.judge_selected()
        self._why_undecided = []

    def _draws_wanted(self) -> DrawsWanted | None:
        return self.gate.next_draws(self.run_so_far())

    def add_draws(self, demand: DrawsWanted) -> bool:
        """Select the items of these draws, and start on their replies. False if there are none."""
        items = self._later_epochs.take(demand)
        self._by_position |= {item.position: item for item in plan.with_triggers(items)}
        self._later_items += items
        self.selected += items
        self._note_follow_ups(items)
        unconditional = [item.trigger or item for item in items]
        self._start_asking(unconditional)
        self._grading_ahead.stop()
        self._grading_ahead = GradingAhead(self._grade_ahead, self.settings.calls.max_connections)
        self._grading_ahead.start(unconditional)
        return bool(items)

    def finish(self, unfinished: Sequence[str] = ()) -> Run:
        """Stop asking, and give the run as it stands. `unfinished` says why it is not whole."""
        self._grading_ahead.stop()
        self._judging_ahead.stop()
        self.broker.close()
        run = self.run_so_far()
        return dataclasses.replace(run, unfinished=[*unfinished, *self._why_undecided])

    def conclude(self, run: Run, *, gated: bool, objections: Sequence[str] = ()) -> Conclusion:
        """Decide the gate, and write the files that were asked for."""
        gate_result = self._decide(run, objections) if gated else None
        if self._grader:  # it may have been asked about the baseline since
            run = dataclasses.replace(run, grader_usage=self._grader.usage)
        return conclude(self.settings, run, self.gate.scorer, gate_result)

    def _decide(self, run: Run, objections: Sequence[str]) -> GateResult:
        return self.gate.decide(run, objections)

    # What else a worker may ask

    def toolchains(self) -> list[Toolchain]:
        return record.toolchains_of(self.selected)

    def note_sandbox(self, name: str) -> None:
        self._sandbox_name = name

    def objects(self, names: Sequence[str]) -> list[bytes]:
        """Repositories' files, for a worker that does not share our cache folder."""
        return Objects().batch(names)

    def case(self, position: int) -> Case:
        return dataclasses.replace(self._by_position[position].case, checks=())

    def messages(self, position: int) -> Sequence[Message]:
        return prompt_of(self.benchmark, self._by_position[position].case, []).messages
