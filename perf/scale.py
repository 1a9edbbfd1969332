"""The plugin's own costs: python -m perf.scale [--shrink N] [PART]...

The samples are the McEval rows, repeated under new ids. Each reply differs by a line of prose, so
that no verdict is reused within a run.
"""

from __future__ import annotations

import argparse
import itertools
import json
import math
import random
import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from tests.chat_server import ChatServer, completion

from .timing import SHARED_DATA, timed

PYTEST = [sys.executable, "-m", "pytest", "-q"]
CONNECTIONS = 64
TRIVIAL = "import pytest\n@pytest.mark.parametrize('n', range({}))\ndef test_n(n): pass\n"
PEAK = """
import resource
def pytest_unconfigure():
    with open("peaks", "a") as file:
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, file=file)
"""


def write_samples(folder: Path, count: int, *, mostly_failing: bool = False) -> dict[str, str]:
    """Gives the reply for each id. Failing ones are Python, whose quick runs hide little."""
    lines = (SHARED_DATA / "ifevalcode/mceval-rows.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    if mostly_failing:
        rows = [row for row in rows if row["programming_language"].lower() == "python"]
        rows += 2 * [row for row in rows if not row["expected_correctness"]]
    random.Random(0).shuffle(rows)
    replies = {}
    with (folder / "samples.jsonl").open("w", encoding="utf-8") as file:
        for number, row in zip(range(count), itertools.cycle(rows)):
            replies[str(number)] = f"Answer {number}.\n\n{row['english_response']}"
            row = row | {"id": number, "english_response": replies[str(number)]}
            row["english_question"] = f"Task {number}. {row['english_question']}"
            if mostly_failing and number % 4:
                row["check_instruction"] += "\n    assert not response, 'it says something'\n"
            file.write(json.dumps(row) + "\n")
    return replies


def serve(replies: dict[str, str], delay: float) -> ChatServer:
    def answer(request: dict) -> object:
        number = re.match(r"Task (\d+)", request["messages"][-1]["content"])[1]
        return completion(replies[number], delay=delay)

    return ChatServer(answer)


def plugin(server: ChatServer, *arguments: str) -> list[str]:
    model = ["--ifevalcode-model=openai/stand-in", f"--ifevalcode-api-base={server.url}"]
    data = ["--ifevalcode-dataset=samples.jsonl", f"--ifevalcode-max-connections={CONNECTIONS}"]
    return [*PYTEST, *model, *data, *arguments]


def forget(folder: Path, *sections: str) -> None:
    for section in sections:
        shutil.rmtree(folder / ".ifevalcode-cache" / section, ignore_errors=True)


def overlap(folder: Path, shrink: int) -> None:
    count = 810 // shrink
    with serve(write_samples(folder, count), delay=4) as server:
        times = {}
        for name, empty in {
            "both": ("replies", "verdicts"),
            "fetching alone": ("replies",),
            "judging alone": ("verdicts",),
        }.items():
            forget(folder, *empty)
            times[name] = timed(plugin(server, "-n", "2"), folder, [1]).wall
            print(f"{count} samples at 4 s a reply, {name}: {times[name]:.1f} s", flush=True)
    print(f"Both, over the longer alone: {times.pop('both') / max(times.values()):.2f}")


def latency(folder: Path, shrink: int) -> None:
    """Python's quick verdicts leave the model as the only thing to wait for."""
    count, delay = 640 // shrink, 4
    with serve(write_samples(folder, count, mostly_failing=True), delay) as server:
        run = timed(plugin(server, "-n", "2"), folder, [1])
    alone = math.ceil(count / CONNECTIONS) * delay
    print(
        f"{count} Python samples at {delay} s a reply: {run.wall:.1f} s, "
        f"{run.wall / alone:.2f} times the model's {alone:.0f} s"
    )


def cached(folder: Path, shrink: int) -> None:
    count = 810 // shrink
    rounds = range(math.ceil(5 / shrink))
    (folder / "test_trivial.py").write_text(TRIVIAL.format(2 * count))
    with serve(write_samples(folder, count), delay=0) as server:
        timed(plugin(server, "-n", "2"), folder, [1])
        for workers in ([], ["-n", "2"]):
            commands = [plugin(server, *workers), [*PYTEST, "-p", "no:ifevalcode", *workers]]
            runs = [[timed(each, folder, [0, 1]).wall for each in commands] for _ in rounds]
            ours, plain = map(statistics.median, zip(*runs, strict=True))
            title = f"Cached, {' '.join(workers) or 'serial'}"
            print(f"{title}: {ours:.2f} s, plain pytest {plain:.2f} s, ratio {ours / plain:.2f}")


def start(folder: Path, shrink: int) -> None:
    (folder / "test_one.py").write_text("def test_one(): pass\n")
    commands = [PYTEST, [*PYTEST, "-p", "no:ifevalcode"]]
    runs = [[timed(each, folder).wall for each in commands] for _ in range(40 // shrink)]
    later = statistics.median(unused - absent for unused, absent in runs)
    print(f"Unused, the plugin starts pytest {later * 1000:.0f} ms later")


def growth(folder: Path, shrink: int) -> None:
    (folder / "conftest.py").write_text(PEAK)
    count = 8100 // shrink
    with serve(write_samples(folder, count, mostly_failing=True), delay=0) as server:
        run = timed(plugin(server, "-n", "2", "--ifevalcode-save=run.jsonl"), folder, [1])
    peak = max(map(int, (folder / "peaks").read_text().split()))
    outcome = run.output.splitlines()[-1].partition(" in ")[0]
    print(f"{count:,} samples: {run.wall:.1f} s, peak {peak} MB ({outcome})", flush=True)


def page(folder: Path, shrink: int) -> None:
    """Each reply is 19 KB: its answer, after a stretch of the standard library's source."""
    count = 4000 // shrink
    (folder / "conftest.py").write_text(PEAK)
    write_samples(folder, count, mostly_failing=True)
    rows = [json.loads(line) for line in (folder / "samples.jsonl").read_text("utf-8").splitlines()]
    sources = sorted(Path(json.__file__).parents[1].glob("*.py"))
    filler = "".join(each.read_text("utf-8") for each in sources).replace("`", "'")
    draw = random.Random(0)
    with (folder / "replies.jsonl").open("w", encoding="utf-8") as file:
        for row in rows:
            reply, start = row["english_response"], draw.randrange(len(filler) - 19_000)
            thought = f"<think>{filler[start : start + 19_000 - len(reply)]}</think>"
            file.write(json.dumps(row | {"english_response": thought + reply}) + "\n")
    replay = ["--ifevalcode-model=replay:replies.jsonl", "--ifevalcode-dataset=samples.jsonl"]
    timed([*PYTEST, *replay, "-n", "2", "--ifevalcode-save=baseline.jsonl"], folder, [1])
    (folder / "peaks").write_text("")
    outputs = ["--ifevalcode-compare=baseline.jsonl", "--ifevalcode-html=report.html"]
    run = timed([*PYTEST, *replay, "-n", "2", "--ifevalcode-save=run.jsonl", *outputs], folder)
    peak = max(map(int, (folder / "peaks").read_text().split()))
    size = (folder / "report.html").stat().st_size / 1e6
    print(f"{count:,} samples and a baseline: page {size:.1f} MB, peak {peak} MB, {run.wall:.1f} s")


def main() -> None:
    parts = {part.__name__: part for part in (start, cached, latency, overlap, growth, page)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--shrink", type=int, default=1, help="divide the sizes by this")
    parser.add_argument("--installed", action="store_true", help="the toolchains are all there")
    options = parser.parse_args()
    if not options.installed:
        doctor = "from pytest_ifevalcode.cli import main; main(['doctor'])"
        timed([sys.executable, "-c", doctor], Path())
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), options.shrink)


if __name__ == "__main__":
    main()
