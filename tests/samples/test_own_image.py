"""What is stored for a sample with an `image` goes by the image's id, and not only by its name."""

import io
import tarfile
import uuid

import docker
import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.row import Row
from pytest_ifevalcode.core.workspaces import Workspace
from pytest_ifevalcode.engine.engine import Engine
from pytest_ifevalcode.repos.testing import RepositoryTests
from pytest_ifevalcode.samples.repository import environment_of


def loaded(image):
    with Engine(Settings.of(), None, print):
        return Workspace(environment=environment_of(Row({"image": image}, "the sample")))


@pytest.fixture
def build():
    """Makes an image of one empty file, under the given name."""
    client = docker.from_env()
    made = []

    def build(name, file):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as files:
            files.addfile(tarfile.TarInfo(file))
        client.api.import_image_from_data(archive.getvalue(), repository=name)
        made.append(client.images.get(name).id)

    yield build
    for image in made:
        client.api.remove_image(image, force=True)
    client.close()


@pytest.mark.usefixtures("docker_base_image")
def test_an_image_rebuilt_in_docker_has_other_turns_verdicts_and_lessons(build):
    name = f"ifevalcode-test-{uuid.uuid4().hex}"
    assert loaded(name).environment.image_id == ""
    build(name, "first")
    first = loaded(name)
    assert loaded(name).hash == first.hash
    build(name, "second")
    second = loaded(name)
    assert second.hash != first.hash
    fingerprints = {RepositoryTests("true", workspace=one).fingerprint for one in (first, second)}
    assert len(fingerprints) == 2


def test_a_sample_with_an_image_loads_where_there_is_no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")
    environment = loaded("ours:1").environment
    assert (environment.image, environment.image_id) == ("ours:1", "")
