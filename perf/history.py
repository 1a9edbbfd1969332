"""A cached run of samples at many commits of a large repository.

python -m perf.history [--files 20000] [--commits 200] [--beside FOLDER]

Each sample is at a commit of its own, and has its reply and its verdict in the cache. So the time
is that of reading the commits and planning the run. FOLDER holds another version of the package,
which is timed in turn with this one.
"""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

from pytest_ifevalcode.sandbox.toolchains import toolchain_home

from .timing import timed
from .workspaces import make_history, write_samples

PYTEST = [sys.executable, "-m", "pytest", "-q", "--ifevalcode-model=replay:replies.jsonl"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--beside", type=Path, help="a folder with another pytest_ifevalcode in it")
    options = parser.parse_args()
    ours = [*PYTEST, f"--ifevalcode-dataset={options.commits}.jsonl"]
    commands = {"This version": ours}
    if options.beside:
        commands["The other"] = ["env", f"PYTHONPATH={options.beside.resolve()}", *ours]
    toolchains = toolchain_home()
    toolchains.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=toolchains.parent) as name:
        folder = Path(name)
        cache = folder / "cache/ifevalcode"
        cache.mkdir(parents=True)
        (cache / "toolchains").symlink_to(toolchains)
        os.environ["XDG_CACHE_HOME"] = str(cache.parent)
        commits = make_history(folder / "repository", options.files, options.commits)
        write_samples(folder, commits, setup="")
        for title, command in commands.items():
            first = timed([*command, "-n", "2"], folder)
            runs = [timed(command, folder) for _ in range(options.repeats)]
            wall = statistics.median(run.wall for run in runs)
            cpu = statistics.median(run.cpu for run in runs)
            print(
                f"{title}: {options.commits} cached samples in {options.files:,} files take "
                f"{wall:.1f} s ({cpu:.1f} s of CPU). The first run took {first.wall:.1f} s.",
                flush=True,
            )


if __name__ == "__main__":
    main()
