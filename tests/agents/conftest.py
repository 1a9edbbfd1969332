import pytest


@pytest.fixture
def run(project, usual):
    def run(*arguments, **settings):
        (project.path / "run.jsonl").unlink(missing_ok=True)
        return project.run_here(*arguments, **usual | settings)

    return run
