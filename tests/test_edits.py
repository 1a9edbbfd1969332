"""A reply, in each form that a chat model may give, as changes to files."""
# ruff: noqa: E501

import difflib
import random
import re
import subprocess

import pytest

from pytest_ifevalcode.edits import EditError, NoEdit, apply_patch, apply_reply

CALC = "def add(a, b):\n    return a - b\n\n\ndef neg(a):\n    return -a\n"
MENDED = CALC.replace("a - b", "a + b")
FILES = {
    "src/calc.py": CALC,
    "README.md": "# Calc\n\n```sh\nrun\n```\n",
    "twice.txt": "a\nx\nb\na\nx\nb\n",
    "dos.txt": "\ufeffone\r\ntwo\r\n",
    "query.sql": "-- old\nselect 1;",
}
HEAD = "--- a/src/calc.py\n+++ b/src/calc.py\n"
BODY = " def add(a, b):\n-    return a - b\n+    return a + b\n"
DIFF = f"{HEAD}@@ -1,2 +1,2 @@\n{BODY}"
SWAP = "<<<<<<< SEARCH\n    return a - b\n=======\n    return a + b\n>>>>>>> REPLACE\n"


def edited(reply, files=FILES, apply=apply_reply):
    changes = apply(reply, lambda path: files[path].encode(), files)
    return {path: new if new is None else new.decode() for path, new in changes.items()}


def diff(text):
    return f"```diff\n{text}```"


MENDS = {
    "diff": diff(DIFF),
    "untagged": f"Here:\n```\n{DIFF}```\nDone.",
    "bare": f"Here is the fix.\n\n{DIFF}\nThat is all.",
    "bare-then-list": f"{DIFF}\n- It adds now.\n- Nothing else.",
    "crlf": diff(DIFF).replace("\n", "\r\n"),
    "unclosed": f"```diff\n{DIFF}",
    "in-a-list": "1. Apply:\n" + re.sub("(?m)^", "   ", diff(DIFF)),
    "wrong-numbers": diff(f"{HEAD}@@ -40,9 +41,1 @@\n{BODY}"),
    "no-numbers": diff(f"{HEAD}@@ ... @@\n{BODY}"),
    "no-hunk-header": diff(HEAD + BODY),
    "no-prefixes": diff(DIFF.replace("a/src", "src").replace("b/src", "src")),
    "dated": diff(DIFF.replace(".py\n", ".py\t2026-01-01 10:00\n")),
    "orig": diff(DIFF.replace("a/src/calc.py", "src/calc.py.orig")),
    "git": diff(f"diff --git a/src/calc.py b/src/calc.py\nindex 1..2 100644\n{DIFF}"),
    "short-path": diff(DIFF.replace("src/", "")),
    "context-without-space": diff(f"{HEAD}@@ -1 +1 @@\n{BODY[1:]}\n\n def neg(a):\n"),
    "surplus-blanks": diff(f"{DIFF}\n\n\n\n"),
    "path-above": f"src/calc.py\n```diff\n@@ -1,2 +1,2 @@\n{BODY}```",
    "starred": f"*** Begin Patch\n*** Update File: src/calc.py\n@@\n{BODY}*** End Patch",
    "excerpt-then-diff": f"The bug in `src/calc.py`:\n```python\nreturn a - b\n```\n{diff(DIFF)}",
    "whole": f"src/calc.py\n```python\n{MENDED}```",
    "whole-heading": f"### `src/calc.py`\n\n```python\n{MENDED}```",
    "whole-bold": f"1. **File: ./src/calc.py** (updated):\n~~~\n{MENDED}~~~",
    "whole-sentence": f"Here is the new `calc.py`:\n```python\n{MENDED}```",
    "whole-info": f'```python title="src/calc.py"\n{MENDED}```',
    "whole-colon": f"```python:src/calc.py\n{MENDED}```",
    "whole-comment": f"```python\n# src/calc.py\n{MENDED}```",
    "whole-then-usage": f"src/calc.py\n```python\n{MENDED}```\nUse src/calc.py so:\n```py\nadd()\n```",
    "command-then-whole": f"Run `src/calc.py`:\n```sh\npython x\n```\nNow src/calc.py is:\n```\n{MENDED}```",
    "swap": f"src/calc.py\n```python\n{SWAP}```",
    "swap-path-inside": f"```\nsrc/calc.py\n{SWAP}```",
    "swap-bare": f"src/calc.py\n{SWAP}",
    "swap-part": "src/calc.py\n" + SWAP.replace("    return ", ""),
}  # fmt: skip


@pytest.mark.parametrize("form", MENDS)
def test_each_form_makes_the_same_edit(form):
    assert edited(MENDS[form]) == {"src/calc.py": MENDED}


OTHERS = {
    "new": (diff("--- /dev/null\n+++ b/a b.py\n@@ -0,0 +1,7 @@\n+x\n+\n+y\n\n"), {"a b.py": "x\n\ny\n"}),
    "new-whole": ("pkg/__init__.py\n```\n```", {"pkg/__init__.py": ""}),
    "new-sentence": ("Create `util.py`:\n```py\nx\n```", {"util.py": "x\n"}),
    "new-swap": ("n.py\n<<<<<<< SEARCH\n=======\nx\n>>>>>>> REPLACE", {"n.py": "x\n"}),
    "deleted": (diff("--- a/twice.txt\n+++ /dev/null\n"), {"twice.txt": None}),
    "renamed": (
        diff(f"diff --git a/src/calc.py b/c.py\nrename from src/calc.py\nrename to c.py\n{DIFF.replace('b/src/calc', 'b/c')}"),
        {"src/calc.py": None, "c.py": MENDED},
    ),
    "copied": (diff("diff --git a/src/calc.py b/c.py\ncopy from src/calc.py\ncopy to c.py\n"), {"c.py": CALC}),
    "chosen-by-number": (
        diff("--- a/twice.txt\n+++ b/twice.txt\n@@ -4,3 +4,3 @@\n a\n-x\n+y\n b\n"),
        {"twice.txt": "a\nx\nb\na\ny\nb\n"},
    ),
    "keeps-line-ends": (
        diff("--- a/dos.txt\n+++ b/dos.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"),
        {"dos.txt": "\ufeffone\r\n2\r\n"},
    ),
    "dashes": (
        diff("--- a/query.sql\n+++ b/query.sql\n@@ -1 +1 @@\n--- old\n+++ new\n select 1;\n"),
        {"query.sql": "++ new\nselect 1;"},
    ),
    "fence-in-context": (
        diff("--- a/README.md\n+++ b/README.md\n@@ -3 +3 @@\n ```sh\n-run\n+go\n ```\n+More.\n"),
        {"README.md": "# Calc\n\n```sh\ngo\n```\nMore.\n"},
    ),
    "fence-in-file": ("README.md\n```md\nA\n```sh\ngo\n```\nB\n```\nDone.", {"README.md": "A\n```sh\ngo\n```\nB\n"}),
    "a-patch-as-a-file": (f"fix.patch\n{diff(DIFF)}", {"fix.patch": DIFF}),
}  # fmt: skip


@pytest.mark.parametrize("name", OTHERS)
def test_other_edits(name):
    reply, expected = OTHERS[name]
    assert edited(reply) == expected


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (diff(DIFF.replace("-    return a - b", "-    return b")), "hunk 1 .* no line '    return b'"),
        (diff(DIFF.replace("-    return", "-  return")), "no line '  return a - b'"),
        (diff("--- a/twice.txt\n+++ b/twice.txt\n@@ -9 +9 @@\n a\n-x\n+y\n"), "in 2 places"),
        (diff(DIFF.replace("calc.py", "other.py")), "no file src/other.py"),
        (diff(f"{DIFF}@@ -1 +1 @@\n{BODY}"), "two hunks change line 2"),
        ("twice.txt\n<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> REPLACE", "in 2 places"),
        ("src/calc.py\n" + SWAP[:-17], "does not end"),
        (SWAP, "names no file"),
        ("../out.py\n```\nx\n```", "leads outside"),
        ("/etc/a.conf\n```\nx\n```", "leads outside"),
        ("src/../.git/hooks/pre-commit\n```\nx\n```", "leads outside"),
        (diff("--- /dev/null\n+++ b/../x\n@@ -0,0 +1 @@\n+x\n"), "leads outside"),
        ("README.md/a.py\n```\nx\n```", "cannot both be files"),
        ("a.py\n```\nx\n```\n" * 2001, "may have 2,000"),
    ],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_an_edit_that_does_not_apply_says_why(reply, cause):
    with pytest.raises(EditError, match=cause):
        edited(reply)


@pytest.mark.parametrize(
    "reply", ["", "I cannot.", f"```python\n{MENDED}```", "Output:\n```\n3\n```"]
)
def test_a_reply_with_no_edit(reply):
    with pytest.raises(NoEdit):
        edited(reply)


def _lines(chance, least=0):
    words = ["", "a", "b", "-- c", "++ d", "@@", "```", "  e", "- f", "é", "\\"]
    return "".join(f"{chance.choice(words)}\n" for _ in range(chance.randint(least, 25)))


def test_gits_own_patches_apply(tmp_path):
    def git(*words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout

    def commit(files):
        for path in tmp_path.glob("*.txt"):
            path.unlink()
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
        git("add", "-A")
        git("commit", "-qm", "Change")

    chance = random.Random(0)
    before = {
        f"{n} é.txt" if n % 9 else f"{n}.txt": _lines(chance) + "z" * (n % 3) for n in range(300)
    }
    after = {"empty.txt": ""}
    for name, text in before.items():
        cut = chance.choice([0, len(text), text.find("\n", len(text) // 2) + 1])
        new = chance.choice([text, text[:cut] + _lines(chance) + text[cut:], _lines(chance) + "y"])
        if kept := chance.choice([name, name, name, f"moved{name}", None]):
            after[kept] = new
    git("init", "-q")
    commit(before)
    commit(after)
    for words in (["diff", "-M", "HEAD~"], ["format-patch", "--stdout", "--no-renames", "-1"]):
        result = before | edited(git(*words).decode(), before, apply_patch)
        assert {name: text for name, text in result.items() if text is not None} == after


def test_wrong_numbers_are_forgiven_where_the_context_is_unique():
    chance = random.Random(1)
    for _ in range(200):
        old = [f"line {n}\n" for n in range(chance.randint(1, 60))]
        new = [
            each
            for line in old
            for each in chance.choices([[line], [], ["x\n", line]], [9, 1, 1])[0]
        ]
        patch = "".join(difflib.unified_diff(old, [*new, "end\n"], "a/f", "b/f"))
        patch = re.sub(r"(?m)^@@.*", lambda _: f"@@ -{chance.randint(0, 99)},3 +1,1 @@", patch)
        assert edited(diff(patch), {"f": "".join(old)}) == {"f": "".join(new) + "end\n"}


def test_any_jumble_gives_changes_or_a_cause():
    chance = random.Random(2)
    pieces = "\n".join([*MENDS.values(), *(reply for reply, _ in OTHERS.values())]).split("\n")
    applied = 0
    for _ in range(3000):
        start = chance.randrange(len(pieces))
        reply = "\n".join(each for each in pieces[start : start + 14] if chance.random() < 0.85)
        try:
            changes = edited(reply)
        except EditError:
            continue
        applied += 1
        assert not any(path.startswith(("/", "..")) for path in changes)
    assert applied > 300
