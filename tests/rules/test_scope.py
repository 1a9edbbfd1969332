"""Rules on the edit itself."""

import pytest

from tests.rules.edits import on_edit

TEN = "".join(f"x{n} = {n}\n" for n in range(10))
FILES = {"src/a.py": TEN, "docs/a.md": "", "tests/test_a.py": "def test_a():\n    assert 1\n"}
MORE_TESTS = FILES["tests/test_a.py"] + "    assert 2\n"


@pytest.mark.parametrize(
    ("rule", "changes", "said"),
    [
        ({"allowed-paths": ["./src", "*.md"]}, {"src/b/c.py": "", "docs/a.md": None}, ""),
        ({"allowed-paths": "src/**"}, {"docs/a.md": None}, "docs/a.md: it is not among"),
        ({"allowed-paths": ["src", "!*.lock"]}, {"src/a.lock": ""}, "src/a.lock"),
        ({"forbidden-paths": "docs/"}, {"docs/a.md": None, "a.md": ""}, "docs/a.md"),
        ({"forbidden-paths": "docs/"}, {"src/docs.py": ""}, ""),
        ({"max-changed-lines": 2}, {"src/a.py": TEN.replace("= 4", "= 5")}, ""),
        ({"max-changed-lines": 2}, {"src/a.py": TEN[7:], "b": "1\n2\n"}, "2 lines added and 1 rem"),
        ({"max-changed-lines": 0}, {"src/a.py": None, "src/b.py": TEN}, ""),
        ({"max-changed-lines": 9}, {"src/a.py": None}, "10 removed"),
        ("tests-added", {"tests/test_a.py": MORE_TESTS}, ""),
        ("tests-added", {"a_test.go": "func TestA(t *testing.T) {}\n"}, ""),
        ("tests-added", {"src/lib.rs": "#[test]\nfn a() {}\n"}, ""),
        ("tests-added", {"checks/check_a.py": MORE_TESTS}, ""),
        ("tests-added", {"src/api_spec.py": "LIMIT = 1\n"}, "no more lines"),
        ("tests-added", {"src/specs/sizes.py": "SMALL = 1\n"}, "no more lines"),
        ("tests-added", {"src/a.py": MORE_TESTS}, "no more lines"),
        ("tests-added", {"tests/test_b.py": "# to do\n\n"}, "no more lines"),
        (
            "tests-added",
            {"tests/test_a.py": None, "tests/b.py": FILES["tests/test_a.py"]},
            "no more",
        ),
        ({"tests-added": "checks/"}, {"checks/a.py": MORE_TESTS}, ""),
    ],
)
def test_verdicts(rule, changes, said):
    verdict = on_edit(None, rule, FILES, changes, "any")
    assert verdict.status == ("failed" if said else "passed")
    assert said in verdict.detail


MANIFESTS = {
    "pyproject.toml": '[project]\ndependencies = ["NAME>=VERSION"]',
    "sub/pyproject.toml": '[tool.poetry.group.dev.dependencies]\nNAME = "VERSION"',
    "requirements-dev.txt": "# why\n-r other.txt\nNAME[extra]==VERSION",
    "setup.cfg": "[options]\ninstall_requires =\n  NAME>=VERSION",
    "setup.py": "setup(name='x', extras_require={'all': ['NAME>=VERSION']})",
    "environment.yml": "dependencies:\n- pip:\n  - NAME==VERSION",
    "package.json": '{"devDependencies": {"NAME": "^VERSION"}}',
    "composer.json": '{"require": {"NAME": "^VERSION"}}',
    "Cargo.toml": "[target.'cfg(unix)'.dependencies]\nNAME = 'VERSION'",
    "go.mod": "module x\n\nrequire (\n\tNAME vVERSION.0.0\n)",
    "pom.xml": '<project xmlns="x"><dependency><groupId>g</groupId><artifactId>NAME</artifactId>'
    "<version>VERSION</version></dependency></project>",
    "build.gradle.kts": 'dependencies {\n  implementation("org.g:NAME:VERSION")\n}',
    "a.csproj": '<Project><PackageReference Include="NAME" Version="VERSION"/></Project>',
    "Gemfile": "gem 'NAME', '~> VERSION'",
}


@pytest.mark.parametrize("path", MANIFESTS)
def test_a_new_dependency_is_not_a_new_version(path):
    def manifest(name, version):
        return {path: MANIFESTS[path].replace("NAME", name).replace("VERSION", version)}

    old = manifest("left", "1")
    saved = {path: "\ufeff" + manifest("left", "2")[path].replace("\n", "\r\n")}
    assert on_edit(None, "no-new-dependencies", old, saved).passed
    (place,) = on_edit(None, "no-new-dependencies", old, manifest("right", "1")).locations
    assert "right" in place.text
    assert place.note.endswith("right is a new dependency")


def test_a_dependency_that_the_project_has_elsewhere_is_not_new():
    old = {"requirements.txt": "Left_Pad\n"}
    assert on_edit(None, "no-new-dependencies", old, {"a/requirements.in": "left-pad\n"}).passed


def test_a_manifest_that_cannot_be_read_is_the_fault_of_whoever_broke_it():
    good, bad = {"package.json": "{}"}, {"package.json": "{"}
    assert on_edit(None, "no-new-dependencies", good, bad).status == "failed"
    assert on_edit(None, "no-new-dependencies", bad, good).status == "error"
