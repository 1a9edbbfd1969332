"""Names, before any call, the guidance and the rules that cannot work as a team expects."""

from collections.abc import Iterator, Sequence

from ..core.checks import Case
from ..core.text import printable
from ..guidance.needs import unmet_needs
from ..guidance.skills import skill_names
from ..rules.skills import SkillUse
from .declaration import Agent


def guidance_cautions(agent: Agent | None, cases: Sequence[Case]) -> list[str]:
    """Return warnings about the cases' guidance, each once however many samples share it."""
    cautions = list(_unknown_skills(cases))
    globs = agent.settings if agent else ["*"]
    checked = set()
    for case in cases:
        if not case.guidance:
            continue
        installed = ""
        if case.workspace:
            environment = case.workspace.environment
            installed = f"{environment.tools} {environment.setup}"
        key = (case.guidance.files.digest, installed)
        if key not in checked:
            checked.add(key)
            cautions += unmet_needs(case.guidance.files, globs, installed)
    return [printable(caution) for caution in dict.fromkeys(cautions)]


def _unknown_skills(cases: Sequence[Case]) -> Iterator[str]:
    """Warn of skills that a rule names and the guidance lacks.

    It is no error, as a run may be meant to show what happens without the skill.
    """
    skills_by_digest: dict[str, set[str]] = {}
    for case in cases:
        if not case.guidance:
            continue
        files = case.guidance.files
        if files.digest not in skills_by_digest:
            skills_by_digest[files.digest] = skill_names(files)
        for check in case.checks:
            names = check.verifier.skills if isinstance(check.verifier, SkillUse) else ()
            for name in names:
                if name.lower() not in skills_by_digest[files.digest]:
                    yield f"{check.rule} names the skill {name}, which the guidance does not have"
