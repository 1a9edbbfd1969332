"""A rule in plain words, on which a model gives its opinion."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from ...core.checks import GRADER, Reason, Verdict
from ...core.errors import FatalFault
from ...core.verifier import Context, Submission, Verifier
from ...languages.extraction import find_code
from ..rule import EVERY_LANGUAGE, Rule
from ..verdicts import NO_CODE
from .exhibit import REPLY, Exhibit
from .form import BRIEF, Criterion, Form, Ruling

MOST_CHARACTERS = 500_000
_VERDICTS = {
    Ruling.FOLLOWED: Verdict("passed"),
    Ruling.BROKEN: Verdict("failed"),
    Ruling.NOT_APPLICABLE: Verdict("skipped", Reason.NOT_APPLICABLE),
}


@dataclass(frozen=True)
class Graded(Verifier):
    """Asks the grader about one rule. The loader fills in the fields from `asked_with` on."""

    text: str
    always_applies: bool = False
    needs_code: bool = True
    """Whether a reply with no code block fails unasked. It means nothing for a repository."""
    failure: str = Reason.INSTRUCTION
    """The reason of a verdict that it is broken."""
    asked_with: Sequence[Criterion] = ()
    """The criteria of all its turn's graded checks, selected or not, so that they share a call."""
    grader: str = ""
    """A hash of who grades it."""
    task: str = field(default="", compare=False)
    """Like the prompt, it is what the model was given, so a baseline's verdict outlives it."""

    asks_grader = True

    @property
    def criterion(self) -> Criterion:
        return Criterion(self.text, self.always_applies)

    @property
    def other_inputs(self) -> object:
        return BRIEF

    def among(self, peers: Sequence[Verifier]) -> Self:
        criteria = [peer.criterion for peer in peers if isinstance(peer, Graded)]
        return replace(self, asked_with=tuple(dict.fromkeys(criteria)))

    def verify(self, submission: Submission, context: Context) -> Verdict:
        if context.grader is None:
            raise FatalFault("a graded rule needs a grader; name one with --ifevalcode-grader")
        exhibit = Exhibit.of(submission)
        if not exhibit.lines or self._lacks_code(submission):
            return NO_CODE
        if exhibit.answer_characters > MOST_CHARACTERS:  # to show a part would pass the rest unread
            cause = f"the grader reads a reply and an edit of {MOST_CHARACTERS:,} characters"
            return Verdict("failed", Reason.TOO_LONG, cause)
        form = Form(self.task, exhibit, self.asked_with or [self.criterion])
        opinion = context.grader.ask(form.prompt, form.read)[self.criterion]
        name = context.grader.name
        verdict = replace(
            _VERDICTS[opinion.ruling],
            detail=f"in the opinion of {name}: {opinion.reason}",
            facts={GRADER: name},
            locations=opinion.evidence,
        )
        if opinion.ruling is not Ruling.BROKEN:
            return verdict
        verdict = replace(verdict, reason=self.failure)
        in_reply = any(location.file == REPLY for location in verdict.locations)
        return verdict.with_program({REPLY: submission.text}) if in_reply else verdict

    def _lacks_code(self, submission: Submission) -> bool:
        if self.workspace or not self.needs_code:
            return False
        return find_code(submission.text, self.language, self.entry_points) is None


RULES = [
    Rule(
        "graded",
        "{text}",
        parameters={"text": ""},
        languages=EVERY_LANGUAGE,
        verifier=lambda name, parameters, block: Graded(parameters["text"]),
    )
]
