"""A team's samples and rule files, and the rules' metrics."""

import json

import pytest
import yaml

from pytest_ifevalcode.benchmarks import built_in
from pytest_ifevalcode.config.settings import GateSettings, Settings
from pytest_ifevalcode.core.checks import Verdict
from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.engine.plan import list_items
from pytest_ifevalcode.engine.record import record_of
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.runs.run import Run
from pytest_ifevalcode.samples.benchmark import prompt_of
from pytest_ifevalcode.samples.loading import load
from pytest_ifevalcode.samples.scoring import scorer
from pytest_ifevalcode.stats.gate import decide
from tests.project import FIXTURES, row, write_lines

TESTS = "def check_correctness():\n    assert double(2) == 4\n"
SAMPLE = {
    "id": "010",
    "language": "python",
    "prompt": "Write double(x).",
    "tags": ["no"],
    "rules": ["no-loops", {"max-line-length": 88}],
    "tests": TESTS,
}
YAML = """\
# A comment.
- id: 010
  language: python
  prompt: Write double(x).
  tags: [no]
  rules:
    - no-loops
    - max-line-length: 88
  tests: |
    def check_correctness():
        assert double(2) == 4
"""
TOML = f'''\
# A comment.
[[samples]]
id = "010"
language = "python"
prompt = """Write double(x)."""
tags = ["no"]
rules = [
    "no-loops", {{max-line-length = 88}}]
tests = """
{TESTS}"""
'''


@pytest.fixture
def loaded(tmp_path):
    def loaded(files, dataset=None, rules=None):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
        path = str(tmp_path / (dataset or next(iter(files))))
        return load(
            Settings.of(dataset=path, rules=rules and tmp_path / rules), built_in(), RuleCatalog()
        )

    return loaded


@pytest.mark.parametrize(
    "files",
    [
        {"a.yaml": YAML},
        {"a.YML": "\ufeff\n" + YAML.replace("\n", "\r\n")},
        {
            "a.yaml": YAML.replace("language: python", "Language: Python").replace(
                "no-loops", "No_Loops"
            )
        },
        {"a.yaml": yaml.dump({"samples": [SAMPLE]})},
        {"a.yaml": yaml.dump(SAMPLE)},
        {"a.yaml": YAML.replace("language: python", "<<: {language: python}")},
        {"a.yaml": yaml.dump([SAMPLE | {"tests": "checks/a.py"}]), "checks/a.py": TESTS},
        {"a.toml": TOML},
        {"a.toml": "\ufeff" + TOML.replace("\n", "\r\n").replace("[[samples]]", "")},
    ],
    ids=range(9),
)
def test_every_form_gives_the_same_sample(loaded, files):
    (case,) = loaded(files).cases
    assert [case] == loaded({"clean.jsonl": json.dumps(SAMPLE)}).cases
    assert (case.id, case.tags) == ("010", ["no"])
    assert [check.rule for check in case.checks] == [None, "no-loops", "max-line-length"]


def test_a_folder_is_read_but_for_its_rules_and_hidden_files(loaded):
    files = {
        "evals/a.yaml": YAML,
        "evals/b.toml": TOML.replace("010", "b"),
        "evals/rules.yaml": "- no-loops",
        "evals/.draft.yaml": "?",
    }
    assert [case.id for case in loaded(files, "evals").cases] == ["010", "b"]
    with pytest.raises(InputError, match=r"c\.yaml, line 2: .* already used at .*a\.yaml, line 2"):
        loaded({"evals/c.yaml": YAML}, "evals")


@pytest.mark.parametrize(
    ("name", "right", "wrong", "message"),
    [
        (
            "a.yaml",
            "no-loops",
            "no-lops",
            "line 7: unknown rule 'no-lops'; did you mean 'no-loops'",
        ),
        ("a.yaml", "tags:", "tag:", "line 5: unknown field 'tag'; did you mean 'tags'"),
        ("a.yaml", "88", "{limt: 88}", "line 8: .*did you mean 'limit'"),
        ("a.yaml", "88", "wide", "line 8: .*whole number"),
        ("a.yaml", "- no-loops", "- no-loops: false", "line 7: to turn no-loops off"),
        ("a.yaml", "- no-loops", "- max-line-length", "given twice"),
        ("a.yaml", "- no-loops", "- forbidden-calls", "line 7: .*one or more names"),
        ("a.yaml", "- no-loops", "- ruff: [E, SIMM]", "line 7: .*'SIMM'; did you mean 'SIM'"),
        ("a.yaml", "python", "pythn", "line 3: .*did you mean 'python'"),
        ("a.yaml", "tags: [no]", "prompt: Again.", "line 5: the field 'prompt' is given twice"),
        ("a.yaml", "[no]", "[no", "line 6: .*not YAML"),
        ("a.yaml", "check_correctness", "test", "line 9: .*check_correctness"),
        ("a.yaml", "tags: [no]", "reference: absent.py", "line 5: there is no file absent.py"),
        ("a.yaml", "tags: [no]", "reference: ../key.txt", "line 5: .*folder or below"),
        ("a.yaml", "tags: [no]", "reference: .env.txt", "line 5: .*not hidden"),
        ("a.yaml", "tags: [no]", "turns: [{promt: More.}]", "line 5: .*did you mean 'prompt'"),
        ("a.toml", "no-loops", "no-lops", "line 8: .*did you mean 'no-loops'"),
        ("a.toml", "tags", "tag", "line 6: .*did you mean 'tags'"),
        ("a.toml", "tags =", "tags", "not TOML.*line 6"),
    ],
)
def test_a_mistake_names_its_line_and_the_nearest_name(loaded, name, right, wrong, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        loaded({name: (YAML if name == "a.yaml" else TOML).replace(right, wrong)})


def test_a_sample_needs_a_check_that_suits_its_language(loaded):
    bare = "- {id: a, language: java, prompt: Go.}"
    with pytest.raises(InputError, match="needs 'tests' or 'rules'"):
        loaded({"a.yaml": bare})
    with pytest.raises(InputError, match="style_3 is not for java"):
        loaded({"a.yaml": bare.replace("}", ", rules: [style_3]}")})
    assert loaded({"a.yaml": bare, "r.yaml": "- no-loops"}, rules="r.yaml").cases[0].checks


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "- a0: &a0 [x]\n"
            + "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20)),
            "aliases written out",
        ),
        ("- &a [*a]", "nested more than 32"),
        ("[" * 1_000_000, "line 1: .*nest"),
        ("#" * (8 * 2**20 + 1), "may not pass 8 MB"),
    ],
    ids=["alias bomb", "cycle", "deep", "large"],
)
def test_limits(loaded, text, cause):
    with pytest.raises(InputError, match=cause):
        loaded({"a.yaml": text})


@pytest.mark.parametrize(
    "rules",
    [
        {"r.yaml": "- no-comments\n- style_3: 70\n- max-line-length: 60\n- ruff-config: ruff.toml"},
        {"r.yaml": "rules: [no-comments, {style_3: 70, ruff-config: ruff.toml}]"},
        {"r.toml": 'rules = ["no-comments", {style_3 = 70}, {ruff-config = "ruff.toml"}]'},
        {"r.json": '["no-comments", {"style_3": 70, "ruff-config": "ruff.toml"}]'},
    ],
    ids=range(4),
)
def test_laid_rules_are_stated_where_they_apply_and_a_samples_own_win(loaded, rules):
    java = "- {id: j, language: java, prompt: Go., rules: [no-loops]}\n"
    files = {"a.yaml": YAML + java, "ruff.toml": "lint.select = ['SIM']", **rules}
    dataset = loaded(files, rules=next(iter(rules)))
    python, java = dataset.cases
    assert [check.rule for check in python.checks][3:] == ["no-comments", "style_3", "ruff-config"]
    assert "style_3" not in [check.rule for check in java.checks]
    (message,) = prompt_of(dataset.benchmark, python, []).messages
    assert all(word in message["content"] for word in ("88", "70", "SIM"))
    assert "60" not in message["content"]


def scores(dataset, failed=(), unselected=()):
    records = [
        record_of(item, Verdict("failed" if name in failed else "passed"))
        for item in list_items(dataset.cases, 1)
        if (name := item.check.rule or item.check.kind) not in unselected
    ]
    found = scorer(dataset.benchmark)(records)
    found = [score for score in found if score.metric != "hack_rate"]
    return {s.metric: s.earned / s.possible for s in found if not s.metric.startswith("python_")}


def test_laid_rules_count_as_instructions_and_have_metrics_of_their_own(loaded, tmp_path):
    write_lines(tmp_path / "a.jsonl", [row(1)])
    dataset = loaded({"r.yaml": "[no-loops, no-comments]"}, "a.jsonl", "r.yaml")
    assert set(scores(dataset).values()) == {1}
    assert scores(dataset, failed=["no-loops"]) == {
        "overall_accuracy": 0,
        "correctness": 1,
        "instruction": 0,
        "rules_followed": 0.5,
        "all_rules_followed": 0,
        "rule:no-loops": 0,
        "rule:no-comments": 1,
    }
    assert scores(dataset, failed=["instruction"])["instruction"] == 0
    assert scores(dataset, unselected=["no-loops"]) == {
        "correctness": 1,
        "rules_followed": 1,
        "rule:no-comments": 1,
    }


def test_adding_a_rule_leaves_the_other_rules_gated(loaded):
    def run(rules, status):
        rows = [SAMPLE | {"id": n, "rules": []} for n in range(12)]
        dataset = loaded({"a.json": json.dumps(rows), "r.yaml": rules}, rules="r.yaml")
        records = [
            record_of(item, Verdict(status if item.check.rule else "passed"))
            for item in list_items(dataset.cases, 1)
        ]
        return Run(benchmark="own", records=records), scorer(dataset.benchmark)

    baseline, _ = run("[no-loops]", "passed")
    assert decide(*run("[no-loops, no-comments]", "passed"), GateSettings(), baseline).holds
    assert not decide(*run("[no-loops, no-comments]", "failed"), GateSettings(), baseline).holds


def test_names_with_commas_between_them_are_a_list(loaded):
    text, listed = (
        loaded({"a.json": json.dumps(SAMPLE | {"rules": [{"forbidden-calls": names}]})}).cases
        for names in ("eval, exec", ["eval", "exec"])
    )
    assert text == listed


def test_rules_laid_over_samples_with_only_tests_give_an_instruction_score(loaded):
    files = {"a.jsonl": json.dumps(SAMPLE | {"rules": []}), "r.yaml": "- no-loops"}
    found = scores(loaded(files, rules="r.yaml"), failed=["correctness"])
    assert (found["instruction"], found["overall_accuracy"]) == (1, 0)


@pytest.mark.parametrize("name", ["samples-1.yaml", "samples-1.toml"])
def test_the_first_format_still_opens(name):
    settings = Settings.of(
        dataset=str(FIXTURES / "formats" / name), rules=FIXTURES / "formats/rules-1.yaml"
    )
    (case,) = load(settings, built_in(), RuleCatalog()).cases
    assert (case.id, case.tags) == ("total", ["math"])
    assert {check.rule for check in case.checks if check.turn == 2} == {
        *(None, "no-loops", "max-line-length", "doc-comments"),
        *("max-nesting-depth", "function-names"),
    }
