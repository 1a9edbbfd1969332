import gzip
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_ifevalcode.cli import main
from pytest_ifevalcode.core.checks import Origin, Verdict
from pytest_ifevalcode.core.errors import FatalFault, InputError
from pytest_ifevalcode.core.replies import Exchange, Reply, Usage
from pytest_ifevalcode.runs.file import read_run, saved_replies, write_run

from .support import exchange, marked, record, run_of

FORMATS = Path(__file__).parents[2] / "fixtures/formats"
SAMPLE = FORMATS / "results-2.jsonl"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def by_item(run):
    return {each.item: each for each in run.records}


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_version_opens_whole(path, version):
    run = read_run(FORMATS / f"results-{version}.jsonl")
    assert run.complete
    assert (run.model["model"], run.epochs, run.usage.calls) == ("acme/coder", 2, 6)
    assert run.statuses == {"passed": 4, "failed": 3, "skipped": 1}
    last = run.records[-1]
    assert (last.variant, last.turn, last.rule, last.epoch) == ("edit", 2, "style_5", 2)
    assert [each["content"] for each in last.exchanges[1].messages] == [
        "Write greet(), which returns 你好.",
        "def greet():\n    return '你好'",
        "Use double quotes.",
    ]
    assert last.exchanges[1].reply.truncated
    assert read_run(write_run(path, run)) == run


def test_the_newest_version_is_written_as_it_is_kept(path):
    run = read_run(SAMPLE)
    assert [each.origin for each in run.records if each.rule] == [Origin.SAMPLE] * 2
    assert write_run(path, run).read_text() == SAMPLE.read_text()


def test_a_version_1_run_with_a_teams_rules_opens_whole(path):
    run = read_run(FORMATS / "results-1-rules.jsonl")
    assert run.complete
    assert all(each.exchanges for each in run.records)
    largest = [each for each in run.records if each.sample == "largest"]
    assert {each.rule: each.origin for each in largest} == {
        None: Origin.BENCHMARK,
        "no-loops": Origin.SAMPLE,
        "max-line-length": Origin.SAMPLE,
        "max-nesting-depth": Origin.RULE_FILE,
    }
    assert largest[0].case_checks == {"correctness": 1, "instruction": 2}
    assert largest[0].case_rules == {Origin.SAMPLE: 2, Origin.RULE_FILE: 1}
    assert read_run(write_run(path, run)) == run


def test_a_version_1_run_gets_the_scores_that_its_release_printed(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert main(["report", str(FORMATS / "results-1-rules.jsonl")]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    # The layout has changed since, so each row's label and figures are looked for.
    expected = " ".join((FORMATS / "results-1-rules.txt").read_text().split())
    rows = re.findall(r"(\S+) ((?:(?:\S+% \S+ \S+|-) )+)", expected)
    assert len(rows) == 9
    for label, figures in rows[3:-1]:
        assert f"{label} {figures}" in printed
    whole, *languages = (re.findall(r"\S+% \S+ \S+", figures) for _, figures in rows[:3])
    assert re.search(
        "overall_accuracy {} .* correctness {} .* instruction {}".format(*whole), printed
    )
    # Only Python has tests, so correctness has no column of its own.
    for (label, _), figures in zip(rows[1:3], languages, strict=True):
        assert f"{label} {figures[0]} {figures[-1]}" in printed
    assert "14 passed, 3 failed, 0 errors, 0 skipped Failed: 2 instruction, 1 wrong" in printed


def test_version_1_checks_differ_where_their_judges_do(path):
    header, *lines = lines_of(FORMATS / "results-1.jsonl")
    hashes = [
        read_run(write_lines(path, [header | {"judge": judge}, *lines])).records[0].check_hash
        for judge in "aab"
    ]
    assert hashes[0] == hashes[1] != hashes[2]


@pytest.mark.parametrize(("written", "read"), [("C#", "csharp"), ("Elixir", "Elixir")])
def test_a_language_needs_no_known_spelling(path, written, read):
    write_run(path, run_of([record(1, language=written)]))
    assert read_run(path).records[0].language == read


def test_a_null_counts_as_absent_and_an_absent_cost_is_unknown(path):
    header, line = lines_of(write_run(path, marked("P")))
    nulls = dict.fromkeys(["variant", "epoch", "facts", "origin", "exchanges"])
    write_lines(path, [header | {"usage": None}, line | nulls])
    assert read_run(path) == marked("P", usage=Usage(cost=None))


def test_every_line_after_the_first_is_a_verdict(path):
    header, *lines = lines_of(write_run(path, marked("PF")))
    assert header["format_version"] == 2
    assert [(x["sample"], x["language"], x["check"], x["status"]) for x in lines] == [
        ("0", "python", "correctness", "passed"),
        ("1", "python", "correctness", "failed"),
    ]
    assert not {"epoch", "turn", "rule"} & lines[0].keys()
    assert [line["epoch"] for line in lines_of(write_run(path, marked(["PF"])))[1:]] == [1, 2]


def test_prompts_and_replies_are_stored_once():
    text = SAMPLE.read_text()
    assert text.count("Write Solution.twice") == text.count("Write greet") == 2  # one an epoch


def test_only_the_first_line_changes_when_a_run_is_repeated(path):
    run = read_run(SAMPLE)
    again = replace(run, seconds=9.0, created="later", usage=Usage(cached=6))
    assert lines_of(write_run(path, again))[1:] == lines_of(SAMPLE)[1:]


def test_different_replies_in_one_conversation_are_both_kept(path):
    run = run_of(
        [
            record(1, exchanges=(exchange(reply="one"),)),
            record(1, check="instruction", exchanges=(exchange(reply="two"),)),
        ]
    )
    assert read_run(write_run(path, run)) == run


texts = st.text(st.sampled_from('a "\\\r\n\0\x1b\x85\u2028\ufeff\udc80é你😀'), max_size=5)
messages = st.fixed_dictionaries({"role": st.sampled_from(["user", "assistant"]), "content": texts})
replies = st.builds(
    Reply,
    texts,
    st.booleans(),
    st.integers(0, 9),
    st.integers(0, 9),
    st.sampled_from([None, 0.0, 0.25]),
    st.sampled_from([(), ("temperature",)]),
)
verdicts = st.builds(
    Verdict,
    st.sampled_from(["passed", "failed", "error", "skipped"]),
    *[texts] * 4,
    st.dictionaries(texts, st.none() | st.integers() | texts, max_size=2),
)


@st.composite
def runs(draw):
    records = []
    for sample in draw(st.lists(texts, max_size=3, unique=True)):
        history, exchanges = [], []
        fields = {"epoch": draw(st.integers(1, 2)), "variant": draw(texts)}
        for turn in range(1, draw(st.integers(1, 3)) + 1):
            sent = [*history[: draw(st.integers(0, 4))], draw(messages)]
            exchanges.append(Exchange(turn, sent, draw(replies)))
            history = [*sent, {"role": "assistant", "content": exchanges[-1].reply.text}]
            kept = tuple(exchanges[: draw(st.integers(0, turn))])
            made = record(sample, turn=turn, exchanges=kept, verdict=draw(verdicts), **fields)
            records.append(replace(made, item=str(len(records))))
    usage = Usage(cost=draw(st.sampled_from([None, 0.0, 1.5])))
    return run_of(records, usage=usage, unfinished=draw(st.lists(texts, max_size=1)))


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(runs(), st.randoms(use_true_random=False))
def test_any_run_reads_back_in_any_order(tmp_path_factory, run, rng):
    path = write_run(tmp_path_factory.mktemp("runs") / "run.jsonl", run)
    assert read_run(path) == run
    lines = lines_of(path)
    rng.shuffle(lines)
    assert by_item(read_run(write_lines(path, lines))) == by_item(run)


def test_editors_and_later_releases_do_no_harm(path):
    lines = [json.dumps({**line, "new": [1]}) for line in lines_of(SAMPLE)]
    path.write_bytes(("\ufeff\r\n" + "\r\n\r\n".join(lines)).encode())
    assert read_run(path) == read_run(SAMPLE)


def test_a_gzipped_file_opens_and_a_misleading_name_is_not_written(tmp_path):
    packed = tmp_path / "run.jsonl.gz"
    packed.write_bytes(gzip.compress(SAMPLE.read_bytes()))
    assert read_run(write_run(packed, read_run(packed))) == read_run(SAMPLE)


def test_a_file_cut_anywhere_after_its_first_line_is_incomplete(path):
    data = SAMPLE.read_bytes()
    ends = [index + 1 for index, byte in enumerate(data[:-1]) if byte == ord("\n")]
    for size in [*ends, *range(ends[0], len(data) - 1, 97)]:
        path.write_bytes(data[:size])
        assert not read_run(path).complete


def test_a_lost_reply_makes_the_run_incomplete(path):
    lines = lines_of(SAMPLE)
    del lines[1]["exchanges"]
    (gap,) = read_run(write_lines(path, lines)).gaps
    assert "replies are missing" in gap


@pytest.mark.parametrize(
    ("line", "change", "cause"),
    [
        (1, {"format_version": 3}, "format version 3 is newer"),
        (1, {"format_version": "1"}, "Expected `int`, got `str`.*format_version"),
        (1, {"selected": 3}, "3 items were selected, but 8"),
        (1, {"selected": None}, "'selected' is missing"),
        (1, {"shard": [1]}, "length.* 2.*shard"),
        (1, {"usage": {"cost": "free"}}, "usage: Expected `float.*cost"),
        (2, {"status": "pased"}, "Invalid .* 'pased'.*status"),
        (2, {"status": "\udc80"}, "surrogates"),
        (2, {"status": None}, "missing required field `status`"),
        (2, {"check": "style"}, "Invalid .* 'style'.*check"),
        (2, {"origin": "team"}, "Invalid .* 'team'.*origin"),
        (2, {"case_rules": {"team": 1}}, "Invalid .* 'team'.*case_rules"),
        (2, {"sample": 17}, "Expected `str`, got `int`.*sample"),
        (2, {"epoch": True}, "Expected `int`, got `bool`.*epoch"),
        (2, {"turn": 0}, ">= 1.*turn"),
        (2, {"case_checks": {"correctness": "1"}}, "Expected `int`, got `str`.*case_checks"),
        (2, {"exchanges": ["text"]}, "Expected `object`.*exchanges"),
        (2, {"exchanges": [{"id": 1, "turn": 1, "messages": []}]}, "exchange 1: .*`reply`"),
        (3, {"epoch": 3}, "the run has only 2"),
        (3, {"item": "ifevalcode::test_correctness[java-17-epoch1]"}, "already at .*line 2"),
        (4, {"format_version": 1}, "a second run"),
    ],
)
def test_a_bad_line_is_named(path, line, change, cause):
    lines = lines_of(SAMPLE)
    lines[line - 1] |= change
    with pytest.raises(InputError, match=f"run.jsonl, line {line}[:,] .*{cause}"):
        read_run(write_lines(path, lines))


def test_damage_in_the_middle_is_not_taken_for_a_cut(path):
    lines = SAMPLE.read_text().splitlines()
    lines[2] = lines[2][:40]
    path.write_text("\n".join(lines))
    with pytest.raises(InputError, match=r"line 3.*not JSON"):
        read_run(path)


def test_a_file_without_its_first_line_is_refused(path):
    with pytest.raises(InputError, match="the first line"):
        read_run(write_lines(path, lines_of(SAMPLE)[1:]))


@pytest.mark.parametrize("text", ["", '{"id": 1}\n', "[]", "notes", None])
def test_other_files_are_not_results(path, text):
    if text is not None:
        path.write_text(text)
    assert saved_replies(path) is None
    with pytest.raises(InputError, match=r"run\.jsonl"):
        read_run(path)


def test_saved_replies_give_each_reply_once():
    found = [(x.sample, x.variant, x.turn, x.epoch) for x in saved_replies(SAMPLE)]
    assert found == [("17", "", 1, 1), ("17", "", 1, 2)] + [
        ("greet", "edit", turn, epoch) for epoch in (1, 2) for turn in (1, 2)
    ]


@pytest.mark.parametrize(
    "run", [marked("PE"), marked("P", selected=2), marked("P", unfinished=["stopped"]), marked("")]
)
@pytest.mark.parametrize("old", [SAMPLE.read_text(), "my notes", '{"format_version": 9}'], ids=len)
def test_an_incomplete_run_goes_beside_what_is_worth_keeping(path, run, old):
    path.write_text(old)
    for _ in range(2):
        assert write_run(path, run) == path.with_name("run.incomplete.jsonl")
    assert path.read_text() == old
    assert read_run(path.with_name("run.incomplete.jsonl")) == run


def test_other_runs_take_the_path(path):
    for run in [marked("E"), marked("PE"), marked("PF"), marked("FF")]:
        assert write_run(path, run) == path
        assert read_run(path) == run


def test_a_failed_write_leaves_the_old_file(path):
    write_run(path, marked("P"))
    with pytest.raises(TypeError):
        write_run(path, run_of([record(1, verdict=Verdict("passed", facts={"a": object()}))]))
    assert read_run(path) == marked("P")
    assert list(path.parent.iterdir()) == [path]


def test_a_path_that_cannot_be_written_is_named(path):
    with pytest.raises(InputError, match="regular file"):
        write_run(path.parent, marked("P"))
    path.touch()
    with pytest.raises(FatalFault, match="cannot save the results"):
        write_run(path / "below.jsonl", marked("P"))
