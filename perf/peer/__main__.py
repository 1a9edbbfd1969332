"""Times whole runs of this plugin and of Inspect Evals, on the same replies.

The rows are the first 10 of each language in the McEval file. Toolchains and images are installed
first, and each run starts in a new folder, so with no cached reply or verdict.
"""

from __future__ import annotations

import argparse
import collections
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pytest_ifevalcode.config.settings import SandboxSettings

from ..timing import SHARED_DATA, timed
from . import installing

ROWS = SHARED_DATA / "ifevalcode" / "mceval-rows.jsonl"
CHECKS = ("correctness", "instruction")
SANDBOXES = ("bubblewrap", "docker")

Verdicts = dict[tuple[str, str], str]


def first_rows(count: int) -> list[dict[str, Any]]:
    languages = collections.defaultdict(list)
    for row in map(json.loads, ROWS.read_bytes().splitlines()):
        languages[row["programming_language"]].append(row)
    return [row for rows in languages.values() for row in rows[:count]]


def our_command(sandbox: str, workers: int, base_image: str) -> list[str]:
    options = {
        "model": "replay:rows.jsonl",
        "dataset": "rows.jsonl",
        "sandbox": sandbox,
        "docker-base-image": base_image,
        "save": "results.jsonl",
    }
    pytest = [sys.executable, "-m", "pytest", "-q", "-n", str(workers)]
    return pytest + [f"--ifevalcode-{name}={value}" for name, value in options.items()]


def our_verdicts(folder: Path) -> Verdicts:
    lines = map(json.loads, (folder / "results.jsonl").read_bytes().splitlines())
    return {(line["sample"], line["check"]): line["status"] for line in lines if "status" in line}


def inspect_verdicts(folder: Path) -> Verdicts:
    scores = json.loads((folder / "verdicts.json").read_text())
    return {
        (sample, check): "passed" if score[check] else "failed"
        for sample, score in scores.items()
        for check in CHECKS
    }


def measure(
    title: str,
    command: Sequence[str],
    rows: Sequence[dict[str, Any]],
    read: Callable[[Path], Verdicts],
) -> float:
    """Prints and returns the time. A wrong verdict of ours ends the benchmark."""
    ours = read is our_verdicts
    expected = {
        (row["id"], check): "passed" if row[f"expected_{check}"] else "failed"
        for row in rows
        for check in CHECKS
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        seconds = timed(command, folder, (0, 1) if ours else (0,)).wall
        found = read(folder)
    wrong = [key for key, status in expected.items() if found.get(key) != status]
    if wrong and ours:
        sys.exit(f"{title}: wrong verdicts on {wrong}")
    right = f"{len(expected) - len(wrong)} of {len(expected)} verdicts as expected"
    print(f"{title}: {seconds:.1f} s, {right}", flush=True)
    for sample, check in wrong:
        print(f"    {sample}, {check}: {found.get((sample, check))}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser("python -m perf.peer", description=__doc__)
    parser.add_argument("--only-ours", action="store_true", help="leave Inspect out")
    parser.add_argument("--repeats", type=int, default=3, help="runs of ours in each round")
    parser.add_argument("--sandboxes", nargs="+", choices=SANDBOXES, default=list(SANDBOXES))
    parser.add_argument("--rows", type=int, default=10, help="rows of each language")
    parser.add_argument(
        "--base-image",
        default=os.environ.get("IFEVALCODE_TEST_BASE_IMAGE", SandboxSettings.docker_base_image),
        help="the Debian image that both sides build on (default: %(default)s)",
    )
    options = parser.parse_args()
    if not ROWS.exists():
        sys.exit(f"{ROWS} is absent: it holds other people's data, which we do not ship")
    rows, ours, peer = first_rows(options.rows), collections.defaultdict(list), None
    if not options.only_ours:
        inspect = installing.provide()
        peer = [*inspect, "rows.jsonl", str(installing.provide_image(options.base_image))]

    def time_ours() -> None:
        for sandbox in options.sandboxes * options.repeats:
            command = our_command(sandbox, 2, options.base_image)
            ours[sandbox].append(measure(f"Ours, {sandbox}", command, rows, our_verdicts))

    print("Installing, and filling the system's file cache, with one row of each language:")
    for sandbox in options.sandboxes:
        command = our_command(sandbox, 0, options.base_image)
        measure(f"Ours, {sandbox}", command, first_rows(1), our_verdicts)
    if peer:
        measure("Inspect, docker", peer, first_rows(1), inspect_verdicts)

    print(f"\n{len(rows)} rows, {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}:")
    # A shared machine's speed drifts, so ours run before and after Inspect's.
    time_ours()
    theirs = peer and measure("Inspect, docker", peer, rows, inspect_verdicts)
    time_ours()
    for sandbox, seconds in ours.items():
        median = statistics.median(seconds)
        ratio = f", {theirs / median:.1f} times as fast as Inspect" if theirs else ""
        print(f"Ours, {sandbox}, -n 2: a median of {median:.1f} s{ratio}")


if __name__ == "__main__":
    main()
