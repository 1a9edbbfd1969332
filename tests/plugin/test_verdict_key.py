"""A verdict is judged again when anything that it depends on has changed, and only then."""

import importlib
import pickle
import subprocess
import sys
import zipfile

import pytest

from pytest_ifevalcode import Case, Check, Rule
from pytest_ifevalcode.rules.catalog import RuleCatalog, RuleVerifier
from pytest_ifevalcode.samples.loading import with_verifiers
from tests.project import RIGHT, row, said, statuses, write_lines

FILES = {
    "team.py": """
import functools, json
import team_helpers
from pytest_ifevalcode import Benchmark

@functools.lru_cache
def find(answer, extra):
    from team_package import late
    return "in its own file"

verify = functools.partial(find, extra=1)

class Own(Benchmark):
    def cases(self, rows, settings): ...
    def prompt(self, case, replies): ...
    def judge(self, check, replies, sandbox): ...

benchmark = Own()
""",
    "team_helpers.py": "import team\nNEAR = 'imported'\n",
    "team_other.py": "OTHER = 'unrelated'\n",
    "team_package/__init__.py": "",
    "team_package/late.py": "from . import far\nLATE = 'when called'\n",
    "team_package/far.py": "FAR = 'by a helper'\n",
}


def write_team(folder, old="", new=""):
    (folder / "team_package").mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_text(text.replace(old, new))
    return folder


def hashes():
    team = importlib.import_module("team")
    rule = Rule("own", "", team.verify)
    case = Case("1", "python", [Check("correctness", {})], {})
    (case,) = with_verifiers([case], team.benchmark)
    return RuleVerifier(RuleCatalog([rule]), "own", {}).fingerprint, case.checks[0].hash


@pytest.fixture
def changed(tmp_path, monkeypatch):
    """Whether an edit changes the rule's hash, and the benchmark's. It moves the files too."""

    def hashes_in(folder):
        with monkeypatch.context() as patch:
            patch.syspath_prepend(folder)
            sys.modules.pop("team", None)  # another test's
            try:
                return hashes()
            finally:
                for name in FILES:
                    sys.modules.pop(name.removesuffix(".py"), None)

    def changed(old, new):
        assert any(old in text for text in FILES.values())
        before = hashes_in(write_team(tmp_path / "before"))
        after = hashes_in(write_team(tmp_path / "after", old, new))
        return [a != b for a, b in zip(before, after, strict=True)]

    return changed


@pytest.mark.parametrize("old", ["in its own file", "imported", "when called", "by a helper"])
def test_its_file_and_those_that_it_imports_are_hashed(changed, old):
    assert changed(old, "edited") == [True, True]


def test_a_module_that_it_does_not_use_is_not_hashed(changed):
    assert changed("unrelated", "edited") == [False, False]


def test_the_hash_is_the_same_in_another_process(tmp_path, monkeypatch, pytestconfig):
    def hashes_with(seed):
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        source = (
            f"import sys; sys.path.append({str(pytestconfig.rootpath)!r})\n"
            "from tests.plugin.test_verdict_key import hashes; print(hashes())"
        )
        folder = write_team(tmp_path / seed)
        return subprocess.check_output([sys.executable, "-c", source], cwd=folder)

    assert hashes_with("1") == hashes_with("2")


def test_a_catalog_can_be_pickled_once_it_has_been_used():
    catalog = RuleCatalog()
    catalog.look_up("no-loops")
    assert pickle.loads(pickle.dumps(catalog)).look_up("no-loops")[0] == "no-loops"


def test_what_a_rule_reads_as_it_runs_counts_for_the_run_and_for_the_baseline(project):
    project.samples(RIGHT)
    project.write("rules.yaml", "- short")
    project.write(
        "conftest.py",
        "import pathlib\nfrom pytest_ifevalcode import Rule\n"
        "def verify(answer):\n"
        "    return 'too long' * (len(answer.code) > int(pathlib.Path('limit').read_text()))\n"
        "def pytest_ifevalcode_rules():\n    return [Rule('short', 'Be brief.', verify)]\n",
    )
    project.write("limit", "1")
    project.run("-k", "short", rules="rules.yaml", save="baseline.jsonl")
    assert list(statuses("baseline.jsonl").values()) == ["failed"]

    project.write("limit", "1000")
    result = project.run(
        "-k", "short", rules="rules.yaml", compare="baseline.jsonl", save="new.jsonl"
    )
    assert list(statuses("new.jsonl").values()) == ["passed"]
    assert result.ret == 0  # a baseline that still failed would have no score to lose
    assert "1 verdict of the baseline changed" in said(result)


def test_an_edited_local_package_is_installed_and_judged_again(project, tmp_path_factory):
    reply = "```python\nimport team\ndef double(x):\n    return team.FACTOR * x\n```"
    write_lines(project.path / "samples.jsonl", [row(1, reply)])
    wheel = tmp_path_factory.mktemp("wheels") / "team-1-py3-none-any.whl"
    for factor, status in ((2, "passed"), (3, "failed")):
        with zipfile.ZipFile(wheel, "w") as archive:
            for name, text in {
                "team.py": f"FACTOR = {factor}",
                "team-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: team\nVersion: 1\n",
                "team-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
                "team-1.dist-info/RECORD": "",
            }.items():
                archive.writestr(name, text)
        project.run("-m", "correctness", python_package=wheel, save="run.jsonl")
        assert statuses("run.jsonl") == {"correctness[python-1]": status}
