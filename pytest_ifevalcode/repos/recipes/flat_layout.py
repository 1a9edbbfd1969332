"""Keeps a setuptools project installable once `init` has added a folder to its root.

With no list of its packages, setuptools takes any folder in the root for one, and refuses two.
"""

import re
from pathlib import Path

from .base import Project, project_in, table_in

# The names that setuptools' own search passes over.
_NO_PACKAGE = re.compile(
    r"[._].*|ci|bin|debian|docs?|documentation|manpages|news|newsfragments|changelog|tests?"
    r"|unit_tests?|examples?|scripts|tools|utils?|python|build|dist|venv|env|requirements|tasks"
    r"|fabfile|site_scons|benchmarks?|exercises?|htmlcov"
)
_NO_MODULE = re.compile(
    r"[._].*|setup|conftest|tests?|examples?|build|toxfile|noxfile|pavement|dodo|tasks|fabfile"
    r"|[Ss][Cc]onstruct|conanfile|manage|benchmarks?|exercises?"
)
_LISTS_PACKAGES = re.compile(r"\b(packages|py[_-]modules|package[_-]dir)\s*[=:]")
_OPTIONS_SECTION = re.compile(r"^\[options\][ \t]*\r?\n", re.MULTILINE)


def setup_cfg_for(root: Path, added: str) -> str | None:
    """A setup.cfg that names what setuptools finds without the folder `added`, if it needs one."""
    project = project_in(root)
    if not _relies_on_the_search(project) or (root / "src").is_dir():
        return None
    packages = []
    modules = []
    for path in sorted(root.iterdir()):
        if path.is_dir() and path.name != added and _is_package(path):
            packages.append(path.name)
        elif path.suffix == ".py" and _is_module(path.stem):
            modules.append(path.stem)
    note = f"# So that setuptools does not take {added}/ for a package.\n"
    if len(packages) == 1:
        option = f"{note}packages = find_namespace:\n"
        section = f"\n[options.packages.find]\ninclude = {packages[0]}, {packages[0]}.*\n"
    elif not packages and len(modules) == 1:
        option = f"{note}py_modules = {modules[0]}\n"
        section = ""
    else:  # it finds nothing, or refuses the project as it is
        return None
    return _with_option(project.text("setup.cfg"), option, section)


def _relies_on_the_search(project: Project) -> bool:
    manifest = project.table("pyproject.toml")
    backend = table_in(manifest, "build-system").get("build-backend", "setuptools")
    is_described = manifest.keys() & {"project", "build-system"} or "setup.py" in project.paths
    if not is_described or not str(backend).startswith("setuptools"):
        return False
    own_table = table_in(manifest, "tool", "setuptools")
    if own_table.keys() & {"packages", "py-modules", "package-dir"}:
        return False
    return not _LISTS_PACKAGES.search(project.text("setup.py") + project.text("setup.cfg"))


def _is_package(folder: Path) -> bool:
    if not folder.name.isidentifier() or _NO_PACKAGE.fullmatch(folder.name):
        return False
    # A folder of data may be only on this machine, and so no trouble in a fresh clone.
    return any(folder.rglob("*.py"))


def _is_module(name: str) -> bool:
    return name.isidentifier() and not _NO_MODULE.fullmatch(name)


def _with_option(text: str, option: str, section: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n")
    if text and not text.endswith("\n"):
        text += "\n"
    if not _OPTIONS_SECTION.search(text):
        text += "\n[options]\n" if text else "[options]\n"
    text = _OPTIONS_SECTION.sub(f"[options]\n{option}", text, count=1)
    return (text + section).replace("\n", newline)
