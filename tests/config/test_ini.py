"""A command that does not start pytest finds the options that pytest would."""

import pytest

from pytest_ifevalcode.cli.project import PytestProject
from pytest_ifevalcode.core.errors import InputError

INI = """
ifevalcode_limit = 3
ifevalcode_offline = true
ifevalcode_rules = rules.yaml
ifevalcode_param =
    seed=1
    effort=low
addopts = -q --ifevalcode-epochs 2
"""
TOML = """
ifevalcode_limit = "3"
ifevalcode_offline = true
ifevalcode_rules = "rules.yaml"
ifevalcode_param = ["seed=1", "effort=low"]
addopts = ["-q", "--ifevalcode-epochs=2"]
"""
FILES = {
    "pytest.ini": f"[pytest]{INI}",
    "tox.ini": f"[tox]\n[pytest]{INI}",
    "setup.cfg": f"[tool:pytest]{INI}",
    "pytest.toml": f"[pytest]{TOML}",
    "pyproject.toml": f"[tool.pytest.ini_options]{TOML}",
}


@pytest.fixture(autouse=True)
def _no_options_from_the_environment(monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_file_from_a_subfolder(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(FILES[name], encoding, newline=newline)
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/pyproject.toml").write_text("[project]\nname = 'inner'")
    assert PytestProject.find(tmp_path / "inner").options == {
        "cache_dir": tmp_path / ".ifevalcode-cache",
        "limit": 3,
        "offline": True,
        "rules": tmp_path / "rules.yaml",
        "param": (("seed", 1), ("effort", "low")),
        "epochs": 2,
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[pytest]\nifevalcode_limit = many", "ifevalcode_limit: 'many'"), ("[pytest", ":1")],
)
def test_an_error_names_the_file_and_the_place(tmp_path, text, cause):
    (tmp_path / "pytest.ini").write_text(text)
    with pytest.raises(InputError, match=f"pytest.ini.*{cause}"):
        PytestProject.find(tmp_path)
