"""Makes repository samples of Exercism's exercises: each reference must pass, and each stub fail.

python -m perf.exercism [--languages python,go] [--per-language N] [--keep FOLDER]
"""

from __future__ import annotations

import argparse
import contextlib
import json
import re
import shutil
import sys
import tarfile
import tempfile
import tomllib
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pytest_ifevalcode.benchmarks import built_in
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.checks import Case, Verdict
from pytest_ifevalcode.core.jobs import Sandbox
from pytest_ifevalcode.core.text import clip
from pytest_ifevalcode.core.verifier import Context, Submission
from pytest_ifevalcode.engine.judge import verdict_on
from pytest_ifevalcode.engine.pool import Pool
from pytest_ifevalcode.repos.recipes import proposals
from pytest_ifevalcode.repos.recipes.base import Recipe, project_in
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.samples.loading import load

from .timing import SHARED_DATA

ARCHIVE = SHARED_DATA / "repos" / "exercism.tar.xz"
LANGUAGES = ("python", "go", "javascript", "cpp", "rust")
AT_FAULT = {
    "go/counter": "the task is to write its tests, so it has none",
    "go/markdown": "it is a refactoring, so the stub already works",
    "javascript/ledger": "it is a refactoring, so the stub already works",
}
# Go, JavaScript and Rust are tested as `ifevalcode init` proposes.
_RECIPES = {
    "python": Recipe(
        "python",
        ["python=3.12", "pytest"],
        run="python -m pytest --junitxml=report.xml",
        report="report.xml",
    ),
    "cpp": Recipe(
        "cpp",
        ["gxx=14.4.0", "libboost-headers"],
        "g++ -std=c++17 -c test/tests-main.cpp -o catch.o",
        "g++ -std=c++17 -pthread -DEXERCISM_RUN_ALL_TESTS *.cpp catch.o -o tests\n"
        "./tests --reporter junit --out report.xml",
        "report.xml",
    ),
}


class Result(NamedTuple):
    id: str
    language: str
    reference: Verdict
    stub: Verdict


def build(folder: Path, languages: Collection[str], per_language: int | None = None) -> Path:
    """The sample file. The workspaces hold neither the references nor the approaches."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    samples = []
    for language in languages:
        exercises = [
            each for each in sorted((folder / language).iterdir()) if _needs_no_crate(each)
        ]
        samples += [_sample(each, folder) for each in exercises[:per_language]]
    path = folder / "samples.jsonl"
    path.write_text("".join(json.dumps(each) + "\n" for each in samples))
    return path


def _needs_no_crate(exercise: Path) -> bool:
    manifests = [*exercise.glob("Cargo.toml"), *exercise.glob(".meta/Cargo-example.toml")]
    return not any(tomllib.loads(each.read_text()).get("dependencies") for each in manifests)


def _sample(exercise: Path, folder: Path) -> dict[str, Any]:
    language, place = exercise.parent.name, exercise.relative_to(folder)
    files = json.loads((exercise / ".meta/config.json").read_text())["files"]
    for example in files["example"]:
        stub = next(each for each in files["solution"] if each.endswith(Path(example).suffix))
        target = folder / "references" / place / stub
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(exercise / example, target)
    pages = sorted(exercise.glob(".docs/in*.md"), key=lambda each: (len(each.suffixes), each.stem))
    prompt = "\n".join(each.read_text() for each in pages)
    for each in exercise.glob(".*"):
        if each.is_dir():
            shutil.rmtree(each)
    for test in (exercise / each for each in files["test"]):
        test.write_text(re.sub(r"\bx(?=(test|it|describe)\()|#\[ignore\]", "", test.read_text()))
    for manifest in exercise.glob("package.json"):  # so that all 25 share one environment
        manifest.write_text(
            json.dumps({"devDependencies": json.loads(manifest.read_text())["devDependencies"]})
        )
    recipe = _RECIPES.get(language) or next(proposals(project_in(exercise)))
    fields = recipe.fields()
    return {
        "id": f"{language}/{exercise.name}",
        "repo": str(place),
        "prompt": prompt,
        "show": files["solution"],
        "reference": f"references/{place}",
        **{name: value for name, value in fields.items() if value},
    }


def judged(samples: Path, workers: int | None = None) -> Iterator[Result]:
    settings, catalog = Settings.of(dataset=str(samples)), RuleCatalog()
    dataset = load(settings, built_in(catalog), catalog)

    def both(case: Case, sandbox: Sandbox) -> Result:
        (check,), reply = case.checks, dataset.benchmark.reference(case, 1)
        answers = dataset.benchmark.submission(case, [reply]), Submission("")
        verdicts = (verdict_on(check.verifier, each, Context(sandbox)) for each in answers)
        return Result(case.id, case.language, *verdicts)

    with contextlib.closing(Pool(settings.sandbox, workers, print)) as pool:
        yield from pool.map(both, dataset.cases)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--languages", default=",".join(LANGUAGES))
    parser.add_argument("--per-language", type=int)
    parser.add_argument("--keep", type=Path, help="a new folder, to keep the samples in")
    arguments = parser.parse_args()
    counts: dict[str, Counter[str]] = {}
    surprises = 0
    with tempfile.TemporaryDirectory() as scratch:
        languages = arguments.languages.split(",")
        for each in judged(
            build(arguments.keep or Path(scratch), languages, arguments.per_language)
        ):
            passes, fails = each.reference.passed, each.stub.status == "failed"
            counts.setdefault(each.language, Counter()).update(all=1, passes=passes, fails=fails)
            print(
                f"{each.id}: reference {each.reference.status}, stub {each.stub.status}", flush=True
            )
            if not (passes and fails):
                surprises += each.id not in AT_FAULT
                print(
                    "   ", AT_FAULT.get(each.id) or clip(each.reference.detail or each.stub.detail)
                )
    print("\n| Language | Exercises | References that pass | Stubs that fail |\n|---|---|---|---|")
    for language, count in counts.items():
        print(f"| {language} | {count['all']} | {count['passes']} | {count['fails']} |")
    return bool(surprises)


if __name__ == "__main__":
    sys.exit(main())
