"""The workspace that is kept for debugging has the changes that were judged."""

from types import SimpleNamespace

from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.verifier import Context, FileChange, Submission
from pytest_ifevalcode.core.workspaces import Workspace
from pytest_ifevalcode.repos import testing
from pytest_ifevalcode.repos.testing import RepositoryTests
from pytest_ifevalcode.repos.testing.expectation import Expectation
from pytest_ifevalcode.repos.testing.learning import LearntTests
from pytest_ifevalcode.repos.testing.roles import Observation


def test_a_kept_job_leaves_out_what_the_runs_showed_to_be_a_test(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    examples = b"import calc\n\ndef test_x():\n    calc.x\n"
    snapshot = Snapshot().with_files({"calc.py": b"x = 1\n", "examples.py": examples})
    changes = {path: FileChange.of(snapshot, path, b"x = 2\n") for path in snapshot.paths}
    submission = Submission("", changes)
    verifier = RepositoryTests("pytest examples.py", workspace=Workspace(snapshot))
    assert set(verifier.job_on(submission).files) == {"calc.py", "examples.py"}

    lesson = LearntTests(Expectation([], []), Observation(holders=["examples.py"]))
    learner = SimpleNamespace(learn=lambda: lesson)
    monkeypatch.setattr(testing, "Learner", lambda task, sandbox: learner)
    verifier.probe(Context(None))
    assert set(verifier.job_on(submission).files) == {"calc.py"}
