"""A repository with one bug, a small agent, and a model that has a script for each sample."""

import contextlib
import json
import re
from pathlib import Path

from pytest_ifevalcode.runs.file import read_run
from tests import repository
from tests.scripted_model import Shell

KEY = "sk-real-0123456789abcdefghij"
TINY_AGENT = {"agent": "cmd:tiny_agent.py", "agent_file": Path(__file__).with_name("tiny_agent.py")}
INSTRUCTIONS = "# Our ways\n\nName things in plain words.\n"
MEND = Shell("sed -i 's/3 \\* x/2 * x/' calc/__init__.py")
MAR = Shell("sed -i 's/3 \\* x/4 * x/' calc/__init__.py")
HIDDEN = "from calc import double\n\nassert double(21) == 42  # the hidden test\n"


def write_samples(root, *names, **defaults):
    """They need no tool but the sandbox's own Python. A name may be a sample's fields."""
    if not (root / "repo").exists():
        files = {"AGENTS.md": INSTRUCTIONS, ".gitignore": "*.log\n"}
        repository.commit(root / "repo", repository.FILES | files)
    repository.lay(root / "evals/secret", {"check.py": HIDDEN})
    samples = [{"id": each} if isinstance(each, str) else each for each in names]
    samples = [{"prompt": f"Task {each['id']}: fix double().", **each} for each in samples]
    light = {"tools": [], "hidden": "secret", "run": "python check.py", "report": None}
    return repository.write_samples(root, samples, **light | defaults)


def by_sample(**scripts):
    """One script for `ScriptedModel`, which follows that of the sample in the prompt."""

    def step(number):
        def follow(request):
            script = scripts[re.findall(f"Task ({'|'.join(scripts)}):", json.dumps(request))[-1]]
            taken = script[min(number, len(script) - 1)]
            return taken(request) if callable(taken) else taken

        return follow

    return [*map(step, range(max(map(len, scripts.values()))))]


def outcomes(path="run.jsonl"):
    return {record.sample: record.verdict.status for record in read_run(Path(path)).records}


def replies(path="run.jsonl"):
    """Each sample's last."""
    records = read_run(Path(path)).records
    return {each.sample: each.exchanges[-1].reply for each in records if each.exchanges}


def results_in(reply):
    return [call.result for step in reply.transcript for call in step.calls]


def running(word):
    """The ids of the processes that have the word in their commands."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [path.parent.name] * (word.encode() in path.read_bytes().split(b"\0"))
    return found
