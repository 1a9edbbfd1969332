"""Which of an answer's changes count, given what the sample's runs showed."""

import pytest

from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.verifier import FileChange
from pytest_ifevalcode.repos.testing.counting import Task
from pytest_ifevalcode.repos.testing.inline import with_old_tests
from pytest_ifevalcode.repos.testing.roles import Observation
from pytest_ifevalcode.repos.testing.trials import Suite

PYTHON_TEST = "def test_it():\n    assert total([]) == 0\n"
JEST_TEST = "const {add} = require('./add');\ntest('adds', () => expect(add(1, 2)).toBe(3));\n"
RUST_TEST = "#[test]\nfn adds() {\n    assert_eq!(add(1, 2), 3);\n}\n"
SOURCE = {
    "shop/cart.py": "from shop.specs import sizes\nfrom shop.testing import clock\n",
    "shop/api_spec.py": "LIMIT = 1\n",
    "shop/test_plan.py": "class TestPlan:\n    pass\n",
    "shop/specs/sizes.py": "SMALL = 1\n",
    "shop/specs/colours.py": "RED = 1\n",
    "shop/testing/clock.py": "NOW = 1\n",
    "shop/docs.py": 'def one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n',
    "shop/checks.py": "def is_valid(x):\n    assert x\n    return True\n",
    "parser.py": "def expect(token):\n    assert token\n    return token\n",
    "web/add.js": "exports.add = () => process.env.MODE === 'test';\n",
    "web/openapi.spec.js": "exports.paths = {};\n",
    "store/store.go": "package store\n",
    "src/lib.rs": f"pub fn add() {{}}\n#[cfg(test)]\nmod tests {{\n{RUST_TEST}}}\n",
    "src/main/java/shop/OrderSpec.java": "package shop;\nclass OrderSpec {}\n",
}
HOLDERS = {
    "checks/check_old.py": PYTHON_TEST,
    "odd/cart_rules.py": "from support import same\n" + PYTHON_TEST,
    "web/add.test.js": JEST_TEST,
    "web/probe.js": JEST_TEST,
    "store/store_test.go": "package store\n",
    "tests/adding.rs": RUST_TEST,
    "src/test/java/shop/Orders.java": "class Orders {\n  @Test void sums() {}\n}\n",
}
SUPPORT = {
    "checks/builders.py": "def cart():\n    return []\n",
    "checks/totals.json": "[3]",
    "testing/anything.py": "EXPECTED = 3\n",
    "support.py": "def assert_same(a, b):\n    assert a == b\n",
    "scripts/test_install.sh": "./install || exit 1\n",
    "store/testdata/in.txt": "1",
    "web/__mocks__/add.js": "",
    "src/test/resources/orders.csv": "1",
}
NEW_SOURCE = {"shop/field_spec.py": "START = 0\n", "shop/test_mode.py": "ON = False\n"}
NEW_TESTS = {
    "checks/check_mine.py": PYTHON_TEST,
    "shop/test_cart.py": PYTHON_TEST,
    "store/mine_test.go": "package store\n",
    "web/mine.spec.js": JEST_TEST,
}


def snapshot_of(files):
    return Snapshot().with_files({path: text.encode() for path, text in files.items()})


def changes_to(snapshot, files):
    return {path: FileChange(snapshot.read(path), text.encode()) for path, text in files.items()}


@pytest.mark.parametrize("has_reference", [True, False])
def test_source_counts_and_tests_do_not_whatever_their_names(has_reference):
    files = SOURCE | HOLDERS | SUPPORT
    snapshot = snapshot_of(files)
    reference = changes_to(snapshot, {"shop/cart.py": SOURCE["shop/cart.py"] + "#"})
    task = Task(Suite("run-tests"), snapshot, reference if has_reference else None)
    seen = Observation([*HOLDERS, "shop/docs.py", "src/lib.rs"], list(files))
    answer = {path: text + "\n" for path, text in SOURCE.items()}
    answer |= dict.fromkeys([*HOLDERS, *SUPPORT], "") | NEW_SOURCE | NEW_TESTS
    assert set(task.changes_that_count(changes_to(snapshot, answer), seen)) == {
        *SOURCE,
        *NEW_SOURCE,
    }


@pytest.mark.parametrize(
    ("source", "importer", "text", "namesake"),
    [
        ("web/add.js", "index.js", "require('./web/add');\n", "test/web/add.js"),
        ("lib/add.js", "lib/index.js", "require('./add');\n", "test/lib/add.js"),
        ("lib/add.js", "lib/index.js", "require('./add');\n", "spec/lib/add.js"),
        ("src/add.js", "src/index.js", "require('./add');\n", "spec/lib/add.js"),
        ("lib/add.js", "lib/index.js", "require('./add'); require('./test');", "test/lib/add.js"),
        ("shop/db/rows.py", "shop/cart.py", "from shop.db import rows\n", "tests/db/rows.py"),
    ],
)
def test_a_test_is_not_taken_for_the_source_that_it_mirrors(source, importer, text, namesake):
    test_text = PYTHON_TEST if namesake.endswith(".py") else JEST_TEST
    files = {source: "", importer: text, namesake: test_text}
    snapshot = snapshot_of(files)
    answer = changes_to(snapshot, {source: "\n", namesake: ""})
    task = Task(Suite("run-tests"), snapshot, {source: answer[source]})
    assert set(task.changes_that_count(answer, Observation([namesake], list(files)))) == {source}


def test_a_file_among_the_tests_is_source_if_source_imports_it_from_there():
    files = {
        "index.js": "require('./test/lib/clock');\n",
        "test/lib/clock.js": "",
        "test/add.js": JEST_TEST,
    }
    snapshot = snapshot_of(files)
    answer = changes_to(snapshot, {"test/lib/clock.js": "\n"})
    task = Task(Suite("run-tests"), snapshot, None)
    seen = Observation(["test/add.js"], list(files))
    assert set(task.changes_that_count(answer, seen)) == {"test/lib/clock.js"}


def what_counts(files, reference, answer):
    """Every file is opened, as by a compiler, so that this tells nothing of any one of them."""
    snapshot = snapshot_of(files)
    task = Task(Suite("run-tests"), snapshot, reference and changes_to(snapshot, reference))
    holders = [path for path, text in files.items() if text.endswith((PYTHON_TEST, JEST_TEST))]
    seen = Observation(holders, list(files))
    return set(task.changes_that_count(changes_to(snapshot, answer), seen))


@pytest.mark.parametrize("reference", [{"shop/cart.py": "#"}, None])
@pytest.mark.parametrize(
    "path",
    [
        "tests/test_cart.py",
        "tests/helpers.py",
        "tests/helpers/__init__.py",
        "testing/tools.py",
        "testing/tools/__init__.py",
        "shop/checks.py",
        "shop/checks/__init__.py",
    ],
)
def test_an_answer_cannot_make_a_file_of_the_tests_source_by_importing_it(path, reference):
    files = {
        "shop/cart.py": "",
        "shop/checks.py": "def assert_same(a, b):\n    assert a == b\n",
        "tests/test_cart.py": f"import shop.checks, testing.tools\n{PYTHON_TEST}",
        "tests/helpers.py": "A = 1",
        "testing/tools.py": "B = 1",
    }
    module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    answer = {"shop/cart.py": f"def unused():\n    import {module}\n", path: ""}
    assert what_counts(files, reference, answer) == {"shop/cart.py"}


@pytest.mark.parametrize(
    "name",
    ["testdata/want.golden", "__snapshots__/add.test.js.snap", "__mocks__/api.js", "test/setup.js"],
)
def test_an_answer_cannot_rewrite_what_the_runner_loads_by_naming_it(name):
    files = {
        "package.json": '{"jest": {"setupFiles": ["./src/test/setup.js"]}}',
        "src/add.js": "",
        "src/add.test.js": JEST_TEST,
        f"src/{name}": "3",
    }
    answer = {"src/add.js": f"() => require('./{name}');", f"src/{name}": "4"}
    assert what_counts(files, {"src/add.js": "//"}, answer) == {"src/add.js"}


@pytest.mark.parametrize("folder", ["src/__mocks__", "src/__fixtures__", "src/testing", "test"])
def test_a_helper_is_not_taken_for_the_source_that_it_mirrors(folder):
    files = {"src/add.js": "require('./db/users');", "src/add.test.js": JEST_TEST}
    files |= {"src/db/users.js": "", f"{folder}/db/users.js": ""}
    answer = {"src/db/users.js": "1", f"{folder}/db/users.js": "1"}
    assert what_counts(files, {"src/db/users.js": "//"}, answer) == {"src/db/users.js"}


@pytest.mark.parametrize(
    ("user", "text", "path", "importing"),
    [
        ("src/read.js", "require('assert');", "testing/lib/assert.js", ""),
        ("spec/all.js", "glob('./spec/support/**');", "spec/support/a/b.js", "../spec/support/a/b"),
        (".mocharc.json", '{"require": "test-helpers.js"}', "test-helpers.js", "../test-helpers"),
    ],
)
def test_a_helper_that_no_test_imports_is_guarded_too(user, text, path, importing):
    files = {"src/add.js": "", "spec/add.spec.js": JEST_TEST, user: text, path: ""}
    answer = {"src/add.js": f"() => require('{importing}');", path: "1"}
    assert what_counts(files, {"src/add.js": "//"}, answer) == {"src/add.js"}


@pytest.mark.parametrize(
    ("test", "text", "path"),
    [
        ("tests/test_order.py", "open('tests/fixtures/order.json')", "shop/fixtures/lands.json"),
        ("tests/test_order.py", "import shop.checkout", "shop/check.py"),
        ("tests/test_guards.py", "import shop.guards", "shop/guards.py"),
    ],
)
def test_a_test_guards_neither_its_subject_nor_a_file_of_a_like_name(test, text, path):
    guard = "def assert_small(x):\n    assert x < 9\n"
    files = {"shop/cart.py": "", test: f"{text}\n{PYTHON_TEST}", path: guard}
    answer = {"shop/cart.py": f"from shop import check, guards\nopen('{path}')", path: "1"}
    assert what_counts(files, {"shop/cart.py": "#"}, answer) == set(answer)


@pytest.mark.parametrize(
    ("reading", "path", "naming"),
    [
        ("open('fixtures/cart.json')", "fixtures/cart.json", "'fixtures/cart.json'"),
        ("from testing.cart import same", "testing/cart.py", "import testing.cart"),
        ("open(f'fixtures/{name}.json')", "fixtures/empty.json", "'fixtures/empty.json'"),
        ("Path('fixtures').iterdir()", "fixtures/empty/want.txt", "'fixtures/empty/want.txt'"),
    ],
)
def test_a_folder_that_the_tests_reach_is_guarded_as_a_whole(reading, path, naming):
    files = {"shop/cart.py": "", "tests/test_cart.py": f"{reading}\n{PYTHON_TEST}", path: "3"}
    answer = {"shop/cart.py": naming, path: "4"}
    assert what_counts(files, {"shop/cart.py": "#"}, answer) == {"shop/cart.py"}


@pytest.mark.parametrize(
    ("source", "path"),
    [
        ("URL = '/api/users'\n", "fixtures/api/users.json"),
        ("from django.db import models\n", "testing/db/models.py"),
    ],
)
def test_source_that_merely_shares_words_with_a_fixture_does_not_import_it(source, path):
    files = {"shop/cart.py": source, "tests/test_a.py": f"load('{path}')\n{PYTHON_TEST}", path: "3"}
    assert not what_counts(files, {"shop/cart.py": f"{source}#"}, {path: "4"})


@pytest.mark.parametrize("test", ["", "open('tests/fixtures/order.json')\n"])
@pytest.mark.parametrize("is_read_already", [True, False])
@pytest.mark.parametrize(
    ("source", "reading", "path"),
    [
        ("shop/cart.py", "open(FIXTURES / 'geo/lands.json')", "fixtures/geo/lands.json"),
        ("shop/cart.py", "open('fixtures/lands.json')", "fixtures/lands.json"),
        ("src/app.ts", "import { users } from '@fx/users/list'", "fixtures/users/list.ts"),
    ],
)
def test_a_fixture_that_only_source_reads_counts(source, reading, path, is_read_already, test):
    files = {source: reading if is_read_already else "", path: "3"}
    files |= {"tests/test_cart.py": test + PYTHON_TEST, "tests/fixtures/order.json": "1"}
    answer = {source: f"{reading}\n\n", path: "4"}
    assert what_counts(files, {source: f"{files[source]}\n"}, answer) == set(answer)


def test_source_may_import_from_a_folder_named_testing_over_several_lines():
    files = {"src/lib.rs": "use crate::testing::{\n    clock,\n};", "src/testing/clock.rs": ""}
    answer = {"src/testing/clock.rs": "1"}
    assert what_counts(files, {"src/lib.rs": files["src/lib.rs"] + "//"}, answer) == set(answer)


def test_helpers_may_import_each_other_in_a_circle():
    files = {"testing/tools.py": "", "testing/extra.py": "import testing.tools"}
    files |= {"shop/cart.py": "", "tests/test_cart.py": f"import testing.tools\n{PYTHON_TEST}"}
    answer = {"testing/tools/__init__.py": "import testing.extra"}
    assert not what_counts(files, {"shop/cart.py": "#"}, answer)


def test_an_answer_may_add_a_file_to_source_in_a_folder_named_test():
    index = "src/commands/test/index.ts"
    files = {index: "", "src/commands/test/run.test.ts": JEST_TEST}
    answer = {index: "import {only} from './filter'", "src/commands/test/filter.ts": "1"}
    assert what_counts(files, {index: "//"}, answer) == set(answer)


@pytest.mark.parametrize(
    ("importer", "text", "path"),
    [
        ("shop/cart.py", "from shop.test.client import get", "shop/test/client.py"),
        ("shop/app.ts", "import {a} from '@fx/users/list'", "shop/fixtures/users/list.ts"),
        ("shop/cart.py", "open(FIXTURES / 'geo/lands.json')", "shop/fixtures/geo/lands.json"),
        ("shop/cart.py", "open('fixtures/lands.json')", "fixtures/lands.json"),
        ("shop/cart.py", "from checks import require_small", "checks.py"),
        ("shop/cart.py", "from common.validate import require_small", "common/validate.py"),
    ],
)
def test_an_answer_may_use_and_change_source_that_is_named_like_a_helper(importer, text, path):
    files = {importer: "", path: "def require(x):\n    assert x\n", "tests/test_a.py": PYTHON_TEST}
    assert what_counts(files, {importer: "\n"}, {importer: text, path: "\n"}) == {importer, path}


def test_only_tests_own_files_are_in_doubt():
    files = {
        "shop/cart.py": "import shop.rates\n",
        "shop/rates.py": "",
        "shop/api.py": "import shop.cart\n",
        "cli.py": "import shop.cart\n",
        "shop/factories.py": "import shop.cart\n",
        "lore/carts.py": "import shop.cart\n",
        "tests/old.py": f"import shop.api, shop.factories, shop.rates, lore.carts\n{PYTHON_TEST}",
    }
    snapshot = snapshot_of(files)
    hidden = snapshot_of({"tests/test_new.py": f"import cli\n{PYTHON_TEST}"})
    reference = changes_to(snapshot, {"shop/cart.py": files["shop/cart.py"] + "#"})
    task = Task(Suite("run-tests", hidden=hidden), snapshot, reference)
    roles = task.roles({}, Observation(["tests/old.py"], list(files)))
    assert set(filter(roles.is_in_doubt, files)) == {"shop/factories.py", "lore/carts.py"}


def test_an_old_rust_test_is_put_back_unless_the_reference_changes_it():
    before = f"fn add() {{ '}}'; }}\n{RUST_TEST}".encode()
    answer = before.replace(b"assert_eq!(add(1, 2), 3);", b'println!("}");') + b"// mine\n"
    assert with_old_tests("src/lib.rs", before, before, answer) == before + b"// mine\n"
    assert with_old_tests("src/lib.rs", before, before.replace(b"3", b"4"), answer) == answer
