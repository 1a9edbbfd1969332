import pytest

from pytest_ifevalcode.core.verifier import FileChange
from pytest_ifevalcode.repos.mining.prompts import is_vague, request_in, task


@pytest.mark.parametrize(
    ("message", "request_"),
    [
        ("Round up (#12)\r\n\r\nCo-authored-by: A <a@example.invalid>\r\n", "Round up"),
        ("Round up\n\nFixes #3, closes #4\nSigned-off-by: A\nChange-Id: I12", "Round up"),
        ("Round up\n\nAsk a.b@example.invalid why", "Round up\n\nAsk why"),
        ("Round as [the RFC](https://example.invalid/1) does", "Round as the RFC does"),
        ("Round up, see https://example.invalid/pull/1", "Round up, see"),
        ("Parse `ftp://me@example.invalid/a`", "Parse `ftp://me@example.invalid/a`"),
        ("opt-in: round up\n\n(cherry picked from commit 12)", "opt-in: round up"),
        ("Round up\n\nNote: @cache stays", "Round up\n\nNote: @cache stays"),
    ],
)
def test_a_request_keeps_the_task_and_loses_trailers_and_addresses(message, request_):
    assert request_in(message) == request_


def test_a_message_that_says_nothing_is_vague():
    assert all(map(is_vague, ["Fix issue #122", "Apply suggestion from @someone", "WIP", ""]))
    assert not any(map(is_vague, ["Fix add_up", "Add mul", "修复舍入"]))


def hints(request, test, before, after, old_test=""):
    tests = {"t": FileChange(old_test.encode(), test.encode())}
    sources = {"s": FileChange(before and before.encode(), after.encode())}
    return task(request, tests, sources).splitlines()[3:]


@pytest.mark.parametrize(
    ("test", "after", "named"),
    [
        ("assert clamp(3, top=2)", "def clamp(x, top):\n    low = 0", "`clamp(x, top)`, `top`"),
        ("from s import LIMIT", "LIMIT = 3\n_hidden = 4", "`LIMIT`"),
        ("assert old(1, strict=True)", "def old(x, strict=False): ...", "`strict`, `old`"),
        ("expect(trim(a))", "export const trim = (a) => a.slice(1)", "`trim`"),
        ("got := s.Pop()", "func (s *Stack) Pop() int {", "`Pop()`"),
        ("assert_eq!(s::area(2), 4);", "pub fn area(side: u32) -> u32 {", "`area(side: u32)`"),
        ("Cart.total(a);", "  public static int total(int[] a) {", "`total(int[] a)`"),
    ],
)
def test_what_the_tests_use_is_named(test, after, named):
    assert hints("Improve it", test, "def old(x): ...", after) == [f"- in s: {named}"]


def test_nothing_is_named_that_the_message_says_or_only_old_tests_call():
    before, old_test = "def half(x): ...\n", "assert half(2)\n"
    after = before + "def clamp(x):\n    result = helper(x)\ndef helper(x): ...\n"
    test = old_test + "result = clamp(2)  # not helper()\nassert result.real"
    assert hints("Add clamp", test, before, after, old_test) == []


def test_a_new_file_is_named():
    assert hints("Add clamp", "clamp(1)", None, "def clamp(x): ...") == ["- the new file s"]
