"""A sample's services are fresh for each job, and are no part of the job itself."""

from dataclasses import replace

import pytest

from pytest_ifevalcode.core.errors import Fault
from pytest_ifevalcode.core.workspaces import Environment, Workspace
from pytest_ifevalcode.sandbox.servers import SERVERS
from tests import repository
from tests.agents.support import TINY_AGENT, outcomes, replies, results_in
from tests.project import said
from tests.scripted_model import ScriptedModel, Shell

from .support import bash, printed, python

REDIS = Workspace(environment=Environment(services=("redis",)))
MODELS = """from django.db import models


class Book(models.Model):
    title = models.TextField()


def search(word):
    return Book.objects.filter(title__contains=word)
"""
SETTINGS = """import os

INSTALLED_APPS = ["shop"]
DATABASES = {
    "default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}
}
"""
TESTS = """from django.test import TestCase

from shop.models import Book, search


class Search(TestCase):
    def test_a_word_is_found_by_its_stem(self):
        Book.objects.create(title="Running dogs")
        self.assertEqual(search("runs").count(), 1)
"""
# Each fails if an earlier job's data is still there.
LEAVE_DATA = 'psql "$DATABASE_URL" -c "create table left_behind ()"'


def test_a_django_project_runs_on_postgresql_for_an_agent_too(
    project, sandbox_settings, monkeypatch
):
    files = {"shop/__init__.py": "", "shop/models.py": MODELS, "settings.py": SETTINGS}
    repository.commit(project.path / "repo", files)
    repository.lay(project.path / "evals/secret", {"shop/tests.py": TESTS})
    repository.write_samples(
        project.path,
        [{"id": "stems"}],
        tools=["python=3.12", "pytest"],
        setup="pip install --quiet django==5.2.* 'psycopg[binary]==3.*'",
        services=["PostgreSQL"],
        show=[],
        hidden="secret",
        run=[LEAVE_DATA, "python -m django test --settings=settings"],
        report=None,
        reference=None,
    )
    mend = (
        "sed -i s/__contains/__search/ shop/models.py; "
        """sed -i 's/"shop"/&, "django.contrib.postgres"/' settings.py"""
    )
    monkeypatch.setenv("OPENAI_API_KEY", "scripted")
    with ScriptedModel([Shell(LEAVE_DATA), Shell(mend), "Done."]) as model:
        project.run_here(
            model="openai/scripted",
            api_base=model.url,
            dataset="evals/samples.yaml",
            save="run.jsonl",
            **TINY_AGENT | sandbox_settings,
        )
    assert outcomes() == {"stems": "passed"}
    assert "CREATE TABLE" in results_in(replies()["stems"])[0]


def test_a_server_is_fresh_and_outside_the_jobs_record(protected):
    for _ in range(2):
        script = 'redis-cli -u "$REDIS_URL" incr jobs'
        outcome = bash(protected, script, workspace=REDIS, record=True, changes=True)
        assert printed(outcome) == "1"
    assert {program.words[0] for program in outcome.trace.programs} == {"bash", "redis-cli"}
    assert bash(protected, ": < /dev/tcp/127.0.0.1/6379", workspace=Workspace()).exit_code


def test_a_server_has_limits_of_its_own(shared_runner_of):
    sandbox = shared_runner_of("bubblewrap")  # in which a job may have 512 MB
    fill = "for key in a b; do redis-cli setrange $key 300000000 x; done; sleep 0.2"
    assert printed(bash(sandbox, fill, workspace=REDIS))
    endless = "redis-cli eval 'while true do end' 0"
    assert bash(sandbox, endless, workspace=REDIS, seconds=0.5).exceeded == "time"


def test_a_server_that_does_not_start_is_an_error(sandbox, monkeypatch):
    monkeypatch.setitem(SERVERS, "redis", replace(SERVERS["redis"], start="redis-server --no-such"))
    with pytest.raises(Fault, match=r"(?s)service redis did not start.*no-such"):
        bash(sandbox, "true", workspace=REDIS)


def test_services_need_a_sandbox(shared_runner_of):
    with pytest.raises(Fault, match="loopback of their own"):
        bash(shared_runner_of("none"), "true", workspace=REDIS)


def test_shared_memory_is_small_and_ends_with_the_job(protected):
    source = """
        import ctypes
        shmget = ctypes.CDLL(None).shmget
        for key, size in enumerate([56, 4097, 2**32 + 56], 1):
            print(shmget(key, ctypes.c_size_t(size), 0o3666) >= 0)  # only if it is new
    """
    for _ in range(2):
        made = printed(python(protected, source, workspace=Workspace()))
        assert made.split() == ["True", "False", "False"]


def test_a_teams_image_has_its_setup_and_its_services(shared_runner_of, docker_base_image):
    environment = Environment(
        (), "echo made > /etc/by-setup", docker_base_image, "/work", ("redis",)
    )
    script = "cat /etc/by-setup; redis-cli ping"
    job = {"workspace": Workspace(environment=environment)}
    assert printed(bash(shared_runner_of("docker"), script, **job)) == "made\nPONG"
    with pytest.raises(Fault, match="needs Docker"):
        bash(shared_runner_of("bubblewrap"), script, **job)


def test_the_hashes_of_a_workspace_without_services_are_those_of_the_release():
    assert Workspace().hash == "b388ee27752be5123af2d987bb420db3"
    assert Workspace().environment_hash == "d6e06fb6ede5"
    assert REDIS.hash != Workspace().hash


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"services": ["postgres"]}, "'postgres' is not one of postgresql, redis"),
        ({"image": "ours:1"}, "'image' takes the place of 'tools'"),
    ],
)
def test_a_bad_environment_is_refused(project, fields, cause):
    repository.write_samples(project.path, [{"id": "a", **fields}])
    result = project.run_here(dataset="evals/samples.yaml", model="replay:replies.jsonl")
    assert result.ret == 4
    assert cause in said(result)
