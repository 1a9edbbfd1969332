"""Prose after an unfenced answer is no part of it, whatever code it quotes."""

import pytest

from pytest_ifevalcode.languages.extraction import find_code
from pytest_ifevalcode.languages.prose import is_sentence

ANSWERS = {
    "python": "def add(a, b):\n    return a + b\n",
    "javascript": "function add(a, b) {\n  return a + b;\n}\n",
    "typescript": "function add(a: number, b: number): number {\n  return a + b;\n}\n",
    "java": "class Sums {\n  static int add(int a, int b) { return a + b; }\n}\n",
    "csharp": "class Sums {\n  static int add(int a, int b) { return a + b; }\n}\n",
    "cpp": "int add(int a, int b) {\n  return a + b;\n}\n",
    "php": "<?php\nfunction add($a, $b) {\n  return $a + $b;\n}\n",
    "shell": "add() {\n  echo $(($1 + $2))\n}\n",
}
SENTENCES = [
    "For example, add(1, 2) = 3.",
    "Calling add(1, 2) gives result = 3.",
    "So add(1, 2) = 3",
    "Here, x = add(1, 2) sets x to 3.",
    "add(1, 2) = 3, as expected.",
    "add(1, 2) returns 3, so sum = 3",
    "With opts = {a: 1}; add(opts.a, 2) is 3!",
    "Example: add(1, 2) => 3, and add(0, 0) = 0",
    "For instance, const sum = add(1, 2);",
    "E.g. add(1, 2) === 3 is what you get.",
    "Running add 1 2 gives sum = 3.",
    "That's it: add(a=1, b=2) gives 3, doesn't it?",
]


@pytest.mark.parametrize("language", ANSWERS)
@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_sentence_with_a_call_and_an_equals_sign_is_left_out(language, gap):
    answer = ANSWERS[language]
    for sentence in SENTENCES:
        assert find_code(f"{answer}{gap}{sentence}\n", language, ["add"]) == answer, sentence


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("python", "Rate = 1."),
        ("python", "rate = add(1, 2) * 1."),
        ("python", "A, B = add(1, 2), 3"),
        ("python", "A, B = add(1,"),
        ("python", "Table: dict = {}"),
        ("python", "x = add(1, 2)  # That is all."),
        ("python", "def twice(a, b=1):"),
        ("python", "x = add(1, 2"),
        ("javascript", "const x = add(1, 2) // So x = 3."),
        ("javascript", "const x = list."),
        ("java", "Example e = new Example()"),
        ("csharp", "Point Move(int x = 1)"),
        ("cpp", "Node *root = make(1);"),
        ("cpp", "Node make(int x = 1)"),
        ("php", "$text = add(1, 2) ."),
        ("shell", "echo the sum = 3."),
    ],
)
def test_code_is_no_sentence(language, line):
    assert not is_sentence(line, language)


def test_a_sentence_in_a_docstring_stays():
    code = 'def add(a, b):\n    """Add.\n\nSo add(1, 2) = 3.\n"""\n    return a + b\n'
    assert find_code(code, "python", ["add"]) == code
