import json

from pytest_ifevalcode.cli.edited_defaults import edited_defaults
from pytest_ifevalcode.repos.mining.sample_file import SampleFile
from pytest_ifevalcode.repos.recipes import proposals
from pytest_ifevalcode.repos.recipes.base import project_in
from tests.repository import commit

MANIFEST = json.dumps({"scripts": {"test": "jest"}, "devDependencies": {"jest": "29"}})


def test_a_proposal_that_a_later_manifest_outdates_is_no_edit(tmp_path):
    def write_defaults(fields):
        commit(tmp_path, {"evals/samples.jsonl": json.dumps({"defaults": fields})})

    def edited():
        return edited_defaults(SampleFile(tmp_path / "evals/samples.jsonl", tmp_path), tmp_path)

    commit(tmp_path, {"package.json": MANIFEST})
    proposed = next(proposals(project_in(tmp_path))).fields()
    write_defaults(proposed)
    commit(tmp_path, {"package.json": MANIFEST.replace("jest", "mocha"), "yarn.lock": ""})
    assert next(proposals(project_in(tmp_path))).fields() != proposed
    assert edited() == {}

    write_defaults(proposed | {"setup": "make install"})
    assert edited() == {"setup": "make install"}


def test_no_older_commit_is_read_while_the_proposal_is_current(tmp_path, monkeypatch):
    commit(tmp_path, {"package.json": MANIFEST})
    proposed = next(proposals(project_in(tmp_path))).fields()
    commit(tmp_path, {"evals/samples.jsonl": json.dumps({"defaults": proposed})})
    monkeypatch.delattr("pytest_ifevalcode.cli.edited_defaults.take")
    assert edited_defaults(SampleFile(tmp_path / "evals/samples.jsonl", tmp_path), tmp_path) == {}
