"""`ifevalcode init`: a working set of files to start from."""

import json
import textwrap
from importlib import metadata, resources
from pathlib import Path

import click

from ..core.errors import ExitStatus, InputError
from ..core.text import printable
from ..repos.mining.sample_file import as_yaml
from ..repos.recipes import proposals
from ..repos.recipes.base import Recipe, project_in
from ..repos.recipes.flat_layout import setup_cfg_for
from .options import PATH
from .terminal import notify

_FILES = {
    "samples.yaml": "evals/samples.yaml",
    "rules.yaml": "evals/rules.yaml",
    "workflow.yml": ".github/workflows/ifevalcode.yml",
}
_REPOSITORY = "evals/repository.yaml"
_NEXT = """
Check the samples against their own references{where}:

  pytest --ifevalcode-model=reference --ifevalcode-dataset=evals/samples.yaml \
--ifevalcode-rules=evals/rules.yaml --ifevalcode-fail-under=overall_accuracy=100

Then name your model in place of 'reference'. The workflow's first lines say what it needs."""
_MINE = f"""
Correct that in {_REPOSITORY} if need be. To make samples from the repository's history:

  ifevalcode mine . --save={_REPOSITORY} --limit=20"""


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
def init(folder: Path) -> int:
    """Write a sample file, a rule file and a CI workflow."""
    for source, name in _FILES.items():
        text = _template(source).replace('SOURCE: ""', f"SOURCE: {json.dumps(_source())}")
        _write(folder / name, text)
    recipes = _proposed(folder)
    if recipes:
        _keep_installable(folder)
        first, *others = [recipe.fields() for recipe in recipes]
        blocks = [as_yaml([{"defaults": {"repo": "..", **first}}])]
        for other in others:
            blocks.append(textwrap.indent(f"Or, for another language:\n{as_yaml(other)}", "# "))
        _write(folder / _REPOSITORY, _template("repository.yaml").format("".join(blocks)))
    print(_NEXT.format(where=f", from {folder}" if folder.parts else ""))
    if recipes:
        print("\nSamples that edit this repository would be tested like this:")
        for recipe in recipes:
            print(printable(textwrap.indent(f"\n{as_yaml(recipe.fields())}", "  ")), end="")
        print(_MINE)
    return ExitStatus.OK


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


def _proposed(folder: Path) -> list[Recipe]:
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
