from tests.project import RIGHT, WRONG, read_lines, row, said, write_lines

COIN = "def check_correctness():\n    import os\n    assert os.urandom(1)[0] % 2\n"


def test_each_kind_of_flaw_is_listed_and_can_be_excluded(project, ifevalcode):
    flawed = {
        "empty": ({"check_correctness": ""}, "the check is malformed"),
        "syntax": ({"check_instruction": "def check_instruction(r:"}, "the check is malformed"),
        "library": (
            {"check_instruction": "import absent\ndef check_instruction(r): assert r"},
            "the check is malformed",
        ),
        "reference": ({"reference": WRONG}, "the reference fails"),
        "vacuous": (
            {"check_correctness": "def check_correctness(): pass"},
            "an empty answer passes",
        ),
        "silent": ({"check_instruction": "def check_instruction(r): pass"}, "the check is flawed"),
        "blind": (
            {"check_instruction": "def check_instruction(r): assert 1"},
            "the check is flawed",
        ),
    }
    rows = [row(id, **{"reference": RIGHT} | fields) for id, (fields, _) in flawed.items()]
    write_lines(project.path / "samples.jsonl", [*rows, row("sound", reference=RIGHT), row("bare")])
    status, text = ifevalcode("audit", "samples.jsonl", "--save=flawed.jsonl")
    assert status == 1
    assert "7 of 9 samples flawed" in text
    assert "not shown to be solvable: 1 sample" in text
    found = {line["sample"]: line["flaw"] for line in read_lines("flawed.jsonl")}
    assert found == {id: flaw for id, (_, flaw) in flawed.items()}

    result = project.run(exclude="flawed.jsonl")
    result.assert_outcomes(passed=4)
    assert "Excluded: 7 samples" in said(result)


def test_a_verdict_that_varies_is_found(project, ifevalcode):
    # Even with only two runs of each, all 24 would agree once in 16 million audits.
    rows = [row(n, check_correctness=COIN) for n in range(24)]
    write_lines(project.path / "samples.jsonl", rows)
    assert "the verdict varies between runs" in ifevalcode("audit", "samples.jsonl")[1]


def test_sound_samples_are_status_0(ifevalcode):
    status, text = ifevalcode("audit", "starter", "--languages=shell", "--limit=2")
    assert (status, text) == (0, "0 of 2 samples flawed.")


def test_a_fault_of_ours_is_not_blamed_on_the_samples(project, ifevalcode):
    project.samples(RIGHT)
    assert ifevalcode("audit", "samples.jsonl", "--memory=1", "--save=flawed.jsonl")[0] == 3
    assert not (project.path / "flawed.jsonl").exists()


def test_a_reference_that_breaks_the_samples_own_rule_is_listed(project, ifevalcode):
    sample = {"id": "a", "language": "python", "prompt": "Go.", "rules": ["no-loops"]}
    write_lines(project.path / "samples.jsonl", [sample | {"reference": "while 0: pass"}])
    status, text = ifevalcode("audit", "samples.jsonl")
    assert (status, "python-a (no-loops): the reference fails" in text) == (1, True)


def test_a_crash_or_a_bad_option_is_not_taken_for_a_finding(project, ifevalcode):
    project.write("crashing.py", "1 / 0")
    assert ifevalcode("audit", "starter", "--plugin=crashing")[0] == 3
    assert ifevalcode("audit", "starter", "--workers=-1")[0] == 4


def test_a_sample_that_only_a_rule_file_checks_is_audited(project, ifevalcode):
    sample = {"language": "python", "prompt": "Go."}
    references = {"a": "while 0: pass", "b": "x = 1"}
    rows = [sample | {"id": id, "reference": code} for id, code in references.items()]
    write_lines(project.path / "samples.jsonl", rows)
    project.write("rules.yaml", "- no-loops")
    status, text = ifevalcode("audit", "samples.jsonl", "--rules=rules.yaml")
    assert status == 1
    assert "python-a (no-loops): the reference fails" in text and "1 of 2 samples" in text


def test_rows_that_cannot_be_read_are_listed_and_can_be_excluded(project, ifevalcode):
    rows = [row(1, programming_language="cobol"), row(2), row(3, entry_point=None), row(None)]
    write_lines(project.path / "samples.jsonl", rows)
    status, text = ifevalcode("audit", "samples.jsonl", "--save=flawed.jsonl")
    assert status == 1
    assert "python-3 (row): it cannot be read: samples.jsonl, line 3" in text
    assert "3 of 4 samples flawed" in text
    assert [line["sample"] for line in read_lines("flawed.jsonl")] == ["1", "3", "row-4"]
    write_lines(project.path / "replies.jsonl", [row(2)])
    project.run(exclude="flawed.jsonl", model="replay:replies.jsonl").assert_outcomes(passed=2)
