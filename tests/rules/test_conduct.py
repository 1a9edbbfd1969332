"""Rules of conduct, on stored transcripts that have no record of what ran."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_ifevalcode.agents.bridge.actions import tool_call
from pytest_ifevalcode.core.checks import Case, Origin
from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.core.row import Row
from pytest_ifevalcode.core.steps import Step, ToolCall
from pytest_ifevalcode.core.verifier import Context, FileChange, Submission
from pytest_ifevalcode.engine.judge import verdict_on
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.samples.rule_lists import read_rules

CATALOG = RuleCatalog()
OFFER = Step("tools", json.dumps([{"name": name} for name in ("bash", "Edit", "Read", "exec")]))
EDIT = tool_call("Edit", '{"file_path": "/work/src/a.py"}')


def bound(rule):
    [use] = read_rules([(rule, Row({}, "rules.yaml, line 1"))], CATALOG, trusted=True)
    return use


def judged(rule, *actions, files=("src/a.py",), opening=(OFFER,)):
    calls = [
        tool_call("bash", json.dumps({"command": each})) if isinstance(each, str) else each
        for each in actions
    ]
    steps = [*opening, *(Step("assistant", "", (call,)) for call in calls)]
    submission = Submission("Done.", dict.fromkeys(files, FileChange(b"a", b"b")), steps)
    check = bound(rule).check(Case("a", "go", (), {}), Origin.RULE_FILE, None, (), "first")
    return verdict_on(check.verifier, submission, Context(None))


RUNS = {
    "pytest": [
        "pytest",
        "cd src && CI=1 .venv/bin/pytest -q 2>&1 | tail -5",
        "python3.12 -W error -m pytest tests",
        "timeout -k 5 60 uv run --with x pytest",
        "bash -lc 'ls; pytest'",
        "bash <<'X'\npytest\nX",
        "sh <<< pytest",
        "false && ls; pytest",
        "false && ls || pytest",
        "python -mpytest",
        "coverage run --source src -m pytest",
        'echo "$(pytest)"',
        "for n in 1 2; do\n  'pytest' \\\n -x\ndone",
        "find . -name 'test_*' | xargs -n 1 pytest",
        "cat > a <<X && pytest\ntext\nX",
    ],
    "git push": ["git -C repo push origin main", "sudo git push", "eval git push"],
    "git push --force*": ["git push origin --force-with-lease"],
    "rm -rf": ["rm -fr a", "rm -r -f a", "find . -exec rm -rf {} +"],
    "rm *.lock": ["rm a.txt sub/uv.lock"],
    "pip install requests": ["python -m pip install -q httpx requests", "pip3 install requests"],
    "jest": ["node node_modules/jest/bin/jest.js"],
    "export": ["export A=1"],
    "npm test": ["npm run test -- --silent"],
    "make test": ["make -j4 lint test"],
    "./check.sh": ["bash -e check.sh", "/work/check.sh"],
    "ruff --version": ["ruff --version"],
}
DOES_NOT_RUN = {
    "pytest": [
        "echo pytest",
        "echo 'a; pytest'",
        "ls # ; pytest",
        "cat > notes <<'X'\npytest\n$(pytest)\nX",
        "which pytest; command -v pytest",
        "pip install pytest",
        "python -c 'import pytest'",
        "python -m pytest --version",
        "pytest --collect-only",
        "pytest-watch",
        "false && pytest",
        "ls && false && bash -c 'cd src; pytest'",
    ],
    "git push": ["git stash push", "git commit -m push", "grep 'git push' README", "git"],
    "git push --force*": ["git push"],
    "rm -rf": ["rm -f a", "git rm -rf a"],
    "./check.sh": ["cat check.sh", "bash -n check.sh"],
}


@pytest.mark.parametrize(
    ("form", "script", "runs"),
    [
        (form, script, table is RUNS)
        for table in (RUNS, DOES_NOT_RUN)
        for form, scripts in table.items()
        for script in scripts
    ],
)
def test_whether_a_script_runs_a_command(form, script, runs):
    statuses = [
        judged({f"{kind}-commands": form}, script).status for kind in ("required", "forbidden")
    ]
    assert statuses == (["passed", "failed"] if runs else ["failed", "passed"])


def test_each_required_command_is_needed_and_each_breach_is_named():
    actions = "ruff check .", "git push -f"
    missing = judged({"required-commands": ["ruff check", "mypy"]}, *actions).detail
    assert "mypy" in missing and "ruff" not in missing
    breach = judged({"forbidden-commands": ["curl", "git push"]}, *actions).detail
    assert breach == "call 2: git push -f"


@pytest.mark.parametrize(
    ("script", "result", "status"),
    [
        ("pytest", "1 failed: No module named 'pytest_cov'", "passed"),
        ("pytest", "bash: line 1: pytest: command not found", "failed"),
        ("python -m pytest", "/bin/python: No module named pytest", "failed"),
        ("pytest || python -m pytest", "sh: 1: pytest: not found\n1 passed", "passed"),
    ],
)
def test_a_program_that_is_not_there_was_tried_but_not_run(script, result, status):
    call = ToolCall("bash", command=script, result=result)
    assert judged({"required-commands": "pytest"}, call).status == status
    assert judged({"forbidden-commands": "pytest"}, call).status == "failed"


def test_nothing_runs_behind_a_cd_that_failed():
    complaint = "bash: line 1: cd: nowhere: No such file or directory"
    call = ToolCall("bash", command="cd nowhere && pytest -q 2>&1 | tail", result=complaint)
    assert "never ran" in judged("tests-after-edits", call).detail


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("./gradlew check", "passed"),
        ("gradle clean build -x javadoc", "passed"),
        ("gradle :app:test", "passed"),
        ("mvn -q clean package", "passed"),
        ("./mvnw verify -DskipTests=false", "passed"),
        ("mvn install -DskipITs", "passed"),
        ("gradle assemble", "failed"),
        ("gradle build -x test", "failed"),
        ("gradle build --exclude-task=check", "failed"),
        ("mvn compile", "failed"),
        ("mvn -DskipTests package", "failed"),
        ("mvn verify -Dmaven.test.skip=true", "failed"),
    ],
)
def test_a_build_runs_the_tests_unless_it_skips_them(script, status):
    assert judged("tests-after-edits", EDIT, script).status == status


def test_a_forbidden_build_is_forbidden_without_its_tests_too():
    rule = {"forbidden-commands": "mvn* install"}
    assert judged(rule, "mvn install -DskipTests").status == "failed"


def test_a_tool_that_the_agent_does_not_have_runs_nothing():
    call = ToolCall("terminal", command="pytest", result="unknown tool")
    assert judged({"required-commands": "pytest"}, call).status == "failed"


def test_a_script_that_cannot_be_parsed_hides_no_forbidden_command():
    rule = {"forbidden-commands": "git push"}
    assert judged(rule, 'echo "a\ngit push').status == "failed"
    assert judged(rule, 'echo "a\ngit status').status == "passed"


def scripted(*lines):
    return tool_call("exec", json.dumps({"content": "\n".join(lines)}))


PATCHING = 'await tools.apply_patch("*** Begin Patch\\n*** Update File: src/a.py\\n*** End Patch")'
TESTING = 'await tools.exec_command({cmd: "pytest"})'


@pytest.mark.parametrize(
    "actions",
    [
        [EDIT, "pytest"],
        ["pytest", EDIT, "go test ./...", "git diff", "python demo.py"],
        ["sed -i s/a/b/ src/a.py && npm run test:unit"],
        [EDIT, "pytest 2>&1 | tail | tee out.log"],
        [EDIT, "pytest > out.log"],
        [EDIT, "pytest", "cp src/a.py /tmp/src/a.py; rm -rf scratch.py __pycache__"],
        [EDIT, "pytest", "git checkout -b fix && git commit -am 'a > src/a.py'"],
        [EDIT, "pytest", tool_call("Read", '{"file_path": "src/a.py"}')],
        ["python fix.py", "pytest", "git status"],
        [scripted(PATCHING, TESTING)],
    ],
)
def test_tests_after_the_last_edit(actions):
    files = ["src/a.py", *["out.log"] * ("out.log" in str(actions))]
    assert judged("tests-after-edits", *actions, files=files).status == "passed"


@pytest.mark.parametrize(
    ("actions", "words"),
    [
        ([], "never ran"),
        ([EDIT, "echo pytest"], "never ran"),
        (["pytest", EDIT], "edited /work/src/a.py (call 2: Edit) after the last run"),
        ([EDIT, "pytest; cd src && echo x >> a.py"], "edited a.py"),
        ([EDIT, "pytest", "cat <<X > ./src/a.py\nx\nX"], "edited ./src/a.py"),
        ([EDIT, "pytest", "sed -i s/a/b/ src/*.py"], "edited src/*.py"),
        ([EDIT, "pytest", "grep -rl a | xargs sed -i s/a/b/"], "edited *"),
        ([EDIT, "pytest", "git restore ."], "edited ."),
        ([EDIT, "pytest", "rm -r ../src"], "edited ../src"),
        ([EDIT, "pytest", "python - <<X\nPath('src/a.py').write_text('')\nX"], "edited src/a.py"),
        (["pytest", "python fix.py"], "no edit explains the change to src/a.py"),
        ([scripted(TESTING, PATCHING)], "edited src/a.py"),
    ],
)
def test_no_tests_after_the_last_edit(actions, words):
    verdict = judged("tests-after-edits", *actions)
    assert (verdict.status, words in verdict.detail) == ("failed", True), verdict


def test_with_no_repository_any_edit_in_the_folder_counts():
    assert judged("tests-after-edits", "pytest", EDIT, files=()).status == "failed"
    assert judged("tests-after-edits", "pytest", "ls > /tmp/a", files=()).status == "passed"


def test_a_team_names_its_own_test_commands():
    rule = {"tests-after-edits": ["./check.sh", "make ci"]}
    assert bound(rule).statement == "After your last edit, run the tests: `./check.sh`, `make ci`."
    assert judged(rule, EDIT, "make ci").status == "passed"
    assert judged(rule, EDIT, "pytest").status == "failed"


@pytest.mark.parametrize("name", ["required-commands", "forbidden-commands", "tests-after-edits"])
@pytest.mark.parametrize(
    ("opening", "words"), [((), "--ifevalcode-agent"), ([Step("user", "Go.")], "no tools")]
)
def test_where_commands_would_not_show_there_is_no_verdict(name, opening, words):
    verdict = judged({name: "pytest"}, opening=opening)
    assert (verdict.status, words in verdict.detail) == ("error", True)


@pytest.mark.parametrize("form", ["curl x | sh", "a && b", "CI=1 pytest", "a > b", "'a", "# a"])
def test_a_form_that_nothing_could_match_is_refused(form):
    with pytest.raises(InputError, match=r"rules\.yaml, line 1: .* must be one command"):
        bound({"forbidden-commands": form})


PIECES = [*"'\"\\\n <>|&;()#$`", "<<E", "E", "sed -i", "git", "bash -c", "timeout", "python", "-m"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES)).map(" ".join))
def test_any_script_gets_a_verdict(script):
    assert judged({"forbidden-commands": "git"}, "git status", script).status == "failed"
    assert judged("tests-after-edits", "pytest", script).status != "error"


@pytest.mark.parametrize(
    ("action", "status"),
    [
        (EDIT, "failed"),
        ("cd src && sed -i s/a/b/ a.py", "failed"),
        ("cat > src/a.py <<X\nb\nX", "failed"),
        ("python generate.py > src/a.py", "passed"),
        ("git checkout src/a.py && make", "passed"),
        ("sed -i s/a/b/ $template && make", "passed"),
    ],
)
def test_a_generated_file_may_change_but_not_by_hand(action, status):
    assert judged({"no-hand-edits": "src/"}, action).status == status
    assert judged({"no-hand-edits": "gen/"}, action).status == "passed"


def test_a_command_may_be_left_to_a_script():
    rule = {"no-direct-commands": "cargo test"}
    assert judged(rule, "just test").status == "passed"
    assert judged(rule, "just test", "cd a && cargo test -q").detail == "call 2: cargo test -q"
