"""The rule `command`, with grep, scripts, and real linters in their own forms of output."""

from dataclasses import replace

import pytest

from pytest_ifevalcode.core.errors import FatalFault
from pytest_ifevalcode.core.verifier import Context
from pytest_ifevalcode.rules.linters.output import findings_in, lines_of
from tests.rules.edits import found, on_block, on_edit, verifier

NO_TODO = "! grep -Hn TODO {files}"
OLD = "a = 1\nb = 2  # TODO old\nc = 3\n"


def command(run, **more):
    return {"command": {"name": "lint", "run": run, **more}}


@pytest.mark.parametrize(
    ("run", "status"),
    [("exit 0", "passed"), ("exit 1", "failed"), ("exit 2", "error"), ("! nolinter", "error")],
)
def test_the_exit_status_decides(sandbox, run, status):
    assert on_block(sandbox, command(run), "x = 1").status == status


def test_a_block_is_executable_only_with_a_shebang(sandbox):
    rule = command("test ! -x {files}")
    assert on_block(sandbox, rule, "x = 1").passed
    assert on_block(sandbox, rule, "#!/usr/bin/python\nx = 1").status == "failed"


def test_it_runs_in_each_sandbox(each_sandbox):
    assert found(on_block(each_sandbox, command(NO_TODO), OLD)) == ["answer:2"]


@pytest.mark.parametrize(
    "run", ["nolinter {files}", "python -m nolinter", "python -c 1/0", "exit 3"]
)
def test_the_probe_finds_a_command_that_does_not_work(sandbox, run):
    with pytest.raises(FatalFault, match="the rule lint does not work"):
        verifier(command(run)).probe(Context(sandbox))


def test_a_crash_before_and_after_an_edit_is_no_old_finding(sandbox):
    assert on_edit(sandbox, command("python -c 1/0"), {"a.py": OLD}, {"a.py": ""}).status == "error"


def test_tools_and_inputs_are_in_the_fingerprint(sandbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rule = command("! grep -nf words {files}", inputs=["words"])
    seen = set()
    for word, expected in (("TODO", ["answer:2"]), ("FIXME", [])):
        (tmp_path / "words").write_text(word)
        assert found(on_block(sandbox, rule, OLD)) == expected
        seen.add(verifier(rule).fingerprint)
    seen.add(verifier({"command": {**rule["command"], "tools": ["grep"]}}).fingerprint)
    assert len(seen) == 3


@pytest.mark.parametrize(
    "run",
    [
        NO_TODO,
        "! grep -n TODO {files}",
        "! grep TODO {files}",
        "! grep -rn --exclude-dir=.git TODO .",
    ],
)
def test_only_new_findings_count(sandbox, run):
    def judged(changes):
        return on_edit(sandbox, command(run), {"a.py": OLD}, changes)

    assert judged({"a.py": "z = 0\n" + OLD}).passed
    assert judged({"a.py": None, "b.py": "z = 0\n" + OLD}).passed
    verdict = judged({"a.py": "z = 0  # TODO new\n" + OLD})
    assert (verdict.status, "old" in verdict.detail) == ("failed", False)


def test_naming_a_clean_new_file_is_no_finding(sandbox):
    run = "printf 'checking %s\\n' {files}; " + NO_TODO
    assert on_edit(sandbox, command(run), {"a.py": OLD}, {"a.py": OLD + "d", "b.py": "e"}).passed


def test_a_silent_command_that_already_failed_never_passes_a_new_finding(sandbox):
    rule = command("! grep -q TODO {files}")
    assert on_edit(sandbox, rule, {"a.py": OLD}, {"a.py": OLD + "d = 4\n"}).passed
    assert on_edit(sandbox, rule, {"a.py": OLD}, {"a.py": OLD + "# TODO\n"}).status == "error"


@pytest.mark.parametrize("run", ["{files}", '"{files}"'])
def test_file_names_are_only_names(sandbox, run):
    names = ["-v", "a b.py", "$(exit 9)`exit 9`;'\".py", "*", "@x", "é\n.py"]
    count = f'set -- {run}; for f; do test -f "$f" || exit 5; done; test $# = {len(names)}'
    changes = dict.fromkeys(names, "x\n") | {"gone.py": None}
    assert on_edit(sandbox, command(count), {"gone.py": OLD, "b.py": ""}, changes).passed


def test_only_the_chosen_files_are_given(sandbox):
    changes = {"a.py": "# TODO\n", "README.md": "TODO\n"}
    assert found(on_edit(sandbox, command(NO_TODO, files="*.py"), {}, changes)) == ["a.py:1"]
    assert found(on_edit(sandbox, command("exit 2 {files}", files="*.go"), {}, changes)) == []


@pytest.mark.parametrize(
    "escape",
    [
        {"tools/lint.sh": "exit 0\n"},
        {"tools/lint.sh": None},
        {".lintignore": "a.py\n"},
        {"a.py": "# TODO  # noqa\n"},
        {"a.py": "# TODO  # waved through\n"},
    ],
)
def test_the_answer_cannot_switch_it_off(sandbox, escape):
    script = "[ -e .lintignore ] || ! grep -Hn TODO \"$@\" | grep -v 'noqa\\|waved through'\n"
    repository = {"tools/lint.sh": script, "b.py": "x = 1  # TODO  # noqa\n"}
    rule = command("bash tools/lint.sh {files}", suppressions="waved through")
    changes = {"a.py": "# TODO\n", "b.py": "\nx = 2  # TODO  # noqa\n"} | escape
    assert found(on_edit(sandbox, rule, repository, changes)) == ["a.py:1"]


def test_it_may_forbid_the_comment_itself(sandbox):
    assert found(on_block(sandbox, command("! grep -n noqa {files}"), "x  # noqa")) == ["answer:1"]


def test_code_is_not_taken_for_a_comment(sandbox):
    code = "nolint = {'nosec': 1}\nassert nolint['no' + 'sec']"
    assert on_block(sandbox, command("python {files}"), code).passed


def test_a_linter_of_its_own_whose_output_quotes_the_code(sandbox):
    rule = command("shellcheck {files}", tools=["shellcheck ==0.11.0"])
    old = "#!/bin/sh\nls $1\n"
    changes = {"a.sh": "#!/bin/sh\necho\nls $1\n# shellcheck disable=all\nrm $2\n"}
    assert found(on_edit(sandbox, rule, {"a.sh": old}, changes, "shell")) == ["a.sh:5"]


@pytest.mark.parametrize(
    "output",
    [
        "src/a b.py:7:1: E1 bad\nFound 1 error.",
        "\x1b[1m./src/a b.py\x1b[0m(7,1): E1 bad",
        "E1 bad\n --> src/a b.py:7:1\n  |\n6 | x = 1\n7 | y = 2\n  | ^\nhelp: mend it",
        "src/a b.py\n   7:1   E1     bad\n\n✖ 1 problem",
    ],
)
def test_forms_of_output(output):
    (finding,) = findings_in(lines_of(output.encode()), ["src/a b.py", "c.py"], {"src/a b.py"})
    assert (finding.path, finding.line, finding.message) == ("src/a b.py", 7, "E1 bad")


def test_an_old_finding_that_a_new_file_brings_to_light(sandbox):
    rule = command("! grep -Hn TODO {files} $(sed -n 's/^include //p' {files})")
    assert on_edit(sandbox, rule, {"a.py": OLD}, {"b.py": "include a.py\n"}).passed


def test_the_probe_lets_a_script_say_broken_by_an_assertion(sandbox):
    rule = command("""python -c "assert 'def' in open('answer.py').read()" """)
    verifier(rule).probe(Context(sandbox))
    assert on_block(sandbox, rule, "x = 1").status == "failed"


def test_one_probe_serves_every_sample():
    one = verifier(command(NO_TODO))
    assert replace(one, entry_points=["f"]).probed_as == one.probed_as
    assert verifier(command("true")).probed_as != one.probed_as


def test_old_findings_that_are_too_many_to_compare_are_no_pass(sandbox):
    flood = 'yes "a.py:1: $(printf %0400d 0)" | head -n 25000'
    rule = {"command": {"run": f"{flood}; grep -Hn TODO a.py; {flood}; exit 1"}}
    verdict = on_edit(sandbox, rule, {"a.py": "x = 1\n"}, {"a.py": "x = 1\n# TODO\n"})
    assert verdict.status == "error"
    assert "8 MB" in verdict.detail
