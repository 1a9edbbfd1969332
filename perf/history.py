"""A cached run of samples at many commits of a large repository.

python -m perf.history [--files 20000] [--commits 200] [--beside PYTHON] [--folder FOLDER]

Each sample is at a commit of its own, and has its reply and its verdict in the cache. So the time
is that of reading the commits and planning the run. The first run fills the cache with stand-in
verdicts, as real ones would take many minutes and change nothing in the runs that are timed.
"""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

from pytest_ifevalcode.sandbox.toolchains import toolchain_home

from .timing import Timed, timed
from .workspaces import make_history, write_samples

STAND_IN = """
from pathlib import Path

def pytest_collection_finish():
    from pytest_ifevalcode.core.checks import Verdict
    try:
        from pytest_ifevalcode.repos.testing import RepositoryTests
    except ImportError:  # an earlier release
        from pytest_ifevalcode.verifiers.repository import RepositoryTests

    def verify(*arguments):
        Path("judged").touch()
        return Verdict("passed")

    RepositoryTests.verify = verify
"""


def prepare(folder: Path, files: int, commits: int) -> None:
    toolchains = toolchain_home()
    toolchains.mkdir(parents=True, exist_ok=True)
    cache = folder / "cache/ifevalcode"
    cache.mkdir(parents=True)
    (cache / "toolchains").symlink_to(toolchains)
    write_samples(folder, make_history(folder / "repository", files, commits), setup="true")
    (folder / "conftest.py").write_text(STAND_IN)


def cached_run(command: list[str], folder: Path) -> Timed:
    """A run that had to judge anything only fills the cache, and is made again."""
    mark = folder / "judged"
    for _ in range(2):
        mark.unlink(missing_ok=True)
        run = timed(command, folder)
        if not mark.exists():
            return run
    sys.exit(f"{command} does not take its verdicts from the cache")


def measure(python: str, folder: Path, commits: int, repeats: int) -> float:
    command = [python, "-m", "pytest", "-q", "--ifevalcode-model=replay:replies.jsonl"]
    command += [f"--ifevalcode-dataset={commits}.jsonl"]
    runs = [cached_run(command, folder) for _ in range(repeats)]
    wall = statistics.median(run.wall for run in runs)
    cpu = statistics.median(run.cpu for run in runs)
    print(f"{python}: {commits} cached samples in {wall:.1f} s, {cpu:.1f} s of CPU", flush=True)
    return wall


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--beside", metavar="PYTHON", help="one with another version installed")
    parser.add_argument("--folder", type=Path, default=scratch, help="keeps the repository")
    options = parser.parse_args()
    folder = options.folder.resolve()
    if not (folder / "conftest.py").exists():
        prepare(folder, options.files, options.commits)
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    ours = measure(sys.executable, folder, options.commits, options.repeats)
    if options.beside:
        theirs = measure(options.beside, folder, options.commits, repeats=1)
        print(f"{theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
