"""`ifevalcode ablate`: how guidance is split, what is said of each part, and what is rerun."""

import random
import re
import sys

import pytest
import yaml

from pytest_ifevalcode.core.guidance import Guidance
from pytest_ifevalcode.core.scores import CORRECTNESS
from pytest_ifevalcode.core.snapshots import Snapshot, TreeEntry
from pytest_ifevalcode.guidance.parts import parts_of
from pytest_ifevalcode.stats.ablation import PartEffects, PartRating, effect_on_score
from pytest_ifevalcode.stats.change import Change
from pytest_ifevalcode.stats.metrics import Metric
from tests.repository import DEFAULTS, FILES, HIDDEN, PATCH, RIGHT, commit

TITLES = ["Layout", "Style", "Arithmetic", "Commits", "Releases", "Reviews"]
GUIDE = "# Guide\n\n" + "".join(f"## {title}\n\nMind the {title.lower()}.\n\n" for title in TITLES)
SKILL = "---\nname: deploy\ndescription: How we deploy.\n---\nPush the button.\n"
CONFTEST = f"""
import pathlib
from pytest_ifevalcode import Reply

def pytest_ifevalcode_model(name):
    def complete(request):
        sent = str(request.messages)
        with pathlib.Path(__file__).with_name("calls.log").open("a") as log:
            log.write(request.case.id + "\\n")
        text = {RIGHT!r} if "Mind the arithmetic." in sent else "I cannot."
        return Reply(text, input_tokens=len(sent), output_tokens=10)
    return complete
"""


def snapshot(files):
    return Snapshot().with_files({path: text.encode() for path, text in files.items()})


def without(files, name):
    (part,) = [part for part in parts_of(files) if part.name == name]
    return part.left_out_of(Guidance(files)).files


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (GUIDE, [f"AGENTS.md: {title}" for title in TITLES]),
        ("\ufeff" + GUIDE.replace("\n", "\r\n"), [f"AGENTS.md: {title}" for title in TITLES]),
        ("Be brief.\n", ["AGENTS.md"]),
        ("", []),
        ("Hi.\n# A\na\n## Inner\ni\n# B\nb\n", ["(opening)", "A", "B"]),
        ("# Title\nHi.\n## A\n```sh\n## a comment\n```\n## A\nb\n", ["Title", "A", "A (2)"]),
        ("---\npaths: x\n---\nA\n=\na\n\nB\n=\nb\n", ["A", "B"]),
    ],
)
def test_a_guide_is_split_at_its_main_headings(text, names):
    expected = [name if "AGENTS" in name else f"AGENTS.md: {name}" for name in names]
    assert [part.name for part in parts_of(snapshot({"AGENTS.md": text}))] == expected


def test_a_part_goes_from_its_copies_and_links_and_nothing_else_goes():
    skill = {".agents/skills/deploy/SKILL.md": SKILL, ".agents/skills/deploy/run.sh": "true"}
    others = {"calc/AGENTS.md": "See @notes.md\n", "calc/notes.md": "Round down.\n"}
    files = snapshot({"AGENTS.md": GUIDE, "CLAUDE.md": GUIDE, **skill, **others})
    target = snapshot({"a": "../../.agents/skills/deploy"}).entries["a"].content
    files = files.with_entries({".claude/skills/deploy": TreeEntry("link", target)})
    names = [part.name for part in parts_of(files)]
    assert names[len(TITLES) :] == ["calc/AGENTS.md", "calc/notes.md", "skill deploy"]

    shorter = without(files, "AGENTS.md: Style")
    expected = GUIDE.replace("## Style\n\nMind the style.\n\n", "").encode()
    assert shorter.read("AGENTS.md") == shorter.read("CLAUDE.md") == expected
    assert set(without(files, "skill deploy").paths) == {"AGENTS.md", "CLAUDE.md", *others}


def effect(before, after, parts=6):
    """Each side is a list of samples, each of which is a list of passes."""

    def metric(samples):
        draws = {str(n): [(int(won), 1) for won in wins] for n, wins in enumerate(samples)}
        return Metric(CORRECTNESS, draws)

    return effect_on_score(Change(metric(before), metric(after)), 0.05 / (2 * parts))


@pytest.mark.parametrize(
    ("before", "after", "finding"),
    [
        ([[1]] * 5, [[1]] * 5, PartRating.UNKNOWN),
        ([[1]] * 5, [[0]] * 5, PartRating.UNKNOWN),
        ([[1]] * 8, [[0]] * 8, PartRating.HELPS),
        ([[0]] * 8, [[1]] * 8, PartRating.HARMS),
        ([[1] * 3] * 20, [[0] * 3] * 2 + [[1] * 3] * 18, PartRating.HELPS),
        ([[1] * 3] * 10, [[1] * 3] * 10, PartRating.UNKNOWN),
        ([[1] * 3] * 30, [[1] * 3] * 30, PartRating.NO_EFFECT),
    ],
)
def test_a_part_has_no_effect_only_if_the_run_could_have_shown_one(before, after, finding):
    assert PartEffects(effect(before, after), None, None).finding == finding


def test_six_idle_parts_seldom_raise_an_alarm_and_the_intervals_hold_the_truth():
    generator = random.Random(0)
    rates = [0.97] * 12 + [0.5] * 5 + [0.03] * 3

    def draw(factor=1.0):
        return [[generator.random() < rate * factor for _ in range(3)] for rate in rates]

    alarms = 0
    misses = 0
    for _ in range(100):
        whole = draw()
        alarms += any(effect(whole, draw()).is_clear for _ in range(6))
        harmed = effect(whole, draw(0.7))
        misses += not harmed.low <= -0.3 * sum(rates) / len(rates) <= harmed.high
    assert alarms <= 5
    assert misses <= 2


def test_of_six_sections_the_one_that_matters_is_named(project, ifevalcode, monkeypatch, request):
    request.addfinalizer(lambda: sys.modules.pop("conftest", None))
    monkeypatch.syspath_prepend(project.path / "evals")
    sample = DEFAULTS | {"repo": "..", "run": DEFAULTS["run"] + " tests"}
    samples = [sample | {"id": name} for name in "abc"]
    unguided = {"id": "block", "language": "python", "prompt": "Write f.", "rules": ["no-loops"]}
    files = {
        "AGENTS.md": GUIDE,
        ".agents/skills/deploy/SKILL.md": SKILL,
        "evals/pytest.ini": "[pytest]\nifevalcode_dataset = .\nifevalcode_model = obedient\n",
        "evals/conftest.py": CONFTEST,
        "evals/samples.yaml": yaml.safe_dump([*samples, unguided]),
        "evals/hidden/tests/test_double.py": HIDDEN,
        "evals/fix.patch": PATCH,
    }
    commit(project.path, FILES | files)
    log = project.path / "evals/calls.log"

    status, text = ifevalcode("ablate", "--estimate")
    assert (status, log.exists()) == (0, False)
    assert "Estimate:" in text

    status, text = ifevalcode("ablate")
    assert status == 0, text
    assert text.index("Estimate:") < text.index("tests passed")
    findings = dict(re.findall(r"AGENTS.md: (\w+) (helps|harms|no effect|too few)", text))
    assert findings == dict.fromkeys(TITLES, "too few") | {"Arithmetic": "helps"}
    assert "skill deploy never reached" in text
    calls = log.read_text().split()
    assert (calls.count("a"), calls.count("block")) == (3 * 7, 3)

    status, text = ifevalcode("ablate", "--model=reference")
    assert (status, "reads no guidance" in text) == (4, True)
