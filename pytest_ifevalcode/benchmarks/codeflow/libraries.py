"""The Pythons of the two subsets.

Comp runs as contest code. Repo gets Python's usual libraries, and those of its solutions.
"""

import re
import weakref
from collections.abc import Sequence
from importlib import resources

from ...core.errors import FatalFault
from ...core.jobs import Job, Sandbox, Toolchain
from ...languages.proof import tool_fault
from ...languages.python import COMPILE, LIBRARIES, LIBRARY_MODULES, libraries
from ...languages.python.older import CONTEST_COMMAND, CONTEST_PINS, contest_toolchains
from .parsing import Style

_PINS = (resources.files(__package__) / "libraries.txt").read_text("utf-8").split()
_NUMPY_PINS = [pin for pin in LIBRARIES.pip if pin.startswith("numpy==")]
_OWN = Toolchain(
    "codeflow-libraries",
    conda=("git ==2.56.0",),  # one problem runs it
    # folium brings NumPy along, which must be the one that the other toolchain has.
    pip=(*_PINS, *_NUMPY_PINS),
    setup=COMPILE.format("site"),
    environment=(("PYTHONPATH", "@{codeflow-libraries}/site"),),
)
_OWN_MODULES = """astor branca chinese_calendar Crypto faker folium gmpy2 jinja2 markupsafe pyasn1
    requests rsa six urllib3"""
_MODULES = {name.removeprefix("import ") for name in LIBRARY_MODULES}.union(_OWN_MODULES.split())
_CONTEST_MODULES = {pin.partition("==")[0] for pin in CONTEST_PINS}
REMEDY = "Delete the toolchains *-libraries-*, or the Docker image, to install them again."

_seen_working: weakref.WeakKeyDictionary[Sandbox, set[str]] = weakref.WeakKeyDictionary()


def toolchains(packages: Sequence[str], style: Style = "value") -> Sequence[Toolchain]:
    if style == "value":
        return [*libraries(packages), _OWN]
    return contest_toolchains(packages, pinned=True)


def python_command(style: Style, source: str) -> list[str]:
    """Return the command that runs the source on the subset's Python."""
    if style == "value":
        return ["python", "-c", source]
    return [*CONTEST_COMMAND, "-c", source]


def require_working(sandbox: Sandbox, style: Style, packages: Sequence[str], code: str) -> None:
    """Import the code's libraries alone, as a damaged one looks like a crash of the code."""
    working = _seen_working.setdefault(sandbox, set())
    pinned = _MODULES if style == "value" else _CONTEST_MODULES
    imported_modules = set(re.findall(r"\b(?:import|from) +(\w+)", code))
    for module in sorted((imported_modules & pinned) - working):
        job = Job(python_command(style, f"import {module}"), toolchains(packages, style), tool=True)
        outcome = sandbox.run(job)
        if outcome.exit_code:
            fault = tool_fault(f"importing {module}", outcome)
            raise FatalFault(f"a pinned library is damaged. {REMEDY}\n{fault}")
        working.add(module)
