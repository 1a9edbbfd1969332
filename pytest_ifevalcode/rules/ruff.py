"""All that runs Ruff: one command, one reader, and the rules `ruff` and `ruff-config`.

Those two, and SWE-IF's instructions, only differ in the settings that they hand to `run_ruff`.
`ruff-check` gives the same command and reader to `KnownLinter`, to use a repository's own Ruff.
"""

import itertools
import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

from ..core.errors import Fault
from ..core.jobs import Job, Outcome, Toolchain
from ..core.names import unknown_name
from ..languages.proof import decode_output, tool_fault
from .findings import Finding
from .rule import Answer, Rule

RUFF = Toolchain(
    "ruff-check",
    pip=("ruff==0.15.20",),
    environment=(("PATH", "@{}/site/bin"), ("LD_LIBRARY_PATH", "@{base}/lib")),
)
CHECK_OPTIONS = "--no-fix --no-fix-only --no-cache --force-exclude --output-format=json"

# Besides the starts of its codes, which `ruff rule --all` lists: all, and two former names.
_OTHER_SELECTORS = re.compile(r"ALL|(TCH|TRIO)\d*")
# Comments that Ruff obeys despite --ignore-noqa: isort's, and text that hides behind a noqa.
_DIRECTIVE = re.compile(r"\bisort(?=:)|#[ \t]*(?i:noqa)(?!(?::[A-Z\d, \t]*)?[ \t]*$)", re.M)
# These say what is done to files, not what good code is.
_NOT_ABOUT_CODE = re.compile(
    r"(extend-)?(include|(un)?fixable)|force-exclude|fix(-only)?|show-fixes"
    r"|output-format|required-version|cache-dir|format|analyze"
)
_ABOUT_PATHS = re.compile(r"(extend-)?(exclude|per-file-\S+)")
_MOST_MODULES = 1000
_KEPT_BYTES = 2**25


def read_ruff(outcome: Outcome) -> list[Finding]:
    """Read what Ruff printed with `CHECK_OPTIONS`. Raises ValueError if it did not finish."""
    findings = []
    for entry in json.loads(outcome.stdout):
        message = f"{entry['code'] or ''} {entry['message']}".strip()
        line = entry["location"]["row"]
        unread = entry["code"] in (None, "invalid-syntax", "E999")
        findings.append(Finding(message, line, path=entry["filename"], unread=unread))
    if outcome.exit_code != bool(findings):
        raise ValueError("its status does not fit its findings")
    return findings


def run_ruff(ruff: Toolchain, answer: Answer, pyproject: str) -> list[Finding]:
    """Return what Ruff finds under these settings alone. Any trouble of its own is a `Fault`."""
    # One letter is changed, so that every line keeps its length.
    code = _DIRECTIVE.sub(lambda match: match[0][:-1] + "x", answer.code)
    options = ["-", "--ignore-noqa", *CHECK_OPTIONS.split()]
    modules = []
    if answer.path:  # settings go by a file's name, and isort by which modules are the project's
        options.append(f"--stdin-filename={_file_name(answer.path)}")
        options.append("--ignore=EXE002")  # the modules' stand-ins are all executable
        modules = [path for path in answer.paths if path.endswith((".py", ".pyi"))]
        modules.sort(key=lambda path: path.count("/"))
    outcome = answer.sandbox.run(_job(ruff, pyproject, options, modules[:_MOST_MODULES], code))

    idle_selection = re.search(r"Selection .* has no effect.*", decode_output(outcome.stderr))
    if idle_selection:
        raise Fault(f"Ruff: {idle_selection[0]}")
    is_excluded = answer.path and not outcome.stdout and not outcome.exit_code
    if is_excluded:
        return []
    try:
        return read_ruff(outcome)
    except ValueError:
        raise tool_fault("Ruff", outcome) from None


def _file_name(path: str) -> str:
    """Give a script the suffix by which Ruff knows it for Python."""
    return path if path.endswith((".py", ".pyi")) else f"{path}.py"


def _job(
    ruff: Toolchain, pyproject: str, options: Sequence[str], modules: Sequence[str], code: str = ""
) -> Job:
    """Make a run of Ruff in a folder that holds its settings, and these modules as empty files."""
    command = [f"@{{{ruff.name}}}/site/bin/ruff", "check", "--config=pyproject.toml", *options]
    files = dict.fromkeys(modules, "")
    files["pyproject.toml"] = pyproject
    return Job(command, [ruff], files, code, tool=True, kept_output=_KEPT_BYTES)


def config_selecting(codes: str, *, preview: bool) -> str:
    """Write the pyproject.toml that turns on only these rules, such as `E,F`."""
    return f"[tool.ruff]\npreview = {_inline(preview)}\nlint.select = {_inline(codes.split(','))}\n"


def _codes(select: Sequence[str]) -> str:
    return ",".join(select).replace(" ", "").upper()


def _verify_selection(answer: Answer, select: Sequence[str], preview: bool) -> list[Finding]:
    return run_ruff(RUFF, answer, config_selecting(_codes(select), preview=preview))


def _state_selection(select: Sequence[str], preview: bool) -> str:
    """Word the rule, or raise ValueError for a misspelt code. The probe lets Ruff check too."""
    prefixes: set[str] = set()
    for code in (resources.files(__package__) / "ruff-codes.txt").read_text("ascii").split():
        prefixes.update(itertools.accumulate(code))
    for code in _codes(select).split(","):
        if code not in prefixes and not _OTHER_SELECTORS.fullmatch(code):
            raise ValueError(f"ruff: {unknown_name('code', code, sorted(prefixes))}")
    return f"Write code in which Ruff finds nothing with these rules: {', '.join(select)}."


def _as_pyproject(toml: str, *, has_paths: bool = False) -> dict[str, Any]:
    """Read a ruff.toml or a pyproject.toml as the latter. Raises ValueError with the cause."""
    try:
        document = tomllib.loads(toml.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"ruff-config: this is not TOML ({error})") from None
    project = {}
    if document.keys() & {"tool", "project", "build-system", "dependency-groups"}:
        python = _table(document, "project").get("requires-python")
        if python:
            project = {"requires-python": python}
        document = _table(_table(document, "tool"), "ruff")
        if not document:
            raise ValueError("ruff-config: this pyproject.toml has no [tool.ruff] table")
    if "extend" in document:
        raise ValueError("ruff-config: 'extend' is not followed; put all the settings in one file")
    settings = _about_code(document, has_paths=has_paths)
    settings["lint"] = _about_code(_table(document, "lint"), has_paths=has_paths)
    return {"project": project, "tool": {"ruff": settings}}


def _table(document: Mapping[str, Any], name: str) -> dict[str, Any]:
    table = document.get(name, {})
    if not isinstance(table, dict):
        raise ValueError(f"ruff-config: {name!r} must be a table")
    return table


def _about_code(settings: Mapping[str, Any], *, has_paths: bool) -> dict[str, Any]:
    """Keep the settings that say what good code is. Those on paths mean nothing for a block."""
    code_settings = {}
    for key, value in settings.items():
        if not _NOT_ABOUT_CODE.fullmatch(key) and (has_paths or not _ABOUT_PATHS.fullmatch(key)):
            code_settings[key] = value
    return code_settings


def _inline(value: Any) -> str:
    """Write a value as one line of TOML, whose texts and numbers are like JSON's."""
    if isinstance(value, dict):
        pairs = [f"{_inline(key)} = {_inline(item)}" for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_inline(item) for item in value) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _verify_config(answer: Answer, toml: str) -> list[Finding]:
    try:
        project = _as_pyproject(toml, has_paths=bool(answer.path))
    except ValueError as error:
        raise Fault(str(error)) from None
    pyproject = "".join(f"{key} = {_inline(value)}\n" for key, value in project.items())
    findings = run_ruff(RUFF, answer, pyproject)
    if findings or answer.path:
        return findings

    options = ["any.py", "--show-settings", "--no-cache"]
    settings = answer.sandbox.run(_job(RUFF, pyproject, options, ["any.py"]))
    if settings.exit_code:
        raise tool_fault("Ruff", settings)
    if b"linter.rules.enabled = [\n" not in settings.stdout:
        raise Fault("ruff-config: these settings turn on no rule, so any code would pass")
    return []


def _state_config(toml: str) -> str:
    settings = _as_pyproject(toml)["tool"]["ruff"]
    lint = settings | settings["lint"]  # older files have no [lint] table

    def codes(key: str, default: Sequence[str] = ()) -> str:
        selected = lint.get(key, list(default))
        extended = lint.get(f"extend-{key}", [])
        if not isinstance(selected, list) or not isinstance(extended, list):
            raise ValueError(f"ruff-config: {key!r} must be a list of rules")
        return ", ".join(str(code) for code in selected + extended)

    text = "Write code in which Ruff finds nothing with these rules: "
    text += codes("select", ("E4", "E7", "E9", "F"))
    ignored = codes("ignore")
    if ignored:
        text += f", except for {ignored}"
    text += f". The line length is {settings.get('line-length', 88)}."
    further = {}
    for plugin, table in settings["lint"].items():
        if table and isinstance(table, dict):
            further[plugin] = table
    if further:
        text += f" Its further settings are {_inline(further)}."
    return text


RULES = [
    Rule(
        "ruff",
        _state_selection,
        _verify_selection,
        parameters={"select": (), "preview": False},
        languages=["python"],
        toolchains=[RUFF],
    ),
    Rule(
        "ruff-config",
        _state_config,
        _verify_config,
        parameters={"toml": ""},
        languages=["python"],
        toolchains=[RUFF],
        files=["toml"],
    ),
]
