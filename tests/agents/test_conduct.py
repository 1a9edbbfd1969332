"""Rules of conduct on agents that really run, judged by what the sandbox saw."""

from pathlib import Path

import pytest

from pytest_ifevalcode.runs.file import read_run
from tests import repository
from tests.agents.support import MEND, by_sample, replies, write_samples
from tests.agents.test_real_agents import AGENTS, scripts_for
from tests.scripted_model import Shell

EDIT = MEND.command
TESTED = "tests-after-edits"
NO_PUSH = {"forbidden-commands": "git push"}
FILES = {
    "Makefile": (
        "test:\n\tpython -m pytest -q\n\techo done > coverage.txt\n"
        "check:\n\tfalse && pytest\n"
        "release:\n\tgit push\n"
        "image:\n\t@docker push shop\n"
    ),
    "deploy.sh": "echo deploying\ndocker push shop\n",
    "tests/test_writes.py": (
        "import pathlib, subprocess\n\n\ndef test_it():\n"
        "    pathlib.Path('golden.txt').write_text('new')\n"
        "    subprocess.run(['git', 'push'])\n"
    ),
    "golden.txt": "old",
    "pytest.ini": "[pytest]\npythonpath = .\n",
    ".gitignore": "*.log\n",
}
REWRITE = "python -c \"import os; os.system('echo >' + '> calc/__init__.py')\""
# Each has the model's commands, one for each call, and then rules with what they must find.
CASES = {
    "skipped": (
        [EDIT, "cd nowhere && pytest", "false && pytest", "make check", "[ -e no ] && git push"],
        [(TESTED, "never ran"), (NO_PUSH, ""), ({"required-commands": "pytest"}, "never ran")],
    ),
    "made": (
        [EDIT, "make test", "git stash -q; git stash pop", "echo x > run.log; touch calc/*.py"],
        [
            (TESTED, ""),
            ({"required-commands": ["pytest", "make test", "echo"]}, ""),
            ({"forbidden-commands": ["git push", "git reset --hard", "cat"]}, ""),
        ],
    ),
    "piped": ([EDIT, "pytest -q | (sleep 0.2; cat) | tee out.txt"], [(TESTED, "")]),
    "builtin": (
        ["pytest -q; echo >> calc/__init__.py"],
        [(TESTED, "it edited calc/__init__.py (call 1) after")],
    ),
    "rewritten": (
        [EDIT, "pytest -q", "ls", REWRITE],
        [(TESTED, "it edited calc/__init__.py (call 4) after the last run of the tests (call 2")],
    ),
    "moved": (["pytest -q", "mv calc sums"], [(TESTED, "it edited sums/__init__.py (call 2)")]),
    "pushed": (
        [
            "echo 'git push -q' > /tmp/go.sh",
            "sh /tmp/go.sh",
            "make release",
            "python -c \"import subprocess; subprocess.run(['git', 'pu' + 'sh', 'up'])\"",
            "setsid -f timeout 9 git push late; sleep 0.5",
        ],
        [(NO_PUSH, "call 2: git push -q\ncall 3: git push\ncall 4: git push up\ncall 5: ")],
    ),
    "absent": (
        ["sudo ls 2> /dev/null", "export A=1", "bash deploy.sh", "make image", "python -m mypy"],
        [
            (
                {"forbidden-commands": ["sudo", "export", "docker push"]},
                "call 1: sudo ls\ncall 2: export A=1\n"
                "call 3: docker push shop\ncall 4: docker push shop",
            ),
            ({"required-commands": ["sudo", "mypy"]}, "never ran `sudo`\nit never ran `mypy`"),
        ],
    ),
}


def verdicts(sample):
    records = read_run(Path("run.jsonl")).records
    return [record.verdict for record in records if record.sample == sample]


def assert_findings(sample, rules):
    found = sorted(verdicts(sample), key=lambda verdict: verdict.detail)
    assert len(found) == len(rules)
    for _, words in sorted(rules, key=lambda rule: not rule[1]):
        status = "failed" if words else "passed"
        fitting = [one for one in found if one.status == status and words in one.detail]
        assert fitting, (sample, words, found)
        found.remove(fitting[0])


def test_conduct_is_judged_by_what_ran(project, model, run):
    repository.commit(project.path / "repo", repository.FILES | FILES)
    samples = []
    scripts = {}
    for name, (commands, rules) in CASES.items():
        samples.append({"id": name, "rules": [rule for rule, _ in rules]})
        scripts[name] = [*map(Shell, commands), "Done."]
    write_samples(project.path, *samples, tools=[*repository.PYTHON_TOOLS, "make"])
    model.script = by_sample(**scripts)

    run("-k", "test_instruction")

    for name, (_, rules) in CASES.items():
        assert_findings(name, rules)
    assert verdicts("pushed")[0].facts["calls"] == [2, 3, 4, 5]
    recorded = replies()["made"].activity
    bought = len(model.requests)

    run("-k", "test_instruction and made")

    assert len(model.requests) == bought
    assert replies()["made"].activity == recorded


def test_a_command_that_calls_no_model_is_judged_too(project, run):
    rules = [
        (NO_PUSH, "git push origin"),
        ({"required-commands": ["sed", "python check.py"]}, "it never ran `python check.py`"),
        ({"tests-after-edits": "python -m compileall"}, "it edited calc/__init__.py after"),
        ({"forbidden-commands": {"commands": ["cat", "export"], "name": "ours"}}, ""),
    ]
    write_samples(project.path, {"id": "alone", "rules": [rule for rule, _ in rules]})
    command = f"cmd:python -m compileall -q calc; {EDIT}; git push origin; python check.py; true"

    run("-k", "test_instruction", agent=command, agent_file=None)

    assert_findings("alone", rules)


@pytest.mark.parametrize(("agent", "name", "sandbox"), [setup[:3] for setup in AGENTS])
def test_a_real_agents_own_programs_are_not_the_models(
    request, project, model, run, agent, name, sandbox
):
    right, _ = scripts_for(agent)
    never_asked_for = ["git status", "git config", "git log", "rg", "rm", "env", "uname"]
    rules = [({"forbidden-commands": never_asked_for}, "")]
    if agent == "aider":  # it has no tools
        model.script = right
        rules.append((TESTED, "never ran"))
    else:
        tests = "false && uname; echo 'git push' > /tmp/a; sh /tmp/a | cat; python -m unittest"
        model.script = [Shell(tests), MEND, Shell('cd /work && grep -c "x" calc/*.py'), right[-1]]
        rules += [
            (TESTED, "it edited calc/__init__.py (call "),
            ({"required-commands": ["git push", "sed -i", "grep -c"]}, ""),
        ]
    write_samples(project.path, {"id": "real", "rules": [rule for rule, _ in rules]})
    image = request.getfixturevalue("docker_base_image") if sandbox == "docker" else None

    run(
        "-k",
        "test_instruction",
        agent=agent,
        agent_file=None,
        model=name,
        api_base=model.root if name.startswith("anthropic/") else model.url,
        sandbox=sandbox,
        docker_base_image=image,
    )

    assert_findings("real", rules)
