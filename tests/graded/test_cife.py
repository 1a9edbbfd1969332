import json

import pytest

from pytest_ifevalcode.benchmarks import built_in, cife
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import FatalFault, InputError
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.runs.file import read_run
from pytest_ifevalcode.samples.loading import load
from pytest_ifevalcode.samples.scoring import scorer
from pytest_ifevalcode.stats.metrics import measure
from tests.project import read_lines, said, write_lines
from tests.scripted_grader import asked


def task(id, response, difficulty="easy", **fields):
    return {
        "id": id,
        "instruction": f"Task {id}.",
        "constraints": [
            {"type": "Error Handling", "constraint": "Errors are raised."},
            {"type": "Code Structure", "constraint": "Names are short."},
        ],
        "source_dataset": "someone/Some-Set",
        "instruction_difficulty": difficulty,
        "response": response,
        **fields,
    }


def loaded(dataset):
    return load(Settings.of(dataset=str(dataset)), built_in(), RuleCatalog())


def percentages(path):
    metrics = measure(read_run(path), scorer(cife.Cife()))
    return {name: round(100 * metric.value, 1) for name, metric in metrics.items()}


def test_scores_and_their_breakdowns(project, grader):
    rows = [task(0, "x"), task(1, "The=broken"), task(2, "Errors=broken", "hard"), task(3, "")]
    write_lines(project.path / "samples.jsonl", rows)
    result = project.run_here(save="run.jsonl", **grader.options)
    assert "grader's opinion" in said(result)
    assert len(grader.requests) == 3
    found = percentages(project.path / "run.jsonl")
    expected = {
        "csr": 50,
        "ssr": 62.5,
        "c2a": 25,
        "correctness": 50,
        "constraints_by_type:error-handling": 50,
        "constraints_by_type:code-structure": 75,
        "ssr_by_difficulty:hard": 50,
        "csr_by_difficulty:easy": 66.7,
        "c2a_by_source:some-set": 25,
    }
    assert {name: found[name] for name in expected} == expected

    project.run_here("-k", "not constraint1", save="run.jsonl", **grader.options)
    assert not {"csr", "ssr", "c2a"} & percentages(project.path / "run.jsonl").keys()


def test_an_outage_in_the_authors_file_is_not_a_reply(project, grader):
    write_lines(project.path / "samples.jsonl", [task(0, "x"), task(1, "[Error]")])
    result = project.run_here(**grader.options)
    assert (result.ret, len(grader.requests)) == (3, 1)
    assert "has no reply for sample 1" in said(result)


@pytest.mark.parametrize(
    "fields",
    [
        {"constraints": []},
        {"constraints": "x"},
        {"constraints": [{"type": "a"}]},
        {"instruction": ""},
    ],
)
def test_an_odd_row_is_named(tmp_path, fields):
    path = write_lines(tmp_path / "rows.jsonl", [task(0, ""), task(1, "", **fields)])
    with pytest.raises(InputError, match=r"rows.jsonl, line 2: the field"):
        loaded(path)


def test_the_name_downloads_the_file_once(tmp_path, monkeypatch, file_server):
    monkeypatch.setattr(cife, "ADDRESS", f"{file_server}/rows.jsonl")
    served = write_lines(tmp_path / "rows.jsonl", [{"error": "blocked"}])
    with pytest.raises(FatalFault, match="copy of the file"):
        loaded("cife")
    write_lines(served, [task(0, ""), task(1, "")])
    assert len(loaded("cife").cases) == 2
    served.unlink()
    assert len(loaded("CIFE").cases) == 2


def test_the_published_rows(shared_data):
    cases = loaded(shared_data / "cife/benchmark_data.jsonl").cases
    kinds = [check.kind for case in cases for check in case.checks]
    assert (len(cases), kinds.count("instruction"), kinds.count("correctness")) == (
        1000,
        7084,
        1000,
    )


def test_the_authors_verdicts_give_the_authors_scores(shared_data, project, grader):
    path = shared_data / "cife/judged.jsonl"
    rows = read_lines(path)

    def as_labelled(rule, prompt):
        (row,) = (each for each in rows if each["quoted"] in prompt)
        texts = (each["constraint"].strip() for each in row["constraints"])
        labels = dict(zip(texts, row["expected_adherence"], strict=True))
        labels[cife.CORRECT] = row["expected_correctness"] == "Completely Correct"
        return "followed" if labels[rule] else "broken"

    for row in rows:
        row["quoted"] = "\n> ".join(row["instruction"].strip().splitlines()) + "\n\n# Answer"
    grader.decide = as_labelled
    for _ in range(2):
        project.run_here(
            "-q", dataset=path, model=f"replay:{path}", save="run.jsonl", **grader.options
        )
        found = percentages(project.path / "run.jsonl")
        assert (found["csr"], found["ssr"], found["c2a"]) == (40.4, 85.8, 29.8)
        assert len(grader.requests) == 94
    sent = json.dumps([*map(asked, grader.requests)])
    assert "expected_adherence" not in sent and "expected_correctness" not in sent
