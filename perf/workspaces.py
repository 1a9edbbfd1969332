"""What a repository sample costs beyond its bare test command, in time and on disk.

python -m perf.workspaces [--files 5000] [--megabytes 300] [--samples 10] [--one-commit]

Each sample is at a commit of its own. Whole pytest runs of N, 2N and 4N samples are timed, so the
cost of one more sample includes reading its commit, applying the reply and reading the report.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from pytest_ifevalcode.sandbox.toolchains import install, toolchain_home
from pytest_ifevalcode.sandbox.tools import tools_toolchain

from .timing import timed

TOOLS = ["python=3.12", "pytest"]
RUN = "python -m pytest -q tests --junitxml=report.xml"
MENDED = "def double(x):\n    return 2 * x\n"
TEST = "from calc import double\n\n\ndef test_two():\n    assert double(2) == 4\n"
# Files of 10 kB, a hundred to a package, as a package manager leaves them.
SETUP = """
for package in $(seq {megabytes}); do
    mkdir -p node_modules/$package
    head -c 1000000 /dev/urandom | split -b 10000 - node_modules/$package/
done
"""
CHANGED_BY_A_COMMIT = 3
COMMIT = "commit refs/heads/main\ncommitter perf <perf@example.invalid> {time} +0000\ndata 0\n"


def _git(repository: Path, *arguments: str, stdin: str = "") -> str:
    command = ["git", "-C", str(repository), *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True, input=stdin).stdout


def make_history(repository: Path, files: int, commits: int) -> list[str]:
    """Make a repository in which each commit changes a few files, and return the commits."""
    draw = random.Random(0)
    sources = [f"src/part{number // 20}/file{number}.py" for number in range(files - 3)]
    contents = {"tests/test_calc.py": TEST, ".gitignore": "node_modules\n"}
    contents["calc.py"] = MENDED.replace("2 *", "3 *")
    stream = []
    for number in range(commits):
        for source in draw.sample(sources, CHANGED_BY_A_COMMIT) if number else sources:
            contents[source] = f"# {draw.randbytes(2000).hex()}\n"
        stream.append(COMMIT.format(time=1_700_000_000 + number))
        for path, content in contents.items():
            stream.append(f"M 100644 inline {path}\ndata {len(content)}\n{content}")
        contents = {}
    repository.mkdir()
    _git(repository, "init", "-q", "--initial-branch=main")
    _git(repository, "fast-import", "--quiet", stdin="".join(stream))
    _git(repository, "reset", "-q", "--hard")
    return _git(repository, "rev-list", "--reverse", "main").split()


def write_samples(folder: Path, commits: list[str], setup: str) -> None:
    (folder / "fix").mkdir()
    (folder / "fix/calc.py").write_text(MENDED)
    shared = {"repo": "repository", "language": "python", "prompt": "Fix it.", "show": ["calc.py"]}
    shared |= {"tools": TOOLS, "setup": setup, "run": RUN, "report": "report.xml"}
    samples = [
        {"id": f"s{n}", "commit": commit, "reference": "fix", **shared}
        for n, commit in enumerate(commits)
    ]
    replies = [
        {"id": each["id"], "reply": f"calc.py\n```\n{MENDED}# {each['id']}\n```"}
        for each in samples
    ]
    for name, rows in (
        ("replies", replies),
        *((f"{n}", samples[:n]) for n in _sizes(len(commits))),
    ):
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def _sizes(most: int) -> tuple[int, ...]:
    return most // 4, most // 2, most


def _megabytes(folder: Path) -> float:
    return int(subprocess.check_output(["du", "-sk", folder]).split()[0]) / 1000


def _seconds_to_judge(command: list[str], folder: Path) -> float:
    """Time a run that finds no verdict cached. `refresh` would run the references again too."""
    with tempfile.TemporaryDirectory() as verdicts:
        return timed([*command, f"--ifevalcode-cache-dir={verdicts}"], folder).wall


def _bare_seconds(repository: Path, setup: str) -> float:
    (repository / "calc.py").write_text(MENDED)
    subprocess.run(["bash", "-ec", setup], cwd=repository, check=True)
    programs = toolchain_home() / tools_toolchain(TOOLS).folder / "bin"
    clean = ["env", "-i", f"PATH={programs}:/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE=1"]
    return statistics.median(timed([*clean, "bash", "-ec", RUN], repository).wall for _ in range(9))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--megabytes", type=int, default=300, help="of dependencies")
    parser.add_argument("--samples", type=int, default=10, help="N")
    parser.add_argument("--one-commit", action="store_true", help="for all the samples")
    parser.add_argument("--sandbox", default="bubblewrap")
    given, options = parser.parse_known_args()
    setup, toolchains = SETUP.format(megabytes=given.megabytes), toolchain_home()
    toolchains.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=toolchains.parent) as name:
        folder = Path(name)
        (cache := folder / "cache/ifevalcode").mkdir(parents=True)
        (cache / "toolchains").symlink_to(toolchains)
        os.environ["XDG_CACHE_HOME"] = str(cache.parent)
        commits = make_history(folder / "repository", given.files, 4 * given.samples)
        write_samples(folder, commits[-1:] * len(commits) if given.one_commit else commits, setup)
        options += [f"--ifevalcode-sandbox={given.sandbox}"]
        options += [
            "--ifevalcode-model=replay:replies.jsonl",
            "--ifevalcode-fail-under=correctness=100",
        ]
        print("samples | first run, with setup and references | later run | cache folder")
        seconds = {}
        for size in _sizes(4 * given.samples):
            command = [
                sys.executable,
                "-m",
                "pytest",
                f"--ifevalcode-dataset={size}.jsonl",
                *options,
            ]
            first, *later = (_seconds_to_judge(command, folder) for _ in range(3))
            seconds[size] = min(later)
            print(f"{size} | {first:.1f} s | {seconds[size]:.1f} s | {_megabytes(cache):.1f} MB")
        install([tools_toolchain(TOOLS)], print)
        bare = _bare_seconds(folder / "repository", setup)
    each_sample = statistics.linear_regression(list(seconds), list(seconds.values())).slope
    print(
        f"one more sample {each_sample:.2f} s, bare {bare:.2f} s: {each_sample - bare:.2f} s more"
    )


if __name__ == "__main__":
    main()
