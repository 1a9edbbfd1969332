"""What is taken from an answer's manifests: names and versions, and never a place."""

import json

import pytest

from pytest_ifevalcode.core.jobs import Additions
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.repos.dependencies import additions_of

POETRY = "[tool.poetry.dependencies]\npython = '^3.9'\n"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("pyproject.toml", "[project]\ndependencies = ['A.b[x] >= 1']", ["a-b[x]>=1"]),
        ("pyproject.toml", "[dependency-groups]\ndev = ['a', {include-group = 'b'}]", ["a"]),
        ("pyproject.toml", "[project.optional-dependencies]\ntest = ['a']\ndocs = ['b']", ["a"]),
        ("pyproject.toml", POETRY + "a = '^1.2'", ["a==1.*,>=1.2"]),
        ("pyproject.toml", POETRY + "a = '^0.2.3'", ["a==0.2.*,>=0.2.3"]),
        ("pyproject.toml", POETRY + "a = {version='~1.2', extras = ['x']}", ["a[x]==1.2.*,>=1.2"]),
        ("pyproject.toml", POETRY + "a = '*'\nb = '1.0'\nc = '>=1 <3'", ["a", "b==1.0", "c<3,>=1"]),
        ("Pipfile", "[packages]\na = '==2'", ["a==2"]),
        ("requirements/dev.txt", "\ufeffa==1 \\\r\n --hash=sha256:0\r\n\r\nb # why", ["a==1", "b"]),
        ("tests/requirements.txt", "a", ["a"]),
        ("setup.cfg", "[options]\ninstall_requires =\n  a\n  b>1", ["a", "b>1"]),
        ("setup.cfg", "[options]\rinstall_requires =\r  a\r", ["a"]),
        ("setup.py", "NEEDS = ['a']\nsetup(install_requires=NEEDS, name='b')", ["a"]),
        # Places, and the repository's own packages.
        ("requirements.txt", "-i http://x\n-e .\n./a\na @ file:///a\ngit+ssh://x\na.whl\nb", ["b"]),
        ("pyproject.toml", POETRY + "a = {git = 'x'}\nb = {version = '1', source = 'x'}", []),
        ("pyproject.toml", "project.dependencies = ['a']\ntool.uv.sources.A = {path = 'x'}", []),
        ("pyproject.toml", "[project]\nname = 'My_app'\ndependencies = ['my-app[x]']", []),
        ("docs/requirements.txt", "a", []),
        ("tests/data/pyproject.toml", "project.dependencies = ['a']", []),
        # What cannot be read.
        ("pyproject.toml", "[project", []),
        ("pyproject.toml", "project = 1\ntool = []", []),
        ("setup.py", "setup(\0", []),
    ],
)  # fmt: skip
def test_python(path, text, expected):
    assert additions_of({path: text.encode()}, Snapshot()) == Additions(tuple(expected))


def test_node():
    places = ["file:..", "..", "a/b", "github:a/b", "http://x/a", "a.tgz"]
    places += ["npm:b@file:..", "npm:../b", "workspace:*", "~/a", "catalog:", "link:../.."]
    listed = {f"place{number}": place for number, place in enumerate(places)}
    listed |= {"@scope/a": "^1 || 2.x", "../a": "1", "-g": "1", "old": "npm:@a/b@^1"}
    files = {
        "web/package.json": json.dumps({"devDependencies": listed}),
        "odd/package.json": "[]",
    }
    packages = (("web", "@scope/a", "^1 || 2.x"), ("web", "old", "npm:@a/b@^1"))
    assert additions_of(files, Snapshot()) == Additions(node=packages)


@pytest.mark.parametrize("versions", ["^1", "workspace:*", "file:../lib", "link:../lib/"])
def test_a_package_of_the_repository_is_linked_and_never_fetched(versions):
    before = Snapshot().with_files({"lib/package.json": b'{"name": "sibling"}'})
    files = {"web/package.json": json.dumps({"dependencies": {"sibling": versions}})}
    assert additions_of(files, before) == Additions(links=(("web", "sibling", "lib"),))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pnpm-workspace.yaml", "\ufeffcatalog: {a: 1.10}\r\n\r\ncatalogs: {old: {b: 1.10}}"),
        (".yarnrc.yml", "catalogs: {default: {a: 1.10}, old: {b: 1.10}}"),
        (
            "package.json",
            '{"workspaces": {"catalog": {"a": "1.10"}}, "catalogs": {"old": {"b": "1.10"}}}',
        ),
    ],
)
def test_a_catalog_gives_the_versions_and_a_change_in_it_counts(path, text):
    member = b'{"dependencies": {"a": "catalog:", "b": "catalog:old"}}'
    expected = Additions(node=(("p/web", "a", "1.10"), ("p/web", "b", "1.10")))
    with_catalog = Snapshot().with_files({path: text.encode()})
    assert additions_of({"p/web/package.json": member}, with_catalog) == expected
    older = {path: text.replace("1.10", "1.9").encode(), "p/web/package.json": member}
    assert additions_of({path: text.encode()}, Snapshot().with_files(older)) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("core/pyproject.toml", "project.name = 'Our_Core'"),
        ("core/setup.py", "setup(\n    name='Our_Core',\n)"),
        ("core/setup.cfg", "\ufeff[metadata]\r\n\r\nname = Our_Core\r\n"),
    ],
)
def test_a_python_package_of_the_repository_is_never_fetched(path, text):
    before = Snapshot().with_files({path: text.encode()})
    additions = additions_of({"api/requirements.txt": "our-core\na"}, before)
    assert additions == Additions(("a",), neighbours=("our-core",))
    assert additions_of({"api/requirements.txt": "# our-core"}, before) == Additions()
    invented = {path: text, "api/requirements.txt": "our-core"}
    assert additions_of(invented, Snapshot()) == Additions()


def test_only_what_is_new_or_changed_counts():
    before = Snapshot().with_files({"requirements.txt": b"a\nb==1\ngone", "setup.cfg": b""})
    files = {"requirements.txt": b"A\nb==2\nc", "setup.cfg": None}
    assert additions_of(files, before) == Additions(("b==2", "c"))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("requirements.txt", "--extra-index-url http://{0}\n-i http://me:secret@{0}\n{0}"),
        ("pyproject.toml", "project.dependencies = ['{0}']\n[[tool.uv.index]]\nurl = 'http://{0}'"),
    ],
)
def test_only_the_repository_chooses_an_index(path, text):
    before = Snapshot().with_files({path: text.format("ours").encode()})
    additions = additions_of({path: text.format("theirs")}, before)
    assert additions == Additions(("theirs",), indexes=("http://ours",))
