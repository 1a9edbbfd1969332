"""A small repository with one bug, and samples and replies about it."""

import os
import subprocess

import yaml

from tests.project import write_lines

PYTHON_TOOLS = ["python=3.12", "pytest"]
BUGGY = "def double(x):\n    return 3 * x\n\n\ndef half(x):\n    return x / 2\n"
MENDED = BUGGY.replace("3 * x", "2 * x")
FILES = {
    "calc/__init__.py": BUGGY,
    "tests/test_half.py": "from calc import half\n\n\ndef test_half():\n    assert half(4) == 2\n",
    "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n',
}
HIDDEN = (
    "from calc import double\n\n\n"
    "def test_zero():\n    assert double(0) == 0\n\n\n"
    "def test_two():\n    assert double(2) == 4\n"
)
PATCH = (
    "--- a/calc/__init__.py\n+++ b/calc/__init__.py\n@@ -1,2 +1,2 @@\n"
    " def double(x):\n-    return 3 * x\n+    return 2 * x\n"
)
RIGHT = f"```diff\n{PATCH}```"
DEFAULTS = {
    "repo": "../repo",
    "language": "python",
    "prompt": "double() triples. Fix that.",
    "tools": PYTHON_TOOLS,
    "show": ["calc/*.py"],
    "hidden": "hidden",
    "run": "python -m pytest -q --junitxml=report.xml",
    "report": "report.xml",
    "reference": "fix.patch",
}


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    quiet = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-C", str(folder), *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=quiet).stdout


def lay(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def commit(folder, files, message="Change it"):
    git(lay(folder, files), "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)
    return git(folder, "rev-parse", "HEAD").strip()


def whole(files):
    """A reply that gives these files in full."""
    return "\n".join(f"{name}\n```\n{text.rstrip()}\n```\n" for name, text in files.items())


def write_samples(root, samples, **defaults):
    """In root/evals, beside root/repo. A sample's `reply` goes to root/replies.jsonl."""
    if not (root / "repo").exists():
        commit(root / "repo", FILES)
    lay(root / "evals", {"hidden/tests/test_double.py": HIDDEN, "fix.patch": PATCH})
    write_lines(root / "replies.jsonl", [each for each in samples if "reply" in each])
    listed = [{key: each[key] for key in each if key != "reply"} for each in samples]
    path = root / "evals/samples.yaml"
    path.write_text(yaml.safe_dump({"defaults": DEFAULTS | defaults, "samples": listed}))
    return path
