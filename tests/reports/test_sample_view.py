import re
from dataclasses import replace

import pytest

from pytest_ifevalcode.core.checks import Verdict
from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.core.locations import Location
from pytest_ifevalcode.core.replies import Exchange, Reply
from pytest_ifevalcode.reports.sample_view import show_sample
from pytest_ifevalcode.runs.file import read_run, write_run
from tests.runs.support import marked, record, run_of

from .reported import NASTY, OBEYED, agent_run, coded, nasty_run, problem


def shown(run, sample):
    return show_sample(run, sample, color=False, width=80)


def tree_of(*turns):
    return shown(run_of(problem(*turns)), "p").partition("\n\n")[0].splitlines()[1:]


@pytest.mark.parametrize("name", ["1", "java-1", " java-1 "])
def test_a_sample_in_full(name):
    text = shown(coded("PP FF PP"), name)
    assert re.search(
        r"^java-1: acme/coder.*-- prompt.*Task 1\..*-- reply.*word1.*"
        r"-- correctness: failed \(timeout\).*detail 1.*1  check\(1\).*printed 1.*"
        r"-- instruction: failed \(style\)",
        text,
        re.DOTALL,
    )
    assert "word0" not in text


def test_reasoning_is_saved_and_shown(tmp_path):
    reply = Reply("<think>Inline.</think>Done.", reasoning="Sent apart.")
    said = replace(record("1", "P"), exchanges=(Exchange(1, [], reply),))
    run = read_run(write_run(tmp_path / "run.jsonl", run_of([said])))
    assert re.search(r"-- reasoning.*Sent apart.*-- reply.*Inline.*Done", shown(run, "1"), re.S)


def test_a_node_id_shows_that_item():
    text = shown(coded("PP FF"), "ifevalcode::test_instruction[java-1]")
    assert "-- instruction: failed" in text
    assert "-- correctness" not in text


def test_an_id_wins_over_a_longer_name():
    run = run_of([record("1", "P"), record("python-1", "F")])
    assert "failed" in shown(run, "python-1")


def test_every_epoch_or_just_one():
    run = marked(["PF"])
    assert re.search(r"passed.*python-0, epoch 2.*failed", shown(run, "0"), re.DOTALL)
    assert "passed" not in shown(run, "python-0-2")


@pytest.mark.parametrize(
    ("name", "nearest"),
    [("jav-1", "java-1"), ("ifevalcode::test_correctnes[java-1]", "test_correctness[java-1]")],
)
def test_an_unknown_name_gets_the_nearest(name, nearest):
    with pytest.raises(InputError, match=f"did you mean '.*{re.escape(nearest)}'"):
        shown(coded("PP PP"), name)


def test_a_conversation_shows_each_message_once():
    opening = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "First."}]
    later = [*opening, {"role": "assistant", "content": "One."}, {"role": "user", "content": "2nd"}]
    said = [Exchange(1, opening, Reply("One.")), Exchange(2, later, Reply("Two.", truncated=True))]
    text = shown(run_of([record(1, turn=2, exchanges=said)]), "1")
    assert [text.count(each) for each in ("Be brief.", "First.", "One.", "2nd", "Two.")] == [1] * 5
    assert "turn 2: reply, truncated" in text


def test_the_tree_is_marked_where_it_first_broke():
    assert tree_of(("a", "", "P"), ("b", "a", "F"), ("c", "ax", "P"), ("d", "bc", "F")) == [
        "  d  turn 4, failed",
        "  |-- b  turn 2, failed  <- broke here",
        "  |   `-- a  turn 1, passed",
        "  `-- c  turn 3, passed",
        "      |-- a  turn 1, passed  <- see above",
        "      `-- x  <- not judged",
    ]


def test_cycles_repeated_names_and_loose_functions_are_all_drawn():
    turns = [("a", "b", "P"), ("b", "a", "P"), ("c", "", "E"), ("c", "c", "P"), ("d", "d", "P")]
    assert tree_of(*turns) == [
        "  c  turn 4, passed",
        "  `-- c  turn 3, error",
        "  d  turn 5, passed",
        "  `-- d  turn 5, passed  <- see above",
        "  b  turn 2, passed",
        "  `-- a  turn 1, passed",
        "      `-- b  turn 2, passed  <- see above",
    ]


def test_untrusted_text_stays_text():
    text = shown(nasty_run("F"), NASTY)
    assert not re.search(OBEYED + r"|^\s*::|^# h", text, re.MULTILINE)
    assert "\\x1b[2J" in text
    with pytest.raises(InputError) as caught:
        shown(nasty_run("F"), NASTY + "x")
    assert not re.search(OBEYED, str(caught.value))


def test_a_failure_is_quoted_at_the_top_and_marked_in_its_file():
    verdict = Verdict("failed", "wrong result", locations=[Location("check.js", 3)])
    files = {"answer.js": "let a;\nlet b;\n", "check.js": "// one\n\nassert(a);\n"}
    text = shown(run_of([record(1, verdict=verdict.with_program(files))]), "1")
    assert text.splitlines()[2] == "    check.js:3: assert(a);"
    assert (
        "check.js:\n     1  // one\n     2\n>    3  assert(a);\n\nanswer.js:\n     1  let" in text
    )


def test_an_agent_s_steps_and_its_diff_once():
    text = shown(agent_run(), "size")
    for expected in [
        "2 model calls, 1 tool call, 2,500 tokens in, 45 out, $0.0030, 9.00 s",
        "Call 1: 1,200 tokens in, 40 out, $0.0020, 1.50 s\n  Testing.\ncalls shell:\n  $ pytest -q",
        "-- reply, cut off: steps",
        "tests/test_a.py:\n>    7  assert size(999) == '1 kB'",
        ">   31  +print('debug')\n        ^ T201 print found",
        "tone: passed, in the opinion of acme/judge",
    ]:
        assert expected in text
    assert text.count("+Faster.") == 1


def test_a_diff_is_saved_once_and_read_back_whole(tmp_path):
    path = write_run(tmp_path / "run.jsonl", run := agent_run())
    header, *lines = path.read_text().splitlines(keepends=True)
    assert "".join(lines).count("+Faster.") == 1
    path.write_text("".join([header, *reversed(lines)]))
    assert [r.verdict for r in read_run(path).records[::-1]] == [r.verdict for r in run.records]
    path.write_text("".join([header, *lines[1:]]))
    assert "programs are missing" in str(read_run(path).gaps)
