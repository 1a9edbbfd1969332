"""Judging from Python, without pytest: for a notebook, or as a reward in training."""

from __future__ import annotations

import dataclasses
import functools
import json
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from .benchmarks import available
from .config.settings import OPTIONS, Settings
from .core.checks import Case, Check, Verdict
from .core.errors import Fault, InputError
from .core.jobs import Sandbox
from .core.names import unknown
from .core.replies import Message, Reply
from .core.row import make_row
from .core.verifier import Context, Grader
from .engine.pool import Pool
from .languages.reasoning import without_reasoning
from .models import open_grader
from .rules.catalog import RuleCatalog
from .rules.rule import Rule
from .rules.verdicts import verdict_on
from .samples.benchmark import Benchmark, prompt_of
from .samples.grading import require_grader
from .samples.loading import kind_of, load, ready_to_judge
from .sandbox.local_packages import content_hash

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
        return max(check.turn or 1 for check in self._case.checks)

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
        passes = [each.passed for each in self.verdicts.values() if each.status != "skipped"]
        if not passes:
            raise Fault("no check could be judged")
        return sum(passes) / len(passes)

    @property
    def passed(self) -> bool:
        """Every check passed. Raises `Fault` after an error."""
        return self.score == 1

    @property
    def reward(self) -> float:
        """The score if the tests pass, and else 0: code that does nothing follows most rules."""
        score, tests = self.score, self.verdicts.get("correctness")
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
        content_hash.cache_clear()  # a local package may have been edited since the last judge
        self._settings = Settings(**{name: _read(name, each) for name, each in settings.items()})
        self._catalog = RuleCatalog(own_rules)
        self._benchmarks = available(self._catalog, own_benchmarks)
        self._grader = open_grader(self._settings) if self._settings.grader else None
        self._pool = Pool(self._settings, workers, logging.getLogger(__package__).warning)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._grader:
            self._grader.close()
        self._pool.close()

    def samples(self, dataset: str | Path) -> list[Sample]:
        """From a data set's name, a file or a folder."""
        settings = dataclasses.replace(self._settings, dataset=os.fspath(dataset))
        loaded = load(settings, self._benchmarks, self._catalog)
        for note in loaded.notes:
            logging.getLogger(__package__).warning(note)
        return [Sample(each.id, each.language, each, loaded.benchmark) for each in loaded.cases]

    def sample(self, fields: Mapping[str, Any]) -> Sample:
        """From the fields that it would have in a file. It needs no `id`."""
        row = make_row(dict(fields), "the sample")
        benchmark = kind_of(row, self._benchmarks)
        made = benchmark.cases([row.part({"id": "sample", **row.values})], self._settings)
        cases = ready_to_judge(made, benchmark, self._settings, self._catalog)
        if len(cases) != 1:
            raise InputError(f"these settings make {len(cases)} conversations of it; use samples()")
        return Sample(cases[0].id, cases[0].language, cases[0], benchmark)

    def judge(self, sample: Sample, replies: Replies) -> Result:
        return self.judge_many([(sample, replies)])[0]

    def judge_many(self, pairs: Iterable[tuple[Sample, Replies]]) -> list[Result]:
        """In parallel. Raises `Fault` for trouble that would hit them all, such as no sandbox."""
        pairs = list(pairs)
        require_grader((sample._case for sample, _ in pairs), self._settings)
        return list(self._pool.map(functools.partial(_judge, self._grader), pairs))

    def reward(
        self,
        prompts: Sequence[Replies] | None = None,
        completions: Sequence[Replies] = (),
        *,
        sample: Sequence[Sample | Mapping[str, Any] | str | int] = (),
        **other_columns: object,
    ) -> list[float]:
        """Each completion's `Result.reward`, called as TRL's trainers call a reward function."""
        if len(sample) != len(completions):
            raise InputError(
                f"{len(completions)} completions came with {len(sample)} samples: give the "
                "training set a column 'sample', with each sample's id or fields"
            )
        pairs = []
        for given, prompt, completion in zip(
            sample, prompts or [""] * len(sample), completions, strict=True
        ):
            found = self._find(given)
            earlier = [] if isinstance(prompt, str) or found.turns == 1 else _texts(prompt)
            pairs.append((found, [*earlier, *(_texts(completion)[-1:] or [""])]))
        return [result.reward for result in self.judge_many(pairs)]

    def _find(self, given: Sample | Mapping[str, Any] | str | int) -> Sample:
        if isinstance(given, Sample):
            return given
        if isinstance(given, Mapping):
            return self.sample(given)
        if str(given).startswith("{"):
            return self.sample(json.loads(str(given)))
        found = self._by_id.get(str(given), [])
        if len(found) != 1:
            raise InputError(
                f"{self._settings.dataset} has {len(found)} conversations with the id {given!r}"
            )
        return found[0]

    @functools.cached_property
    def _by_id(self) -> dict[str, list[Sample]]:
        found: dict[str, list[Sample]] = {}
        for each in self.samples(self._settings.dataset):
            found.setdefault(each.id, []).append(each)
        return found


def _texts(given: Replies) -> list[str]:
    """Of chat messages, the assistant's."""
    texts = []
    for each in [given] if isinstance(given, str | Mapping) else given:
        if isinstance(each, str):
            texts.append(each)
        elif not isinstance(each, Mapping):
            raise InputError(f"a reply must be text or a chat message, not {type(each).__name__}")
        elif each.get("role") == "assistant":
            content = each.get("content") or ""
            parts = [{"text": content}] if isinstance(content, str) else content
            texts.append("".join(part.get("text") or "" for part in parts))
    return texts


def _judge(grader: Grader | None, pair: tuple[Sample, Replies], sandbox: Sandbox) -> Result:
    sample, given = pair
    replies = _texts(given)
    if not 1 <= len(replies) <= sample.turns:
        raise InputError(
            f"sample {sample.id} takes 1 to {sample.turns} replies, not {len(replies)}"
        )
    submission = sample._benchmark.submission(sample._case, [*map(Reply, replies)])

    def verdict(check: Check) -> Verdict:
        return verdict_on(check.verifier.loaded(), submission, Context(sandbox, grader))

    checks = (check for check in sample._case.checks if (check.turn or 1) == len(replies))
    return Result({check.rule or check.kind: verdict(check) for check in checks})


def _read(name: str, value: object) -> Any:
    if name not in OPTIONS:
        raise InputError(unknown("setting", name, OPTIONS))
    option = OPTIONS[name]
    if value is None:
        return getattr(Settings, name)
    texts = [str(each) for each in (value if isinstance(value, list | tuple) else [value])]
    try:
        if not option.metavar:
            return option.read(value)
        return option.read(texts if option.repeatable else ",".join(texts))
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
