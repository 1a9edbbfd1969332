"""Data files, however they were saved, and the choice of samples."""

import gzip
import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_ifevalcode.benchmarks import built_in
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.data import rows
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.samples.loading import load
from tests.project import FIXTURES, row, write_lines

ROWS = [row(1), row(2, english_question="加倍 \u2028 2024-01-02")]
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in ROWS)


def cases(dataset, **settings):
    return load(Settings.of(dataset=str(dataset), **settings), built_in(), RuleCatalog()).cases


def shouted(fields):
    return {name.upper(): value for name, value in fields.items()} | {
        "PROGRAMMING_LANGUAGE": "Python"
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", ("\ufeff\n" + LINES.replace("\n", "\r\n\r\n")).encode()),
        ("a.JSON", json.dumps(ROWS, indent=2).encode()),
        ("a.json", LINES.encode()),
        ("a.jsonl.gz", gzip.compress(LINES.encode())),
        ("a.json", json.dumps([shouted(each) for each in ROWS]).encode()),
        ("a.json", json.dumps([each | {"id": float(each["id"])} for each in ROWS]).encode()),
    ],
    ids=["BOM, CRLF, blank lines", "list", "lines", "gzip", "letter case", "ids as floats"],
)
def test_a_file_as_people_save_it_gives_the_same_cases(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert cases(tmp_path / name) == cases(write_lines(tmp_path / "clean.jsonl", ROWS))


def test_parquet_gives_the_same_cases(tmp_path):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    assert cases(tmp_path / "a.parquet") == cases(write_lines(tmp_path / "clean.jsonl", ROWS))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (json.dumps(row("1")), r"id '1' is already used.*line 1"),
        (json.dumps(row(3, check_instruction=None)), "'check_instruction' is missing"),
        (json.dumps(row(3, programming_language="pyton")), "did you mean 'python'"),
        (json.dumps(row(True)), "'id' must be"),
        (json.dumps(row(3, english_question=5)), "must be text"),
        ('{"id": 3, "id": 4}', "given twice"),
        ('{"id": 3,', "this is not JSON"),
        ("7", "expected an object"),
        ('{"id": ' + "[" * 100_000, "recursion"),
    ],
    ids=range(9),
)
def test_a_bad_row_names_its_line(tmp_path, line, cause):
    (tmp_path / "a.jsonl").write_text(LINES + "\n" + line, encoding="utf-8")
    with pytest.raises(InputError, match=rf"a\.jsonl, line 4.*{cause}"):
        cases(tmp_path / "a.jsonl")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", b"\n", "holds no samples"),
        ("a.jsonl", LINES.encode("utf-16"), "not UTF-8"),
        ("a.jsonl", b'{"colour": 1}', "no known kind"),
        ("a.parquet", b"text", "not a readable Parquet file"),
        ("a.jsonl.gz", b"text", "Not a gzipped file"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        cases(tmp_path / name)


def test_a_row_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROW_CHARACTERS", 100)
    with pytest.raises(InputError, match=r"line 1: .*512 MB"):
        cases(write_lines(tmp_path / "a.jsonl", ROWS))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from(["a.jsonl", "a.yaml", "a.toml"]),
    st.text("[]{}:,\"'=-&*!|>#\n\\ id1\x00\ufeff", max_size=40),
)
def test_any_text_is_read_or_refused(tmp_path_factory, name, text):
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=name):  # none can be a whole sample
        cases(path)


def test_samples_are_chosen_as_in_inspect():
    def ids(**settings):
        return [case.id for case in cases("starter", **settings)]

    firsts = cases("starter", samples_per_language=2, languages=("java", "php"))
    assert sorted(case.language for case in firsts) == ["java", "java", "php", "php"]
    assert ids(limit=3) == ids()[:3]
    assert ids(shuffle=0) == ids(shuffle=0) != ids()
    assert ids(shuffle=0, limit=5) == ids(shuffle=0)[:5]
    assert sorted(ids(shuffle=1)) == sorted(ids())


def test_results_and_replayed_replies_may_share_the_samples_folder(tmp_path):
    samples = write_lines(tmp_path / "a.jsonl", ROWS)
    shutil.copy(FIXTURES / "formats/results-1.jsonl", tmp_path / "monday.jsonl")
    assert cases(tmp_path, model=f"replay:{samples}") == cases(samples)
    replies = write_lines(tmp_path / "replies.jsonl", [{"id": 1, "reply": "No."}])
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(json.dumps(row(3)).encode()))
    assert [case.id for case in cases(tmp_path, model=f"replay:{replies}")] == ["1", "2", "3"]


@pytest.mark.parametrize("kind", ["ifevalcode", "own"])
@pytest.mark.parametrize("field", ["reply", "response", "english_response"])
def test_replies_may_be_written_plainly(kind, field):
    (benchmark,) = [each for each in built_in() if each.name == kind]
    written = rows.make_row({"id": 7, field: "No.", "epoch": 2}, "")
    (saved,) = benchmark.saved_replies(written, Settings.of().samples)
    assert (saved.sample, saved.reply.text, saved.turn, saved.epoch) == ("7", "No.", 1, 2)
