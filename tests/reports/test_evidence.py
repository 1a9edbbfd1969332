import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_ifevalcode.core.checks import Verdict
from pytest_ifevalcode.core.contents import Executable, Link
from pytest_ifevalcode.core.locations import Location
from pytest_ifevalcode.core.verifier import FileChange
from pytest_ifevalcode.languages.quoting import quote_locations
from pytest_ifevalcode.reports.evidence import changed_files, excerpt, listings
from pytest_ifevalcode.reports.html.listings import shorten_listing
from pytest_ifevalcode.repos.edits.rendering import as_diff

LINES = st.lists(st.sampled_from(["a", "b", "", "++ x", "-- y", "@@ -1 +9 @@", "diff --git", "\f"]))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(LINES, LINES, st.sampled_from(["\n", "\r\n"]))
def test_a_diff_is_numbered_as_the_changed_file_is(old, new, end):
    change = FileChange(*("".join(line + end for line in each).encode() for each in (old, new)))
    found = list(changed_files(as_diff({"a b/c.py": change, "z": FileChange(b"1\n", None)})))
    assert [each.file for each in found] == ["a b/c.py", "z"]
    for number, line in zip(found[0].numbers, found[0].lines, strict=True):
        assert number is None or line[1:] == new[number - 1]


def test_a_mode_and_a_link_are_listed():
    changes = {
        "link": FileChange(None, Link(b"/etc/passwd")),
        "new\nline": FileChange(None, b""),
        "run": FileChange(b"x\n", Executable(b"x\n")),
    }
    link, odd_name, script = changed_files(as_diff(changes))
    assert (link.title, link.lines[2]) == ("link (link added, +1 -0)", "+/etc/passwd")
    assert odd_name.title == "new\\012line (added, +0 -0)"
    assert script.lines == ["old mode 100644", "new mode 100755"]


def test_a_place_that_a_listing_does_not_bear_out_is_quoted_apart():
    verdict = Verdict(
        "failed", locations=[Location("reply", 1, "second"), Location("reply", 2, "second")]
    )
    apart, whole = listings(verdict, "first\nsecond")
    assert (apart.lines, apart.marks) == (["second"], {0: ""})
    assert (whole.lines, whole.marks) == (["first", "second"], {1: ""})


def test_a_huge_file_keeps_its_marked_line_and_its_number():
    verdict = Verdict("failed", locations=[Location("a", 50_001)])
    (listing,) = listings(verdict.with_program({"a": "filler\n" * 50_000 + "here\n"}))
    short = shorten_listing(listing)
    (index,) = short.marks
    assert (short.lines[index], short.numbers[index]) == ("here", 50_001)
    assert len(short.lines) < 15_000


def test_a_test_s_failure_shows_the_lines_around():
    verdict = Verdict("failed", locations=[Location("a", 4)]).with_program(
        {"a": "\n".join("abcdefg")}
    )
    expected = ["\na:", "     2  b", "     3  c", ">    4  d", "     5  e", "     6  f"]
    assert list(excerpt(verdict)) == expected


@pytest.mark.parametrize(
    ("file", "source", "line", "marked"),
    [
        ("check.py", "def check():\n    assert f(\n        1\n    ) == 2\n    g()", 2, [2, 3, 4]),
        ("check.py", "x = 1\nassert (\n    f(1) == 2\n)\n", 3, [2, 3, 4]),
        ("check.py", "f(1)\nf(1)\nf(1)\n", 2, [2]),
        ("check.py", "for x in f(1):\n    g(x)\n", 1, [1]),
        ("check.js", "it(() => {\n  same(f(), {\n    a: ')',\n  });\n});", 2, [2, 3, 4]),
        ("Check.java", "class C { void m() {\nassert f()\n  && g();\n} }", 2, [2, 3]),
        ("check.cs", "class C { bool M() {\nif (F() !=\n  2) {\nreturn false; }\n} }", 2, [2, 3]),
        ("check.sh", "check() {\nsame 1 \\\n  2 || return 1\ntrue\n}", 2, [2, 3]),
    ],
)
def test_an_assertion_of_several_lines_is_quoted_and_marked_whole(file, source, line, marked):
    failure = Verdict("failed", "wrong result", locations=[Location(file, line)])
    verdict = quote_locations(failure, {file: source})
    lines = source.split("\n")
    whole = " ".join(lines[number - 1].strip() for number in marked)
    assert verdict.detail == f"{file}:{line}: {whole}"
    (listing,) = listings(verdict)
    assert [listing.numbers[index] for index in listing.marks] == marked
