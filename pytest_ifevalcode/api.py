"""Judging from Python, without pytest: for a notebook, or as a reward in training."""

import functools
import json
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from .config.settings import Settings
from .config.sources import OptionSource
from .core.checks import Case, Verdict
from .core.errors import Fault, InputError
from .core.jobs import Sandbox
from .core.replies import Message, Reply
from .core.row import make_row
from .engine.engine import Engine
from .engine.extensions import Extensions, GivenExtensions, Plugins
from .engine.judge import Judging
from .languages.reasoning import without_reasoning
from .rules.rule import Rule
from .samples.benchmark import Benchmark, prompt_of
from .samples.grading import require_grader
from .samples.loading import kind_of, ready_to_judge

Replies = str | Sequence[str] | Sequence[Mapping[str, Any]]
"""A reply, all the replies up to the one to judge, or chat messages that hold them."""


@dataclass(frozen=True)
class Sample:
    id: str
    language: str
    _case: Case = field(repr=False)
    _benchmark: Benchmark = field(repr=False)

    @property
    def turns(self) -> int:
        return self._case.turns

    def messages(self, replies: Replies = ()) -> list[Message]:
        """The prompt for the turn that follows these replies."""
        earlier = [without_reasoning(reply) for reply in _texts(replies)]
        return list(prompt_of(self._benchmark, self._case, earlier).messages)


@dataclass(frozen=True)
class Result:
    verdicts: Mapping[str, Verdict]
    """By rule, or else under "correctness" and "instruction"."""

    @property
    def score(self) -> float:
        """The share of checks passed. Raises `Fault` after an error, which is never a score."""
        for name, verdict in self.verdicts.items():
            if verdict.status == "error":
                raise Fault(f"{name}: {verdict.reason}: {verdict.detail}")
        judged = [verdict for verdict in self.verdicts.values() if verdict.status != "skipped"]
        if not judged:
            raise Fault("no check could be judged")
        return sum(verdict.passed for verdict in judged) / len(judged)

    @property
    def passed(self) -> bool:
        """Every check passed. Raises `Fault` after an error."""
        return self.score == 1

    @property
    def reward(self) -> float:
        """The score if the tests pass, and else 0: code that does nothing follows most rules."""
        score = self.score
        tests = self.verdicts.get("correctness")
        if tests is None or tests.status == "skipped":
            raise Fault("a reward needs a sample whose tests can be run")
        return score if tests.passed else 0.0


class Judge:
    """Keeps its sandboxes and compilers warm until it is closed. Threads may share one."""

    def __init__(
        self,
        *,
        workers: int | None = None,
        own_rules: Sequence[Rule] = (),
        own_benchmarks: Sequence[Benchmark] = (),
        **settings: object,
    ) -> None:
        """`settings` are the plugin's options, such as `timeout=5` or `rules="rules.yaml"`."""
        options = OptionSource(settings, name_in_errors=str).read()
        plugins = Plugins()
        plugins.add(GivenExtensions(own_rules, own_benchmarks))
        notify = logging.getLogger(__package__).warning
        self._engine = Engine(Settings.of(**options), Extensions(plugins.hook), notify, workers)
        # Both are opened now, so that threads which share the judge share them too.
        self._grader = self._engine.grader
        self._pool = self._engine.pool

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._grader:
            self._grader.close()  # first, as the pool waits for the threads that call it
        self._engine.close()

    def samples(self, dataset: str | Path) -> list[Sample]:
        """Load the samples of a named data set, a file or a folder."""
        loaded = self._engine.load(dataset=os.fspath(dataset))
        return [Sample(case.id, case.language, case, loaded.benchmark) for case in loaded.cases]

    def sample(self, fields: Mapping[str, Any]) -> Sample:
        """Make a sample from the fields that it would have in a file. It needs no `id`."""
        settings = self._engine.settings
        extensions = self._engine.extensions
        row = make_row(dict(fields), "the sample")
        benchmark = kind_of(row, extensions.benchmarks)
        row = row.part({"id": "sample", **row.values})
        cases = list(benchmark.cases([row], settings.samples))
        cases = ready_to_judge(cases, benchmark, settings, extensions.catalog)
        if len(cases) != 1:
            raise InputError(f"these settings make {len(cases)} conversations of it; use samples()")
        return Sample(cases[0].id, cases[0].language, cases[0], benchmark)

    def judge(self, sample: Sample, replies: Replies) -> Result:
        return self.judge_many([(sample, replies)])[0]

    def judge_many(self, pairs: Iterable[tuple[Sample, Replies]]) -> list[Result]:
        """Judge the pairs in parallel. Trouble for them all, such as no sandbox, raises `Fault`."""
        pairs = list(pairs)
        require_grader([sample._case for sample, _ in pairs], self._engine.settings.grader)
        return list(self._pool.map(self._judge_pair, pairs))

    def _judge_pair(self, pair: tuple[Sample, Replies], sandbox: Sandbox) -> Result:
        sample, raw_replies = pair
        replies = [Reply(text) for text in _texts(raw_replies)]
        turn = len(replies)
        if not 1 <= turn <= sample.turns:
            raise InputError(f"sample {sample.id} takes 1 to {sample.turns} replies, not {turn}")
        judging = Judging(sample._benchmark, self._grader)
        verdicts = {}
        for check in sample._case.checks_of(turn):
            name = check.rule or check.kind
            verdicts[name] = judging.verdict(sample._case, check, replies, sandbox)
        return Result(verdicts)

    def reward(
        self,
        prompts: Sequence[Replies] | None = None,
        completions: Sequence[Replies] = (),
        *,
        sample: Sequence[Sample | Mapping[str, Any] | str | int] = (),
        **other_columns: object,
    ) -> list[float]:
        """Return each completion's `Result.reward`. TRL's trainers can call this directly."""
        if len(sample) != len(completions):
            raise InputError(
                f"{len(completions)} completions came with {len(sample)} samples: give the "
                "training set a column 'sample', with each sample's id or fields"
            )
        prompts = prompts or [""] * len(sample)
        pairs = []
        for sample_or_id, prompt, completion in zip(sample, prompts, completions, strict=True):
            loaded = self._find(sample_or_id)
            has_earlier_turns = loaded.turns > 1 and not isinstance(prompt, str)
            earlier = _texts(prompt) if has_earlier_turns else []
            last = _texts(completion)[-1:] or [""]
            pairs.append((loaded, earlier + last))
        return [result.reward for result in self.judge_many(pairs)]

    def _find(self, sample_or_id: Sample | Mapping[str, Any] | str | int) -> Sample:
        if isinstance(sample_or_id, Sample):
            return sample_or_id
        if isinstance(sample_or_id, Mapping):
            return self.sample(sample_or_id)
        if str(sample_or_id).startswith("{"):
            return self.sample(json.loads(str(sample_or_id)))
        matches = self._samples_by_id.get(str(sample_or_id), [])
        if len(matches) != 1:
            dataset = self._engine.settings.samples.dataset
            raise InputError(
                f"{dataset} has {len(matches)} conversations with the id {sample_or_id!r}"
            )
        return matches[0]

    @functools.cached_property
    def _samples_by_id(self) -> dict[str, list[Sample]]:
        by_id: dict[str, list[Sample]] = {}
        for sample in self.samples(self._engine.settings.samples.dataset):
            by_id.setdefault(sample.id, []).append(sample)
        return by_id


def _texts(raw_replies: Replies) -> list[str]:
    """The replies as texts. Of chat messages, only the assistant's are replies."""
    replies = [raw_replies] if isinstance(raw_replies, str | Mapping) else raw_replies
    texts = []
    for reply in replies:
        if isinstance(reply, str):
            texts.append(reply)
        elif not isinstance(reply, Mapping):
            raise InputError(f"a reply must be text or a chat message, not {type(reply).__name__}")
        elif reply.get("role") == "assistant":
            texts.append(_text_of(reply.get("content") or ""))
    return texts


def _text_of(content: str | Sequence[Mapping[str, Any]]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or "" for part in content)
