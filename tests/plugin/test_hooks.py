"""The examples of docs/python.md and docs/samples.md, as they are written."""

import shlex

from tests.docs import examples
from tests.project import WRONG, read_lines, said, statuses, write_lines

RULE, MODEL, BENCHMARK = examples("docs/python.md", "python")[2:]  # after those of Judge


def as_written(project, page, *more):
    _, *arguments = shlex.split(examples(page, "sh")[0])
    return project.run(*arguments, *more, dataset=None, model=None, save="run.jsonl")


def test_a_rule_of_ones_own(project, ifevalcode):
    project.write("conftest.py", RULE)
    project.write("rules.yaml", "- no-markers: [XXX]")
    project.samples("```python\ndef double(x): return 2 * x\n# XXX\n```", WRONG)
    result = project.run("-n", "2", "-k", "no-markers", rules="rules.yaml", save="run.jsonl")
    assert "line 2: it says XXX" in said(result)
    assert statuses("run.jsonl") == {
        "instruction[python-1-no-markers]": "failed",
        "instruction[python-2-no-markers]": "passed",
    }
    assert (
        "never write XXX." in read_lines("run.jsonl")[1]["exchanges"][0]["messages"][0]["content"]
    )
    (project.path / "conftest.py").rename("team_rules.py")
    assert "never write TODO, FIXME." in ifevalcode("rules", "--plugin=team_rules")[1]


def test_a_rule_that_raises_is_an_error(project):
    project.write("conftest.py", RULE.replace("answer.code.splitlines()", "answer.lines"))
    project.write("rules.yaml", "- no-markers")
    project.samples(WRONG)
    result = project.run(rules="rules.yaml")
    assert result.ret == 3
    assert "AttributeError" in said(result)


def test_every_rule_is_probed_before_a_call_is_made(project):
    project.write("conftest.py", MODEL)
    project.write("rules.yaml", "[{ruff: PLR1702}, no-loops]")  # it needs preview
    project.samples(None)
    result = project.run(model="my-agent", rules="rules.yaml")
    assert result.ret == 3
    assert "rule ruff does not work" in said(result)


def test_a_model_of_ones_own_is_cached(project):
    project.write("conftest.py", MODEL)
    project.samples(None, None)
    assert "2 model calls" in said(first := project.run(model="my-agent"))
    assert first.ret == 0
    assert "2 from the cache, 0 model calls" in said(project.run(model="my-agent"))


def test_a_fourth_benchmark_in_under_60_lines(project, ifevalcode):
    assert len(BENCHMARK.splitlines()) < 60
    project.write("conftest.py", BENCHMARK)
    tasks = [
        {
            "task_id": f"HumanEval/{n}",
            "prompt": 'def double(x):\n    """Twice x."""\n',
            "entry_point": "double",
            "canonical_solution": f"    return {n} * x\n",
            "test": "def check(candidate):\n    assert candidate(2) == 4\n",
        }
        for n in (2, 3)
    ]
    write_lines(project.path / "humaneval.jsonl", tasks)
    assert as_written(project, "docs/python.md").ret == 1
    assert statuses("run.jsonl") == {
        "correctness[python-HumanEval/2]": "passed",
        "correctness[python-HumanEval/3]": "failed",
    }
    assert ifevalcode("report", "run.jsonl")[0] == 4
    (project.path / "conftest.py").rename("team_benchmarks.py")
    assert "50.0%" in ifevalcode("report", "run.jsonl", "-p", "team_benchmarks")[1]


def test_the_sample_with_a_follow_up(project):
    project.write("samples.yaml", examples("docs/samples.md", "yaml")[0])
    assert as_written(project, "docs/samples.md").ret == 0
    assert [(line["turn"], line.get("rule")) for line in read_lines("run.jsonl")[1:]] == [
        *((1, rule) for rule in (None, "no-loops", "max-line-length")),
        *((2, rule) for rule in (None, "no-loops", "max-line-length", "doc-comments")),
    ]


def test_a_benchmark_may_spell_a_language_in_any_way(project):
    project.write("conftest.py", BENCHMARK.replace('"python", [check]', '"Py", [check]'))
    assert '"Py"' in (project.path / "conftest.py").read_text()
    task = {"task_id": 1, "prompt": "def f():", "entry_point": "f", "test": "check = print"}
    write_lines(project.path / "samples.jsonl", [task])
    nodeids = project.collected(model="reference", languages="python")
    assert nodeids == ["ifevalcode::test_correctness[python-1]"]
