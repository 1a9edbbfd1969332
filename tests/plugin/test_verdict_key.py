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
from tests.project import RIGHT, row, statuses, write_lines

FILES = {
    "team.py": """
import dataclasses, enum, functools, logging, os, pathlib, random, re, threading
from random import choice
import team_helpers, team_other
from pytest_ifevalcode import Benchmark

LIMIT = 100
WORDS = {"a", "b", "c", "set"}
PATTERN = re.compile("pattern").search
LIST = pathlib.Path(__file__).parent / "list.txt"
NOISE = (os.environ, logging.getLogger("x"), threading.Lock(), random.random, choice, __file__)
UNREAD = os.getpid()
FROM_OUTSIDE = os.environ.get("TEAM_LIMIT")

class Level(enum.Enum):
    LOW = "enum"

@dataclasses.dataclass
class Policy:
    width: int
    @property
    def wide(self):
        return self.width > 101

POLICY = Policy(102)

@functools.lru_cache
def helper(n, step=103):
    return helper(n - step) if n > 104 else [LIMIT for _ in WORDS]

def make(enclosed):
    def verify(answer, extra):
        from team_late import LATE
        return helper, PATTERN, enclosed, team_helpers.far(), POLICY, Level, NOISE, LIST, LATE
    verify.limit = FROM_OUTSIDE
    return verify

verify = functools.partial(make(105), extra=106)

class Base(Benchmark):
    def cases(self, rows, settings): ...
    def prompt(self, case, replies):
        return "a prompt"
    def judge(self, check, replies, sandbox):
        return self.method(), verify

class Own(Base):
    bound = 107
    def __init__(self, given):
        self.given = given
    def method(self):
        return self.bound, self.given
    def judge(self, check, replies, sandbox):
        return super().judge(check, replies, sandbox)

benchmark = Own(108)
""",
    "team_helpers.py": "import os\nFAR = 109, os.getenv('TEAM_FAR')\ndef far():\n    return FAR\n",
    "team_other.py": "OTHER = 'unrelated'\n",
    "team_late.py": "LATE = 110\n",
    "list.txt": "listed",
}


def write_team(folder, old="", new=""):
    folder.mkdir()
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
        monkeypatch.syspath_prepend(folder)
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


@pytest.mark.parametrize(
    "old", [*map(str, (*range(100, 107), 109, 110)), '"set"', '"pattern"', '"enum"', "listed"]
)
def test_all_that_a_function_reads_is_hashed(changed, old):
    assert changed(old, "'7'") == [True, True]


@pytest.mark.parametrize("old", ["107", "108", "self.method(), ", '"a prompt"'])
def test_the_whole_of_its_file_is_hashed(changed, old):
    assert changed(old, "7, ") == [True, True]


def test_a_module_that_it_does_not_use_is_not_hashed(changed):
    assert changed("unrelated", "edited") == [False, False]


@pytest.mark.parametrize("variable", ["TEAM_LIMIT", "TEAM_FAR"])
def test_a_constant_that_was_read_from_outside_is_hashed(tmp_path, monkeypatch, variable):
    monkeypatch.syspath_prepend(write_team(tmp_path / "team"))
    found = []
    for value in ("1", "2"):
        monkeypatch.setenv(variable, value)
        sys.modules.pop("team", None)  # another test's
        found += hashes()
        for name in FILES:
            sys.modules.pop(name.removesuffix(".py"), None)
    assert len(set(found)) == 4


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
    catalog.named("no-loops")
    assert pickle.loads(pickle.dumps(catalog)).named("no-loops")[0] == "no-loops"


def test_what_a_rule_remembers_of_its_calls_is_not_hashed():
    def fingerprint_after(calls):
        seen = []
        rule = Rule("own", "", lambda answer: seen.append(answer))
        verifier = RuleVerifier(RuleCatalog([rule]), "own", {})
        for _ in range(calls):
            rule.verify("code")
        return verifier.fingerprint

    assert fingerprint_after(0) == fingerprint_after(1)


def test_a_changed_constant_is_judged_again(project):
    project.samples(RIGHT)
    project.write("rules.yaml", "- short")
    for limit, status in (("1000", 0), ("1", 1)):
        project.write(
            "conftest.py",
            f"from pytest_ifevalcode import Rule\nLIMIT = {limit}\n"
            "def verify(answer):\n    return 'too long' * (len(answer.code) > LIMIT)\n"
            "def pytest_ifevalcode_rules():\n    return [Rule('short', 'Be brief.', verify)]\n",
        )
        assert project.run("-k", "short", rules="rules.yaml").ret == status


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
