"""`-k` selects the same items without pytest as with it."""

import pytest

from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.engine.keywords import select_labels
from pytest_ifevalcode.engine.plan import Label

LABELS = [
    Label(0, "correctness", "java-1", "1", "java", ["io"]),
    Label(1, "instruction", "java-1", "1", "java", ["io"]),
    Label(2, "correctness", "javascript-2", "2", "javascript", []),
    Label(3, "instruction", "python-total-no-loops", "total", "python", []),
]


@pytest.mark.parametrize(
    ("expression", "positions"),
    [
        ("", [0, 1, 2, 3]),
        ("Java", [0, 1]),
        ("io", [0, 1]),
        ("no-loops", [3]),
        ("correctness and not java", [2]),
        ("(java or python) and instruction", [1, 3]),
        ("not not total", [3]),
    ],
)
def test_expressions(expression, positions):
    assert [label.position for label in select_labels(expression, LABELS)] == positions


@pytest.mark.parametrize("expression", ["java python", "total loops", "java and", "(java"])
def test_a_malformed_expression_is_refused(expression):
    with pytest.raises(InputError, match="-k"):
        select_labels(expression, LABELS)
