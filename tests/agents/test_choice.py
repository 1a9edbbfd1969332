import pytest

from pytest_ifevalcode.agents import agent_named
from pytest_ifevalcode.agents.built_in import AGENTS


@pytest.mark.parametrize("pinned", AGENTS, ids=lambda agent: agent.name)
def test_another_version_is_another_package_in_another_folder(pinned):
    other = agent_named(f"{pinned.name.upper()}@9.8.7", [])
    (package,) = (*other.toolchain.npm, *other.toolchain.pip)
    assert package.endswith("9.8.7")
    assert other.toolchain.folder != pinned.toolchain.folder


def test_a_data_set_cannot_name_a_command():
    with pytest.raises(ValueError, match="unknown agent"):
        agent_named("cmd:true", [])
