import pytest

from pytest_ifevalcode.core.errors import FatalFault
from pytest_ifevalcode.core.jobs import Toolchain
from pytest_ifevalcode.sandbox.local_packages import (
    content_hash,
    moved_under,
    path_in,
    with_content_hash,
)


def toolchain(requirement):
    content_hash.cache_clear()
    return with_content_hash(Toolchain("own", pip=(requirement,)))


@pytest.mark.parametrize("form", ["{}", "./lib", "{}[extra]", "team @ file://{}"])
def test_a_folder_is_pinned_by_its_sources(tmp_path, monkeypatch, form):
    def hash_after_writing(*names):
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(name)
        return toolchain(form.format(folder)).hash

    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "lib"
    first = hash_after_writing("team/__init__.py")
    litter = ("build/lib/a.py", "team.egg-info/a", "team/__pycache__/a.pyc", "baseline.jsonl")
    assert hash_after_writing(*litter) == first
    assert len({first, hash_after_writing("team/a.jsonl"), hash_after_writing("team/build/a")}) == 3
    assert str(folder) in toolchain(form.format(folder)).pip[0]
    moved = moved_under(tmp_path / "a copy", toolchain(form.format(folder)).pip[0])
    assert path_in(moved) == f"{tmp_path}/a copy{folder}"


@pytest.mark.parametrize("requirement", ["six==1.17.0", "a[b]", "git+https://host.invalid/a.git"])
def test_other_requirements_are_left_alone(requirement):
    assert toolchain(requirement) == Toolchain("own", pip=(requirement,))


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(FatalFault, match="absent"):
        toolchain(str(tmp_path / "absent"))
