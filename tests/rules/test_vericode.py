"""Each of the 30 verifiers, on the pinned Ruff in a real sandbox."""

import pytest

from pytest_ifevalcode.rules.vericode import RULES
from tests.rules.edits import judge_rule, on_block

BY_ID = {rule.aliases[0]: rule for rule in RULES}
SUMMARISED = '```python\nx = 1\n```\n\n```json\n{"summary": "one"}\n```\n'


def function(*lines):
    return "def f(a, b):\n" + "".join(f"    {line}\n" for line in lines)


def handling(statement):
    return f"try:\n    f()\nexcept KeyError as error:\n    {statement}\n"


TWO_IFS = ("if a:", "    print(a)", "if b:", "    print(b)")
# What follows it, what does not, and the finding.
EXAMPLES = {
    "style_1": ("x = 1\n", "x = 1 \n", "W291"),
    "style_2": ("import os\nimport sys\n", "import sys\nimport os\n", "I001"),
    "style_3": (f"x = {'1' * 75}\n", f"x = {'1' * 76}\n", "E501"),
    "style_4": ("f(\n    1,\n)\n", "f(\n    1\n)\n", "COM812"),
    "style_5": ('x = "a"\n', "x = 'a'\n", "Q000"),
    "style_6": (function("n = 1"), function("N = 1"), "N806"),
    "style_7": ('open("a")\n', 'open("a", "r")\n', "UP015"),
    "style_8": ("x == LIMIT\n", "x == 7\n", "PLR2004"),
    "style_9": (function("c, _ = a", "return c"), function("c, d = a", "return c"), "RUF059"),
    "logic_1": ("import os\nos.sep\n", "import os\n", "F401"),
    "logic_2": (function(*TWO_IFS), function("if a:", "    if b:", "        f()"), "PLR1702"),
    "logic_3": (function(*TWO_IFS), function(*TWO_IFS, "else:", "    f()"), "PLR0912"),
    "logic_4": (function(*["f()"] * 6), function(*["f()"] * 7), "PLR0915"),
    "logic_5": (function("c = d = 1"), function("c = 1", "d = 1", "e = 1"), "PLR0914"),
    "logic_6": (function("return a"), function("c = a", "return c"), "RET504"),
    "logic_7": (function(*TWO_IFS[:2]), function(*TWO_IFS), "C901"),
    "logic_8": (
        function("return [x + 1 for x in a]"),
        function("c = []", "for x in a:", "    c.append(x + 1)"),
        "PERF401",
    ),
    "logic_9": ("if a:\n    f()\n", "if a and b:\n    f()\n", "PLR0916"),
    "doc_1": ("def f(a: int) -> None: ...\n", "def f(a) -> None: ...\n", "ANN001"),
    "doc_2": (f"# a {'b' * 68}\nx = 1\n", f"# a {'b' * 69}\nx = 1\n", "W505"),
    "doc_3": ('"""A module."""\n', '"""A module"""\n', "D400"),
    "doc_4": ("x = 1\n", "```python\nx = 1\n```\n", "it is not Python"),
    "doc_5": ('x = "# text"\n', "x = 1  # one\n", "a comment"),
    "doc_6": (SUMMARISED, "```python\nx = 1\n```\n", "json block"),
    "error_1": (handling("raise E from error"), handling("raise E"), "B904"),
    "error_2": ("raise E(message)\n", 'raise E(f"{a}")\n', "EM102"),
    "error_3": ("raise OSError\n", "raise IOError\n", "UP024"),
    "error_4": ("raise E(a)\n", 'raise E("a long message")\n', "TRY003"),
    "library_1": ("Path(a).open()\n", "open(a)\n", "PTH123"),
    "library_2": ("sales = f()\n", "df = f()\n", "PD901"),
}


@pytest.fixture
def judge(sandbox):
    def judge(id, text, **parameters):
        return judge_rule(BY_ID[id], BY_ID[id].bind(parameters), "python", text, text, sandbox)

    return judge


def test_there_are_thirty_with_names_and_statements():
    assert list(BY_ID) == list(EXAMPLES)
    assert len({rule.name for rule in RULES}) == 30
    for rule in RULES:
        statement = rule.state(rule.parameters)
        assert "{" not in statement
        assert all(str(value) in statement for value in rule.parameters.values())


@pytest.mark.parametrize("id", EXAMPLES)
def test_one_answer_passes_and_one_fails(judge, id):
    good, bad, finding = EXAMPLES[id]
    assert judge(id, good).passed
    verdict = judge(id, bad)
    assert verdict.status == "failed"
    assert finding in verdict.detail


@pytest.mark.parametrize("id", EXAMPLES)
def test_empty_code_fails(id):
    assert on_block(None, id, " \n").reason == "no code"


@pytest.mark.parametrize("id", [id for id, rule in BY_ID.items() if rule.toolchains])
def test_noqa_switches_nothing_off(judge, id):
    _, bad, finding = EXAMPLES[id]
    lines = bad.split("\n")[:-1]
    marked = bad if id == "style_1" else "".join(f"{line}  # noqa\n" for line in lines)
    assert finding in judge(id, f"# ruff: noqa\n# flake8: noqa\n{marked}").detail


@pytest.mark.parametrize(
    ("id", "code"),
    [
        ("style_2", "# isort: skip_file\nimport sys\nimport os\n"),
        ("style_2", "# ruff: isort: off\nimport sys\nimport os\n"),
        ("style_2", "import sys  # isort:skip\nimport os\n"),
        ("style_2", "import sys\n\n# isort: split\nimport os\n"),
        ("style_3", f"x = 1  # noqa {'and so on ' * 9}\n"),
        ("doc_2", f"# NOQA: E501 {'and so on ' * 9}\nx = 1\n"),
    ],
)
def test_nor_does_another_directive(judge, id, code):
    assert judge(id, code).status == "failed"


@pytest.mark.parametrize(
    ("id", "parameters"),
    [
        ("style_3", {"line_length": 80}),
        ("logic_2", {"max_nested_blocks": 2}),
        ("logic_3", {"max_branches": 3}),
        ("logic_4", {"max_statements": 7}),
        ("logic_5", {"max_locals": 3}),
        ("logic_7", {"max_complexity": 3}),
        ("logic_9", {"max_bool_expr": 2}),
        ("doc_2", {"line_length": 73}),
    ],
)
def test_a_parameter_moves_the_limit(judge, id, parameters):
    assert judge(id, EXAMPLES[id][1], **parameters).passed


def test_the_convention_counts(judge):
    code = '"""A module."""\n\n\ndef f():\n    """Returns one."""\n'
    assert judge("doc_3", code, convention="Google").passed
    assert "D401" in judge("doc_3", code, convention="pep257").detail


def test_a_failure_shows_the_line_and_the_finding(judge):
    assert judge("logic_1", "x = 1\nimport os\n").detail == (
        "line 2: F401 `os` imported but unused\n    import os"
    )


@pytest.mark.parametrize("id", ["style_7", "doc_4", "doc_5"])
@pytest.mark.parametrize("code", ["def f(:\n", "x = \0\n"])
def test_code_that_does_not_parse_follows_nothing(judge, id, code):
    assert judge(id, code).status == "failed"


def test_new_syntax_parses_whatever_python_runs_pytest(judge):
    code = 'type Name = str\nprint(f"{"a"}")\n'
    assert all(judge(id, code).passed for id in ("doc_4", "doc_5", "logic_2"))


def test_a_docstring_is_found(judge):
    assert "line 2: a docstring" in judge("doc_5", function('""', "return 1")).detail


@pytest.mark.parametrize(
    "reply",
    [
        "Here it is:\n" + SUMMARISED,
        SUMMARISED + "That is all.",
        SUMMARISED.replace("```\n\n", "```\nAnd a summary:\n"),
        SUMMARISED.replace('"one"', "one"),
        SUMMARISED.replace('"one"', "NaN"),
        SUMMARISED.removesuffix("```\n"),
        "```python\ny = 2\n```\n" + SUMMARISED,
        SUMMARISED + "```json\n{}\n```",
    ],
)
def test_a_summary_in_any_other_form_fails(judge, reply):
    assert judge("doc_6", reply).status == "failed"
