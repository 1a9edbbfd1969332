"""The rule `pattern`."""

import pytest

from pytest_ifevalcode.core.errors import InputError
from tests.rules.edits import found, on_block, on_edit, verifier

OLD = {"a.py": "print('old')\nlog.info(1)\n"}


@pytest.mark.parametrize(
    ("forbid", "expected"),
    [
        (r"^\s*print\(", ["answer:3"]),
        (" $", ["answer:1"]),
        (r"1 \n\n.*print", ["answer:1"]),
        ("X", []),
    ],
)
def test_forbid(sandbox, forbid, expected):
    verdict = on_block(sandbox, {"pattern": {"forbid": forbid}}, "x = 1 \n\nprint(x)")
    assert found(verdict) == expected


def test_require(sandbox):
    assert on_block(sandbox, {"pattern": {"require": "^x"}}, "y = 1\nx = 1").passed
    assert on_block(sandbox, {"pattern": {"require": "^z"}}, "y = 1").status == "failed"


def test_an_edit_is_judged_by_what_it_wrote(sandbox):
    def judged(changes, **pattern):
        return on_edit(sandbox, {"pattern": pattern}, OLD, changes, "go")

    clean, dirty = {"a.py": "x = 1\r\n" + OLD["a.py"]}, {"doc/b.md": "log.warn(print(1))\n"}
    assert found(judged(clean, forbid="print")) == []
    assert found(judged(clean | dirty, forbid="print")) == ["doc/b.md:1"]
    assert found(judged(clean | dirty, forbid="print", files="!doc/")) == []
    assert judged(clean, require=r"log\.").status == "failed"
    assert judged(clean | dirty, require=r"log\.").passed


def test_a_search_that_runs_away_is_stopped_and_is_no_score(sandbox):
    verdict = on_block(sandbox, {"pattern": "(a+)+$"}, f"x = '{'a' * 60}'")
    assert (verdict.status, "time limit" in verdict.detail) == ("error", True)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"name": "a"}, "needs 'forbid' or 'require'"),
        ({"forbid": "("}, "'forbid' is no regular expression"),
        ({"forbid": "a", "stated": "perhaps"}, "stated must be true or false"),
        ({"forbid": "a", "name": "a\nb"}, "'name' must be one line"),
        ({"forbid": "a", "name": "correctness"}, "kind of check"),
    ],
)
def test_bad_parameters(given, cause):
    with pytest.raises(InputError, match=f"rules.yaml.*{cause}"):
        verifier({"pattern": given})
