"""The rules that ask whether a skill fired, which means that its body reached the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.checks import Reason, Verdict
from ..core.errors import Fault
from ..core.verifier import Context, Submission, Verifier
from .rule import EVERY_LANGUAGE, Rule


@dataclass(frozen=True)
class SkillUse(Verifier):
    skills: Sequence[str]
    are_required: bool
    """If false, they are forbidden."""

    def verify(self, submission: Submission, context: Context) -> Verdict:
        if submission.skills_loaded is None:
            raise Fault(
                "only an agent that is given guidance can load a skill; give --ifevalcode-agent "
                "and a sample with a 'repo', or leave the rule out with -k"
            )
        breaches = []
        for name in self.skills:
            was_loaded = name.lower() in submission.skills_loaded
            if self.are_required and not was_loaded:
                breaches.append(f"it never loaded the skill {name}")
            elif was_loaded and not self.are_required:
                breaches.append(f"it loaded the skill {name}")
        if breaches:
            return Verdict("failed", Reason.INSTRUCTION, "\n".join(breaches))
        return Verdict("passed")


def _rule(name: str, statement: str, *, are_required: bool) -> Rule:
    return Rule(
        name,
        statement,
        parameters={"skills": ()},
        languages=EVERY_LANGUAGE,
        verifier=lambda name, parameters, block: SkillUse(parameters["skills"], are_required),
        # The question is whether the skill's own description leads the model to it.
        stated=False,
    )


RULES = (
    _rule("required-skills", "Use each of these skills: {skills}.", are_required=True),
    _rule("forbidden-skills", "Use none of these skills: {skills}.", are_required=False),
)
