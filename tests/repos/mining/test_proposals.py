import datetime
import json
import re
import subprocess

import pytest
import setuptools
import yaml

from pytest_ifevalcode.cli import main
from pytest_ifevalcode.repos.recipes import proposals
from pytest_ifevalcode.repos.recipes.base import Project, Recipe, project_in
from tests.repository import lay


def package(folder="", **fields):
    return {f"{folder}package.json": json.dumps(fields)}


def script(test, **others):
    return package(scripts={"test": test, **others})


def workflow(*commands, **job):
    steps = [{"run": command} for command in commands]
    return {".github/workflows/ci.yml": yaml.safe_dump({"jobs": {"test": {"steps": steps, **job}}})}


def proposed(files, date=None):
    return list(proposals(Project(files, lambda path: files[path].encode(), date)))


VITEST = package(devDependencies={"vitest": "3"}, packageManager="pnpm@9.1.0+sha512.1")
JEST = package(devDependencies={"jest": "29"})
BUILT = '[build-system]\nrequires = ["hatchling"]\n'
GROUPS = f"{BUILT}[dependency-groups]\ndev = ['ruff']\ntests = ['pytest']\ndocs = ['sphinx']\n"
POETRY = f"""{BUILT}[tool.poetry]
dependencies.python = "~3.10"
group.dev.dependencies = {{pytest = "^7.2", moto = {{version = "*", extras = ["s3"]}}}}
"""
PDM = f"{BUILT}[tool.pdm.dev-dependencies]\ntest = ['pytest']\nlint = ['ruff']\n"
HATCH = f"""{BUILT}[project.optional-dependencies]
cli = []
[tool.hatch.envs.hatch-test]
features = ["cli"]
extra-dependencies = ["freezegun"]
"""
TOX = "[testenv]\ndeps =\n  mock  # why\n  old: six\n  !old: attrs\n  -r{toxinidir}/ci.txt\n"
UV_WORKSPACE = {
    "pyproject.toml": """
        project = {name = "app", dependencies = ["Our_Core"]}
        tool.uv.workspace = {members = ["packages/*"], exclude = ["packages/draft"]}
    """,
    "packages/core/pyproject.toml": 'project = {name = "our-core", dependencies = ["deep>1"]}',
    "packages/core/tests/fixture/pyproject.toml": "not TOML",
    "packages/draft/pyproject.toml": f'project.name = "draft"\n{BUILT}',
    "packages/tool/pyproject.toml": f'project.name = "tool"\n{BUILT}',
    "libs/deep/setup.py": 'setup(name="deep")',
}
MANAGE = {"manage.py": "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'shop.settings')"}


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        (
            {"pyproject.toml": f"\ufeff[project]\r\noptional-dependencies.tests = []\r\n{BUILT}"},
            "-e '.[tests]' pytest",
        ),
        ({"pyproject.toml": GROUPS}, "-e . --group=tests pytest"),
        ({"pyproject.toml": GROUPS, "uv.lock": ""}, "--no-default-groups --group=tests"),
        ({"pyproject.toml": POETRY}, "-e . 'pytest>=7.2,==7.*' 'moto[s3]' pytest"),
        ({"pyproject.toml": POETRY, "poetry.lock": ""}, "export --without-hashes --with=dev >"),
        ({"pyproject.toml": PDM, "pdm.lock": ""}, "pdm export --no-hashes --group=test >"),
        ({"Pipfile": "", "Pipfile.lock": "{}"}, "uvx pipenv requirements --dev >"),
        ({"pyproject.toml": HATCH}, "-e '.[cli]' freezegun pytest"),
        ({"setup.py": "", "tox.ini": TOX, "ci.txt": ""}, "-e . -r ci.txt mock attrs pytest"),
        (
            {"setup.py": "", "tox.ini": TOX, "ci.txt": "", "requirements.txt": "twine"},
            "-e . -r ci.txt mock",
        ),
        ({"tox.ini": TOX, "ci.txt": "", "requirements.txt": ""}, "-r ci.txt -r requirements.txt"),
        ({"setup.py": "setup(extras_require={'test': ['pytest']})"}, "-e '.[test]' pytest"),
        (
            {"requirements.txt": "", "requirements/test.txt": "", "requirements/docs.txt": ""},
            "bytecode -r requirements.txt -r requirements/test.txt pytest",
        ),
        (
            {"setup.py": ""}
            | workflow("pip install install -U pip a==${{ matrix.a }} \\\n b", "pytest"),
            "-e . a b pytest",
        ),
        ({"setup.py": ""} | workflow('pip install "${A:?set it first}" b', "pytest"), ". b pytest"),
        (UV_WORKSPACE, "toml -e ./packages/core -e ./packages/tool -e ./libs/deep pytest"),
        (VITEST | {"pnpm-lock.yaml": ""}, "pnpm@9.1.0\npnpm install --ignore-scripts --frozen"),
        (JEST | {"pnpm-lock.yaml": "lockfileVersion: '6.0'"}, "pnpm@8\n"),
        (JEST | {"yarn.lock": ""}, "yarn install --ignore-scripts --frozen-lockfile"),
        (JEST | {"yarn.lock": "__metadata:"}, "@yarnpkg/cli-dist@4\n"),
        (JEST | {"bun.lock": ""}, "bun install --ignore-scripts --frozen-lockfile"),
        (JEST | {"package-lock.json": ""}, "npm ci"),
        (JEST, "bun install --no-save --ignore-scripts --linker=hoisted"),
        ({"go.mod": "", "go.sum": "a v1 h1:"}, "go mod download"),
        ({"Cargo.toml": ""}, "cargo fetch"),
        ({"pom.xml": ""}, "test -Dmaven.test.failure.ignore"),
        ({"build.gradle.kts": "", "gradlew": ""}, "bash gradlew"),
    ],
)
def test_a_project_is_installed_with_its_own_tools(files, setup):
    assert setup in proposed(files)[0].setup
    for recipe in proposed(files):
        subprocess.run(["bash", "-nc", f"{recipe.setup}\n{recipe.command(['a'])}"], check=True)


@pytest.mark.parametrize(
    ("files", "run"),
    [
        ({"setup.py": "", "pytest.ini": "addopts =\n  --cov=a"}, "python -m pytest t/a --no-cov"),
        (
            {"setup.py": "", "tests/__init__.py": "", "Makefile": "python -m unittest"},
            "python -m unittest t/a",
        ),
        (MANAGE | {"conftest.py": ""}, "python -m pytest t/a"),
        (script("xo && node --import tsx --test t/*.ts && tsd"), "node --import tsx --test t/a"),
        (
            script("nyc -r lcov mocha -R dot -r env --check-leaks t/"),
            "mocha -r env --check-leaks t/a",
        ),
        (script("npm run lint && npm run unit -- -s", lint="a", unit="c8 ava"), "ava -s t/a"),
        (script("run-s t:*", **{"t:types": "a", "t:js": "tape 't/*.js' | faucet"}), "tape t/a"),
        (script('pnpm run "/^t:.*/"', **{"t:types": "a", "t:js": "ava -s"}), "ava -s t/a"),
        (script("cross-env TZ=UTC jest --coverage"), "TZ=UTC jest --ci --coverage=false t/a"),
        (script("jest -w 2"), "jest --ci --coverage=false t/a"),
        (script("vitest watch --dom=1"), "vitest run --coverage.enabled=false --dom=1 t/a"),
        (script("tap"), "tap --disable-coverage --allow-empty-coverage t/a"),
        (script("bun test"), "bun test --reporter=junit --reporter-outfile=bun-report.xml t/a"),
        (
            script("node --a node_modules/.bin/jest"),
            "node --a node_modules/.bin/jest --ci --coverage=false t/a",
        ),
        (script("eslint . && node check.js"), "node check.js"),
        (script("dotenv -e .env.test -- mocha"), "dotenv -e .env.test -- mocha t/a"),
        (script("tape t/*.js", pretest="npm run readme", readme="a README.md"), "tape t/a"),
        (script("npm test"), "node --test t/a"),
        (package(dependencies=None, scripts=[]), "node --test t/a"),
        ({"go.mod": ""} | workflow("go test -tags=unit ./..."), "go test -vet=off -tags=unit ./t"),
        ({"Cargo.toml": ""}, "cargo test --offline --no-fail-fast --workspace"),
    ],
)
def test_tests_run_with_the_projects_own_options_and_no_linter(files, run):
    lines = proposed(files)[0].command(["t/a"]).splitlines()
    assert [line for line in lines if not line.startswith("export ")] == [run]


def test_the_whole_suite_keeps_the_scripts_globs_and_its_build():
    files = script("tsc --noEmit && tape 't/*.js'", pretest="npm run build", build="tsc -p a")
    assert proposed(files)[0].fields()["run"].endswith("\ntsc -p a &&\ntape 't/*.js'")


@pytest.mark.parametrize(
    ("lock", "ending"),
    [
        ({"pnpm-lock.yaml": ""}, "--frozen-lockfile '--filter=!./docs'"),
        ({"yarn.lock": "__metadata:"}, "yarn workspaces focus root app demo examples"),
    ],
)
def test_a_site_that_no_test_needs_is_left_out_of_the_first_setup_only(lock, ending):
    files = lock | package(name="root", workspaces=["*"], scripts={"test": "vitest"})
    files |= package("app/", name="app", devDependencies={"demo": "workspace:*"})
    for name in ("docs", "demo", "examples"):
        files |= package(f"{name}/", name=name)
    recipes = proposed(files | {"examples/a.test.js": ""})
    assert recipes[0].setup.endswith(ending)
    assert not re.search("filter|focus", recipes[-1].setup)


def test_a_workspaces_tests_run_in_their_own_packages():
    files = script("pnpm -r test") | {"pnpm-workspace.yaml": "packages: ['p/*', '!p/old']"}
    for name, runner in {"a": "ava", "b": "mocha", "old": "tape"}.items():
        files |= package(f"p/{name}/", scripts={"test": runner})
    recipe = proposed(files)[0]
    assert recipe.command(["p/b/t.js"]).splitlines()[1:] == ["(cd p/b && mocha t.js)"]
    assert [suite.folder for suite in recipe.suites] == ["p/a", "p/b"]


@pytest.mark.parametrize(
    "root",
    [
        script("pnpm -r test", pretest="pnpm -r build"),
        script("turbo run test") | {"turbo.json": '{"tasks": {"test": {"dependsOn": ["^build"]}}}'},
        script("nx run-many --target=test") | {"nx.json": '{"dependsOn": ["^build"]}'},
    ],
)
def test_only_the_packages_that_the_tests_depend_on_are_built_and_each_once(root):
    files = root | {"pnpm-workspace.yaml": "packages: ['*']"}
    for name, needed in {"app": ["ui", "core"], "ui": ["core"], "core": [], "site": []}.items():
        scripts = {"test": "ava", "build": "tsc"}
        dependencies = dict.fromkeys(needed, "workspace:*")
        files |= package(f"{name}/", name=name, scripts=scripts, dependencies=dependencies)
    recipe = proposed(files)[0]
    assert recipe.command(["core/t.js"]).splitlines()[1:] == ["(cd core && ava t.js)"]
    assert recipe.command(["app/t.js", "ui/t.js"]).splitlines()[1:4] == [
        "(cd core && tsc) &&",
        "(cd ui && tsc) &&",
        "{ failed=0",
    ]


def test_go_tests_the_packages_of_the_test_files_in_their_own_modules():
    recipe = proposed({"go.mod": "", "sub/go.mod": "", "testdata/go.mod": ""})[0]
    assert [suite.folder for suite in recipe.suites] == ["", "sub"]
    assert recipe.command(["a_test.go", "b_test.go", "c/c_test.go"]) == "go test -vet=off ./ ./c"
    assert recipe.command(["sub/d/d_test.go"]) == "(cd sub && go test -vet=off ./d)"


@pytest.mark.parametrize(
    ("files", "tool"),
    [
        ({"pyproject.toml": "project.requires-python = '>=3.9'"}, "python=3.12"),
        ({"pyproject.toml": "project.requires-python = '>3.12'"}, "python=3.12"),
        ({"pyproject.toml": "project.requires-python = '>=3.13.1'"}, "python=3.13"),
        ({"pyproject.toml": "project.requires-python = '~=3.10.2'"}, "python=3.10"),
        ({"pyproject.toml": "project.requires-python = '<=3.12'"}, "python=3.11"),
        ({"pyproject.toml": "project.requires-python = '==3.11.4'"}, "python=3.11.4"),
        ({"pyproject.toml": POETRY}, "python=3.10"),
        ({"setup.py": "setup(python_requires='>=3.6, <3.10')"}, "python=3.9"),
        ({"setup.py": "", ".python-version": "3.10.4\r\n"}, "python=3.10"),
        (
            {"setup.py": ""} | workflow("tox", strategy={"matrix": {"python": ["3.9", "3.10"]}}),
            "python=3.10",
        ),
        (package(engines={"node": ">= 18.1"}), "nodejs=22"),
        (package(engines={"node": "^18.1 || ^20"}), "nodejs=20"),
        (package(engines={"node": ">=16 <20"}), "nodejs=18"),
        (package(engines={"node": ">22"}), "nodejs=24"),
        (package() | {".nvmrc": "v20.1"}, "nodejs=20"),
        ({"pom.xml": "<maven.compiler.release>21</maven.compiler.release>"}, "openjdk=21"),
    ],
)
def test_the_version_is_one_that_the_project_allows(files, tool):
    assert proposed(files)[0].tools[0] == tool


@pytest.mark.parametrize("files", [{"setup.py": ""}, JEST, VITEST | {"pnpm-workspace.yaml": ""}])
def test_commits_of_one_quarter_share_a_setup_as_of_its_end(files):
    days = ("2024-09-30", "2024-10-01", "2024-12-31")
    before, first, last = [proposed(files, datetime.date.fromisoformat(day)) for day in days]
    assert first == last
    assert "2024-10-01" in before[0].setup and "2025-01-01" in first[0].setup
    assert "2025" not in first[-1].setup


def test_a_lock_file_comes_first_and_then_what_may_work_without_it():
    lock = '[[package]]\nname = "tool"\nversion = "1"\nsource = { git = "https://a.invalid" }'
    recipes = proposed({"pyproject.toml": GROUPS, "uv.lock": lock})
    locked, without_git, wider, unlocked, compiled = [recipe.setup for recipe in recipes]
    assert compiled == without_git and recipes[-1].tools == [*recipes[0].tools, "gcc"]
    assert "--frozen" in locked and "--no-install" not in locked
    assert "--no-install-package=tool" in without_git
    assert "--group=dev" in wider and "docs" not in wider
    assert "--frozen" not in unlocked


@pytest.mark.parametrize("lock", ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"])
def test_a_node_project_is_tried_without_its_lock_file_last(lock):
    assert re.search(r"--no-(package-lock|lockfile)", proposed(JEST | {lock: ""})[-1].setup)


def test_the_workflow_gives_services_and_variables():
    services = {"db": {"image": "postgres:16"}, "cache": {"image": "redis"}}
    env = {"DB_HOST": "db", "MODE": "a; b", "KEY": "${{ secrets.KEY }}", "PATH": "/", "a b": "c"}
    recipe, *_, plain = proposed(MANAGE | workflow("./manage.py test", services=services, env=env))
    assert recipe.services == ["postgresql", "redis"] and not plain.services
    assert recipe.run.splitlines()[:2] == [
        """export DB_HOST="$PGHOST" MODE='a; b'""",
        "export DJANGO_SETTINGS_MODULE=shop.settings",
    ]


@pytest.mark.parametrize(
    ("image", "url", "exported"),
    [
        ("", "sqlite:///a.db", "sqlite:///a.db"),
        ("", "postgresql://elsewhere/app", ""),
        ("postgres", "postgresql+asyncpg://db/app", '"postgresql+asyncpg:${DATABASE_URL#*:}"'),
        ("postgres", "postgres://db/app", ""),
        ("mysql", "mysql://db/app", ""),
    ],
)
def test_the_workflow_may_choose_a_database_file_or_a_driver(image, url, exported):
    job = workflow("./manage.py test", services={"db": {"image": image}}, env={"DATABASE_URL": url})
    first_line = proposed(MANAGE | job)[0].run.splitlines()[0]
    assert first_line.partition("export DATABASE_URL=")[2] == exported


def test_a_variable_that_only_starts_like_a_tools_is_kept():
    names = ("LDAP_HOST", "PIPELINE", "UVICORN_PORT", "LD_PRELOAD", "PIP_NO_DEPS", "TOXENV")
    recipe = proposed(MANAGE | workflow("./manage.py test", env=dict.fromkeys(names, "1")))[0]
    assert recipe.run.startswith("export LDAP_HOST=1 PIPELINE=1 UVICORN_PORT=1\n")


def test_the_wider_proposal_has_every_extra_that_may_be_for_tests():
    names = ("admin", "docker", "streaming", "docs", "min-versions", "minimal")
    extras = "".join(f"{name} = []\n" for name in names)
    recipes = proposed({"pyproject.toml": f"{BUILT}[project.optional-dependencies]\n{extras}"})
    assert ".[admin,docker,streaming]" in recipes[1].setup


def test_a_compose_file_gives_services_where_no_workflow_can_be_read():
    app = {"environment": ["DSN=postgresql+psycopg://db/app", "DEBUG=0"]}
    compose = yaml.safe_dump({"services": {"app": app, "db": {"image": "postgis/postgis"}}})
    recipe = proposed(MANAGE | {"compose.yaml": compose, ".github/workflows/a.yml": "{"})[0]
    assert recipe.services == ["postgresql"]
    assert recipe.run.startswith('export DSN="postgresql+psycopg:${DATABASE_URL#*:}"\n')


def test_init_writes_the_likeliest_proposal(tmp_path, capsys):
    files = VITEST | {"pnpm-lock.yaml": ""}
    assert main(["init", str(lay(tmp_path, files))]) == 0
    (row,) = yaml.safe_load((tmp_path / "evals/repository.yaml").read_text())
    assert row["defaults"] == {"repo": "..", **proposed(files)[0].fields()}
    assert capsys.readouterr().out.count("vitest run") == 1


PROJECT = '[project]\nname = "calc"\nversion = "1"\n'
PACKAGE = {"calc/__init__.py": "", "calc/inner/a.py": "", "tests/test_a.py": "", "docs/conf.py": ""}
SETUP = "from setuptools import setup\nsetup(name='calc')\n"


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (PACKAGE | {"pyproject.toml": PROJECT}, ["calc", "calc.inner"]),
        (PACKAGE | {"setup.py": SETUP, "setup.cfg": "[flake8]\r\na = 1"}, ["calc", "calc.inner"]),
        ({"calc.py": "", "setup.py": SETUP, "setup.cfg": "[options]\nzip_safe = 0\n"}, ["calc"]),
    ],
)
def test_setuptools_finds_the_same_after_init(tmp_path, monkeypatch, files, found):
    monkeypatch.chdir(lay(tmp_path, files))

    def discovered():
        distribution = setuptools.Distribution()
        distribution.parse_config_files()
        distribution.set_defaults()
        return sorted(distribution.packages or distribution.py_modules)

    assert discovered() == found
    assert main(["init"]) == main(["init"]) == 0
    assert discovered() == found


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": PROJECT, "src/calc/__init__.py": ""},
        PACKAGE | {"pyproject.toml": PROJECT + '[tool.setuptools]\npackages = ["calc"]\n'},
        PACKAGE | {"pyproject.toml": PROJECT + '[build-system]\nbuild-backend = "hatchling.build"'},
        PACKAGE | {"setup.py": "setup(packages=find_packages())"},
    ],
)
def test_init_leaves_other_projects_builds_alone(tmp_path, files):
    assert main(["init", str(lay(tmp_path, files))]) == 0
    assert not (tmp_path / "setup.cfg").exists()


def test_init_goes_on_past_a_manifest_that_it_cannot_read(tmp_path, capsys):
    assert main(["init", str(lay(tmp_path, {"package.json": "{,"}))]) == 0
    assert "package.json: it cannot be read" in capsys.readouterr().err
    assert (tmp_path / "evals/samples.yaml").exists()
    assert not (tmp_path / "evals/repository.yaml").exists()


@pytest.mark.parametrize("written", ["{tests}", '"{tests}"', "'{tests}'"])
def test_test_files_reach_the_runner_as_they_are(written):
    names = ["a b.py", "$(echo x).py", "it's;.py", r"\1*.py", "-p.py"]
    command = Recipe(run=f"printf '%s\\n' {written}").command(names)
    printed = subprocess.check_output(["bash", "-c", command], text=True)
    assert printed.splitlines() == [*names[:-1], "./-p.py"]


def test_the_workflow_that_init_writes_changes_no_proposal(tmp_path):
    files = {"setup.py": "", "tests/__init__.py": "", "Makefile": "python -m unittest"}
    before = list(proposals(project_in(lay(tmp_path, files))))
    assert main(["init", str(tmp_path)]) == 0
    assert (tmp_path / ".github/workflows/ifevalcode.yml").exists()
    assert list(proposals(project_in(tmp_path))) == before


def test_a_workspace_is_tried_next_without_the_members_that_its_root_does_not_need():
    manifest = f"{GROUPS}[tool.uv.workspace]\nmembers = ['examples/*']\n"
    first, second, *_ = proposed({"pyproject.toml": manifest, "uv.lock": ""})
    assert second.setup == first.setup.replace(" --all-packages", "") != first.setup
