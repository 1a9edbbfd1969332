import pytest

from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.verifier import FileChange
from pytest_ifevalcode.repos.mining.cases import altered_expectations, checked_cases
from pytest_ifevalcode.repos.mining.fairness import unfair_tests_of
from pytest_ifevalcode.repos.mining.needs import TaskChange
from pytest_ifevalcode.repos.mining.prompts import (
    release_note,
    request_in,
    task,
    why_vague,
)
from pytest_ifevalcode.repos.mining.pruning import runnable_without, without_tests


@pytest.mark.parametrize(
    ("message", "request_"),
    [
        ("Round up (#12)\r\n\r\nCo-authored-by: A <a@example.invalid>\r\n", "Round up"),
        ("Round up\n\nFixes #3, closes #4\nSigned-off-by: A\nChange-Id: I12", "Round up"),
        (":tada: feat: round up", "feat: round up"),
        ("Round up\n\nAsk a.b@example.invalid why", "Round up\n\nAsk why"),
        ("Round as [the RFC](https://example.invalid/1) does", "Round as the RFC does"),
        ("Round up, see https://example.invalid/pull/1", "Round up, see"),
        ("Parse `ftp://me@example.invalid/a`", "Parse `ftp://me@example.invalid/a`"),
        ("opt-in: round up\n\n(cherry picked from commit 12)", "opt-in: round up"),
        ("Round up\n\n<!-- What, and\nwhy? -->\nTies too", "Round up\n\nTies too"),
        ("Skip\n\n```\n<!-- a -->\n```", "Skip\n\n```\n<!-- a -->\n```"),
        ("Lint\n\n* Apply suggestions from Ruff", "Lint\n\n* Apply suggestions from Ruff"),
        ("Round up\n\nNote: @cache stays", "Round up\n\nNote: @cache stays"),
        (
            "Round up (#1)\n\n* Round up\n\n* Update a/b.py\n\n* Update b.py to round ties up",
            "Round up\n\n* Update b.py to round ties up",
        ),
    ],
)
def test_a_request_keeps_the_task_and_loses_trailers_and_addresses(message, request_):
    assert request_in(message) == request_


def test_a_prompt_gives_output_in_columns_and_no_other_expected_value():
    tests = """
def test_help():
    assert usage() == "--all[=true]   show every file"
    assert greeting() == "good morning to you"
"""
    prompt = task("List switches in the help", change_of(tests, "", "def usage(): ..."))
    assert '- the exact text "--all[=true]   show every file"' in prompt
    assert "morning" not in prompt


@pytest.mark.parametrize("path", ["text/trim.js", "src/trim.js", "trim.js"])
def test_a_prompt_gives_a_new_module_s_path_and_no_directive(path):
    test = f"'use strict'\nconst cut = require('../{path}')\n".encode()
    source = b"'use strict'\nmodule.exports = () => 1\n"
    tests = {"test/trim.js": FileChange(None, test)}
    change = TaskChange(tests, {path: FileChange(None, source)})
    assert task("Add a `trim` function", change).splitlines()[3:] == [f"- the new file {path}"]
    assert task(f"Add {path}", change) == f"Add {path}"


@pytest.mark.parametrize("path", ["tests/data/cases.txt", "test/parse.spec.ts"])
@pytest.mark.parametrize("before", [b"", None])
def test_a_short_message_cannot_specify_many_rows_of_a_table(path, before):
    table = b'  ["yes", 1],\n  ["y", 1], // short\n  ["nil", null],\n'
    change = TaskChange({path: FileChange(before, table)}, {})
    assert "3 new cases" in why_vague("Improve parsing", change)
    assert not why_vague("Parse yes and y as one, and nil as null", change)


def test_the_rows_that_an_old_test_gains_count_too():
    test = '@pytest.mark.parametrize("a", [\n{}])\ndef test_it(a):\n    assert parse(a)\n'
    rows = "".join(f"    ({number}, 1),\n" for number in range(20))
    change = change_of(test.format(rows), "", "", old_test=test.format(""))
    assert "20 new cases" in why_vague("Improve parsing", change)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, b"@a\n# b\ndef f():\n    pass\n"),
        (b"- input: 1\n  want: 1\n", b"- input: 1\n  want: 1\n- input: -0\n  want: 0\n"),
        (b"\0", b"\0a\nb\nc\n"),
        (b"a 1\nb 1\nc 1\n", b"a 2\nb 2\nc 2\n"),
    ],
)
def test_one_case_of_many_lines_or_what_a_prompt_shows_needs_few_words(before, after):
    change = TaskChange({"tests/data/case": FileChange(before, after)}, {})
    assert not why_vague("Handle negative zero", change)


@pytest.mark.parametrize(
    ("path", "after", "line"),
    [
        ("tests/data/expected.txt", b"a: 1\n", "- b: 2"),
        ("tap-snapshots/test/a.js.test.cjs", b"a: 1\nb: 2\nc: 3\n", "+ c: 3"),
    ],
)
def test_a_prompt_shows_how_recorded_output_changes(path, after, line):
    change = TaskChange({path: FileChange(b"a: 1\nb: 2\n", after)}, {})
    assert altered_expectations(change) == [f"--- {path}", line]


def test_a_new_test_in_a_folder_named_snapshots_stays_hidden():
    old = b"def test_old():\n    assert render(0)\n"
    file = FileChange(old, old + b"def test_new():\n    assert render(1) == 'x'\n")
    assert not altered_expectations(TaskChange({"tests/snapshots/test_render.py": file}, {}))


@pytest.mark.parametrize("heading", ["### {}\n", "**{}**\n", "{}\n-----\n"])
def test_a_release_note_says_what_is_removed(heading):
    removed = heading.format("Removed")
    added = heading.format("New features")
    log = f"{removed}- `free`\n- Removed `old`\n{added}- `rest`\n"
    note = release_note({"CHANGELOG.md": FileChange((removed + added).encode(), log.encode())})
    assert note == "- Removed: `free`\n- Removed `old`\n- `rest`"


def test_a_line_that_leads_into_a_list_ends_no_section():
    old = b"### Removed\n\nThese are gone:\n\n"
    assert release_note({"NEWS.md": FileChange(old, old + b"- `free`\n")}) == "- Removed: `free`"


def test_a_short_sentence_may_ask_for_a_few_new_cases():
    old = b"CASES = [\n    ('1', 1),\n]\n"
    new = old.replace(b"]", b"    ('', 0),\n    (' ', 0),\n    ('  ', 0),\n]")
    change = TaskChange({"test_s.py": FileChange(old, new)}, {})
    assert not why_vague("Fix crash on blank input in parse", change)
    assert why_vague("Fix parse", change)


def test_a_message_that_says_nothing_is_vague():
    for message in [
        "Fix issue #122",
        "Apply suggestion from @someone",
        "WIP",
        "",
        "Fix edge cases",
        "Fixes based on pull request comments",
    ]:
        assert why_vague(message, TaskChange({}, {}))
    for message in ["Fix add_up", "Add mul", "修复舍入", "Add pull request review comments"]:
        assert not why_vague(message, TaskChange({}, {}))


def test_one_line_cannot_specify_a_large_change_or_many_tests():
    source = "".join(f"A{number} = {number}\n" for number in range(30))
    tests = "".join(f"def test_{number}(): assert A{number}\n" for number in range(6))
    full = " ".join(f"word{number}" for number in range(30))
    assert "2 words for 30 new lines" in why_vague("Add constants", change_of("", "", source))
    assert "2 words for 6 new or altered" in why_vague("Add constants", change_of(tests, "", "A"))
    assert not why_vague(full, change_of(tests, "", source))


def change_of(test, before, after, old_test=""):
    tests = {"test_s.py": FileChange(old_test.encode(), test.encode())}
    return TaskChange(tests, {"s.py": FileChange(before and before.encode(), after.encode())})


def hints(request, *files):
    change = change_of(*files)
    prompt = task(request, change)
    assert not change.lacking_in(prompt)
    return prompt.splitlines()[3:]


@pytest.mark.parametrize(
    ("test", "after", "named"),
    [
        ("assert clamp(3, top=2)", "def clamp(x, top):\n    low = 0", "`clamp(x, top)`"),
        ("from s import LIMIT", "LIMIT = 3\n_hidden = 4", "`LIMIT`"),
        ("assert old(1, strict=True)", "def old(x, strict=False): ...", "`old(x, strict=False)`"),
        ("Box(3)", "class Box:\n    def __init__(self, size): ...", "`Box(size)`"),
        ("expect(trim(a))", "export const trim = (a) => a.slice(1)", "`trim`"),
        ("queue.drain(1)", "class Queue {\n  async drain(limit) {\n  }\n}", "`drain(limit)`"),
        ("got := s.Depth", "type Stack struct {\n\tDepth int\n}", "`Depth`"),
        ("Cart.total(a);", "  public static int total(int[] a) {", "`total(int[] a)`"),
    ],
)
def test_what_the_tests_use_is_named(test, after, named):
    assert hints("Improve it", test, "def old(x): ...", after) == [f"- in s.py: {named}"]


@pytest.mark.parametrize(
    ("test", "source", "named"),
    [
        ("\tLenient = false", "var Lenient = true", ["- in s.go: `Lenient`"]),
        ("\tif err != ErrEmpty {", "var (\n\tErrEmpty = New()\n)", ["- in s.go: `ErrEmpty`"]),
        ("\tif n > longest {", "const longest = 3", ["- in s.go: `longest`"]),
        ("\tvar sizes []Size", "type Size int", ["- in s.go: `Size`"]),
        ("\tlongest := 2\n\tlongest = 3", "const longest = 3", []),
        ("\tfor longest, want := range cases {", "const longest = 3", []),
        ("\tif err != ErrA {", "var (\n\tErrA   = New()\n)", ["- in s.go: `ErrA`"]),
    ],
)
def test_a_name_that_a_test_shares_with_its_package_is_given(test, source, named):
    tests = {"s_test.go": FileChange(b"", test.encode())}
    change = TaskChange(tests, {"s.go": FileChange(b"", source.encode())})
    assert task("Improve it", change).splitlines()[3:] == named


@pytest.mark.parametrize(
    ("suffix", "test", "source"),
    [
        ("py", "reader.side_effect = PermissionError", "try: read()\nexcept PermissionError: pass"),
        ("js", "expect(limit).toBe(Infinity);", "limit = n === 0 ? Infinity : n;"),
        ("js", "for (const [gap, want] of cases) {}", "const gap = /[ _]/;"),
        ("js", "each('cuts', gap => {});", "const gap = /[ _]/;"),
        ("rb", "  stripped = text", "  stripped = text.strip"),
    ],
)
def test_a_built_in_or_a_test_s_own_variable_is_not_the_solution_s(suffix, test, source):
    tests = {f"s_test.{suffix}": FileChange(b"", test.encode())}
    change = TaskChange(tests, {f"s.{suffix}": FileChange(b"", source.encode())})
    assert change.needs == []


def test_a_signature_is_given_though_the_message_has_all_its_words():
    signature = "cut(text, size=80, mark='…')"
    given = hints("cut a text to size, with a mark", "cut('a', 1)", "", f"def {signature}: ...")
    assert given == [f"- in s.py: `{signature}`"]


@pytest.mark.parametrize(
    ("suffix", "source", "signature"),
    [
        ("go", "func (s *Stack) area() int {", "area() int"),
        ("go", "func area(n int) ([]byte, error) { // a: b", "area(n int) ([]byte, error)"),
        ("go", "func area(n int) interface{} { return n }", "area(n int) interface{}"),
        ("go", "func area(n int) { n++ }", "area(n int)"),
        ("go", "func area() <-chan int {\n\treturn f(a > b)\n}\n", "area() <-chan int"),
        ("go", "func area() struct{ A int } {", "area() struct{ A int }"),
        ("py", "def area(x) -> 'Box | None':", "area(x) -> 'Box | None'"),
        ("py", "def area(x) -> 'dict[A, B]':", "area(x)"),
        ("rs", "pub fn area(a: u8) -> io::Result<u8> {", "area(a: u8) -> io::Result<u8>"),
        ("rs", "fn area(a: u8) -> Point { Point { x: a } }", "area(a: u8) -> Point"),
        ("rs", "fn area(a: T) -> [u8; 32] where T: Eq {", "area(a: T) -> [u8; 32]"),
        ("py", "def area(x) -> list[str]:  # a: b", "area(x) -> list[str]"),
        ("py", "def area(x) -> tuple[\n    int, 'Box',\n]:", "area(x) -> tuple[int, 'Box']"),
        ("py", "def area(x): return {\n}", "area(x)"),
        ("py", "def area(x) -> str: ...\ndef area() -> int: ...", "area(x) -> str"),
        ("ts", "function area(\r\n  a: A,\r\n): K[] {\r\n}", "area(a: A): K[]"),
        ("ts", "function area(a: A): number { return a * 7; }", "area(a: A): number"),
        ("ts", "function area(a: A): { w: W; h: H } | null {", "area(a: A): { w: W; h: H } | null"),
        ("ts", "function area(a: A): a is { w: W } {", "area(a: A): a is { w: W }"),
        ("ts", "function area(a: A): readonly { w: W }[] {", "area(a: A): readonly { w: W }[]"),
        ("ts", "function area(a: A): A extends B ? C : {} {", "area(a: A): A extends B ? C : {}"),
        ("kt", "fun area(a: Int): Int? { return a }", "area(a: Int): Int?"),
        ("kt", "fun area(a: Int): Int = a.take(3).sumOf {\n}", "area(a: Int): Int"),
        ("java", "  public static int area(int a) throws E {", "area(int a)"),
    ],
)
def test_a_signature_has_its_result_type_and_none_of_its_body(suffix, source, signature):
    before = b"def area() -> int: ..." if source.endswith("...") else b""
    tests = {"tests/test_s.py": FileChange(b"", b"assert area(2)")}
    change = TaskChange(tests, {f"s.{suffix}": FileChange(before, source.encode())})
    assert task("Improve it", change).splitlines()[3:] == [f"- in s.{suffix}: `{signature}`"]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ('raises(ValueError, match="must be positive")', "{name} must be positive, not {x}"),
        (r'raises(ValueError, match=r"^no size \(yet\)$")', "no size (yet)"),
        ('assert str(error) == "top is too large: 7"', "%s is too large: %d"),
        ('assert result["overflow"]', "overflow"),
    ],
)
def test_a_new_exact_text_is_given(test, message):
    after = f'def old(x):\n    log("seen by no test")\n    fail("{message}")'
    assert hints("Check it", test, "def old(x): ...", after) == [f'- the exact text "{message}"']
    assert hints("Check it", test, after, f"{after}\n    return 1") == []


def test_the_type_of_a_new_error_is_given():
    after = "def old(x):\n    raise KeyError(x)"
    expected = ["- the error type `KeyError`"]
    assert hints("Refuse it", "raises(KeyError, old, 1)", "def old(x): ...", after) == expected


def test_a_name_that_has_moved_needs_its_new_module():
    tests = {"test_a.py": FileChange(b"from p.old import LIMIT", b"from p.safety import LIMIT")}
    sources = {
        "p/old.py": FileChange(b"LIMIT = 4", b"from .safety import LIMIT"),
        "p/safety.py": FileChange(b"", b"LIMIT = 4"),
    }
    change = TaskChange(tests, sources)
    assert [str(need) for need in change.lacking_in("Apply LIMIT")] == ["`LIMIT` in p/safety.py"]
    assert not change.lacking_in("Move LIMIT to p.safety")


def test_nothing_is_named_that_the_message_says_or_only_old_tests_call():
    before, old_test = "def half(x): ...\n", "assert half(2)\n"
    after = before + "def clamp(x):\n    result = helper(x)\ndef helper(x): ...\n"
    test = old_test + "result = clamp(half(2))  # not helper()\nassert result.real"
    assert hints("Add clamp(x)", test, before, after, old_test) == []


def test_a_change_of_types_alone_is_not_named():
    assert (
        hints("Take pairs", "old(1)", "def old(x: int): ...", "def old(x: Pair[a, b]): ...") == []
    )


def test_a_new_file_is_named():
    assert hints("Add clamp(x)", "import s", None, "def clamp(x): ...") == ["- the new file s.py"]


def test_the_cases_and_the_release_note_are_only_the_new_ones():
    old_test = "def test_old_case():\n    assert 1\n"
    change = change_of(f"{old_test}def test_empty_list():\n    assert 1\n", "", "", old_test)
    assert checked_cases(change).splitlines()[1:] == ["- empty_list"]
    log = FileChange(
        b"- An old line\n", b"## 1.2\n- Lists may be empty. :pr:`4` {pr}`5`\n- An old\nline\n"
    )
    assert release_note({"docs/changelog.rst": log, "README.md": log}) == "- Lists may be empty."


@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("a.test.js", "  it('NAME', () => {\n    if (a) {\n    }\n  });\n"),
        ("a_test.go", "func NAME(t *testing.T) {\n\tif a {\n\t}\n}\n"),
        ("tests/a.rs", "#[test]\nfn NAME() {\n    a();\n}\n"),
    ],
)
def test_one_test_is_taken_out_of_a_file(path, form):
    first, second, third = (form.replace("NAME", name) for name in ("TestA", "TestB", "TestC"))
    assert without_tests(path, first + second + third, ["TestB"]) == first + third


def test_a_suite_is_not_left_empty_as_a_runner_would_fail_it():
    text = "describe('a', () => {\n  test('goes', () => {\n    secret()\n  })\n})\n"
    pruned = runnable_without("a.test.js", text, ["goes"])
    assert pruned == "describe('a', () => {\n  test.skip('left out, line 2', () => {});\n})\n"


def test_a_text_is_given_unless_the_message_quotes_it():
    files = ('raises(E, match="line breaks")', "", 'fail("no line breaks here")')
    assert hints("Refuse line breaks", *files) == ['- the exact text "no line breaks here"']
    assert hints('Say "no line breaks here"', *files) == []


def test_a_text_is_given_that_a_template_or_only_another_file_has():
    tests = {"test_a.py": FileChange(b"", b"assert 'Gone' in page and state == 'unknown'")}
    sources = {
        "a.html": FileChange(b"<p></p>", b"<p>Gone</p>"),
        "a.py": FileChange(b"", b"return 'unknown'"),
    }
    change = TaskChange(tests, sources, Snapshot().with_files({"b.py": b"# an unknown size"}))
    assert task("Show it", change).splitlines()[3:] == [
        '- the exact text "Gone"',
        '- the exact text "unknown"',
    ]
    assert [need.key for need in change.lacking_in("Show it")] == ["Gone"]


def test_a_case_has_what_its_comments_say_and_one_that_passes_unaided_is_not_listed():
    tests = '''def test_ties():
    """The first one wins."""

def test_floats():
    # Of equal floats, the first
    # one wins https://example.invalid/1
    a = """a # b c d e f"""  # noqa: E501 as it is long
    # Call it
    assert least(a)

def test_kept_order():
    assert 1
'''
    listed = checked_cases(change_of(tests, "", ""), idle={"test_kept_order"})
    assert listed.splitlines()[1:] == [
        "- ties: The first one wins.",
        "- floats: Of equal floats, the first one wins.",
    ]


OLD_TEST = "def test_a():\n    assert f(1) == 2\n"


@pytest.mark.parametrize(
    ("path", "before", "after", "shown"),
    [
        (
            "t.py",
            OLD_TEST,
            OLD_TEST.replace("2", "3"),
            ["- assert f(1) == 2", "+ assert f(1) == 3"],
        ),
        ("t.js", "a(1)\nb()\na(1)", "a(2)\nb()\na(2)", ["- a(1)", "+ a(2)"]),
        ("t.py", OLD_TEST, OLD_TEST + "    assert f(2) == 4\n", []),
        ("t.py", OLD_TEST, OLD_TEST.replace("(1)", "(\n        1,\n    )"), []),
        ("t.py", OLD_TEST, OLD_TEST.replace("_a", "_b").replace("2", "3"), []),
        ("t.py", OLD_TEST.replace("_a", "_idle"), "def test_idle():\n    assert g()\n", []),
        ("t.py", 'def test_a():\n  """A"""\n  # b\n', 'def test_a():\n  """C"""\n  # d\n', []),
        ("t.js", "const sizes = ['1 kB']", "const sizes = ['1 KB']", None),
        ("t.js", "import a from './a'", "import a from './b'", []),
        ("out.txt", "a b", "a c", ["- a b", "+ a c"]),
        ("cases.txt", "a b", "a b\na c", []),
        ("t.js.snap", "a b", "a b\na c", ["+ a c"]),
    ],
)
def test_only_what_old_tests_or_snapshots_expect_is_shown(path, before, after, shown):
    change = TaskChange({path: FileChange(before.encode(), after.encode())}, {})
    expected = [f"- {before}", f"+ {after}"] if shown is None else shown
    assert altered_expectations(change, {"test_idle"})[1:] == expected


@pytest.mark.parametrize(
    ("body", "request_", "is_fair"),
    [
        ("patch('s.os.lstat', side_effect=OSError)", "Keep the mode", False),
        ("patch('s.os.lstat', side_effect=OSError)", "Ask lstat for the mode", True),
        ("monkeypatch.setattr(s, 'load', fake)", "Keep the mode", True),
        ("assert patch.object(s, 'load').call_count == 1", "Keep the mode", False),
        ("callback.assert_called_once_with(1)", "Keep the mode", True),
    ],
)
def test_a_test_that_mocks_how_the_solution_works_is_unfair(body, request_, is_fair):
    change = change_of(f"def test_a():\n    {body}\n", "load()", "load(os.lstat())")
    assert (not unfair_tests_of(change, request_)) == is_fair
