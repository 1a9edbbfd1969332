"""Which of a saved file and a last message is the answer to a sample that asks for one block."""

import pytest

from pytest_ifevalcode.agents.task import answer_of, task_of
from pytest_ifevalcode.core.checks import Case
from pytest_ifevalcode.core.names import LANGUAGE_SPELLINGS
from pytest_ifevalcode.core.replies import Reply, Request
from pytest_ifevalcode.languages.extraction import find_code

SAVED, SAID = b"saved = 1\n", "```python\nsaid = 1\n```"


def request(language="python", before=None):
    earlier = [Reply("", files=before)] if before else []
    messages = [{"role": "user", "content": "Write it."}]
    return Request(Case("a", language, (), {}), 1, 1, messages, {}, earlier=earlier)


@pytest.mark.parametrize(
    ("message", "files", "before", "code"),
    [
        (SAID, {"solution.py": SAVED}, None, "saved = 1"),
        (SAID, {"solution.py": SAVED}, {"solution.py": SAVED}, "said = 1"),
        ("As it was.", {"solution.py": SAVED}, {"solution.py": SAVED}, "saved = 1"),
        ("Done.", {"solution.py": b"\xef\xbb\xbfsaved = 1\r\n", "try.py": b"x"}, None, "saved = 1"),
        ("Done.", {"double.py": SAVED, "notes.txt": b"x"}, None, "saved = 1"),
        (SAID, {"try.py": SAVED}, None, "said = 1"),
        (SAID, {"solution.py": b""}, None, "said = 1"),
        ("Done.", {"one.py": SAVED, "two.py": SAVED}, None, ""),
    ],
)
@pytest.mark.parametrize("pick", ["first", "last"])
def test_the_code_that_counts(message, files, before, code, pick):
    answer = answer_of(request(before=before), message, files)
    assert (find_code(answer, "python", (), pick) or "").strip() == code


@pytest.mark.parametrize("language", LANGUAGE_SPELLINGS)
def test_every_language_has_a_file_to_save(language):
    assert "Save that code as solution." in task_of(request(language))
