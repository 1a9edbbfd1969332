"""With Docker, the controller needs nothing of Linux."""

from tests.agents.support import MAR, MEND, by_sample, outcomes, write_samples
from tests.docs import ROOT
from tests.project import said


def test_an_agent_is_run_and_judged(project, model, usual, docker_base_image, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    write_samples(project.path, "right", "wrong")
    model.script = by_sample(right=[MEND, "Done."], wrong=[MAR, "Done."])
    settings = usual | {"sandbox": None, "docker_base_image": docker_base_image, "html": "a.html"}
    result = project.run("-p", "tests.not_linux", **settings)
    assert "using Docker, as bubblewrap does not work" in said(result)
    assert outcomes() == {"right": "passed", "wrong": "failed"}
    assert (project.path / "a.html").exists()
