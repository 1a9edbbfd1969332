"""The packages that an answer adds come from the configured registry, before its tests run."""

import pytest

from pytest_ifevalcode.core.errors import Fault, MissingPackage
from pytest_ifevalcode.core.jobs import Additions
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.workspaces import Environment, Workspace
from tests import repository
from tests.agents.support import outcomes
from tests.project import said

from .support import bash, printed

PYTHON = Workspace(environment=Environment(tuple(sorted(repository.PYTHON_TOOLS))))
NODE = Workspace(environment=Environment(("nodejs=22",)))


def test_a_package_is_installed_once_and_for_that_answer_alone(each_sandbox, registry):
    script = "python -c 'import twice; print(twice.TWO)'"
    job = {"workspace": PYTHON, "tool": True}
    assert printed(bash(each_sandbox, script, additions=Additions(("twice",)), **job)) == "2"
    registry.is_down = True
    assert printed(bash(each_sandbox, script, additions=Additions(("twice",)), **job)) == "2"
    assert b"No module named" in bash(each_sandbox, script, **job).stderr


def test_it_goes_into_the_setups_own_virtual_environment(sandbox, registry):
    environment = Environment(PYTHON.environment.tools, "python -m venv --without-pip .venv")
    job = {"workspace": Workspace(environment=environment), "additions": Additions(("two",))}
    assert printed(bash(sandbox, ".venv/bin/python -c 'import two; print(two.TWO)'", **job)) == "2"


def test_a_node_package_runs_no_script(sandbox, registry):
    def run(name, versions="^1"):
        script = f"test ! -e script-ran && cd web && node -p \"require('{name}')\""
        additions = Additions(node=(("web", name, versions),))
        return bash(sandbox, script, workspace=NODE, additions=additions, tool=True)

    registry.is_down = True
    with pytest.raises(Fault, match="503") as outage:
        run("@our/twice")
    assert not isinstance(outage.value, MissingPackage)
    registry.is_down = False
    assert printed(run("@our/twice")) == "2"
    with pytest.raises(MissingPackage, match="absent"):
        run("absent")
    with pytest.raises(MissingPackage, match="two@9"):
        run("two", "9")


@pytest.mark.parametrize(
    ("setup", "expected"),
    [
        ("", "2"),
        ("mkdir -p node_modules/two; echo module.exports=7 > node_modules/two/index.js", "7"),
    ],
    ids=["missing", "the project's"],
)
def test_a_peer_is_installed_unless_the_project_has_it(sandbox, registry, setup, expected):
    workspace = Workspace(environment=Environment(NODE.environment.tools, setup))
    job = {"workspace": workspace, "additions": Additions(node=(("", "preset", "^1"),))}
    assert printed(bash(sandbox, "node -p \"require('preset')\"", **job, tool=True)) == expected


def test_a_project_in_a_folder_has_its_own_registry(sandbox, registry):
    files = {
        ".npmrc": f"@our:registry={registry.url}/outer".encode(),
        "the web/.npmrc": f"@our:registry={registry.url}/own".encode(),
        "the web/p/.npmrc": b"fund=false",
    }
    environment = Environment(NODE.environment.tools, "cat .npmrc */.npmrc")
    workspace = Workspace(Snapshot().with_files(files), environment)
    additions = Additions(node=(("the web/p", "@our/absent", "^1"),))
    with pytest.raises(MissingPackage, match="/own/@our"):
        bash(sandbox, "true", workspace=workspace, additions=additions)


def test_an_alias_and_a_package_of_the_repository_can_be_required(sandbox, registry):
    links = (("web", "@our/lib", "lib"),)
    additions = Additions(node=(("lib", "pair", "npm:two@^1"),), links=links)
    job = {"workspace": NODE, "additions": additions, "tool": True}
    script = "cd web && node -p \"require('@our/lib')\""
    source = {"lib/index.js": "module.exports = require('pair')"}
    assert printed(bash(sandbox, script, files=source, **job)) == "2"
    with pytest.raises(Fault, match="@our/lib, which has not been built"):
        bash(sandbox, script, files={"lib/package.json": '{"main": "dist/a.js"}'}, **job)
    assert bash(sandbox, script, files={"lib/index.js": "require('absent')"}, **job).exit_code
    refusal = "a@workspace:.: This package doesn't seem to be present in your lockfile"
    with pytest.raises(Fault, match="Yarn"):
        bash(sandbox, f'echo "{refusal}"; false', **job)


def test_a_python_package_of_the_repository_that_is_not_installed_is_no_failure(limited):
    job = {"workspace": PYTHON, "additions": Additions(neighbours=("our-core",)), "tool": True}
    with pytest.raises(Fault, match="our-core, which is not installed"):
        bash(limited, "python -c 'import our_core'", **job)
    assert bash(limited, "python -c 'import absent'", **job).exit_code == 1


def test_nothing_is_built_and_no_password_is_lent(sandbox, registry, monkeypatch):
    monkeypatch.setenv("GOPROXY", "https://me:password@example.invalid")  # which is not needed
    with pytest.raises(Fault, match="wheels") as fault:
        bash(sandbox, "true", workspace=PYTHON, additions=Additions(("unbuilt",)))
    assert not isinstance(fault.value, MissingPackage)
    assert registry.requests == ["/simple/unbuilt/"]
    monkeypatch.setenv("PIP_INDEX_URL", registry.url.replace("//", "//me:password@"))
    with pytest.raises(Fault, match="PIP_INDEX_URL holds a password"):
        bash(sandbox, "true", workspace=PYTHON, additions=Additions(("two",)))


def test_a_missing_package_fails_and_an_outage_is_an_error_that_is_not_cached(
    project, registry, sandbox
):
    def reply(package):
        manifest = repository.FILES["pyproject.toml"] + f'dependencies = ["{package}"]\n'
        source = "from twice import TWO\n" + repository.BUGGY.replace("3 * x", "TWO * x")
        return repository.whole({"pyproject.toml": manifest, "calc/__init__.py": source})

    def run():
        (project.path / "run.jsonl").unlink(missing_ok=True)
        files = {"dataset": "evals/samples.yaml", "model": "replay:replies.jsonl"}
        return project.run_here(**files, sandbox="bubblewrap", save="run.jsonl")

    samples = [{"id": name, "reply": reply(name)} for name in ("twice", "invented")]
    repository.write_samples(project.path, samples)
    registry.is_down = True
    assert run().ret == 3
    assert outcomes() == {"twice": "error", "invented": "error"}
    registry.is_down = False
    result = run()
    assert outcomes() == {"twice": "passed", "invented": "failed"}
    assert "missing package" in said(result)
