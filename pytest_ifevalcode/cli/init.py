"""`ifevalcode init`: a working set of files to start from."""

import contextlib
import json
import os
import textwrap
from importlib import metadata, resources
from pathlib import Path

import click

from ..core.errors import ExitStatus, InputError
from ..core.names import AGENT_NAMES
from ..core.text import escape_controls
from ..guidance.readers import agent_for
from ..repos.checkouts import git
from ..repos.conventions import rules_of
from ..repos.mining.sample_file import as_yaml
from ..repos.recipes import proposals
from ..repos.recipes.base import Recipe, project_in
from ..repos.recipes.flat_layout import setup_cfg_for
from .options import PATH
from .terminal import notify

_REPOSITORY = "evals/repository.yaml"
_MINE = f"""
Correct that in {_REPOSITORY} if need be. To make samples from the repository's history:

  ifevalcode mine"""
_NEXT = """
Check the samples against their own references{where}:

  pytest evals --ifevalcode-model=reference --ifevalcode-fail-under=correctness=100

Then {naming}commit evals/ to {branch}. From there on, this gates any change:

  pytest evals --ifevalcode-against={branch}"""
_USUAL_BRANCH = "main"
_FIRST_RULE = "- function-names: {style: snake_case, languages: [python, shell]}\n"


def _source() -> str:
    """What pip would install this very version from on another machine, if that is known."""
    installed = next(iter(metadata.distributions(name="pytest-ifevalcode")), None)
    recorded = installed.read_text("direct_url.json") if installed else None
    origin = json.loads(recorded or "{}")
    vcs = origin.get("vcs_info")
    if vcs and origin["url"].startswith("https://"):
        return f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return ""


@click.command()
@click.argument("folder", type=PATH, default=".")
@click.option("--model", default="", metavar="MODEL", help="the model to test, as PROVIDER/NAME")
@click.option("--api-base", default="", metavar="URL", help="the address of your own server")
def init(folder: Path, model: str, api_base: str) -> int:
    """Write evals/, with its settings, samples and rules, and a CI workflow."""
    agent = _agent(folder)
    branch = _default_branch(folder)
    settings = _template("pytest.ini").format(
        model=model, api_base=api_base, agent=agent, agents=", ".join(AGENT_NAMES)
    )
    _write(folder / "evals/pytest.ini", settings.replace(" \n", "\n"))
    recipes = _likeliest_recipes(folder)
    own_rules = _own_rules(folder) if recipes else ""
    if not recipes:  # else they would be paid for in each gate, and no guidance reaches them
        _write(folder / "evals/samples.yaml", _template("samples.yaml"))
    _write(folder / "evals/rules.yaml", _template("rules.yaml").format(own_rules or _FIRST_RULE))
    _write(folder / ".github/workflows/ifevalcode.yml", _workflow(branch))
    if recipes:
        _keep_installable(folder)
        first, *alternatives = [recipe.fields() for recipe in recipes]
        blocks = [as_yaml([{"defaults": {"repo": "..", **first}}])]
        for alternative in alternatives:
            blocks.append(
                textwrap.indent(f"Or, for another language:\n{as_yaml(alternative)}", "# ")
            )
        _write(folder / _REPOSITORY, _template("repository.yaml").format("".join(blocks)))
    if agent:
        print(f"\nThe repository's guidance is written for {agent}.")
    if recipes:
        print("\nSamples that edit this repository would be tested like this:")
        for recipe in recipes:
            print(escape_controls(textwrap.indent(f"\n{as_yaml(recipe.fields())}", "  ")), end="")
        print(_MINE)
    where = f", from {folder}" if folder.parts else ""
    naming = "" if model else "name your model in evals/pytest.ini, and "
    print(_NEXT.format(where=where, naming=naming, branch=branch))
    return ExitStatus.OK


def _agent(folder: Path) -> str:
    try:
        paths = project_in(folder).paths
    except InputError:  # `_likeliest_recipes` says why
        return ""
    return agent_for(paths, AGENT_NAMES) or ""


def _own_rules(folder: Path) -> str:
    """The project's linters, formatters and type checker, as the entries of a rule file."""
    try:
        rules = rules_of(project_in(folder))
    except (InputError, OSError) as error:
        notify(f"this repository's linters could not be made into rules: {error}")
        return ""
    return as_yaml(rules) if rules else ""


def _default_branch(folder: Path) -> str:
    """The branch that pull requests go to: the remote's own choice, or else a usual one."""
    with contextlib.suppress(InputError):
        remote = git(folder, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
        return os.fsdecode(remote).strip().removeprefix("origin/")
    with contextlib.suppress(InputError):
        branches = os.fsdecode(git(folder, "branch", "--format=%(refname:short)")).split()
        for name in (_USUAL_BRANCH, "master"):
            if name in branches:
                return name
        return os.fsdecode(git(folder, "symbolic-ref", "--short", "HEAD")).strip()
    return _USUAL_BRANCH


def _workflow(branch: str) -> str:
    text = _template("workflow.yml").replace('SOURCE: ""', f"SOURCE: {json.dumps(_source())}")
    return text.replace(f'["{_USUAL_BRANCH}"]', json.dumps([branch]))


def _keep_installable(folder: Path) -> None:
    path = folder / "setup.cfg"
    try:
        text = setup_cfg_for(folder, "evals")
        if text is None:
            return
        action = "Added to" if path.exists() else "Wrote"
        path.write_text(text, "utf-8", newline="")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    print(f"{action} {path}, so that setuptools does not take evals/ for a package")


def _likeliest_recipes(folder: Path) -> list[Recipe]:
    """Return the likeliest recipe for each language. `mine` tries the others too."""
    likeliest: dict[str, Recipe] = {}
    try:
        for recipe in proposals(project_in(folder)):
            likeliest.setdefault(recipe.language, recipe)
    except (InputError, OSError) as error:
        notify(f"there is no proposal for testing this repository: {error}")
    return list(likeliest.values())


def _template(name: str) -> str:
    return (resources.files("pytest_ifevalcode") / "starter" / "init" / name).read_text("utf-8")


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() or path.is_symlink():
            print(f"Kept {path}, which exists")
        else:
            path.write_text(text, "utf-8")
            print(f"Wrote {path}")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
