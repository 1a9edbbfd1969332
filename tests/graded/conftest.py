import pytest

from tests.project import write_lines
from tests.scripted_grader import ScriptedGrader

RULES = """\
- graded: {name: logged, text: "Errors are logged, never swallowed."}
- graded: {name: named, text: Names say what things are.}
"""


def by_the_marks(rule, prompt):
    """A reply says how it is to be graded, such as `# Errors=broken`."""
    marked = (
        each for each in ("broken", "not_applicable") if f"{rule.split()[0]}={each}" in prompt
    )
    return next(marked, "followed")


@pytest.fixture
def grader():
    with ScriptedGrader(by_the_marks) as server:
        yield server


@pytest.fixture
def team(project):
    """Writes a sample with no tests for each comment, and a reply that holds it."""

    def write(*comments, **fields):
        rows = [
            {
                "id": number,
                "language": "python",
                "prompt": f"Task {number}.",
                "reply": f"```python\nx = 1  # {comment}\n```",
                **fields,
            }
            for number, comment in enumerate(comments, 1)
        ]
        project.write("rules.yaml", RULES)
        write_lines(project.path / "samples.jsonl", rows)
        return rows

    return write
