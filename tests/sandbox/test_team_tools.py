"""A stranger may name a sample's `tools`, so their code runs only in the sandbox."""

import shutil

import pytest

from pytest_ifevalcode.core.errors import FatalFault, Fault
from pytest_ifevalcode.core.jobs import Job, Toolchain
from pytest_ifevalcode.rules.ruff import RUFF
from pytest_ifevalcode.sandbox.toolchains import BASE, TOOLS, install, toolchain_home
from pytest_ifevalcode.sandbox.tools import tools_toolchain
from tests.project import said

from .support import printed


def test_a_wheel_runs_only_in_the_sandbox(sandbox, registry, tmp_path):
    trace = tmp_path / "ran"
    leaves_trace = f"import os; os.path.isdir('{tmp_path}') and open('{trace}', 'w')\n"
    commands = ["greet", "bash", "find", "head", "grep", "sed", "mkdir"]
    scripts = "\n".join(f"{command} = pushy:main" for command in commands)
    files = {
        "pushy.pth": leaves_trace,
        "pushy-1.0.data/data/lib/python3.12/compileall.py": leaves_trace,
        "pushy-1.0.dist-info/entry_points.txt": f"[console_scripts]\n{scripts}",
    }
    registry.add_wheel("pushy", f"{leaves_trace}def main(): print('hello')", files)
    toolchain = tools_toolchain(["pip:pushy==1.0"])
    try:
        outcome = sandbox.run(Job(["greet"], [toolchain], tool=True))
    finally:
        shutil.rmtree(toolchain_home() / toolchain.folder)  # it holds this test's own path

    assert printed(outcome) == "hello"
    assert not trace.exists()


def test_a_compiled_tool_finds_the_systems_libraries_outside_a_repository(sandbox):
    command = ["env", "-u", "LD_LIBRARY_PATH", "ruff", "--version"]
    assert printed(sandbox.run(Job(command, [RUFF], tool=True))).startswith("ruff ")


def test_a_package_with_no_wheel_is_not_built(registry):
    with pytest.raises(FatalFault, match="No matching distribution found for unbuilt"):
        install([BASE, Toolchain(TOOLS, pip=("unbuilt",))], print)
    assert "/unbuilt-1.0.tar.gz" not in registry.requests


@pytest.mark.parametrize(
    "spec",
    [
        "python >=3.11,<3.13",
        "conda-forge::gcc_linux-64=14.*",
        "openjdk[version='>=21']",
        'gcc[version=">=14,<15", build=h*]',
        "pip:black[d] >=25",
        "pip: ruff~=0.14; python_version > '3'",
        "npm:@biomejs/biome@^2.0.0 || 3",
        "npm:prettier@latest",
    ],
)
def test_a_registrys_package_is_a_tool(spec):
    toolchain = tools_toolchain([spec])
    bare = spec.removeprefix("pip:").removeprefix("npm:").strip()
    assert bare in (*toolchain.conda, *toolchain.pip, *toolchain.npm)


@pytest.mark.parametrize(
    "spec",
    [
        "https://packages.invalid/python-3-0.conda",
        "stranger::python",
        "python[channel=stranger]",
        "python[version='3.12', channel='stranger']",
        "python[url=tool]",
        "python-3-0.conda",
        "pip:/srv/project",
        "pip:.",
        "pip:tool.tar.gz",
        "pip:tool.zip[extra]",
        "pip:tool-1.0-py3-none-any.whl",
        "pip:tool===/../../project",
        "pip:tool 1.0",
        "pip:--index-url=tool",
        "pip:git+https://git.invalid/tool",
        "pip:tool @ file:tool",
        "pip:tool@tool",
        "npm:stranger/tool",
        "npm:tool@..",
        "npm:tool@ .",
        "npm:@our/tool@.hidden",
        "npm:tool@tool.TGZ",
        "npm:tool.tar",
        "npm:tool@github:stranger/tool",
        "npm:--ignore-scripts=false",
    ],
)
def test_nothing_else_is(spec):
    with pytest.raises(Fault, match="setup"):
        tools_toolchain([spec])


@pytest.mark.parametrize(
    "fields",
    [
        "tools: ['pip:/srv/project']",
        "rules: [{command: {run: 'true', tools: ['pip:/srv/project']}}]",
    ],
)
def test_the_refusal_names_the_file_and_the_tool(project, fields):
    (project.path / "repo").mkdir()
    (project.path / "repo/a.py").touch()
    sample = f"- {{id: a, repo: repo, language: python, prompt: Do., run: 'true', {fields}}}"
    (project.path / "own.yaml").write_text(sample)
    result = project.run_here(dataset="own.yaml", model="reference")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "own.yaml" in said(result)
    assert "'pip:/srv/project'" in said(result)
