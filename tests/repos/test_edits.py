"""A reply, in each form that a chat model may give, as changes to files."""
# ruff: noqa: E501

import difflib
import itertools
import random
import re
import subprocess

import pytest

from pytest_ifevalcode.core.contents import Link
from pytest_ifevalcode.core.verifier import FileChange
from pytest_ifevalcode.repos.checkouts import take
from pytest_ifevalcode.repos.edits import EditError, NoEdit, apply_patch, apply_reply
from pytest_ifevalcode.repos.edits.rendering import as_diff
from tests.repository import commit, git, lay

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


def applied(reply, files=FILES):
    return apply_reply(reply, lambda path: files[path].encode(), files)


def decoded(changes):
    return {path: new if new is None else new.decode() for path, new in changes.items()}


def edited(reply, files=FILES):
    return decoded(applied(reply, files).changes)


def swap(old, new):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


def starred(path, hunks):
    return f"*** Begin Patch\n*** Update File: {path}\n{hunks}*** End Patch\n"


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
    "swap-parts-of-two-lines": "src/calc.py\n" + swap("b):\n    return a -\n", "b):\n    return a +\n"),
    "swap-after-a-sentence": f"### src/calc.py\n\nAdd, as `README.md` says:\n\n```\n{SWAP}```",
    "swap-bare-after-a-sentence": f"src/calc.py\nThe sign is wrong.\n{SWAP}",
    "swap-bare-under-a-mention": f"In `calc.py`, mend the sign:\n\n{SWAP}",
    "swap-after-an-excerpt": f"src/calc.py\n```python\n    return a - b\n```\nbecomes:\n```\nsrc/calc.py\n{SWAP}```",
    "swap-in-a-list": "1. src/calc.py\n" + re.sub("(?m)^(?=.)", "   ", SWAP),
    "swap-closed-twice": "src/calc.py\n" + SWAP.replace(">>>>>>>", "=======\n>>>>>>>"),
    "swap-other-markers": "src/calc.py\n" + SWAP.replace("<", "-").replace(">", "+"),
    "whole-after-a-sentence": f"### src/calc.py\n\nThe sign was wrong.\n\n```python\n{MENDED}```",
    "whole-after-an-excerpt": f"### src/calc.py\nThe bug is:\n```python\nreturn a - b\n```\nSo:\n```python\n{MENDED}```",
    "before-and-after": f"`calc.py` is now:\n```python\n{CALC}```\n`calc.py` should be:\n```python\n{MENDED}```",
    "whole-short-path": f"calc.py\n```python\n{MENDED}```",
    "whole-then-its-excerpt": f"src/calc.py\n```python\n{MENDED}```\nThe key line:\n\nsrc/calc.py\n```python\n    return a + b\n```",
    "whole-then-its-diff": f"src/calc.py\n```python\n{MENDED}```\nAs a diff:\n{diff(DIFF)}",
    "whole-then-its-hunk": f"src/calc.py\n```python\n{MENDED}```\nThe change:\n{diff(BODY)}",
    "whole-said-to-output": f"The new `calc.py` outputs the sum:\n```python\n{MENDED}```",
    "whole-then-alternative": f"`calc.py`:\n```python\n{MENDED}```\nAlternatively:\n```python\n{CALC}```",
    "whole-then-a-member": f"src/calc.py\n```python\n{MENDED}```\n### `calc.add`\n```python\nadd(1, 2)\n```",
    "path-in-a-fence": f"```\nsrc/calc.py\n```\n```python\n{MENDED}```",
    "two-fences": f"src/calc.py\n```\n```python\n{MENDED}```\n```",
    "all-in-a-fence": f"```markdown\nsrc/calc.py\n```python\n{MENDED}```\n```",
    "here-document": f"```sh\ngit apply <<'EOF'\n{DIFF}EOF\ngit status\n```",
    "context-left-out": diff(f"{DIFF}...\n     return -a\n"),
    "swap-amid-blanks": "src/calc.py\n" + swap("\n    return a - b\n", "\n    return a + b\n"),
    "signs-alone": f"src/calc.py\n{diff(BODY)}",
    "hunk-after-a-sentence": f"**src/calc.py**\n\nOne line changes.\n```diff\n@@ -1,2 +1,2 @@\n{BODY}```",
    "whole-then-its-swap": f"src/calc.py\n```python\n{MENDED}```\nThat is:\n\nsrc/calc.py\n```\n{SWAP}```",
    "whole-then-the-old-one": f"src/calc.py\n```python\n{MENDED}```\nIt was:\n\nsrc/calc.py\n```python\n{CALC}```",
    "new-then-old-in-sentences": f"The new `calc.py`:\n```python\n{MENDED}```\n`calc.py` was:\n```python\n{CALC}```",
    "diff-then-alternative": f"{diff(DIFF)}\nAlternatively:\n{diff(DIFF.replace('a + b', 'b + a'))}",
    "alternative-then-the-edit": f"Alternatively we could negate, but this is plainer:\n{diff(DIFF)}",
    "whole-said-to-be-optional": f"Now `calc.py` optionally takes an alternative sign:\n```python\n{MENDED}```",
    "whole-with-gits-prefix": f"b/src/calc.py\n```python\n{MENDED}```",
    "whole-from-the-root": f"/src/calc.py\n```python\n{MENDED}```",
    "whole-in-chinese": f"**文件\uff1asrc/calc.py**\n```python\n{MENDED}```",
    "glued-whole": f"src/calc.py\n```python\n{MENDED[:-1]}```",
    "glued-then-prose": f"src/calc.py\n```python\n{MENDED[:-1]}```\n\nIt adds now.\n",
    "glued-then-usage": f"src/calc.py\n```python\n{MENDED[:-1]}```\nUse it so:\n```py\nadd()\n```",
    "glued-diff": f"{diff(DIFF[:-1])}\nDone.",
    "glued-swap": f"src/calc.py\n```python\n{SWAP[:-1]}```\nDone.",
    "starred-context-without-space": starred("src/calc.py", f"@@\n{BODY[1:]}"),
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
    "fence-in-bare-diff": (
        "--- a/README.md\n+++ b/README.md\n@@ -3 +3 @@\n ```sh\n-run\n+go\n ```\n+More.\n\nDone.",
        {"README.md": "# Calc\n\n```sh\ngo\n```\nMore.\n"},
    ),
    "bare-fences-in-file": (
        "README.md\n```\nA:\n\n```\ngo\n```\n\nB\n```\nstop\n```\n```\n\nn.py\n```\nx\n```\nRun:\n```\ngo\n```",
        {"README.md": "A:\n\n```\ngo\n```\n\nB\n```\nstop\n```\n", "n.py": "x\n"},
    ),
    "file-then-bare-fences": ("README.md\n```\nA\n```\nThen run:\n```\ngo\n```", {"README.md": "A\n"}),
    "glued-twice": ("a.js\n```\nf(`x`)\n}```\nb.js\n```\ng`y````", {"a.js": "f(`x`)\n}\n", "b.js": "g`y`\n"}),
    "glued-to-a-quoted-fence": ("a.py\n```py\ns.strip('```')```\nb.js\n```js\nf(/```/)```\nDone.", {"a.py": "s.strip('```')\n", "b.js": "f(/```/)\n"}),
    "glued-to-a-comment-on-fences": ("a.py\n```py\nf()  # no ``` here```\nDone.", {"a.py": "f()  # no ``` here\n"}),
    "unclosed-after-a-span": ("a.py\n```py\n# as in ```x```\nf()\n", {"a.py": "# as in ```x```\nf()\n"}),
    "a-comment-ends-in-a-fence": ("a.js\n```js\n// strip ```\nf()\n```\nDone.", {"a.js": "// strip ```\nf()\n"}),
    "a-string-ends-in-a-fence": ('a.py\n```py\nP = """Use ```\n"""', {"a.py": 'P = """Use ```\n"""\n'}),
    "a-sentence-ends-in-a-fence": ("a.md\n```md\nType ```\n```sh\ngo\n```\n```", {"a.md": "Type ```\n```sh\ngo\n```\n"}),
    "unclosed-diff-adds-a-fence": ("```diff\n--- /dev/null\n+++ b/a.md\n@@ -0,0 +1 @@\n+```", {"a.md": "```\n"}),
    "two-documents": ("a.md\n```\nA\n```\nb.md\n```\nB\n```", {"a.md": "A\n", "b.md": "B\n"}),
    "fence-in-string": (
        'n.py\n```python\nP = """Say:\n```\nx\n```\n```py\n"""\nQ = \'"""\'\n```\nm.py\n```python\n"""M."""\n```',
        {"n.py": 'P = """Say:\n```\nx\n```\n```py\n"""\nQ = \'"""\'\n', "m.py": '"""M."""\n'},
    ),
    "fence-in-here-document": ("n.sh\n```sh\ncat <<EOF\n```\nEOF\n```", {"n.sh": "cat <<EOF\n```\nEOF\n"}),
    "markers-in-a-new-file": (f"form.md\n```\nWrite so:\n{SWAP}```", {"form.md": f"Write so:\n{SWAP}"}),
    "a-tag-like-a-name": ("docker/Dockerfile\n```Dockerfile\nFROM a\n```", {"docker/Dockerfile": "FROM a\n"}),
    "files-in-one-block": (
        f"```python\n# src/calc.py\n{MENDED}\n# src/new.py\nx\n```",
        {"src/calc.py": MENDED, "src/new.py": "x\n"},
    ),
    "whole-with-its-end-cut": ("src/calc.py\n```\ndef add(a, b):\n    return a - b\n```", {"src/calc.py": CALC[:32]}),
    "swap-and-bare-diff": (
        f"{DIFF}\nquery.sql\n" + swap("select 1;\n", "select 2;\n"),
        {"src/calc.py": MENDED, "query.sql": "-- old\nselect 2;"},
    ),
    "swap-dedented": (
        "src/calc.py\n" + swap("return -a\n", "if a:\n    a = -a\nreturn a\n"),
        {"src/calc.py": CALC.replace("return -a", "if a:\n        a = -a\n    return a")},
    ),
    "two-swaps-to-one-text": (
        "src/calc.py\n" + swap("    return a - b\n", "    return 0\n") + swap("    return -a\n", "    return 0\n"),
        {"src/calc.py": CALC.replace("a - b", "0").replace("-a", "0")},
    ),
    "added-without-a-plus": ("*** Begin Patch\n*** Add File: a/n.py\n+x\n\n+y\n*** End Patch", {"a/n.py": "x\n\ny\n"}),
    "appended": (starred("twice.txt", "@@\n+z\n"), {"twice.txt": FILES["twice.txt"] + "z\n"}),
    "at-the-end": (starred("twice.txt", "@@\n x\n-b\n+c\n*** End of File\n"), {"twice.txt": "a\nx\nb\na\nx\nc\n"}),
    "in-turn": (starred("twice.txt", "@@\n-x\n+1\n@@\n-x\n+2\n"), {"twice.txt": "a\n1\nb\na\n2\nb\n"}),
    "moved": (starred("src/calc.py", f"*** Move to: c.py\n@@\n{BODY}"), {"src/calc.py": None, "c.py": MENDED}),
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
        ("src/calc.py\n```\n" + SWAP.replace("SEARCH", "HEAD") + "```", "does not start with"),
        (starred("src/calc.py", "@@ def neg(a):\n-    return a - b\n+    return 0\n"), "not under 'def neg"),
        (starred("twice.txt", "@@ class Absent:\n-x\n+y\n"), "its @@ line in none"),
        ("In `calc.py`:\n```python\ndef add(a, b):\n    return a + b\n```", "only a part of src/calc.py"),
        ("src/calc.py\n```\ndef add(a, b):\n    return a + b\n\n# ... the rest\n```", "only a part"),
        (diff("diff --git a/l b/l\nnew file mode 120000\n"), "no link can lead"),
        ("../out.py\n```\nx\n```", "leads outside"),
        ("/etc/a.conf\n```\nx\n```", "leads outside"),
        ("src/../.git/hooks/pre-commit\n```\nx\n```", "leads outside"),
        (diff("--- /dev/null\n+++ b/../x\n@@ -0,0 +1 @@\n+x\n"), "leads outside"),
        ("File: src\n```\nx\n```", "src is a folder"),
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


@pytest.mark.parametrize(
    ("line", "path"),
    [
        *[(name, name) for name in ("VERSION", "Makefile", "CODEOWNERS", "justfile", ".python-version", "tool.1")],
        *[(name, name) for name in ("notes/first steps.md", "Release Notes.md", "My Docs/a.md", "bin/run")],
        ("### `VERSION`", "VERSION"),
        ("**File:** Kbuild", "Kbuild"),
        ("`how to install.md` (new file):", "how to install.md"),
        ("Create `VERSION`:", "VERSION"),
        ("Add a script called `deploy`:", "deploy"),
        ("Now create `notes/first steps.md` with:", "notes/first steps.md"),
        ("Create `src/new.py`, which `calc.py` will import:", "src/new.py"),
        ("Then update docs/new.md", "docs/new.md"),
        ("### VERSION\n\nIt holds the number.", "VERSION"),
        *[(line, None) for line in ("OUTPUT", "Usage", "**Example:**", "with", "### `total`", "### v1.2")],
        *[(line, None) for line in ("Add `MAX_SIZE`:", "Run python main.py", "It prints `out/a.json`:")],
        ("Files:\n- a.py\n- b.py\n\nTry it.", None),
    ],
)  # fmt: skip
def test_which_lines_name_a_new_file(line, path):
    changes = edited(f"{diff(DIFF)}\n\n{line}\n```\n1.0\n```")
    assert changes == {"src/calc.py": MENDED} | ({path: "1.0\n"} if path else {})


BILL = "from calc import add\n\n\ndef bill(a):\n    due = add(a, 1)\n    return due\n"


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ("Nothing changes in `bill.py`:\n```python\nreturn due\n```", "only quotes bill.py"),
        ("bill.py\n```python\n    due = add(a, 1)\n```", "only quotes bill.py"),
        (f"bill.py (unchanged)\n```python\n{BILL[23:]}```", "only quotes bill.py"),
        ("```python\n# bill.py\nfrom calc import add\n```", "only quotes bill.py"),
        ("`bill.py` could be:\n```python\ndef bill(a):\n    return add(a, 2)\n```", "only a part of bill.py"),
        ("Call `bill.py` so:\n```python\nfrom bill import bill\n\nbill(1)\nbill(2)\nbill(3)\n```", "only a part"),
        ("bill.py\n```python\n# ... existing code ...\ndef more():\n    pass\n```", "only a part of bill.py"),
        ("Add this to `.gitignore`:\n```\n*.log\n```", "only a part of .gitignore"),
        ("And in `calc.py`:\n```python\ndef sub(a, b):\n    return a - b\n```", "plainer edit of src/calc.py"),
        ("Also:\n```python\ndef sub(a, b):\n    return a - b\n```", "under no file's path"),
        ("Last:\n```sh\ngit rm bill.py\n```", "under no file's path"),
        ("And:\n```diff\n-one\n+two\n```", "name no file"),
        ('<file path="new.py">\nx\n</file>', "none of the forms"),
        ("--- a/bill.py\n+++ b/bill.py\n\nNothing.\n", "has no hunk"),
        (f"bill.py\n{BILL}", "bill.py, but is in no code block"),
        ("Then create `fees.py`:\n\nRATE = 2\nFLOOR = 1\n", "fees.py, but is in no code block"),
        (".gitignore\nout/\n*.log", ".gitignore, but is in no code block"),
    ],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_a_part_that_is_no_edit_changes_nothing_and_is_noted(part, cause):
    result = applied(f"{diff(DIFF)}\n\n{part}", FILES | {"bill.py": BILL, ".gitignore": "out/\n"})
    assert decoded(result.changes) == {"src/calc.py": MENDED}
    [note] = result.notes
    assert cause in note


@pytest.mark.parametrize("edit", [DIFF, f"src/calc.py\n{SWAP}"])
def test_an_unfenced_file_beside_an_unfenced_edit_is_noted(edit):
    [note] = applied(f"{edit}\nbill.py\n{BILL}").notes
    assert "bill.py, but is in no code block" in note


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("```py\n" * 300_000, "may have 50,000 lines"),
        ("a.py\n```\nx = <<EOF\n```\n" * 999 + f"{'a' * 40}\n" * 40_000, "too much searching"),
        ("--- a/same.txt\n+++ b/same.txt\n@@\n" + "-a\n" * 25_000, "too many places"),
        ("In `same.txt`:\n```\nb\n```\n" * 1900, "too much searching"),
        ("~" * 1_900_000 + "`", "holds no diff"),
    ],
    ids=["fences", "open strings", "repeated lines", "excerpts", "tildes"],
)
def test_a_reply_that_would_take_long_to_read_is_refused(reply, cause):
    with pytest.raises(EditError, match=cause):
        edited(reply, {"same.txt": "a\n" * 50_000})


def test_how_to_run_it_is_not_noted():
    reply = f"{diff(DIFF)}\nRun:\n```sh\npytest\n```\nIt gives:\n```text\n1 passed\n```\n- Done."
    assert applied(reply).notes == []


def test_the_divider_is_told_from_lines_that_look_like_it():
    chance = random.Random(3)
    for _ in range(300):
        old = [chance.choice(["=======\n", f"old {n}\n"]) for n in range(8)]
        new = [chance.choice(["=======\n", f"new {n}\n"]) for n in range(chance.randint(0, 5))]
        old = "".join(["Title\n", *old])
        new = "".join(new)
        files = {"a.rst": f"start\n{old}end\n"}
        assert edited(f"a.rst\n```\n{swap(old, new)}```", files) == {"a.rst": f"start\n{new}end\n"}


def test_stacked_anchors_lead_to_their_own_method():
    classes = ["ParcelBox", "Letter", "Parcel"]
    methods = ["fee_due", "fee", "size"]

    def source(edited_places):
        text = ""
        for name in classes:
            text += f"class {name}:\n"
            for method in methods:
                value = 5 if (name, method) in edited_places else 1
                text += f"    def {method}(self):\n        return {value}\n"
        return text

    chance = random.Random(4)
    for _ in range(200):
        places = chance.sample(list(itertools.product(classes, methods)), 3)
        form = chance.choice(["@@ class {}:\n@@     def {}(self):\n", "@@ class {}\n@@ def {}\n"])
        hunks = "".join(
            f"{form.format(*place)}-        return 1\n+        return 5\n" for place in places
        )
        assert edited(starred("post.py", hunks), {"post.py": source([])}) == {
            "post.py": source(places)
        }


def test_a_hunk_with_repeated_context_goes_where_git_puts_it(tmp_path):
    chance = random.Random(5)
    files = {}
    patch = ""
    for number in range(200):
        lines = []
        for _ in range(4):
            lines += ["other\n"] * chance.randint(1, 6) + ["a\n", "b\n", "c\n"]
        name = f"{number}.txt"
        files[name] = "".join(lines)
        line = chance.randint(2, len(lines))
        patch += f"--- a/{name}\n+++ b/{name}\n@@ -{line},3 +{line},3 @@\n a\n-b\n+B\n c\n"
    git(lay(tmp_path, {**files, "all.patch": patch}), "init", "-q")
    git(tmp_path, "apply", "all.patch")
    assert edited(diff(patch), files) == {name: (tmp_path / name).read_text() for name in files}


def _random_tree(chance, folder):
    """Each name may be missing, a file of either mode, a link or a folder."""
    for number in range(120):
        path = folder / f"{number} é"
        what = chance.choice(["missing", "file", "executable", "link", "folder"])
        if what == "folder":
            path.mkdir()
            path /= "inner"
        if what == "link":
            path.symlink_to(f"target-{chance.randrange(2)}")
        elif what != "missing":
            start = chance.choice(["", "#!/bin/sh\n"])
            body = f"content {chance.choice([number, chance.randrange(120)])}\n"
            path.write_text(start + body * 5)
            path.chmod(0o755 if what == "executable" else 0o644)


def test_modes_links_and_moves_pass_between_git_and_us(tmp_path):
    chance = random.Random(6)
    snapshots = []
    git(tmp_path, "init", "-q")
    for _ in range(2):
        git(tmp_path, "rm", "-rqf", "--ignore-unmatch", ".")
        _random_tree(chance, tmp_path)
        snapshots.append(take(tmp_path, commit(tmp_path, {})))
    before, after = snapshots
    paths = {*before.paths, *after.paths}
    changes = {path: FileChange.of(before, path, after.content(path)) for path in paths}
    ours = as_diff(
        {path: change for path, change in changes.items() if change.before != change.after}
    )

    theirs = [
        git(tmp_path, "diff", *options, "HEAD~")
        for options in (["--no-renames"], ["-M"], ["-B", "-C"])
    ]
    for patch in [ours, *theirs]:
        result = apply_reply(diff(patch), before.content, before.paths)
        assert before.with_files(result.changes).entries == after.entries
        assert result.notes == []


def test_an_edit_goes_through_a_link_but_never_outside():
    files = {
        "AGENTS.md": b"old\n",
        "docs/CLAUDE.md": Link(b"../AGENTS.md"),
        "out.md": Link(b"/etc/hosts"),
    }
    for reply in ("docs/CLAUDE.md\n```\nnew\n```", "docs/CLAUDE.md\n" + swap("old\n", "new\n")):
        assert apply_reply(reply, files.get, files).changes == {"AGENTS.md": b"new\n"}
    with pytest.raises(EditError, match="leads outside"):
        apply_reply("out.md\n```\nnew\n```", files.get, files)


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
        changes = apply_patch(git(*words).decode(), lambda path: before[path].encode(), before)
        result = before | decoded(changes)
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
    successes = 0
    for _ in range(3000):
        start = chance.randrange(len(pieces))
        reply = "\n".join(each for each in pieces[start : start + 14] if chance.random() < 0.85)
        try:
            changes = edited(reply)
        except EditError:
            continue
        successes += 1
        assert not any(path.startswith(("/", "..")) for path in changes)
    assert successes > 300
