"""What a kind of data set must provide."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ..config.settings import SampleSettings
from ..core.checks import Case, Check, Verdict
from ..core.errors import InputError
from ..core.jobs import Sandbox
from ..core.replies import Message, Prompt, Reply, SavedReply
from ..core.row import Row
from ..core.scores import Record, Score, standard_scores
from ..core.steps import Step
from ..core.verifier import Context, Submission, Verifier
from ..guidance.skills import skills_loaded

BENCHMARK_OPTIONS = (
    "mode",
    "instructions",
    "shuffle_instructions",
    "composite_weight",
    "question_language",
    "python_package",
    "clones",
)
"""The options that only benchmarks read."""
LAID_RULES = "laid_rules"
"""In a case's data: the statements of the rules that were laid over it."""
WITHHELD_RULES = "withheld_rules"
"""In a case's data: by their names, the statements that are kept for follow-ups."""
FOLLOW_UP = "follow_up"
"""In a case's data: the statement that its second turn asks for."""


class Benchmark(ABC):
    """Loads, prompts and scores one kind of data, in the controller. Verifiers do the judging."""

    name: str
    """What the results file records."""
    datasets: Collection[str] = ()
    """The names that --ifevalcode-dataset may give in place of a path."""
    fields: Collection[str] = ()
    """The fields by which a data file is told to be of this kind."""
    block: Literal["first", "last"] = "first"
    """Which block of a reply counts, for the rules that a team lays over it."""
    used_options: Collection[str] | None = None
    """The names in `BENCHMARK_OPTIONS` that it reads. The user is told that others have no effect.

    None means that it does not say, and then the user is told nothing.
    """

    def rows(self, dataset: str, settings: SampleSettings) -> Iterable[Row]:
        """The rows of one of `datasets`."""
        raise InputError(f"{self.name} has no data set called {dataset}")

    @abstractmethod
    def cases(self, rows: Iterable[Row], settings: SampleSettings) -> Iterable[Case]: ...

    def complete_cases(self, cases: Iterable[Case], settings: SampleSettings) -> Iterable[Case]:
        """Add to the chosen cases what is too costly to find for all, such as a repository."""
        return cases

    @abstractmethod
    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        """The next turn's prompt: a pure function of the replies so far."""

    def agent_prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        """Build the next prompt for an agent, which reads and edits the files itself."""
        return self.prompt(case, replies)

    def agent(self, case: Case) -> str:
        """The agent that the task is made for, if any, as NAME or NAME@VERSION."""
        return ""

    def submission(self, case: Case, replies: Sequence[Reply]) -> Submission:
        """Return what is judged in the turn of the last of these replies."""
        *earlier, text = [reply.text for reply in replies]
        steps: list[Step] = []
        for reply in replies:
            steps += reply.transcript
        activities = [reply.activity for reply in replies if reply.activity]
        if len(activities) < len(replies):  # a part of the record would mislead
            activities = []
        return Submission(
            text,
            transcript=tuple(steps),
            earlier=earlier,
            activities=activities,
            skills_loaded=skills_loaded(case.guidance, replies[-1]),
        )

    def judge(self, check: Check, replies: Sequence[str], sandbox: Sandbox) -> Verdict:
        """Give a verdict on the last reply. A worker calls this for each spec of JSON values."""
        raise NotImplementedError

    def reference(self, case: Case, turn: int) -> str | Reply | None:
        """Return the data set's own reply, if it has one. A `Reply` can hold files too."""
        return None

    def saved_replies(self, row: Row, settings: SampleSettings) -> Iterable[SavedReply]:
        """The replies in one row of a file that the benchmark's authors' tools wrote."""
        return ()

    def scores(self, records: Sequence[Record]) -> Iterable[Score]:
        """One sample's scores in one epoch. Its records have passed or failed.

        A metric is left out unless all the checks behind it were selected.
        """
        return standard_scores(records)


@dataclass(frozen=True)
class BenchmarkJudge(Verifier):
    """Judges a check by calling its benchmark's `judge` method."""

    benchmark: Benchmark = field(compare=False)
    check: Check = field(compare=False)
    method_hash: str

    def verify(self, submission: Submission, context: Context) -> Verdict:
        return self.benchmark.judge(self.check, submission.texts, context.sandbox)

    @property
    def other_inputs(self) -> object:
        return self.check.spec, self.check.turn, self.check.rule

    @property
    def calls_teams_code(self) -> bool:
        return True


def conversation(
    requests: Iterable[str], replies: Sequence[str], system: str = ""
) -> list[Message]:
    """Return the chat's messages, up to the request that follows these replies."""
    first, *later = requests
    messages = [{"role": "system", "content": system}] if system else []
    messages.append({"role": "user", "content": first})
    for reply, request in zip(replies, later, strict=False):
        messages.append({"role": "assistant", "content": reply})
        messages.append({"role": "user", "content": request})
    return messages


def reference_of(benchmark: Benchmark, case: Case, turn: int) -> Reply | None:
    """Return the benchmark's reference as a `Reply`, in whichever form it was given."""
    reference = benchmark.reference(case, turn)
    return Reply(reference) if isinstance(reference, str) else reference


def prompt_of(
    benchmark: Benchmark, case: Case, replies: Sequence[str], *, for_agent: bool = False
) -> Prompt:
    """Return the benchmark's prompt, with any laid rules stated after the task."""
    if replies and FOLLOW_UP in case.data:
        first = prompt_of(benchmark, case, [], for_agent=for_agent)
        return _follow_up(first, case, replies[0], for_agent=for_agent)
    make_prompt = benchmark.agent_prompt if for_agent else benchmark.prompt
    prompt = make_prompt(case, replies)
    if LAID_RULES not in case.data:
        return prompt
    messages = [dict(message) for message in prompt.messages]
    task = next(message for message in messages if message["role"] == "user")
    task["content"] += state_rules(case.data[LAID_RULES])
    return replace(prompt, messages=messages)


def _follow_up(first: Prompt, case: Case, reply: str, *, for_agent: bool) -> Prompt:
    request = f"Change your answer so that it follows this rule:\n- {case.data[FOLLOW_UP]}"
    if not case.workspace:
        request += "\n\nReply with the complete code again, in one code block."
    elif not for_agent:
        request += "\n\nYour edit has been applied. Reply with a further one, in the same forms."
    turn = [{"role": "assistant", "content": reply}, {"role": "user", "content": request}]
    return replace(first, messages=[*first.messages, *turn])


def state_rules(statements: Sequence[str]) -> str:
    """Return what a prompt says of its rules."""
    bullets = "".join(f"\n- {statement}" for statement in statements)
    return f"\n\nFollow these rules:{bullets}" if statements else ""
