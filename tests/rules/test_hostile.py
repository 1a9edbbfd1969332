"""Nothing is timed: at these sizes, a quadratic step would take hours or all memory."""

import pytest

from pytest_ifevalcode.languages.extraction import find_code
from pytest_ifevalcode.languages.reasoning import without_reasoning
from pytest_ifevalcode.languages.syntax import defined_names, parse

from .support import RIGHT, assert_outcome, each_language, fenced, judge_code, judge_reply

SIZE = 300_000


@pytest.mark.parametrize(
    "unit",
    [
        "`",
        "```\n",
        "```x ",
        "> ",
        "- ",
        "[a",
        "<think>",
        "`</think>` ",
        " ",
        "\n",
        "a = (\nSo.\n",
        "~~~\n",
        "<|a|>",
    ],
)
def test_repeated_markup_after_the_answer(unit):
    reply = f"{fenced('python', RIGHT['python'])}\n```{unit * (SIZE // len(unit))}."
    for each in (reply, reply.replace("\n\n```", "\n\n", 1)):
        assert find_code(without_reasoning(each), "python", ["add"]) == RIGHT["python"]


@pytest.mark.parametrize(("language", "unit"), [("java", "List<"), ("shell", "<")])
def test_text_that_the_parser_is_quadratic_on_is_given_up(language, unit):
    root = parse(language, unit * (SIZE // len(unit)))
    assert root.has_error
    assert root.end_byte < SIZE // 10


def test_long_code_is_parsed_to_its_end():
    assert "add" in defined_names("python", "x = 1\n" * (SIZE // 6) + RIGHT["python"])


@each_language
def test_300_kb_of_code_passes(sandbox, language):
    comment = "# " if language in ("python", "shell") else "// "
    code = f"{comment}{'words ' * 16}\n" * (SIZE // 100) + RIGHT[language]
    assert_outcome(judge_code(sandbox, language, code), "passed")


@each_language
def test_deep_nesting_fails_and_the_next_answer_is_judged(sandbox, language):
    # Each compiler has a form that it takes its whole time limit over, which is not tried here.
    opening = "(1 + " if language == "csharp" else "("
    deep = RIGHT[language].replace("+", f"+ {opening * 20_000}1{')' * 20_000} +")
    verdict = judge_code(sandbox, language, deep)
    assert verdict.status == "failed", verdict.detail
    assert_outcome(judge_code(sandbox, language, RIGHT[language]), "passed")


def test_a_reply_past_the_limit_is_refused(sandbox):
    assert_outcome(judge_reply(sandbox, "python", RIGHT["python"] + "#" * 2_000_000), "too long")
