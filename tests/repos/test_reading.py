"""Repository samples as files hold them, and what a model is shown."""

import json
import os

import pytest
import yaml

from pytest_ifevalcode.benchmarks import built_in
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.core.replies import Reply
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.samples.loading import load
from tests.repository import (
    BUGGY,
    DEFAULTS,
    FILES,
    MENDED,
    PATCH,
    RIGHT,
    commit,
    lay,
    whole,
    write_samples,
)


def loaded(path, **settings):
    return load(Settings.of(dataset=str(path), **settings), built_in(), RuleCatalog())


def case_in(root, sample=(), **defaults):
    (case,) = loaded(write_samples(root, [{"id": "a", **dict(sample)}], **defaults)).cases
    return case


def essence(case):
    return case.id, case.language, case.data, case.workspace, [each.hash for each in case.checks]


def test_a_model_is_shown_the_named_files_and_an_agent_only_the_task(tmp_path):
    dataset = loaded(write_samples(tmp_path, [{"id": "a", "rules": ["no-loops"]}]))
    (case,) = dataset.cases
    (shown,) = dataset.benchmark.prompt(case, []).messages
    assert f"calc/__init__.py\n```\n{BUGGY}```" in shown["content"]
    assert "test_" not in shown["content"]
    (task,) = dataset.benchmark.agent_prompt(case, []).messages
    assert task["content"].startswith("double() triples. Fix that.\n\nFollow these rules:")
    assert task["content"] in shown["content"]


TOML = "[defaults]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in DEFAULTS.items())
SAMPLE = {"id": "a"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", yaml.safe_dump([DEFAULTS | SAMPLE])),
        ("a.yaml", yaml.safe_dump([{"defaults": DEFAULTS}, SAMPLE])),
        ("a.yml", yaml.safe_dump({"Samples": [SAMPLE]}) + yaml.safe_dump({"Defaults": DEFAULTS})),
        ("a.toml", TOML + '[[samples]]\nid = "a"\n'),
        ("a.json", json.dumps({"defaults": DEFAULTS, "samples": [SAMPLE]}, indent=2)),
        ("a.jsonl", json.dumps({"defaults": DEFAULTS}) + '\n{"id": "a", "run": null}\n'),
        ("a.jsonl", json.dumps(DEFAULTS | SAMPLE | {"tests": None, "entry_point": None})),
        ("a.json", json.dumps(DEFAULTS | SAMPLE | {"repo": "..\\repo\\", "language": " Py"})),
        (
            "a.json",
            json.dumps(DEFAULTS | SAMPLE | {"tools": "pytest, python=3.12", "show": "calc"}),
        ),
    ],
)
def test_a_sample_is_the_same_however_it_is_saved(tmp_path, name, text):
    clean = case_in(tmp_path)
    lay(tmp_path / "evals", {name: "\ufeff" + text.replace("\n", "\r\n\r\n")})
    lay(tmp_path / "evals", {"fix.patch": "\ufeff" + PATCH.replace("\n", "\r\n")})
    (case,) = loaded(tmp_path / "evals" / name).cases
    assert essence(case) == essence(clean)


def test_a_sample_replaces_a_default_or_does_without_it(tmp_path):
    case = case_in(tmp_path, {"run": "make test", "report": ""})
    assert (case.checks[0].verifier.run, case.checks[0].verifier.report) == ("make test", None)


def test_a_folder_of_samples_may_hold_their_repository_and_hidden_data(tmp_path):
    commit(tmp_path / "evals/project", FILES | {"package.json": "{}", "ci.yaml": "a: b"})
    lay(tmp_path / "evals", {"hidden/tests/data.json": "[1]"})
    write_samples(tmp_path, [SAMPLE], repo="project")
    block = {"id": "b", "language": "python", "prompt": "Hello.", "rules": ["no-loops"]}
    lay(tmp_path / "evals", {"then.json": json.dumps([block])})
    first, second = loaded(tmp_path / "evals").cases
    assert "package.json" in first.workspace.snapshot.paths
    assert second.workspace is None


def test_samples_kept_in_their_repository_are_no_part_of_the_workspace(tmp_path):
    path = write_samples(tmp_path, [SAMPLE], repo="..", show=["**"])
    (tmp_path / "repo").rename(tmp_path.with_name(tmp_path.name + "-unused"))
    (tmp_path / "replies.jsonl").unlink()
    commit(tmp_path, FILES)
    before = loaded(path).cases[0].workspace
    other = yaml.safe_dump([DEFAULTS | {"id": "b", "repo": "..", "reference": "other.patch"}])
    results = '{"format_version": 2}\n'
    commit(tmp_path, {"evals/more.yaml": other, "evals/other.patch": PATCH, "old.jsonl": results})
    lay(tmp_path, {".env": "KEY=secret"})
    (case,) = loaded(path).cases
    assert case.workspace == before
    assert sorted(case.data["turns"][0]["show"]) == case.workspace.snapshot.paths == sorted(FILES)


def test_hidden_tests_stay_hidden_on_a_disk_that_ignores_case(tmp_path, monkeypatch):
    names = {"repo": "../../Shop", "hidden": "Hidden", "reference": "Fix.patch"}
    path = write_samples(tmp_path / "shop", [{"id": "a"}], **names)
    (tmp_path / "shop/repo").rename(tmp_path / "unused")
    (tmp_path / "shop/replies.jsonl").unlink()
    commit(tmp_path / "shop", FILES)
    with pytest.raises(InputError, match="no such folder"):
        loaded(path)

    def lexists(path):
        folder, name = os.path.split(path)
        return name.lower() in map(str.lower, os.listdir(folder))

    monkeypatch.setattr(os.path, "lexists", lexists)
    assert loaded(path).cases[0].workspace.snapshot.paths == sorted(FILES)


def test_a_commit_gives_the_files_as_they_were(tmp_path):
    first = commit(tmp_path / "repo", FILES)
    commit(tmp_path / "repo", {"calc/__init__.py": MENDED})
    case = case_in(tmp_path, commit=first[:7])
    assert case.workspace.snapshot.read("calc/__init__.py").decode() == BUGGY


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"repo": "../gone"}, "no such folder"),
        ({"repo": "../.secrets"}, "a home or hidden folder"),
        ({"repo": ""}, "'repo' is missing"),
        ({"commit": "1234567"}, "it has no commit 1234567"),
        ({"show": ["calc/*.rs"]}, "no tracked file"),
        ({"show": ["../evals/fix.patch"]}, "leads outside the repository"),
        ({"report": "/etc/passwd"}, "leads outside the repository"),
        ({"hidden": "../.secrets"}, "leads outside this file's folder"),
        ({"hidden": "fix.patch"}, "must be a folder"),
        ({"reference": "../repo/.git/config"}, "leads outside"),
        ({"reference": "gone.patch"}, "there is no gone.patch"),
        ({"reference": "hidden/tests/test_double.py"}, "it holds no diff"),
        ({"run": ""}, "'run' is missing"),
        ({"language": "c sharp"}, "a language is one word"),
        ({"tool": ["go"]}, "did you mean 'tools'"),
        ({"tests": "def check_correctness(): ..."}, "unknown field 'tests'"),
    ],
)
def test_a_bad_sample_is_refused_with_its_place(tmp_path, fields, cause):
    lay(tmp_path, {".secrets/key": "secret"})
    with pytest.raises(InputError, match=rf"samples.yaml, line \d+: .*{cause}"):
        case_in(tmp_path, fields)


def test_a_language_is_any_word(tmp_path):
    path = write_samples(tmp_path, [{"id": "a", "language": "Kotlin"}, {"id": "b"}])
    assert [case.id for case in loaded(path, languages=("kotlin",)).cases] == ["a"]
    with pytest.raises(InputError, match="did you mean 'kotlin'"):
        loaded(path, languages=("kotlinn",))


def test_a_turn_builds_on_the_edits_before_it(tmp_path):
    follow_up = {"prompt": "Rename it.", "show": ["calc"]}
    dataset = loaded(write_samples(tmp_path, [{"id": "a", "turns": [follow_up]}]))
    own, (case,) = dataset.benchmark, dataset.cases
    assert MENDED in own.prompt(case, [RIGHT]).messages[-1]["content"]
    assert "changed nothing" in own.prompt(case, ["Sorry."]).messages[-1]["content"]
    files = own.submission(case, [Reply(RIGHT), Reply(whole({"calc/new.py": "x = 1"}))]).files
    assert {path: each.after.decode() for path, each in files.items()} == {
        "calc/__init__.py": MENDED,
        "calc/new.py": "x = 1\n",
    }
