"""A later release of a project must not reach an agent through the sample's environment."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import yaml

from pytest_ifevalcode.core.errors import Fault
from pytest_ifevalcode.core.jobs import Job
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.workspaces import Environment, Workspace
from pytest_ifevalcode.repos.mining.leaks import leaks_in
from pytest_ifevalcode.repos.recipes import proposals
from pytest_ifevalcode.repos.recipes.base import Project
from pytest_ifevalcode.repos.testing import RepositoryTests
from tests.repos.mining.test_mine import OPTIONS, run
from tests.repository import FILES, HIDDEN, commit

pytestmark = pytest.mark.slow

MORE = "\n\ndef third(x):\n    return x / 3\n"
BUGGY = FILES["calc/__init__.py"] + MORE
MENDED = BUGGY.replace("3 * x", "2 * x")


def installing(folder, code):
    return f"mkdir -p {folder}/calc\ncat > {folder}/calc/__init__.py <<END\n{code}END"


def mine(root, setup):
    commit(root, FILES | {"calc/__init__.py": BUGGY})
    commit(root, {"calc/__init__.py": MENDED, "tests/test_double.py": HIDDEN}, "Stop tripling")
    return run("mine", root, *OPTIONS, f"--setup={setup}")


def test_mine_has_the_setup_delete_a_later_release_and_audit_finds_one(tmp_path):
    folders = ("$CONDA_PREFIX/tool/_vendor", "~/.cache/tool/unpacked", "deps")
    later = "\n".join(installing(folder, MENDED) for folder in folders)
    setup = f"{later}\n{installing('$CONDA_PREFIX/earlier', BUGGY)}\ncd /tmp"
    status, said = mine(tmp_path, setup)
    assert status == 0, said
    path = tmp_path / "evals/repository.yaml"
    (sample,) = yaml.safe_load(path.read_text())
    assert sample["setup"].splitlines()[-3:] == [
        'rm -rf "$CONDA_PREFIX"/tool/_vendor/calc',
        'rm -rf "$HOME"/.cache/tool',
        'rm -rf "$PWD"/deps/calc',
    ]

    path.write_text(yaml.safe_dump([sample | {"setup": setup}]))
    status, said = run("audit", path)
    assert status == 1 and "$CONDA_PREFIX/tool/_vendor/calc/__init__.py" in said
    assert "$PWD/deps/calc/__init__.py" in said and "earlier" not in said


def test_a_commit_is_dropped_if_the_copy_cannot_be_deleted(tmp_path):
    status, said = mine(tmp_path, 'cd "$(mktemp -d ~/new.XXXXXX)"\n' + installing(".", MENDED))
    assert status == 5 and "later release" in said and "$HOME/new." in said


def test_a_common_line_hides_no_copy_and_a_search_that_is_cut_short_is_an_error(
    sandbox, monkeypatch
):
    monkeypatch.setattr("pytest_ifevalcode.repos.mining.leaks._MOST_BYTES_OF_MATCHES", 2000)
    common = "yes 'return x / 3' | head -9000 | tee ~/__init__.py > __init__.py"
    others = "mkdir -p ~/locked ~/other; touch ~/other/__init__.py; chmod 0 ~/locked"
    setup = f"{common}\n{others}\n{installing('~/later', MENDED)}"
    before = Snapshot().with_files({"calc/__init__.py": BUGGY.encode()})
    tests = RepositoryTests(
        "true",
        solved=before.with_files({"calc/__init__.py": MENDED.encode()}),
        workspace=Workspace(before, Environment((), setup)),
    )
    assert [leak.path for leak in leaks_in(tests, sandbox)] == ["later/calc/__init__.py"]

    cut_short = SimpleNamespace(run=lambda job: replace(sandbox.run(job), exceeded="time"))
    with pytest.raises(Fault, match="time limit"):
        leaks_in(tests, cut_short)


@pytest.mark.parametrize("program", ["find", "grep", "sort"])
def test_a_search_that_fails_is_an_error_and_not_a_clean_result(sandbox, program):
    broken = f"$CONDA_PREFIX/bin/{program}"
    setup = f"printf '#!/bin/sh\\necho it is broken >&2; exit 2' > {broken}; chmod +x {broken}"
    before = Snapshot().with_files({"calc/__init__.py": BUGGY.encode()})
    tests = RepositoryTests(
        "true",
        solved=before.with_files({"calc/__init__.py": MENDED.encode()}),
        workspace=Workspace(before, Environment((), setup)),
    )
    with pytest.raises(Fault, match="it is broken"):
        leaks_in(tests, sandbox)


def test_a_proposal_leaves_no_release_that_its_build_backend_fetched(sandbox):
    """hatchling depends on a package of this name, and on pluggy."""
    manifest = 'project = {name = "pathspec", version = "1"}\n'
    manifest += 'build-system = {requires = ["hatchling"], build-backend = "hatchling.build"}'
    files = {"pyproject.toml": manifest.encode(), "pathspec/__init__.py": b""}
    recipe = next(proposals(Project(files, files.get)))
    environment = Environment(tuple(recipe.tools), recipe.setup)
    workspace = Workspace(Snapshot().with_files(files), environment)
    job = Job(["bash", "-c", "find ~ -name __init__.py"], kept_output=2**20, workspace=workspace)
    cached = sandbox.run(job).stdout.decode()
    assert "/pluggy/" in cached and "/pathspec/" not in cached
