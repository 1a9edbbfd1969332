import pytest

from pytest_ifevalcode.stats.agreement import Agreement
from tests.graded.test_cife import task
from tests.project import write_lines
from tests.scripted_grader import asked


@pytest.fixture
def measure(ifevalcode, grader):
    flags = ["--grader=openai/grader", f"--grader-api-base={grader.url}"]
    return lambda *arguments: ifevalcode("measure", *arguments, *flags)


@pytest.mark.parametrize(
    ("counts", "kappa"),
    [((20, 5, 10, 15), 0.4), ((9, 0, 1, 0), 0), ((0, 5, 5, 0), -1), ((4, 0, 0, 0), None)],
)
def test_kappa_is_cohens(counts, kappa):
    cells = zip(("yy", "yn", "ny", "nn"), counts, strict=True)
    found = Agreement.of([tuple(cell)] for cell, count in cells for _ in range(count))
    assert found.kappa == pytest.approx(kappa)
    assert found.interval[0] <= found.agreed / found.total <= found.interval[1]


def test_a_teams_labels(team, project, measure, grader):
    rows = team("fine", "Errors=broken", "Errors=not_applicable", "garbled")
    labels = [
        {"logged": True, "Named": "followed"},
        {"logged": "Broken", "named": False},
        {"logged": "n/a"},
        {"logged": True},
    ]
    replies = [
        {"id": row["id"], "reply": row["reply"], "labels": each}
        for row, each in zip(rows, labels, strict=True)
    ]
    write_lines(project.path / "labels.jsonl", replies)
    sound = grader.answer
    grader.answer = lambda request: "Hm." if "garbled" in asked(request) else sound(request)
    status, text = measure("labels.jsonl", "--dataset=samples.jsonl", "--rules=rules.yaml")
    assert status == 3
    assert "graded 3 of 4 replies, and 5 of 6 labels" in text
    assert "Agreement: 80.0% (4 of 5)" in text
    assert "kappa: 0.69" in text  # (4/5 - 9/25) / (1 - 9/25)
    assert text.startswith("sample 2, named: labelled broken, graded followed rule: Names say")
    assert "logged: 100.0% (3 of 3), kappa 1.00" in text
    assert "sample 4 (1): the grader openai/grader: no usable answer" in text

    arguments = "labels.jsonl", "--dataset=samples.jsonl", "--rules=rules.yaml", "--limit=3"
    status, text = measure(*arguments, "--offline")
    assert (status, "3 from the cache, 0 calls" in text) == (0, True)


def test_cifes_judged_files(project, measure):
    rows = [
        task(
            0, "x", constraint_adherence=[True, False], functional_correctness="Partially Correct"
        ),
        task(1, "x", constraint_adherence=[True], other=[True, True]),
    ]
    write_lines(project.path / "judged.jsonl", rows)
    status, text = measure("judged.jsonl")
    assert status == 0
    assert "Agreement: 33.3% (1 of 3)" in text
    assert "line 2: left out" in text
    assert "1 labels for 2 graded rules" in text
    assert "(2 of 3)" in measure("judged.jsonl", "--labels=other")[1]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"labels": {"loged": True}}, "line 1: unknown graded rule 'loged'"),
        ({"labels": {"logged": "perhaps"}}, "line 1: logged: a label is"),
        ({"labels": "yes"}, "line 1: the field 'labels'"),
        ({"labels": {"logged": True}, "id": 9}, "has no sample 9"),
        ({"labels": {"logged": True}, "turn": 2}, "an earlier turn"),
        ({}, "no row"),
    ],
)
def test_bad_labels_are_refused_before_any_call(team, project, measure, grader, fields, words):
    team("fine")
    write_lines(project.path / "labels.jsonl", [{"id": 1, "reply": "x", **fields}])
    status, text = measure("labels.jsonl", "--dataset=samples.jsonl", "--rules=rules.yaml")
    assert (status, grader.requests) == (4, [])
    assert words in text
