"""A change to any part of the judge puts every verdict out of date."""

import importlib.metadata
import json
import pickle
import platform
import shutil
import subprocess
import sys

import pytest

from pytest_ifevalcode import Benchmark, Case, Check, InputError, Prompt
from pytest_ifevalcode.benchmarks import built_in
from pytest_ifevalcode.config.settings import CacheSettings, SandboxSettings, Settings
from pytest_ifevalcode.core.checks import Verdict, to_probe
from pytest_ifevalcode.core.jobs import Toolchain
from pytest_ifevalcode.core.judge import source_hash
from pytest_ifevalcode.core.steps import Step
from pytest_ifevalcode.core.verifier import FileChange, Submission
from pytest_ifevalcode.engine.judge import VerdictCache, verdict_on
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.samples.benchmark import BenchmarkJudge
from pytest_ifevalcode.samples.loading import load, ready_to_judge
from pytest_ifevalcode.samples.tests import CorrectnessTests
from tests.docs import examples
from tests.project import PACKAGE

LISTER = """
import json, pathlib
from pytest_ifevalcode.benchmarks import built_in
from pytest_ifevalcode.samples.loading import load
from pytest_ifevalcode.config.settings import CacheSettings, SandboxSettings, Settings
from pytest_ifevalcode.rules.catalog import RuleCatalog

found = {}
for name in ("starter", "starter-big", "starter-live", "starter-comp"):
    rules = pathlib.Path("rules.yaml")
    settings = Settings.of(dataset=name, languages=["python", "php"], rules=rules)
    for case in load(settings, built_in(), RuleCatalog()).cases:
        for each in case.checks:
            kind = getattr(each.verifier, "name", type(each.verifier).__name__)
            found[f"{case.language} {kind}"] = each.hash
print(json.dumps(found))
"""


def hashes_after(folder, *edited):
    """Those of a copy of the package in which each of these files has one more line."""
    copy = shutil.copytree(PACKAGE, folder / PACKAGE.name)
    (folder / "rules.yaml").write_text("[no-loops, {ruff: F}]")
    for name in edited:
        (copy / name).parent.mkdir(exist_ok=True)
        with (copy / name).open("a") as file:
            file.write("\n")
    return json.loads(subprocess.check_output([sys.executable, "-c", LISTER], cwd=folder))


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return hashes_after(tmp_path_factory.mktemp("before"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "edited",
    ["sandbox/runner.py", "repos/edits/__init__.py", "languages/php/driver.php", "new/file.txt"],
)
def test_an_edit_to_the_judge_changes_every_check(before, tmp_path, edited):
    after = hashes_after(tmp_path, edited)
    assert len(before) > 8
    assert [name for name in before if before[name] == after[name]] == []


@pytest.mark.slow
def test_reports_and_stray_files_are_no_part_of_the_judge(before, tmp_path):
    edited = ["reports/terminal.py", "core/.swap", "core/__pycache__/other.pyc"]
    assert hashes_after(tmp_path, *edited) == before


def test_the_architecture_is_in_a_fingerprint_and_in_a_toolchains_hash(monkeypatch):
    def hashes_on(machine):
        monkeypatch.setattr(platform, "machine", lambda: machine)
        return BenchmarkJudge(None, Check("correctness", {}), "").fingerprint, Toolchain("a").hash

    assert set(hashes_on("x86_64")).isdisjoint(hashes_on("aarch64"))
    assert hashes_on("arm64") == hashes_on("aarch64")


def test_a_grammars_version_is_in_the_judges_hash(monkeypatch):
    installed = source_hash()
    monkeypatch.setattr(importlib.metadata, "version", lambda name: "0.0.1")
    assert source_hash.__wrapped__() != installed


def test_a_python_package_matters_only_to_python():
    def differs(language):
        plain, added = (CorrectnessTests("x", each, language=language) for each in ([], ["a==1"]))
        return plain.fingerprint != added.fingerprint

    assert differs("python") and not differs("java")


def checks_of(dataset):
    cases = load(Settings.of(dataset=dataset), built_in(), RuleCatalog()).cases
    return [check for case in cases for check in case.checks]


@pytest.mark.parametrize(
    ("dataset", "probes"),
    [("starter", 9), ("starter-big", 2), ("starter-live", 2), ("starter-comp", 1)],
)
def test_each_kind_of_verifier_is_probed_once_and_survives_pickling(dataset, probes):
    verifiers = to_probe(checks_of(dataset))
    assert len(verifiers) == probes
    for verifier in verifiers:
        assert pickle.loads(pickle.dumps(verifier.loaded())).fingerprint == verifier.fingerprint


def test_every_part_of_a_submission_is_in_the_verdicts_key(tmp_path):
    cache, check = VerdictCache(CacheSettings(tmp_path), SandboxSettings()), checks_of("starter")[0]
    submissions = [
        Submission("a"),
        Submission("b"),
        Submission("a", earlier=["b"]),
        Submission("a", transcript=[Step("tool", "b")]),
        *(Submission("a", {"f": FileChange(b"", after)}) for after in (None, b"", b"\xff")),
    ]
    assert len({cache.key(check, each) for each in submissions}) == len(submissions)


def test_a_cached_verdict_comes_back_whole_and_a_damaged_one_not_at_all(tmp_path):
    cache = VerdictCache(CacheSettings(tmp_path), SandboxSettings())
    verdict = Verdict("failed", "own reason", "\ud800", facts={"reused": ["f"]})
    cache.put("whole", verdict)
    cache.put("damaged", Verdict("failed", detail=7))
    assert [cache.get(key) for key in ("whole", "damaged", "absent")] == [verdict, None, None]


def test_the_verifier_in_the_manual_judges():
    scope = {"__name__": __name__}
    exec(examples("docs/architecture.md", "python")[0], scope)
    verdicts = [verdict_on(scope["Brevity"](3), Submission(text), None) for text in ("abc", "abcd")]
    assert [each.status for each in verdicts] == ["passed", "failed"]


class WithoutJudge(Benchmark):
    name = "mine"

    def cases(self, rows, settings):
        yield Case("1", "Python3", [Check("correctness", {"answer": 42}, rule="a")], {})

    def prompt(self, case, replies):
        return Prompt([])


class WithJudge(WithoutJudge):
    def judge(self, check, replies, sandbox): ...


def ready(benchmark):
    return ready_to_judge(
        benchmark.cases([], Settings.of().samples), benchmark, Settings.of(), RuleCatalog()
    )


def test_a_teams_check_keeps_its_fields_once_it_is_loaded():
    (case,) = ready(WithJudge())
    (check,) = case.checks
    assert (case.language, check.spec, check.rule) == ("python", {"answer": 42}, "a")


def test_a_teams_benchmark_that_cannot_judge_is_refused():
    with pytest.raises(InputError, match=r"mine .*judge"):
        ready(WithoutJudge())
