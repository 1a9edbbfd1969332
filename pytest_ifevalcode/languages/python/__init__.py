"""Python: the answer is a module, and the check has a namespace of its own that looks into it."""

from collections.abc import Sequence

from ...core.checks import Verdict
from ...core.jobs import Job, Sandbox, Toolchain
from ...sandbox.local_packages import with_content_hash
from ..base import Attempt, Language, unescape
from ..javascript import NODE
from ..proof import driver, prove
from .inlining import inline_imports
from .queries import QUERIES
from .trees import tree_of

# The libraries' own test suites are half of their files, and nothing imports them.
COMPILE = "python -m compileall -q -j0 -x '/(tests?|idlelib|lib2to3|pip)/' {} > /dev/null || true"
_SITE = "PYTHONPATH"
LIBRARIES = Toolchain(
    "python-libraries",
    pip=tuple(driver(__package__, "python-libraries.txt").split()),
    setup=COMPILE.format("site"),
    environment=((_SITE, "@{python-libraries}/site"),),
)
LIBRARY_MODULES = (
    "ahocorasick",
    "datasketch",
    "dateutil",
    "execjs",
    "func_timeout",
    "joblib",
    "langdetect",
    "lxml",
    "numpy",
    "pandas",
    "import regex",
    "sacrebleu",
    "scipy",
    "sklearn",
    "tabulate",
)


def user_packages(packages: Sequence[str]) -> Sequence[Toolchain]:
    toolchain = Toolchain(
        "python-packages",
        pip=tuple(packages),
        setup=COMPILE.format("site"),
        environment=((_SITE, "@{python-packages}/site"),),
    )
    return [with_content_hash(toolchain)] if packages else []


def libraries(packages: Sequence[str]) -> Sequence[Toolchain]:
    return [*user_packages(packages), LIBRARIES]


def driver_source(name: str) -> str:
    """Return one of the programs in drivers/, ready to be run in the sandbox."""
    return inline_imports(f"{__name__}.drivers.{name.removesuffix('.py')}")


def parses(source: str) -> bool:
    try:
        tree_of(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _mend(check: str) -> str:
    """Undo as little escaping as makes the check parse."""
    if "\\" not in check:
        return check
    with_plain_quotes = check.replace("\\\\", "\0").replace('\\"', '"').replace("\0", "\\")
    for reading in (check, with_plain_quotes, unescape(check)):
        if parses(reading):
            return reading
    return check


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    command = ["python", "-c", driver_source("correctness.py"), *attempt.entry_names]
    toolchains = list(attempt.toolchains)
    if "execjs" in attempt.check:
        toolchains.append(NODE)
    files = {"answer.py": attempt.code, "check.py": attempt.check}
    return prove(sandbox, Job(command, toolchains, files))


LANGUAGE = Language(
    "python",
    "Python",
    [LIBRARIES],
    _judge,
    code_line=r"^[ \t]*(?:(?:async )?def \w+ ?\(|class \w+ ?[:(]|import [\w.]+(?:$|,| as )"
    r"|from [\w.]+ import |[\w.]+(?:, ?\w+)* ?= ?\S|[\w.]+\(.*\)$|(?:for|while|if) .*:$)",
    file_names=("answer.py", "check.py"),
    blank="unused = 0",
    probe=(
        "def answer():\n    return 42\n",
        "def check_correctness():\n    assert answer() == 42\n",
    ),
    mend=_mend,
    queries=QUERIES,
    comment_marks=("#",),
    minds_indent=True,
    with_packages=libraries,
)
